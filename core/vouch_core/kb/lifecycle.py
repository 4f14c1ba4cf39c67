"""What happens to a claim after its approval."""

from vouch_core.errors import Refused
from vouch_core.kb.batch import Effect
from vouch_core.kb.draft import Draft
from vouch_core.kb.records import Claim, Relation
from vouch_core.staging import Step


def supersede(draft: Draft, step: Step) -> Effect:
    """Retire the claim `step.target` in favour of the claim `step.args["by"]`."""
    old = draft.require(Claim, step.target, step.seen)
    new = draft.require(Claim, step.args["by"])
    if old.id == new.id or new.retired:
        raise Refused(f"{new.id} cannot supersede {old.id}")
    if old.superseded_by:
        raise Refused(f"{old.id} is already superseded by {old.superseded_by}")
    draft.update(old, status="superseded", superseded_by=new.id)
    draft.update(new, supersedes=tuple(sorted({*new.supersedes, old.id})))
    link = Relation(
        id=f"{new.id}--supersedes--{old.id}",
        source=new.id,
        relation="supersedes",
        target=old.id,
        created_at=draft.now,
        updated_at=draft.now,
    )
    draft.put(link)
    draft.log("claim.supersede", [old.id, new.id, link.id])
    return Effect(old.ref, f"{new.id} supersedes {old.id}")
