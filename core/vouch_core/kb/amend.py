"""A reviewer's edit of a proposal. It is made and approved in one step, never stored apart."""

from collections.abc import Mapping
from typing import Any

from vouch_core.errors import Refused
from vouch_core.kb import payloads
from vouch_core.kb.draft import Draft
from vouch_core.kb.layout import slug
from vouch_core.kb.records import Evidence, Proposal

EDITABLE = {
    "claim": ("text", "type", "tags", "confidence"),
    "page": ("title", "type", "tags", "body"),
    "entity": ("name", "type", "description"),
    "relation": ("relation", "confidence"),
}


def amended(draft: Draft, proposal: Proposal, edit: Mapping[str, Any]) -> Mapping[str, Any]:
    """The payload after `edit`, with the amendment logged. The proposer stays the proposer."""
    before, kind = proposal.payload, proposal.kind
    if unknown := edit.keys() - EDITABLE[kind]:
        raise Refused(f"the {min(unknown)} of a {kind} cannot be edited")
    changes = {name: value for name, value in edit.items() if value != before.get(name)}
    if not changes:
        return before
    after = {**before, **changes}
    # An id that came from the old wording would keep whatever the edit took out.
    if before.get("id") in (payloads.default_id(kind, before), slug(proposal.headline)):
        after["id"] = payloads.default_id(kind, after)
    if "text" in changes and isinstance(cited := before.get("evidence"), list):
        citations = (_still_cited(draft, str(one), str(after["text"])) for one in cited)
        after["evidence"] = list(dict.fromkeys(citations))
    differing = [name for name in after if name != "id" and after[name] != before.get(name)]
    record = {
        "before": {name: before.get(name) for name in differing},
        "after": {name: after[name] for name in differing},
    }
    draft.log(f"proposal.{kind}.amend", [proposal.id], payloads.masked(record))
    return after


def _still_cited(draft: Draft, cited: str, text: str) -> str:
    """A receipt vouched for the old wording; new wording cites the source alone."""
    evidence = draft.get(Evidence, cited)
    if evidence is None or (evidence.quote or "").split() == text.split():
        return cited
    return evidence.source_id
