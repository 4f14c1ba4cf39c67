"""Bounties: a queue by deadline, the evidence for each case, and staged decisions."""

from vouch_tui.bounties.cases import Cases
from vouch_tui.bounties.desk import CaseDesk
from vouch_tui.bounties.drills import Checklist, Checks
from vouch_tui.bounties.templates import Templates
from vouch_tui.shell.api import Desk, Workspace


class Bounties(Workspace):
    views = (Cases, Templates)
    drills = (Checks, Checklist)

    def open_desk(self) -> Desk | None:
        return CaseDesk(self.session) if self.session.bases else None
