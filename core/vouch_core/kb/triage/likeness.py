"""Signals from other records: duplicate, update, conflict, similar and rejected-before."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from vouch_core import secrets
from vouch_core.kb.layout import Ref
from vouch_core.kb.triage.comparison import (
    DUPLICATE,
    RELATED,
    Verdict,
    closeness,
    compare,
    covers,
    is_duplicate,
)
from vouch_core.kb.triage.corpus import Corpus, Reach, Text
from vouch_core.kb.triage.reversal import denying
from vouch_core.kb.triage.signals import Signal
from vouch_core.text import one_line

_CLOSEST = 3
_LEARNER = "vouch-learn"
# Among many claims some are close by chance, so a match must stand out from the runners-up.
_MARGIN = 0.2
_ALWAYS_RELATED = 0.75


class Likeness(NamedTuple):
    signals: list[Signal]
    closest: list[Ref]
    reach: Reach


class _Match(NamedTuple):
    closeness: float
    other: Text


def likeness_of(corpus: Corpus, text: Text, own_number: int = 0) -> Likeness:
    """The signals that name another record, and the closest live claims."""
    others, reach = corpus.nearest(text, own_number)
    others = [other for other in others if _is_comparable(text, other)]
    if text.shape == "claim":
        meanings = corpus.meanings(text, others)
        scores = [
            closeness(text.text, other.text, meaning)
            for other, meaning in zip(others, meanings, strict=True)
        ]
    else:
        scores = [1.0] * len(others)
    matches = sorted(map(_Match, scores, others), key=_priority)
    claims = [match for match in matches if match.other.kind == "claim"]
    runners_up = [match.closeness for match in claims[_CLOSEST:]]
    crowd = sum(runners_up) / (len(runners_up) or 1)
    least = min(max(RELATED, crowd + _MARGIN), _ALWAYS_RELATED)
    signals = list(_signals(text, _related(text, matches, least)))
    named = [one.related for one in signals if one.related and one.related.kind == "claim"]
    closest = dict.fromkeys([*named, *(match.other.ref for match in claims)])
    return Likeness(signals, list(closest)[:_CLOSEST], reach)


def _priority(match: _Match) -> tuple[float, float, str]:
    """Closest first; of equals, the oldest record but the latest rejection."""
    other = match.other
    age = -other.created if other.kind == "decision" else other.created
    return -round(match.closeness, 4), age, other.id


def _is_comparable(text: Text, other: Text) -> bool:
    """Whether `other` is another record of the same kind, which the same readers get."""
    is_itself = other.id == text.id and other.kind in ("proposal", "decision")
    is_seen = other.audience in ("", text.audience) or (
        other.audience.startswith("project") and not text.audience.startswith("project")
    )
    return is_seen and other.shape == text.shape and not is_itself


def _related(text: Text, matches: Sequence[_Match], least: float) -> list[Text]:
    """Duplicates first, then the others that are close enough."""
    if text.shape != "claim":
        words = text.text.casefold().split()
        return [other for _, other in matches if other.text.casefold().split() == words]
    same = [other for _, other in matches if is_duplicate(text.text, other.text)]
    return same + [other for score, other in matches if score >= least and other not in same]


def _verdicts(text: Text, others: Iterable[Text]) -> Iterator[tuple[Text, Verdict]]:
    for other in others:
        yield other, compare(text.text, other.text) if text.shape == "claim" else DUPLICATE


def _signals(text: Text, related: Sequence[Text]) -> Iterator[Signal]:
    """At most one signal for a rejection, one for a live record and one for a pending proposal."""
    decided = (other for other in related if other.kind == "decision")
    rejected = _verdicts(text, (other for other in decided if covers(text.text, other.text)))
    yield from islice((_rejected(other) for other, verdict in rejected if verdict.repeats), 1)
    live = (other for other in related if other.kind not in ("decision", "proposal"))
    said: tuple[str, ...] = ()
    if best := next(_verdicts(text, live), None):
        yield _signal(text, *best)
        # A pending match is not reported if it says no more than this one.
        if best[1].relation == "duplicate":
            return
        said = ("similar", best[1].relation)
    # Only the later of two equal proposals is marked, so rejecting every duplicate keeps one.
    queued = (other for other in related if other.kind == "proposal")
    pending = (one for one in queued if _is_earlier(one, text) or denying(text.text, [one.text]))
    for other, verdict in _verdicts(text, pending):
        if _is_worth_naming(text, other, verdict):
            if verdict.relation not in said:
                yield _signal(text, other, verdict)
            return


def _is_earlier(one: Text, other: Text) -> bool:
    return (one.created, one.id) < (other.created, other.id)


def _is_worth_naming(text: Text, pending: Text, verdict: Verdict) -> bool:
    # `learn` words different facts alike, and files its own updates as such.
    if text.proposer == pending.proposer == _LEARNER and verdict.relation != "duplicate":
        return False
    return _is_earlier(pending, text) or verdict.relation == "conflict"


def _rejected(other: Text) -> Signal:
    who, why = json.loads(other.rejection or "[null, null]")
    why = one_line(secrets.mask(why or "no reason given"), 200)
    detail = f"{one_line(who or 'Someone', 60)} rejected one like it: {why}"
    reason = f"Rejected before: {why.removeprefix('Rejected before: ')}"
    return Signal("rejected-before", other.ref, detail, reason)


def _signal(text: Text, other: Text, verdict: Verdict) -> Signal:
    name = f"proposal {other.id}" if other.kind == "proposal" else other.id
    # A credential cut into words is no longer known for one, so none of such a text is quoted.
    quotable = verdict.changes and not secrets.find(f"{text.text}\n{other.text}")
    how = f": {one_line(', '.join(map(str, verdict.changes)), 120)}" if quotable else ""
    detail, reason = {
        "duplicate": (f"Says what {name} says", f"Duplicate of {name}"),
        "update": (f"Likely replaces {name}{how}", f"Does not replace {name}, which still holds"),
        "conflict": (f"Opposes {name}{how}", f"Contradicts {name}"),
        "similar": (f"Same subject as {name}{how}", f"Already covered by {name}"),
    }[verdict.relation]
    return Signal(verdict.relation, other.ref, detail, reason)
