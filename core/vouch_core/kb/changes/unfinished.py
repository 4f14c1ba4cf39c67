"""Proposals that nobody decided in time, and decisions that another program left half done."""

from dataclasses import replace

from vouch_core import clock
from vouch_core.errors import Refused
from vouch_core.kb.audit import log_reader
from vouch_core.kb.changeset import ChangeSet
from vouch_core.kb.index import queries
from vouch_core.kb.layout import Ref
from vouch_core.kb.operations import (
    Effect,
    Expire,
    Finish,
)
from vouch_core.kb.reader import StoreReader
from vouch_core.kb.records import EXPIRER, Claim, Decision, Proposal
from vouch_core.kb.review import gate
from vouch_core.operations import Overtaken


def overdue(kb: StoreReader, days: int) -> list[queries.QueueRow]:
    """The proposals that have waited more than `days`. With 0, none ever expires."""
    before = clock.now().timestamp() - min(days, 10**6) * 86_400
    late = [row for row in queries.queue(kb) if row.proposed_at < before] if days > 0 else []
    return [row for row in late if not kb.exists("decision", row.id)]


def expire(changes: ChangeSet, operation: Expire) -> Effect:
    proposal = changes.require(Proposal, operation.target, operation.seen)
    if proposal.status != "pending" or changes.exists("decision", proposal.id):
        raise Overtaken(f"{proposal.id} is already decided")
    payload = gate.without_secrets(proposal)
    gate.close(changes, proposal, "rejected", "expired", decided_by=EXPIRER, payload=payload)
    changes.log("proposal.expire", [proposal.id], {"kind": proposal.kind}, actor=EXPIRER)
    return Effect(Ref("decision", proposal.id), f"expires {proposal.id}")


def finish(changes: ChangeSet, operation: Finish) -> Effect:
    """Write what is missing of a decision that was made. This never decides anything itself."""
    proposal = changes.require(Proposal, operation.target, operation.seen)
    done = Effect(Ref("decision", proposal.id), f"finishes the decision on {proposal.id}")
    if changes.get(Decision, proposal.id):
        changes.remove(proposal.ref)
    elif logged := [e for e in log_reader.about(changes.kb.root, [proposal.id]) if e.decision]:
        event = logged[0]
        payload = (
            proposal.payload if event.decision == "approved" else gate.without_secrets(proposal)
        )
        facts = {
            "decided_by": event.actor,
            "decided_at": event.at or changes.now,
            "payload": payload,
        }
        gate.close(changes, proposal, event.decision or "", event.reason, **facts)
    else:
        _finish_unlogged(changes, proposal)
    changes.log("proposal.finish", [proposal.id])
    return done


def _finish_unlogged(changes: ChangeSet, proposal: Proposal) -> None:
    ref = Ref(proposal.kind, str(proposal.payload.get("id"))) if proposal.kind != "delete" else None
    record = changes.read(ref) if ref else None
    if record is None or record.headline != proposal.headline:
        raise Refused(f"nothing of {proposal.id} was written; approve or reject it as usual")
    approver = (record.approved_by if isinstance(record, Claim) else None) or changes.actor
    reason = "finished after an interrupted approval"
    gate.close(changes, proposal, "approved", reason, decided_by=approver)
    data = {"reason": reason, "approved_by": approver}
    changes.log(f"proposal.{proposal.kind}.approve", [proposal.id, record.id], data)
    # Writing the record again brings vouch's index up to date.
    changes.put(replace(record))
