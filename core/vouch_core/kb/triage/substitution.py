"""Whether a claim has one term where its source has another: a value, or the opposite word.

A rewording changes terms too, so each pair is scored by how alike the terms and their places are,
and by whether the source bears out the claim's term somewhere else.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from vouch_core.kb.triage import opposites
from vouch_core.kb.triage.clauses import Words, has_denial, overrides, plain, words_of
from vouch_core.kb.triage.scoring import likeliest
from vouch_core.kb.triage.sources import Passage
from vouch_core.kb.triage.terms import Term, place_of, same_company, terms
from vouch_core.kb.triage.words import subject_words


class Clues(NamedTuple):
    """What is known of a term of the claim and one of a passage."""

    closeness: float
    """How like the claim the passage is, beside the closest one."""
    gain: float
    """How much more of the claim it has than any passage with the claim's value."""
    fits_better: float
    """The claim's other words stand nearer to that term than to its own, in any passage."""
    same_previous: float
    same_next: float
    opens: float
    """The passage starts with its term, as a list's item does."""
    rivals: float
    """How many such terms the passage has, as a logarithm."""
    same_letters: float
    same_shape: float
    """Both are code of one sort, such as a path or a command."""
    described: float
    """The claim has the words of the passage's term."""
    claim_has_both: float
    passage_has_both: float
    claim_denies: float
    overrides: float
    number: float
    opposite: float
    new_opposite: float
    """No passage has the claim's side of it."""
    new_value: float
    """No passage has the claim's value."""
    same_words: float
    """How nearly the two have the same words, apart from the terms."""
    command: float
    comparison: float


# From `benchmarks.fit_support`.
_WEIGHTS = Clues(
    closeness=1.9,
    gain=3.0,
    fits_better=2.2,
    same_previous=1.6,
    same_next=1.0,
    opens=0.8,
    rivals=-0.8,
    same_letters=2.1,
    same_shape=1.5,
    described=-0.3,
    claim_has_both=-1.7,
    passage_has_both=-1.1,
    claim_denies=-1.2,
    overrides=1.7,
    number=2.4,
    opposite=2.4,
    new_opposite=1.5,
    new_value=0.7,
    same_words=1.6,
    command=-1.3,
    comparison=-1.0,
)
_THRESHOLD = 8.29
_LEAST_CLOSENESS = 0.6


def replacing(claim: str, passages: Sequence[Passage]) -> str | None:
    """The passage whose term the claim most probably replaces, if it probably does.

    `passages` are the sources' closest to the claim, best first.
    """
    return likeliest(pairs(claim, passages), _WEIGHTS, _THRESHOLD)


def pairs(claim: str, passages: Sequence[Passage]) -> Iterator[tuple[Clues, str]]:
    close = [one for one in passages if one.overlap >= _LEAST_CLOSENESS * passages[0].overlap]
    # In a claim, `one` is seldom a count.
    for own in (term for term in terms(claim) if (term.kind, term.text) != ("number", "one")):
        if others := list(_replaceable(own, claim, close)):
            holding = [one for one in passages if own.is_in(one.text)]
            for other, passage in others:
                # In `B before A` against `A before B`, that both have the word says nothing.
                counted = holding if own.kind != "opposite" or own.side != other.side else None
                yield _clues(claim, own, other, passage, passages[0], counted), passage.text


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
    if own.kind == "opposite" and place_of(own).is_negated != place_of(other).is_negated:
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
    claim: str,
    own: Term,
    other: Term,
    passage: Passage,
    closest: Passage,
    holding: Sequence[Passage] | None,
) -> Clues:
    """`holding` are the passages that have `own`, or None if that does not count."""
    is_value = own.kind != "opposite"
    rest, theirs = (subject_words(f"{term.before} {term.after}") for term in (own, other))
    here, there = place_of(own), place_of(other)
    named = subject_words(other.text)
    has_words = frozenset() < subject_words(own.text) <= subject_words(passage.text)
    fits = (
        same_company(own, term) * one.overlap / closest.overlap
        for one in holding or ()
        for term in terms(one.text)
        if term.is_like(own)
    )

    def share(one: Passage) -> float:
        return len(rest & subject_words(one.text)) / (len(rest) or 1)

    return Clues(
        closeness=passage.overlap / closest.overlap,
        gain=is_value * (share(passage) - max(map(share, holding or ()), default=0)),
        fits_better=same_company(own, other) > max(fits, default=0),
        same_previous=bool(here.previous) and here.previous == there.previous,
        same_next=bool(here.next & there.next),
        opens=is_value and not subject_words(other.before),
        rivals=is_value * math.log(sum(one.kind == other.kind for one in terms(passage.text))),
        same_letters=is_value * Indel.normalized_similarity(own.text, other.text),
        same_shape=own.kind == other.kind == "code"
        and all((mark in own.text) == (mark in other.text) for mark in "/ .("),
        described=is_value * len(named & subject_words(claim)) / (len(named) or 1),
        claim_has_both=holding is not None and other.is_in(claim),
        passage_has_both=holding is not None and (passage in holding or has_words),
        claim_denies=has_denial(claim),
        overrides=overrides(claim, passage.text),
        number=own.kind == "number",
        opposite=not is_value,
        new_opposite=not is_value and not holding,
        new_value=is_value and not holding,
        same_words=(len(rest & theirs) / (len(rest | theirs) or 1)) ** 2,
        command=own.kind == "code" and " " in own.text,
        comparison=not is_value and opposites.is_comparison(own.scale),
    )
