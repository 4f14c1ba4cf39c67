"""Choose what to compare a record with, and which of their fields."""

from typing import Any

from vouch_core.errors import NotFound, Refused
from vouch_core.kb.layout import Kind, Ref
from vouch_core.kb.records import Claim, Page, Proposal, Record, to_dict
from vouch_core.kb.review import payloads
from vouch_core.kb.review.examine import content_of
from vouch_core.kb.store import KnowledgeBase

COMPARED: tuple[Kind, ...] = ("claim", "page", "entity", "relation", "proposal", "decision")


def sides(
    old: Record, new: Record, *, content_only: bool = False
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Both as plain data. What is only proposed has no status, approver or links to compare."""
    before, after = to_dict(old), to_dict(new)
    if (old.digest and new.digest and not content_only) or new.KIND not in payloads.FIELDS:
        return before, after
    names = payloads.FIELDS[new.KIND]
    return {name: before.get(name) for name in names}, {name: after[name] for name in names}


def pair(kb: KnowledgeBase, first: Ref, second: Ref | None = None) -> tuple[Record, Record]:
    """The old and the new record. One alone is compared with what it replaces or gave way to."""
    old, new = (first, second) if second else _natural_pair(kb, first)
    before, after = content_of(kb, old), content_of(kb, new)
    if before.KIND != after.KIND:
        raise Refused(f"cannot compare a {before.KIND} with a {after.KIND}")
    return before, after


def _natural_pair(kb: KnowledgeBase, ref: Ref) -> tuple[Ref, Ref]:
    record = kb.read(ref)
    if isinstance(record, Claim) and record.superseded_by:
        return ref, Ref("claim", record.superseded_by)
    if isinstance(record, Claim) and len(record.supersedes) == 1:
        return Ref("claim", record.supersedes[0]), ref
    if isinstance(record, Proposal) and record.status == "pending":
        from vouch_core.kb import triage

        proposed = content_of(kb, ref)
        if isinstance(proposed, Page) and kb.exists(*proposed.ref):
            return proposed.ref, ref
        if replaced := triage.assess_text(kb, record).replaces:
            return Ref("claim", replaced), ref
    raise NotFound(f"{ref.id} has no one earlier or later version; name what to compare it with")
