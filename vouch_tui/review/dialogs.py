"""The dialogs that a decision may need. Each gives the approval as it then stands."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from vouch_core.errors import NotFound, Refused
from vouch_core.kb import triage
from vouch_core.kb.layout import Ref
from vouch_core.kb.operations import (
    Approve,
)
from vouch_core.kb.records import Claim, Proposal, to_dict
from vouch_core.kb.review import amend
from vouch_core.kb.review.examine import content_of, examine
from vouch_core.kb.review.gate import HoldsSecret
from vouch_core.kb.review.queue import Item
from vouch_core.kb.search import find_claims
from vouch_core.storage import yamlio
from vouch_tui.shared import diff
from vouch_tui.shell.api import Choice, FormField, Ui

OWN_REASONS = "(each one's own signal)"
_PROSE = ("text", "body", "description")


def likely_replaced(
    item: Item, assessment: triage.Assessment | None, or_closest: bool
) -> Ref | None:
    """Give the claim that the proposer or a signal names, or else the closest that was shown."""
    proposal = proposal_of(item)
    closest = assessment.closest[0] if assessment and assessment.closest and or_closest else None
    named = proposal.supersedes or (assessment or triage.assess_text(item.kb, proposal)).replaces
    return Ref("claim", named) if named else closest


def proposal_of(item: Item) -> Proposal:
    return examine(item.kb, Approve(item.waiting.id)).proposal


def superseding(item: Item, approval: Approve, old: Ref) -> Approve:
    if (claim := item.kb.get(Claim, old.id)) is None:
        raise NotFound(f"{old} not found")
    return replace(approval, page=None, supersedes=claim.id, against=claim.digest)


async def which_claim(ui: Ui, item: Item, verb: str) -> Ref | None:
    await ui.work(item.kb.refresh, "claim")

    def search(text: str) -> list[Choice[Ref]]:
        found = find_claims(item.kb, text, like=item.waiting.headline)
        return [Choice(Ref("claim", claim_id), claim_text) for claim_id, claim_text in found]

    return await ui.pick(f"{verb} which claim?", search=search)


async def page_choice(
    ui: Ui, pages: Sequence[tuple[Item, Approve]]
) -> list[tuple[Item, Approve]] | None:
    """Ask what to do with ids that are taken. Pages are replaced only one at a time."""
    first, approval = pages[0]
    old = (await ui.work(examine, first.kb, approval)).affected
    both = [(item, replace(one, page="keep-both")) for item, one in pages]
    choices = [Choice(both, "Keep both", "under a new id")]
    if old and len(pages) == 1:
        replacing = [(first, replace(approval, page="replace", against=old.digest))]
        choices.append(Choice(replacing, "Replace it", "the old text stays only in git"))
    taken = "A page with this id exists" if len(pages) == 1 else f"{len(pages)} page ids are taken"
    return await ui.pick(taken, choices)


async def how_to_approve(ui: Ui, item: Item, staged: Approve) -> Approve | None:
    examination = await ui.work(examine, item.kb, staged)
    obstacle = examination.obstacle
    ways = [Choice("reason", "Approve with a reason")]
    if item.waiting.kind == "claim":
        ways.append(Choice("supersede", "Approve in place of a claim that I choose"))
    if examination.proposal.supersedes:
        ways.append(Choice("beside", "Approve, and keep the claim that it would supersede"))
    if isinstance(obstacle, HoldsSecret):
        ways.append(Choice("secret", "Approve although it holds a credential"))
    way = await ui.pick("Approve", ways)
    if way == "supersede":
        old = await which_claim(ui, item, "Supersede")
        return old and await ui.work(superseding, item, staged, old)
    if way == "beside":
        return replace(staged, page="keep-both", supersedes=None, against=None)
    if way == "secret":
        warning = "It will be committed to git and injected into every later run."
        agreed = await ui.confirm("Store it?", warning, "store")
        return replace(staged, allow_secret=True) if agreed else None
    reason = way and await ui.prompt("Approve: why?", draft=f"approve:{item.key}", recent="approve")
    return replace(staged, reason=reason) if reason else None


async def edit_in_form(ui: Ui, item: Item, staged: Approve) -> Approve | None:
    proposal = await ui.work(proposal_of, item)
    choices = amend.choices(item.kb.config, proposal)
    fields = [
        FormField(name, name.title(), value, choices.get(name, ()), multiline=name in _PROSE)
        for name, value in amend.as_texts(proposal, staged.edit or {}).items()
    ]

    def checked(texts: Mapping[str, str]) -> Approve:
        return _passing(item, staged, amend.from_texts(proposal, texts))

    texts = await ui.form("Edit, then approve", fields, checked, draft=f"edit:{item.key}")
    return None if texts is None else replace(staged, edit=amend.from_texts(proposal, texts))


async def edit_in_editor(ui: Ui, item: Item, staged: Approve) -> Approve | None:
    proposal = await ui.work(proposal_of, item)

    def checked(document: str) -> Approve:
        return _passing(item, staged, amend.from_document(proposal, document))

    original = amend.as_document(proposal, staged.edit or {})
    edited = await ui.editor(original, check=checked, draft=f"editor:{item.key}")
    return replace(staged, edit=amend.from_document(proposal, edited)) if edited else None


def _passing(item: Item, staged: Approve, edit: Mapping[str, Any]) -> Approve:
    """Add `edit`, unless the gate would refuse it. Whether a page replaces one is asked next."""
    edited = replace(staged, edit=edit)
    if obstacle := examine(item.kb, replace(edited, page=staged.page or "keep-both")).obstacle:
        raise Refused("it still holds a credential") if type(obstacle) is HoldsSecret else obstacle
    return edited


async def show_diff(ui: Ui, item: Item, other: Ref) -> None:
    old = await ui.work(content_of, item.kb, other)
    new = await ui.work(content_of, item.kb, Ref("proposal", item.waiting.id))
    await ui.view(f"{other} → this proposal", partial(diff.records, old, new, kb=item.kb))


async def show_raw(ui: Ui, item: Item) -> None:
    proposal = await ui.work(proposal_of, item)
    await ui.view(f"proposed/{proposal.id}.yaml", yamlio.dump(to_dict(proposal), readable=True))
