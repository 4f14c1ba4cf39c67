"""Whether a claim has one term where its source has another: a value, or the opposite word.

A rewording changes terms too, so each pair is scored by how alike their places are, and by whether
the source bears out the claim's term somewhere else.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vouch_core.kb.triage import opposites
from vouch_core.kb.triage.clauses import Words, has_denial, plain, words_of
from vouch_core.kb.triage.scoring import likeliest
from vouch_core.kb.triage.sources import Passage, SourceText
from vouch_core.kb.triage.terms import Term, place_of, terms
from vouch_core.kb.triage.words import subject_words


class Clues(NamedTuple):
    """What is known of a term of the claim and one of a passage."""

    closeness: float
    """How like the claim the passage is, beside the closest one."""
    gain: float
    """How much more of the claim it has than any passage with the claim's term."""
    borne_out: float
    """How much of the claim stands around that term anywhere in the source."""
    unknown: float
    """The source never has the claim's term."""
    same_previous: float
    same_next: float
    same_clause: float
    """How much of the term's clause the other's has."""
    claim_has_both: float
    passage_has_both: float
    passage_denies: float
    number: float
    code: float
    """Both are code."""
    opposite: float


# A logistic regression, fitted on the same notes as that of `reversal`.
_WEIGHTS = Clues(
    closeness=1.6,
    gain=1.5,
    borne_out=-1.2,
    unknown=0.2,
    same_previous=0.9,
    same_next=0.7,
    same_clause=0.5,
    claim_has_both=-1.2,
    passage_has_both=-0.6,
    passage_denies=-0.4,
    number=1.3,
    code=0.6,
    opposite=1.2,
)
_THRESHOLD = 3.55
_LEAST_CLOSENESS = 0.6


def replacing(claim: str, passages: Sequence[Passage], sources: Sequence[SourceText]) -> str | None:
    """The passage whose term the claim most probably replaces, if it probably does.

    `passages` are the sources' closest to the claim, best first.
    """
    return likeliest(_pairs(claim, passages, sources), _WEIGHTS, _THRESHOLD)


def _pairs(
    claim: str, passages: Sequence[Passage], sources: Sequence[SourceText]
) -> Iterator[tuple[Clues, str]]:
    close = [one for one in passages if one.overlap >= _LEAST_CLOSENESS * passages[0].overlap]
    # In a claim, `one` is seldom a count.
    for own in (term for term in terms(claim) if (term.kind, term.text) != ("number", "one")):
        if others := list(_replaceable(own, claim, close)):
            around = [text for source in sources for text in source.surroundings(own.text)]
            for other, passage in others:
                yield _clues(own, other, passage, passages, around), passage.text


def _replaceable(
    own: Term, claim: str, passages: Sequence[Passage]
) -> Iterator[tuple[Term, Passage]]:
    # A sentence may well have both `before` and `after`, of different things.
    is_value = own.kind != "opposite"
    for passage in passages:
        if not (is_value and own.is_in(passage.text)):
            for other in terms(passage.text):
                if _may_replace(own, other) and not (is_value and other.is_in(claim)):
                    yield other, passage


def _may_replace(own: Term, other: Term) -> bool:
    if own.scale != other.scale or (own.kind == "number") != (other.kind == "number"):
        return False
    # `Not before` is a way to say `after`.
    if place_of(own).is_negated != place_of(other).is_negated:
        return False
    if own.kind != "opposite":
        return True
    if not opposites.is_comparison(own.scale):
        return own.side != other.side
    (left, right), (other_left, other_right) = _compared(own), _compared(other)
    crossed = len(left & other_right), len(right & other_left)
    if own.side != other.side:
        return len(left & other_left) + len(right & other_right) > sum(crossed)
    return all(crossed) and right.isdisjoint(other_right)


def _compared(term: Term) -> tuple[Words, Words]:
    """What is compared with what. `Before B, A` reads as `A before B`."""
    end = r"[;:—]|\. "
    left, right = re.split(end, plain(term.before))[-1], re.split(end, plain(term.after))[0]
    right = right.rpartition(" than ")[2]
    if not words_of(left) and ", " in right:
        right, left = right.rsplit(", ", 1)
    return words_of(left) - words_of(right), words_of(right) - words_of(left)


def _clues(
    own: Term, other: Term, passage: Passage, passages: Sequence[Passage], around: Sequence[str]
) -> Clues:
    """`around` is what the sources have around `own`."""
    rest = subject_words(f"{own.before} {own.after}")
    here, there = place_of(own), place_of(other)
    # In `B before A` against `A before B`, that both have the word says nothing.
    counts = own.kind != "opposite" or own.side != other.side
    holding = [one.text for one in passages if counts and own.is_in(one.text)]
    around = around if counts else ()
    has_words = frozenset() < subject_words(own.text) <= subject_words(passage.text)

    def share(text: str) -> float:
        return len(rest & subject_words(text)) / (len(rest) or 1)

    return Clues(
        closeness=passage.overlap / passages[0].overlap,
        gain=share(passage.text) - max(map(share, holding), default=0),
        borne_out=max(map(share, around), default=0),
        unknown=not around,
        same_previous=bool(here.previous) and here.previous == there.previous,
        same_next=bool(here.next & there.next),
        same_clause=len(here.words & there.words) / (len(here.words) or 1),
        claim_has_both=counts and other.is_in(own.before + own.text + own.after),
        passage_has_both=passage.text in holding or (counts and has_words),
        passage_denies=has_denial(passage.text),
        number=own.kind == "number",
        code=own.kind == other.kind == "code",
        opposite=own.kind == "opposite",
    )
