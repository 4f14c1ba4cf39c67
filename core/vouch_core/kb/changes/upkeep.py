"""Proposals that nobody decided in time, and decisions that another program left half done."""

from dataclasses import replace
from typing import NamedTuple

from vouch_core import clock
from vouch_core.errors import Refused
from vouch_core.kb.batch import Effect
from vouch_core.kb.draft import Draft, Overtaken
from vouch_core.kb.layout import Ref
from vouch_core.kb.past import trail
from vouch_core.kb.records import Claim, Decision, Proposal
from vouch_core.kb.review import gate
from vouch_core.kb.store import KnowledgeBase
from vouch_core.staging import Step

EXPIRER = "vouch-expire"


class Overdue(NamedTuple):
    id: str
    kind: str
    proposed_by: str
    proposed_at: float
    digest: str

    @property
    def step(self) -> Step:
        return Step("expire", self.id, seen=self.digest)


def overdue(kb: KnowledgeBase, days: int) -> list[Overdue]:
    """The proposals that have waited more than `days`. With 0, none ever expires."""
    sql = (
        "SELECT id, type, proposer, created, digest FROM records"
        " WHERE kind = 'proposal' AND status = 'pending' AND created < ? ORDER BY id"
    )
    before = clock.now().timestamp() - min(days, 10**6) * 86_400
    rows = kb.select(sql, (before,), kinds=["proposal"]) if days > 0 else []
    return [Overdue._make(row) for row in rows if not kb.exists("decision", row[0])]


def expire(draft: Draft, step: Step) -> Effect:
    proposal = draft.require(Proposal, step.target, step.seen)
    if proposal.status != "pending" or draft.exists("decision", proposal.id):
        raise Overtaken(f"{proposal.id} is already decided")
    payload = gate.without_secrets(proposal)
    gate.close(draft, proposal, "rejected", "expired", decided_by=EXPIRER, payload=payload)
    draft.log("proposal.expire", [proposal.id], {"kind": proposal.kind}, actor=EXPIRER)
    return Effect(Ref("decision", proposal.id), f"expires {proposal.id}")


def finish(draft: Draft, step: Step) -> Effect:
    """Write what is missing of a decision that was made. This never decides anything itself."""
    proposal = draft.require(Proposal, step.target, step.seen)
    done = Effect(Ref("decision", proposal.id), f"finishes the decision on {proposal.id}")
    if draft.get(Decision, proposal.id):
        draft.remove(proposal.ref)
    elif logged := [e for e in trail.about(draft.kb.root, [proposal.id]) if e.decision]:
        event = logged[0]
        payload = (
            proposal.payload if event.decision == "approved" else gate.without_secrets(proposal)
        )
        facts = {"decided_by": event.actor, "decided_at": event.at or draft.now, "payload": payload}
        gate.close(draft, proposal, event.decision or "", event.reason, **facts)
    else:
        _finish_unlogged(draft, proposal)
    draft.log("proposal.finish", [proposal.id])
    return done


def _finish_unlogged(draft: Draft, proposal: Proposal) -> None:
    ref = Ref(proposal.kind, str(proposal.payload.get("id"))) if proposal.kind != "delete" else None
    record = draft.read(ref) if ref else None
    if record is None or record.headline != proposal.headline:
        raise Refused(f"nothing of {proposal.id} was written; approve or reject it as usual")
    approver = (record.approved_by if isinstance(record, Claim) else None) or draft.actor
    reason = "finished after an interrupted approval"
    gate.close(draft, proposal, "approved", reason, decided_by=approver)
    data = {"reason": reason, "approved_by": approver}
    draft.log(f"proposal.{proposal.kind}.approve", [proposal.id, record.id], data)
    # Writing the record again brings vouch's index up to date.
    draft.put(replace(record))
