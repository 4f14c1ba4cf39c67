"""Whose recall the workspace shows (tool, viewer and moment), and what is prepared for that."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from vouch_core.agent.audience import Audience, audience
from vouch_core.errors import BadFile
from vouch_core.kb.config import Viewer
from vouch_core.kb.index import Progress
from vouch_core.kb.layout import Ref
from vouch_core.kb.store import KnowledgeBase
from vouch_core.recall.moments import Moment
from vouch_core.recall.roster import Roster
from vouch_core.recall.session import FIRST_FETCH, Recall
from vouch_core.recall.shelf import SEARCHED, Facts, Shelf, Tool
from vouch_core.recall.timeline import Timeline
from vouch_tui.shell.session import Session

Job = Literal["recall", "context"]

OTHER: dict[Tool, Tool] = {"vouch-tui": "vouch", "vouch": "vouch-tui"}
_FACTS_KEPT = 4096


class Past(NamedTuple):
    moment: Moment
    timeline: Timeline


class Vantage(NamedTuple):
    """The person's departures from what the hooks would do now."""

    other_tool: bool = False
    viewer: Viewer | None = None
    past: Past | None = None


@dataclass(frozen=True)
class Scene:
    """One hook's view of the knowledge base. Its parts are worked out when first wanted."""

    kb: KnowledgeBase
    audience: Audience
    vantage: Vantage

    @property
    def tool(self) -> Tool:
        return OTHER[self.audience.tool] if self.vantage.other_tool else self.audience.tool

    @property
    def viewer(self) -> Viewer:
        return self.vantage.viewer or self.audience.viewer

    @property
    def problems(self) -> list[BadFile]:
        unreadable = self.kb.problems(*SEARCHED, "proposal")
        return [*self.audience.problems, *(BadFile(path, cause) for _, path, cause in unreadable)]

    @cached_property
    def shelf(self) -> Shelf:
        if past := self.vantage.past:
            return past.timeline.at(past.moment.when, self.viewer)
        return Shelf.of(self.kb, self.viewer, check=())

    @cached_property
    def facts(self) -> Callable[[Ref], Facts | None]:
        """Kept, so that a decision is staged against the very text that was shown."""
        return lru_cache(maxsize=_FACTS_KEPT)(self.shelf.facts)

    @cached_property
    def recall(self) -> Recall:
        return self._recall(self.tool)

    @cached_property
    def other(self) -> Recall:
        return self._recall(OTHER[self.tool])

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.recall)

    def _recall(self, tool: Tool) -> Recall:
        if self.vantage.past:
            return Recall(self.shelf, self.kb.config, tool)
        return Recall.of(self.kb, tool, self.viewer, check=False, depth=FIRST_FETCH)


class Scenes:
    """Keeps each scene until the files or the vantage change, so that a key never stats a file."""

    def __init__(self, session: Session) -> None:
        self.vantage = Vantage()
        self._session = session
        self._lock = threading.Lock()
        self._turns = 0
        self._checked: int | None = None
        self._scenes: dict[Job, Scene] = {}
        self._timeline: tuple[int, Timeline] | None = None

    def turn_to(self, vantage: Vantage) -> None:
        """The caller then reloads the views through `ui.changed`, though no file has changed."""
        self.vantage = vantage
        self._turns += 1

    @property
    def _file_changes(self) -> int:
        return self._session.changes - self._turns

    def scene(self, job: Job, progress: Progress) -> Scene:
        with self._lock:
            kb, changes, vantage = self._session.base, self._file_changes, self.vantage
            if changes != self._checked:
                self._scenes.clear()
                kb.refresh(*SEARCHED, "proposal", progress=progress)
                self._checked = changes
            if job not in self._scenes or self._scenes[job].vantage != vantage:
                self._scenes[job] = Scene(kb, audience(kb, job), vantage)
            return self._scenes[job]

    def timeline(self, progress: Progress) -> Timeline:
        changes = self._file_changes
        if self._timeline is None or self._timeline[0] != changes:
            self._timeline = None
            self._timeline = (changes, Timeline(self._session.base, progress=progress))
        return self._timeline[1]
