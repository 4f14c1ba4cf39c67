"""Whose recall the workspace shows (tool, viewer and moment), and what is prepared for that."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from vouch_core.agent import diagnosis
from vouch_core.agent.audience import Audience, audience
from vouch_core.errors import BadFile
from vouch_core.kb import sample
from vouch_core.kb.config import Viewer
from vouch_core.kb.layout import Ref
from vouch_core.kb.store import KnowledgeBase
from vouch_core.recall import stores
from vouch_core.recall.candidates import SEARCHED, Candidates, Facts, Tool
from vouch_core.recall.history import History, Use
from vouch_core.recall.inclusion import InclusionList
from vouch_core.recall.past.revisions import Moment
from vouch_core.recall.session import FIRST_FETCH, Recall
from vouch_core.recall.timeline import Timeline
from vouch_core.recall.usage import PERSONAL
from vouch_core.storage.folder_index import Progress
from vouch_tui.shell.session import Session

Job = Literal["recall", "context"]

OTHER: dict[Tool, Tool] = {"vouch-tui": "vouch", "vouch": "vouch-tui"}
_FACTS_KEPT = 4096


class Past(NamedTuple):
    moment: Moment
    timeline: Timeline


class ViewOptions(NamedTuple):
    """What the person chose to see in place of what the hooks would give now."""

    other_tool: bool = False
    viewer: Viewer | None = None
    past: Past | None = None


@dataclass(frozen=True)
class RecallSnapshot:
    """One hook's view of the knowledge base. Its parts are worked out when first wanted."""

    kb: KnowledgeBase
    audience: Audience
    options: ViewOptions
    hook_problems: list[diagnosis.Problem]

    @property
    def tool(self) -> Tool:
        return OTHER[self.audience.tool] if self.options.other_tool else self.audience.tool

    @property
    def viewer(self) -> Viewer:
        return self.options.viewer or self.audience.viewer

    @property
    def problems(self) -> list[BadFile]:
        return [*self.audience.problems, *self.kb.problems(*SEARCHED, "proposal", check=False)]

    @cached_property
    def own_project(self) -> str | None:
        return self.kb.config.kb_id

    @cached_property
    def candidates(self) -> Candidates:
        if past := self.options.past:
            return past.timeline.at(past.moment.when, self.viewer)
        return self.present

    @cached_property
    def present(self) -> Candidates:
        return Candidates.of(self.kb, self.viewer, check=())

    @cached_property
    def personal(self) -> Candidates | None:
        return stores.beside(self.kb, self.viewer.agent)

    @cached_property
    def given_at_start(self) -> set[str]:
        """The records that a new session has before its first prompt, as its log names them."""
        start = audience(self.kb)
        if self.audience.hooks and not (start.hooks and start.tool == "vouch-tui"):
            return set()
        digest = self._recall("vouch-tui").digest
        personal = (f"{PERSONAL}{line.ref}" for line in digest.personal)
        return {*(str(line.ref) for line in digest.lines), *personal}

    @cached_property
    def history(self) -> History:
        return History(self.kb)

    @cached_property
    def uses(self) -> Mapping[str, Use]:
        return self.history.uses()

    @cached_property
    def facts(self) -> Callable[[Ref], Facts | None]:
        """Kept, so that a decision is staged against the very text that was shown."""
        return lru_cache(maxsize=_FACTS_KEPT)(self.candidates.facts)

    @cached_property
    def recall(self) -> Recall:
        return self._recall(self.tool)

    @cached_property
    def other(self) -> Recall:
        return self._recall(OTHER[self.tool])

    @cached_property
    def inclusion(self) -> InclusionList:
        return InclusionList(self.recall, self.uses)

    def _recall(self, tool: Tool) -> Recall:
        if self.options.past:
            return Recall(self.candidates, self.kb.config, tool)
        size = self.audience.size
        return Recall.of(self.kb, tool, self.viewer, check=False, depth=FIRST_FETCH, size=size)


class SnapshotCache:
    """Keeps each snapshot until the files or options change, so that no key stats a file."""

    def __init__(self, session: Session) -> None:
        self.options = ViewOptions()
        self._session = session
        self._lock = threading.Lock()
        self._turns = 0
        self._checked: int | None = None
        self._snapshots: dict[Job, RecallSnapshot] = {}
        self._timeline: tuple[int, Timeline] | None = None

    @staticmethod
    def of(session: Session) -> "SnapshotCache":
        """Give the one cache of the current knowledge base."""
        return session.shared(_caches)[session.position]

    def set_options(self, options: ViewOptions) -> None:
        """The caller then reloads the views through `ui.changed`, though no file has changed."""
        self.options = options
        self._turns += 1

    @property
    def is_first_reading(self) -> bool:
        return self._checked is None and self._lock.locked()

    @property
    def _file_changes(self) -> int:
        return self._session.changes - self._turns

    def snapshot(self, job: Job, progress: Progress) -> RecallSnapshot:
        with self._lock:
            kb, changes, options = self._session.base, self._file_changes, self.options
            if changes != self._checked:
                self._snapshots.clear()
                sample.refresh(kb, *SEARCHED, "proposal", progress=progress)
                self._checked = changes
            if job not in self._snapshots or self._snapshots[job].options != options:
                found = audience(kb, job), options, diagnosis.problems(kb)
                self._snapshots[job] = RecallSnapshot(kb, *found)
            return self._snapshots[job]

    def timeline(self, progress: Progress) -> Timeline:
        changes = self._file_changes
        if self._timeline is None or self._timeline[0] != changes:
            self._timeline = None
            self._timeline = (changes, Timeline(self._session.base, progress=progress))
        return self._timeline[1]


def _caches(session: Session) -> dict[int, SnapshotCache]:
    return defaultdict(lambda: SnapshotCache(session))
