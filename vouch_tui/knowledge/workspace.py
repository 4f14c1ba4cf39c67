"""The Knowledge tab."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from vouch_core.errors import Refused
from vouch_core.kb.changes import unfinished
from vouch_core.kb.operations import (
    Expire,
)
from vouch_core.text import plural
from vouch_tui.knowledge.audit import Audit
from vouch_tui.knowledge.chain import ChainView
from vouch_tui.knowledge.everywhere import Everywhere
from vouch_tui.knowledge.health import Health
from vouch_tui.knowledge.records import (
    Claims,
    Decisions,
    Entities,
    Pages,
    Receipts,
    Relations,
    Sources,
)
from vouch_tui.shared.saving import save_as
from vouch_tui.shared.workspace import StoreWorkspace
from vouch_tui.shell.api import Link, Session, Ui, View, action


class Knowledge(StoreWorkspace):
    views: Sequence[type[View[Any]]] = (
        Claims,
        Pages,
        Entities,
        Relations,
        Sources,
        Decisions,
        Audit,
        Health,
    )
    subviews = (ChainView, Receipts, Everywhere)

    def __init__(self, session: Session, ui: Ui) -> None:
        super().__init__(session, ui)
        if len(session.bases) > 1:
            self.views = (Everywhere, *self.views)

    def reveal(self, ref: Link) -> View[Any]:
        if ref.kind not in Receipts.kinds:
            return super().reveal(ref)
        view = Receipts(self)
        view.select(ref.id)
        return view

    @action(
        "export", "export", "Save what is approved, with its sources, as a vouch bundle.",
        writes=True, needs_row=False,
    )  # fmt: skip
    async def export(self) -> None:
        from vouch_core.kb.exchange import bundle

        kb = self.session.base
        await save_as(self.view, "bundle", Path(f"../{kb.name}.tar.gz"), partial(bundle.write, kb))

    @action(
        "expire", "expire", "Stage rejecting the proposals that have waited too long.",
        writes=True, needs_row=False, footer=False,
    )  # fmt: skip
    async def expire(self) -> None:
        kb = self.session.base
        days = await self.ui.work(lambda: kb.config.expire_pending_after_days)
        if not (overdue := await self.ui.work(unfinished.overdue, kb, days)):
            raise Refused(f"no proposal has waited {days} days" if days > 0 else "expiry is off")
        self.ui.notice(f"Staged the expiry of {plural(len(overdue), 'proposal')}")
        await self.view.stage_passing([Expire(one.id, seen=one.digest) for one in overdue], False)
