"""What both views can do to the claim or page under the cursor."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from rich.text import Text

from vouch_core.errors import Refused
from vouch_core.kb.layout import Ref
from vouch_core.kb.operations import (
    Archive,
    OnClaimOrPage,
    Pin,
    Supersede,
    Unarchive,
    Unpin,
)
from vouch_core.kb.search import find_claims
from vouch_core.recall.candidates import RECALLED, Facts
from vouch_tui.recall.state import Job, RecallSnapshot, SnapshotCache
from vouch_tui.shell import draw
from vouch_tui.shell.api import Choice, Link, View, action

R = TypeVar("R")

EXACT_TEXT = "exact text"
"""The first row of each view. Rows that are plain strings stand for no record."""
PIN = "◆"
STILL_READING = "the store is still being read"


class RecordsView(View[R | str]):
    job: Job
    snapshot: RecallSnapshot
    """What the rows were made from."""

    def ref_of(self, row: R) -> Ref:
        raise NotImplementedError

    @property
    def is_prepared(self) -> bool:
        return hasattr(self, "snapshot")

    def not_loaded(self) -> str | None:
        if self.is_prepared:
            return None
        return STILL_READING if self.session.bases else "there is no knowledge base to read"

    def prepare(self) -> RecallSnapshot:
        snapshots = SnapshotCache.of(self.session)
        return snapshots.snapshot(
            self.job, lambda done, total: self.ui.report("Reading", done, total)
        )

    def key(self, row: R | str) -> str:
        return row if isinstance(row, str) else str(self.ref_of(row))

    def record(self, row: R | str) -> Ref | None:
        return None if isinstance(row, str) else self.ref_of(row)

    def margin(self, row: R, facts: Facts | None) -> Text:
        """The staged decision, or else the pin, and then the kind unless it is a claim."""
        step, kind = self.step_for(row), self.ref_of(row).kind
        sign = draw.staged(step)
        if step and step.verb in ("pin", "unpin"):
            sign = draw.text((PIN if step.verb == "pin" else "◇", "ok"))
        elif facts and facts.pinned and not step:
            sign = draw.text((PIN, "accent"))
        return draw.text(sign, " ", (f"{kind} " if kind in ("page", "entity") else "", "info"))

    async def open(self, row: R | str) -> None:
        ref = self.record(row)
        if ref and self.is_prepared and not self.snapshot.options.past:
            await self.ui.follow(Link(*ref))
        else:
            await super().open(row)

    @property
    def refs(self) -> list[Ref]:
        return [ref for row in self.targets if (ref := self.record(row))]

    def cannot_change(self) -> str | None:
        if reason := self.not_loaded():
            return reason
        if self.snapshot.options.past:
            return f"the past cannot be changed; {self.ui.key('time')} returns to now"
        if not any(ref.kind in RECALLED for ref in self.refs):
            return "move to an approved claim or page of this store first"
        return None

    @action(
        "pin", "pin", "Stage a pin, which puts it first in recall, or take a pin off.",
        why_not=cannot_change, writes=True,
    )  # fmt: skip
    async def pin(self) -> None:
        step = next((one for one in self.staged_on(self.targets[0]) if one.topic == "pin"), None)
        targets = await self.facts_of(self.refs)
        pinned = step.verb == "pin" if step else all(f.pinned for f in targets.values())
        operation = Unpin if pinned else Pin
        if step:  # Taking a staged pin back changes no file, yet must be staged.
            self.stage(operation.on(ref, facts.digest) for ref, facts in targets.items())
        else:
            await self.stage_each(operation, targets)

    @action(
        "archive", "archive", "Stage taking it out of recall. It stays in the history.",
        why_not=cannot_change, writes=True,
    )  # fmt: skip
    async def archive(self) -> None:
        await self.stage_each(Archive, await self.facts_of(self.refs))

    @action(
        "unarchive", "unarchive", "Stage bringing an archived record back.",
        why_not=cannot_change, writes=True, footer=False,
    )  # fmt: skip
    async def unarchive(self) -> None:
        await self.stage_each(Unarchive, await self.facts_of(self.refs))

    def cannot_supersede(self) -> str | None:
        only_claims = all(ref.kind == "claim" for ref in self.refs)
        return self.cannot_change() or (None if only_claims else "only a claim can be superseded")

    @action(
        "supersede", "supersede", "Stage retiring it in favour of a claim that you choose.",
        why_not=cannot_supersede, writes=True,
    )  # fmt: skip
    async def supersede(self) -> None:
        targets = await self.facts_of(self.refs)
        like = next(iter(targets.values())).text

        def search(text: str) -> list[Choice[str]]:
            found = find_claims(self.snapshot.kb, text, like=like)
            return [Choice(id, said) for id, said in found if Ref("claim", id) not in targets]

        if successor := await self.ui.pick("Superseded by which claim?", search=search):
            await self.stage_passing(
                [Supersede(ref.id, seen=one.digest, by=successor) for ref, one in targets.items()]
            )

    async def stage_each(
        self, operation: type[OnClaimOrPage], targets: Mapping[Ref, Facts], advance: bool = True
    ) -> None:
        self.ui.notice(
            f"Staged {operation.verb}; {self.ui.key('write')} shows its effect and writes it"
        )
        await self.stage_passing(
            [operation.on(ref, one.digest) for ref, one in targets.items()], advance
        )

    async def facts_of(self, refs: Sequence[Ref]) -> dict[Ref, Facts]:
        """Of the claims and pages among `refs`, as the list shows them."""
        facts = self.snapshot.facts

        def gather() -> dict[Ref, Facts]:
            return {ref: f for ref in refs if ref.kind in RECALLED and (f := facts(ref))}

        if found := await self.ui.work(gather):
            return found
        raise Refused(f"{refs[0]} is no longer there")
