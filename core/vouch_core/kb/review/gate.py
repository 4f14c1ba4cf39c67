"""The review gate: the only way that a proposal becomes knowledge.

An `approve` step takes these `args`, all optional:

- `reason`: recorded with the decision.
- `page`: "replace" or "keep-both", needed when a page with that id exists.
- `supersedes`: the id of a claim that the new claim replaces.
- `against`: the digest, as shown, of the record that is replaced, superseded or deleted.
- `edit`: new values for the fields in `amend.EDITABLE`.
- `allow_secret`: true, needed when the text holds a credential.

A `reject` step needs a `reason`.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from vouch_core import secrets
from vouch_core.errors import Refused
from vouch_core.kb.batch import Effect
from vouch_core.kb.changes import lifecycle
from vouch_core.kb.citations import open_citation
from vouch_core.kb.draft import Draft, Overtaken
from vouch_core.kb.records import Claim, Decision, Page, Proposal, Record, to_dict
from vouch_core.kb.review import amend, pagekinds, payloads
from vouch_core.kb.review.propose import propose_edges
from vouch_core.staging import Step
from vouch_core.text import plural


class PageExists(Refused):
    """The reviewer must choose between replacing the page and keeping both."""


class HoldsSecret(Refused):
    """The reviewer must say that the credential may be stored."""


def approve(draft: Draft, step: Step) -> Effect:
    proposal = _pending(draft, step)
    if proposal.kind == "delete":
        return _approve_deletion(draft, proposal, step)
    payload = amend.amended(draft, proposal, step.args.get("edit") or {})
    record = payloads.build(proposal.kind, payload, draft.now)
    _check_approver(draft, proposal, record, edited=payload != proposal.payload)
    payloads.check_references(draft, record)
    if step.args.get("supersedes") and not isinstance(record, Claim):
        raise Refused(f"only a claim can supersede another, and this is a {proposal.kind}")
    # Checked before the page's place, so that the reviewer hears of the graver matter first.
    holds_secret = payloads.holds_secret(payload)
    if holds_secret and not step.args.get("allow_secret"):
        raise HoldsSecret("it holds a credential; edit that out, or approve with --allow-secret")
    if holds_secret:
        record = replace(record, id=payloads.default_id(proposal.kind, payload))

    if isinstance(record, Page):
        record, summary = _write_page(draft, proposal, record, step)
    else:
        record = _write_new(draft, proposal, record)
        summary = f"adds {record.ref}"
    data = {"allow_secret": True} if holds_secret else {}
    _decide(draft, proposal, "approved", step, {**payload, "id": record.id}, record.id, data)
    if old_id := step.args.get("supersedes"):
        replacing = Step("supersede", old_id, {"by": record.id}, step.args.get("against"))
        lifecycle.supersede(draft, replacing)
        summary += f", superseding {old_id}"
    return Effect(record.ref, summary)


def reject(draft: Draft, step: Step) -> Effect:
    proposal = _pending(draft, step)
    if not str(step.args.get("reason") or "").strip():
        raise Refused("a rejection needs a reason: later agents learn from it")
    _decide(draft, proposal, "rejected", step, without_secrets(proposal), None)
    return Effect(proposal.ref._replace(kind="decision"), f"rejected: {step.args['reason']}")


def without_secrets(proposal: Proposal) -> dict[str, Any]:
    """A payload that is fit for `decided/`, which is committed."""
    payload: dict[str, Any] = payloads.masked(proposal.payload)
    if proposal.kind != "delete":
        # The slug holds the credential too, in lower case.
        name = payloads.clean_id if payload == proposal.payload else payloads.default_id
        payload["id"] = name(proposal.kind, payload)
    return payload


def close(draft: Draft, proposal: Proposal, status: str, reason: str | None, **more: Any) -> None:
    """Move a proposal to `decided/`. The caller logs the event."""
    fields: dict[str, Any] = vars(proposal) | {
        "status": status,
        "decided_at": draft.now,
        "decided_by": draft.actor,
        "decision_reason": reason,
        "session_id": payloads.masked(proposal.session_id),
        "rationale": payloads.masked(proposal.rationale),
        "extra": payloads.masked(proposal.extra),
    }
    draft.put(Decision(**fields | more))
    draft.remove(proposal.ref)


def _pending(draft: Draft, step: Step) -> Proposal:
    if decision := draft.get(Decision, step.target):
        raise Overtaken(f"already {decision.status} by {decision.decided_by}, not pending")
    proposal = draft.require(Proposal, step.target, step.seen)
    if proposal.status != "pending":
        raise Refused(f"already {proposal.status}, not pending")
    return proposal


def _decide(
    draft: Draft,
    proposal: Proposal,
    status: str,
    step: Step,
    payload: Mapping[str, Any],
    artifact_id: str | None,
    data: Mapping[str, Any] = {},
) -> None:
    reason = secrets.mask(str(step.args.get("reason") or "").strip()) or None
    close(draft, proposal, status, reason, payload=payload)
    ids = [proposal.id, artifact_id] if artifact_id else [proposal.id]
    draft.log(f"proposal.{proposal.kind}.{step.verb}", ids, {"reason": reason, **data})


def _is_own(draft: Draft, proposal: Proposal) -> bool:
    return draft.actor.strip().casefold() == proposal.proposed_by.strip().casefold()


def _check_approver(draft: Draft, proposal: Proposal, record: Record, edited: bool = False) -> None:
    """`record` is what would be written, replaced or deleted."""
    if not _is_own(draft, proposal):
        return
    config = draft.config
    refusal = f"forbidden_self_approval: {draft.actor} proposed this, so another must approve it"
    if isinstance(record, Page):
        # The kind as proposed counts too, or an edit of it would pass the rule.
        for kind in (record.type, str(proposal.payload.get("type"))):
            if pagekinds.is_protected(config, kind):
                raise Refused(f"{refusal} (page kind {kind!r} is protected)")
    if config.approver_role == "trusted-agent":
        return
    if not (
        config.auto_approve_on_receipt
        and proposal.kind == "claim"
        and isinstance(record, Claim)
        and not edited
        and all(open_citation(draft.kb, cited).receipt == "verified" for cited in record.evidence)
    ):
        raise Refused(refusal)


def _write_new(draft: Draft, proposal: Proposal, record: Record) -> Record:
    record, known = payloads.find_place(draft, record)
    if known:
        where = "earlier in this batch" if record.ref in draft.changed else "already approved"
        raise Refused(f"the same {record.KIND} is {where} as {record.id}; reject this one")
    if isinstance(record, Claim):
        record = replace(
            record,
            approved_by=draft.actor,
            proposed_by=proposal.proposed_by,
            auto_approved=_is_own(draft, proposal),
        )
    draft.put(record)
    return record


def _write_page(draft: Draft, proposal: Proposal, page: Page, step: Step) -> tuple[Page, str]:
    choice, verb = step.args.get("page"), "adds"
    if draft.exists(*page.ref):
        if choice == "keep-both":
            page, _ = payloads.find_place(draft, page)
        elif page.ref in draft.changed:
            raise PageExists(f"{page.ref} is written earlier in this batch; use --keep-both")
        elif choice == "replace":
            old = draft.require(Page, page.id, step.args.get("against"))
            _check_approver(draft, proposal, old)
            page, verb = replace(page, extra=old.extra), "replaces"
        else:
            raise PageExists(f"{page.ref} exists; approve with --replace or --keep-both")
    draft.put(page)
    edges = propose_edges(draft, page, proposal.session_id)
    return page, f"{verb} {page.ref}" + (f", proposing {plural(edges, 'edge')}" if edges else "")


def _approve_deletion(draft: Draft, proposal: Proposal, step: Step) -> Effect:
    if step.args.get("edit") or step.args.get("supersedes"):
        raise Refused("a deletion can only be approved as it stands")
    target = payloads.deletion_target(draft, proposal.payload)
    draft.check_unchanged(target.ref, step.args.get("against"))
    if target.ref in draft.changed:
        raise Refused(f"{target.ref} is written earlier in this batch")
    _check_approver(draft, proposal, target)
    payloads.check_deletable(draft, target)
    snapshot = payloads.masked(to_dict(target))
    draft.remove(target.ref)
    draft.log(f"{target.KIND}.delete", [target.id], {"snapshot": snapshot}, reversible=False)
    payload = payloads.masked(proposal.payload) | {"snapshot": snapshot}
    _decide(draft, proposal, "approved", step, payload, target.id)
    return Effect(target.ref, f"deletes {target.ref}")
