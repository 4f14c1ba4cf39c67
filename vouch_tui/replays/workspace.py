"""The Replays tab."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from vouch_core.replay.results.floor import why_failed
from vouch_core.replay.results.model import Run, shown
from vouch_tui.replays.drafts import DraftPlace, Drafts
from vouch_tui.replays.pairs import Pairs
from vouch_tui.replays.runs import Ranking, Runs, Trend
from vouch_tui.replays.shelf import Shelf
from vouch_tui.replays.tasks import Tasks
from vouch_tui.shell.api import Workspace, action


class Replays(Workspace):
    views = (Runs, Ranking, Trend, Drafts)
    drills = (Tasks, Pairs)
    _last_form: Mapping[str, str] = {}

    @property
    def shelf(self) -> Shelf:
        return self.session.shared(Shelf)

    def watched(self) -> Sequence[Path]:
        return [self.shelf.home, *self.session.shared(DraftPlace).watched]

    @action("run", "run", "Replay a repository with an agent.", writes=True, needs_row=False)
    async def run(self) -> None:
        from vouch_tui.replays.launch import Launch, form_fields

        def read(answers: Mapping[str, str]) -> Launch:
            return Launch.read(answers, self.session, self.shelf.home)

        fields = form_fields(self.session, self._last_form)
        if answers := await self.ui.form("Run a replay", fields, check=read):
            self._last_form, launch = answers, read(answers)
            self.ui.job("Replaying", lambda step: self.shelf.run(launch.start(step)), self._show)

    def _show(self, run: Run) -> None:
        if failure := why_failed(run):
            self.ui.notice(f"{run.path.name}: {failure}", "bad")
        else:
            self.ui.notice(
                f"{run.path.name}: composite {shown(run.headline.scores.composite)}", "ok"
            )
        self.ui.changed()
        if isinstance(view := self.view, Runs):
            view.select(str(run.path))
