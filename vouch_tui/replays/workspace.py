"""The Replays tab."""

from collections.abc import Sequence
from pathlib import Path

from vouch_tui.replays.drafts import Drafts
from vouch_tui.replays.pairs import Pairs
from vouch_tui.replays.runs import Ranking, Runs, Trend
from vouch_tui.replays.shelf import Shelf
from vouch_tui.replays.tasks import Tasks
from vouch_tui.replays.tray import Tray
from vouch_tui.shell.api import Workspace


class Replays(Workspace):
    views = (Runs, Ranking, Trend, Drafts)
    drills = (Tasks, Pairs)

    def watched(self) -> Sequence[Path]:
        return [self.session.shared(Shelf).home, *self.session.shared(Tray).watched]
