"""The staged decisions that Review, Knowledge and Recall share."""

from collections.abc import Iterator, Sequence

from vouch_core.agent.audience import audience
from vouch_core.kb.batch import Plan
from vouch_core.kb.operations import Contradict, Effect, Relink, Reword, Supersede
from vouch_core.kb.records import Claim
from vouch_core.kb.store import KnowledgeBase
from vouch_core.operations import Operation, Outcome
from vouch_core.recall.session import Recall
from vouch_core.staging import StagingArea
from vouch_core.text import one_line
from vouch_tui.shared.effect import effect_body
from vouch_tui.shell import draw
from vouch_tui.shell.draw import Body
from vouch_tui.shell.staging import Staging, tally

_FITS_ON_SCREEN = 6
_LONGEST_SHOWN = 1000


class KnowledgeStaging(Staging[Plan]):
    def open_area(self, kb: KnowledgeBase) -> StagingArea[Plan]:
        return StagingArea(kb, "knowledge")

    def describe(self, kb: KnowledgeBase, batch: Plan, width: int) -> Iterator[Body]:
        effect = next_recall(kb).effect(batch.changed)
        if len(batch.outcomes) > _FITS_ON_SCREEN:
            yield [(tally(batch.passed), "bold"), (f"Recall: {effect.summary}", "muted"), ""]
        yield from (_line(outcome, batch) for outcome in batch.passed)
        # What the batch adds is listed above already; what it pushes out is the news.
        yield draw.heading("Recall", effect.summary)
        yield effect_body(effect._replace(added=[]), width, most=20)


def next_recall(kb: KnowledgeBase) -> Recall:
    """Give what the installed hook would inject now."""
    hook = audience(kb)
    return Recall.of(kb, hook.tool, hook.viewer)


def _line(outcome: Outcome[Effect], plan: Plan) -> Body:
    step, effect = outcome.step, outcome.effect
    assert effect
    record = plan.changed.get(effect.ref)
    if record is None or step.verb not in (
        "approve",
        "reject",
        "write",
        "reword",
        "reopen",
        "share",
    ):
        return draw.hanging(draw.staged(step) + " ", effect.summary)
    plain = isinstance(record, Claim) and effect.summary == f"adds {record.ref}"
    summary = None if plain else (effect.summary, "muted")
    said = draw.said(one_line(record.headline, _LONGEST_SHOWN))
    return draw.hanging(draw.staged(step) + " ", [said, summary])


def staged_line(operations: Sequence[Operation], undo_key: str) -> Body:
    if not operations:
        return None
    told = draw.text("Staged: ", ", ".join(map(_in_words, operations)))
    return draw.hanging(
        draw.staged(operations[-1]) + " ", draw.text(told, (f" · {undo_key} undoes", "muted"))
    )


def _in_words(operation: Operation) -> str:
    match operation:
        case Supersede(by=other):
            return f"superseded by {other}"
        case Reword(text=text):
            return f"reworded as “{text}”"
        case Contradict(with_=other):
            return f"contradict {other}"
        case Relink(by=other):
            return f"repair its links → {other}" if other else "repair its links"
    return operation.verb
