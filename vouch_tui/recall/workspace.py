"""The views, and the keys that change whose recall they show."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from vouch_core import clock
from vouch_core.agent.hosts import HOSTS
from vouch_core.agent.settings import Places
from vouch_core.errors import NotFound
from vouch_core.kb.config import Viewer
from vouch_core.recall import stores, usage
from vouch_core.recall.past import revisions
from vouch_core.recall.past.revisions import Moment
from vouch_core.recall.timeline import Timeline
from vouch_tui.recall.actions import STILL_READING
from vouch_tui.recall.prompt import EachPrompt
from vouch_tui.recall.sessions import Sessions
from vouch_tui.recall.start import SessionStart
from vouch_tui.recall.state import Past, RecallSnapshot, SnapshotCache, ViewOptions
from vouch_tui.shared.effect import effect_body
from vouch_tui.shared.staging import KnowledgeStaging
from vouch_tui.shell import draw
from vouch_tui.shell.api import Choice, FormField, Progress, Session, Ui, Workspace, action
from vouch_tui.shell.draw import Body

_COMMITS_OFFERED = 500
_NOW = "now"


class Recall(Workspace):
    views = (SessionStart, EachPrompt, Sessions)

    def __init__(self, session: Session, ui: Ui) -> None:
        super().__init__(session, ui)
        self.snapshots = SnapshotCache.of(session)

    def open_staging(self) -> KnowledgeStaging:
        return self.session.shared(KnowledgeStaging)

    def watched(self) -> list[Path]:
        places = (Places.of(self.session.folder, host) for host in HOSTS.values())
        logs = (Path(usage.folder_of(kb.root)) for kb in self.session.bases)
        personal = Path(stores.personal_root(), "claims")
        return [*(path for one in places for path in one.settings), *logs, personal]

    def not_ready(self) -> str | None:
        if self.snapshots.is_first_reading:
            return STILL_READING
        return None if self.session.bases else "there is no knowledge base here"

    @action(
        "layout", "other tool", "Switch between what vouch-tui and what vouch would print.",
        why_not=not_ready, needs_row=False, footer=False,
    )  # fmt: skip
    def other_tool(self) -> None:
        options = self.snapshots.options
        self._show_with(options._replace(other_tool=not options.other_tool))

    @action(
        "diff_with", "changes since…", "Show what has changed in recall since a commit or date.",
        why_not=not_ready, needs_row=False,
    )  # fmt: skip
    async def since(self) -> None:
        if isinstance(moment := await self._choose("Changes since", offer_now=False), Moment):
            snapshot = await self.ui.work(self._snapshot)

            async def show(timeline: Timeline) -> None:
                body = partial(_changes, snapshot, timeline, moment)
                await self.ui.view(f"Recall since {moment}", body)

            self._with_timeline(show)

    @action(
        "time", "as of…", "Show what was approved and live at a commit or date.",
        why_not=not_ready, needs_row=False,
    )  # fmt: skip
    async def at(self) -> None:
        moment = await self._choose("Recall as at", offer_now=bool(self.snapshots.options.past))

        def show(past: Past | None) -> None:
            self._show_with(self.snapshots.options._replace(past=past))

        if isinstance(moment, Moment):
            self._with_timeline(lambda timeline: show(Past(moment, timeline)))
        elif moment:
            show(None)

    @action(
        "options", "as another agent",
        "Preview recall for another project or agent. Nothing is written.",
        why_not=not_ready, needs_row=False,
    )  # fmt: skip
    async def viewer(self) -> None:
        snapshot = await self.ui.work(self._snapshot)
        hooks = snapshot.audience.viewer
        fields = [
            FormField(
                name, name.title(), value or "", hint=f"empty for the hook's: {own or 'none'}"
            )
            for name, value, own in zip(
                Viewer._fields, snapshot.options.viewer or ("", ""), hooks, strict=True
            )
        ]
        if (typed := await self.ui.form("View as", fields)) is not None:
            chosen = Viewer(
                typed["project"].strip() or hooks.project, typed["agent"].strip() or hooks.agent
            )
            self._show_with(snapshot.options._replace(viewer=None if chosen == hooks else chosen))

    def _snapshot(self) -> RecallSnapshot:
        return self.snapshots.snapshot("recall", lambda *_: None)

    def _show_with(self, options: ViewOptions) -> None:
        self.snapshots.set_options(options)
        self.ui.changed()

    async def _choose(self, title: str, *, offer_now: bool) -> Moment | str | None:
        kb = self.session.base
        commits = await self.ui.work(revisions.commits, kb, _COMMITS_OFFERED)

        def search(text: str) -> list[Choice[Moment | str]]:
            found = [c for c in commits if text.lower() in f"{c.commit[:8]} {c.subject}".lower()]
            try:
                typed = revisions.resolve(kb, text) if text else None
            except NotFound:
                typed = None
            if typed:
                found = [typed, *(other for other in found if other.commit != typed.commit)]
            now: list[Choice[Moment | str]] = [Choice(_NOW, "Now")] if offer_now else []
            return [*(now if not text else ()), *map(_choice, found)]

        chosen = await self.ui.pick(f"{title} which commit, or date (2026-07-02)?", search=search)
        if isinstance(chosen, Moment) and chosen.commit:
            return await self.ui.work(revisions.resolve, kb, chosen.commit)
        return chosen

    def _with_timeline(self, then: Callable[[Timeline], object]) -> None:
        def read(progress: Progress) -> Timeline:
            timeline = self.snapshots.timeline(progress)
            for trouble in filter(None, [timeline.caveat, *timeline.problems[:1]]):
                self.ui.notice(f"The history may be incomplete: {trouble}", "warn")
            return timeline

        self.ui.job("Reading the history", read, then)


def _choice(moment: Moment) -> Choice[Moment | str]:
    label = f"{moment.commit[:8]} {moment.subject}" if moment.commit else str(moment)
    return Choice(moment, label, f"{clock.age(moment.when.timestamp())} ago")


def _changes(snapshot: RecallSnapshot, timeline: Timeline, moment: Moment, width: int) -> Body:
    effect = snapshot.recall.since(timeline.recall(moment.when, snapshot.tool, snapshot.viewer))
    live = f"{effect.before.live:,} live claims and pages then, {effect.after.live:,} now"
    return [draw.text((effect.summary, "heading")), (live, "muted"), effect_body(effect, width)]
