"""One proposal, as the reviewer needs to see it: the text, the doubts, the evidence, the effect."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from vouch_core import clock
from vouch_core.errors import VouchError
from vouch_core.kb import triage
from vouch_core.kb.layout import NODE_KINDS, Kind, Ref
from vouch_core.kb.operations import (
    Approve,
    Reject,
)
from vouch_core.kb.records import Claim, Entity, Page, Record, Relation, Scope
from vouch_core.kb.review.examine import content_of, examine
from vouch_core.kb.review.gate import HoldsSecret, PageExists
from vouch_core.kb.review.queue import Item
from vouch_core.operations import Operation
from vouch_core.recall.session import Recall
from vouch_core.storage import yamlio
from vouch_core.text import one_line
from vouch_tui.review import sessions, signals
from vouch_tui.review.model_advice import Opinions
from vouch_tui.shared import diff, evidence, rows
from vouch_tui.shared.effect import listed
from vouch_tui.shell import draw
from vouch_tui.shell.api import Body, View

_MOST = 30


class ProposalDetail:
    def __init__(self, view: View[Item], item: Item, group: Sequence[Item]) -> None:
        self._view, self._item, self._kb, self._group = view, item, item.kb, group
        self._step = step = view.step_for(item)
        self._approval = step if isinstance(step, Approve) else Approve(item.waiting.id)
        self.examination = examine(item.kb, self._approval)
        self.proposal = self.examination.proposal

    def title(self) -> str:
        proposal = self.proposal
        age = clock.age(clock.parse(proposal.proposed_at).timestamp())
        parts = (proposal.kind.title(), getattr(self._record, "type", None))
        return " · ".join([*filter(None, parts), f"by {proposal.proposed_by}", f"{age} ago"])

    def body(self, assessment: triage.Assessment | None, recall: Recall | None) -> Iterator[Body]:
        record = self._record
        if self._approval.edit and record:
            assessment = triage.assess_text(self._kb, self.examination.amended)
        yield self._headline()
        if remarks := [*self._standing(), *signals.lines(self._item, assessment)]:
            yield ["", remarks]
        if not self._approval.edit:
            yield from self._view.session.shared(Opinions).section(self._item)
        compared = self._counterpart(assessment)
        yield from self._comparison(compared, assessment)
        yield from self._content()
        if cited := getattr(record, "evidence", None) or getattr(record, "sources", None):
            yield draw.heading("Evidence", f"{self._view.ui.key('evidence')} opens it")
            text = record.text if isinstance(record, Claim) else ""
            yield [evidence.citation(self._kb, one, text) for one in cited]
        yield from self._closest(compared, assessment)
        if recall and self.examination.plan.changed:
            effect = recall.effect(self.examination.plan.changed)
            yield draw.heading("Recall", effect.summary)
            yield listed("↓", "warn", effect.pushed_out, most=5)
        yield draw.heading("Proposal")
        yield draw.fields(self._facts())

    @property
    def _record(self) -> Record | None:
        """What would be written; failing that, what was asked for."""
        return self.examination.result or self.examination.proposed

    def _headline(self) -> Body:
        record, target = self._record, self.examination.affected
        if isinstance(record, Relation):
            ends = [self._node(record.source), self._node(record.target)]
            return [ends[0], (f"  {record.relation} →", "accent"), ends[1]]
        if self.proposal.kind == "delete" and target:
            return draw.text(("Delete ", "bad"), f"the {target.KIND} ", self._link(*target.ref))
        headline = record.headline if record else self.proposal.headline
        if sessions.is_page(self._item):
            headline = rows.session_topic(headline, self._kb)
        return draw.prose(headline, "bold")

    def _standing(self) -> Iterator[Body]:
        key, obstacle = self._view.ui.key, self.examination.obstacle
        if self._step:
            yield draw.hanging(draw.staged(self._step) + " ", _staged(self._step, key("undo")))
        if isinstance(obstacle, HoldsSecret):
            ways = f"{key('edit')} edits it out, {key('override')} overrides"
            yield draw.notice("bad", f"Cannot be approved with its credential: {ways}.")
        elif isinstance(obstacle, PageExists):
            asks = "approving asks whether to replace it or keep both"
            yield draw.notice("warn", f"A page with this id exists: {asks}.")
        elif obstacle:
            yield draw.notice("bad", f"Cannot be approved: {obstacle}")

    def _counterpart(self, assessment: triage.Assessment | None) -> Record | None:
        """Give the record that it would replace, or else the one that a signal names."""
        if self.examination.affected is None and (ref := signals.resembled(assessment)):
            with suppress(VouchError):
                return content_of(self._kb, ref)
        return self.examination.affected

    def _comparison(
        self, other: Record | None, assessment: triage.Assessment | None
    ) -> Iterator[Body]:
        record, proposed, key = self._record, self.examination.proposed, self._view.ui.key
        if record and proposed and self._approval.edit:
            yield draw.heading("Your edit")
            yield diff.records(proposed, record, kb=self._kb)
        if not (record and other and other.KIND == record.KIND):
            return
        if isinstance(record, Page) and isinstance(other, Page):
            yield draw.heading("Changes to the page")
            yield diff.records(other, record, kb=self._kb)
        elif other is self.examination.affected:
            way_out = f"approving retires it; {key('override')} keeps both"
            yield draw.heading("Supersedes", "" if self._step else way_out)
            yield self._beside(other, record)
        elif other.headline != record.headline:
            offer = other.id == self._to_supersede(assessment)
            yield draw.heading("Compared", f"{key('supersede')} replaces it" * offer)
            yield diff.words_if_alike(other.headline, record.headline) or draw.quote(other.headline)

    def _closest(
        self, compared: Record | None, assessment: triage.Assessment | None
    ) -> Iterator[Body]:
        record, claims = self._record, []
        for ref in assessment.closest if assessment else ():
            with suppress(VouchError):
                if not (compared and compared.id == ref.id):
                    claims.append(content_of(self._kb, ref))
        if record and claims:
            offer = claims[0].id == self._to_supersede(assessment)
            note = f"{self._view.ui.key('supersede')} replaces the first" * offer
            yield draw.heading("Also close" if compared else "Closest claims", note)
            for claim in claims:
                yield draw.hanging(draw.text(("· ", "muted")), self._beside(claim, record))

    def _to_supersede(self, assessment: triage.Assessment | None) -> str | None:
        """Give the id of the claim that the key would retire, unless that is settled."""
        if self._step or self.proposal.supersedes or assessment is None:
            return None
        return assessment.replaces or next((ref.id for ref in assessment.closest), None)

    def _beside(self, claim: Record, record: Record) -> Body:
        link = self._link("claim", claim.id, one_line(claim.headline, 400))
        return [link, diff.words_if_alike(claim.headline, record.headline)]

    def _content(self) -> Iterator[Body]:
        record, target = self._record, self.examination.affected
        if self.proposal.kind == "delete" and target:
            yield draw.heading("What would go")
            yield draw.quote([target.headline, getattr(target, "body", None) or None], "removed")
        elif record is None:
            yield draw.heading("Payload")
            yield yamlio.dump(dict(self.proposal.payload), readable=True)
        elif isinstance(record, Page):
            if record.type == "session":
                yield from self._session(record)
            else:
                yield [draw.heading("Text"), draw.prose(record.body.rstrip())]
        elif isinstance(record, Entity) and record.description:
            yield ["", draw.prose(record.description)]

    def _session(self, page: Page) -> Iterator[Body]:
        first, rest = sessions.page(page)
        key = self._view.ui.key
        yield first
        note = f"{key('mark_group')} marks all, " * bool(self._group)
        yield draw.heading("Its claims", f"{note}{key('propose')} makes one of any line")
        for one in self._group[:_MOST]:
            step = self._view.step_for(one)
            margin = draw.text(draw.staged(step) if step else ("·", "muted"), " ")
            yield draw.hanging(margin, draw.said(one.waiting.headline))
        if len(self._group) > _MOST:
            yield (f"  and {len(self._group) - _MOST:,} more", "muted")
        yield None if self._group else ("None waits.", "muted")
        yield rest

    def _facts(self) -> dict[str, Body]:
        record, proposal = self._record, self.proposal
        metadata = dict(getattr(record, "metadata", {}))
        confidence = getattr(record, "confidence", None)
        return {
            "Why": proposal.rationale,
            "Becomes": str(record.ref) if record else None,
            "Confidence": None if confidence is None else f"{confidence:g}",
            "Tags": ", ".join(getattr(record, "tags", ())) or None,
            "Aliases": ", ".join(getattr(record, "aliases", ())) or None,
            "Claims": self._links("claim", getattr(record, "claims", ())),
            "Entities": self._links("entity", getattr(record, "entities", ())),
            "Fields": yamlio.dump(metadata, readable=True).rstrip() if metadata else None,
            "Seen by": self._audience(getattr(record, "scope", None)),
            "Session": self._session_link(),
            "Shared": "with other clones, through git" if proposal.shared else None,
            "Id": (proposal.id, "muted"),
        }

    def _session_link(self) -> Body:
        if not self._group or sessions.is_page(self._item):
            return self.proposal.session_id
        page = self._group[0]
        return self._link("proposal", page.key, rows.session_topic(page.waiting.headline, page.kb))

    def _audience(self, scope: Scope | None) -> str | None:
        """Said only where it is not simply this project."""
        if scope is None or (scope.visibility == "project" and not scope.project):
            return None
        if scope.visibility == "project":
            own = scope.project == self._kb.viewer().project
            return None if own else f"project {scope.project} only"
        return f"agent {scope.agent} only" if scope.visibility == "private" else scope.visibility

    def _link(self, kind: Kind, record_id: str, label: str | None = None) -> draw.Part:
        return draw.link(kind, record_id, label, str(self._kb.project_dir))

    def _links(self, kind: Kind, ids: Sequence[str]) -> Body:
        return [self._link(kind, one) for one in ids] or None

    def _node(self, node_id: str) -> draw.Part:
        for kind in NODE_KINDS:
            with suppress(VouchError):
                if node := self._kb.read(Ref(kind, node_id)):
                    return draw.text(
                        (f"{kind} ", "muted"), self._link(kind, node_id, node.headline)
                    )
        return node_id


def _staged(step: Operation, undo_key: str) -> Body:
    notes = [step.verb]
    if isinstance(step, Approve):
        notes += [
            "as edited" if step.edit else "",
            {"replace": "replacing the page", "keep-both": "keeping both", None: ""}[step.page],
            "with its credential" if step.allow_secret else "",
            f"superseding {step.supersedes}" if step.supersedes else "",
        ]
    if isinstance(step, Approve | Reject) and step.reason:
        notes.append(f"“{step.reason}”")
    return draw.text("Staged: ", ", ".join(filter(None, notes)), (f" · {undo_key} undoes", "muted"))
