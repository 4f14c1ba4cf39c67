"""Whether one text denies what another asserts.

A faithful rewording can turn a sentence's sign too, as `X is banned` does for `never use X`. No one
test tells the two apart, so each pair of opposed clauses is scored by what speaks for and against.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vouch_core.kb.triage import quantities
from vouch_core.kb.triage.clauses import (
    NOT,
    PERMISSION,
    Clause,
    Words,
    clauses,
    has_denial,
    plain,
    words_of,
)
from vouch_core.kb.triage.scoring import likeliest

# With one of these a text may deny something, though it has no negation.
_DOUBTFUL = (
    r"-free\b|(?<!-)\b(?:"
    r"(?:off|out|away|aside|apart|free(?! to)|wrong|rarely|leave|left|non?(?=-))\b"
    r"|(?:beats?|more|better)\b"
    r"|un(?=\w+(?:ed|ble|afe|ary)\b)"
    r"|close|delet|remov|drop|reject|refus|deprecat|lack|stay|surviv|replac)"
)
_WAIVER = r"need|optional|skip|requir|have to|worry|bother|expect|exempt|necessary|matter"
_DEMAND = r"\b(?:must|should|always|needs?|require[sd]?|please|every|all|each|ensure|make sure)\b"
_ONLY = r"\b(?:only|alone|unless|until|as long as)\b"
_EXCEPTION = r"\b(?:unless|until|without|except|before)\b"


class Clues(NamedTuple):
    """What is known of a denial and an assertion that share a word."""

    denied_share: float
    """How much of what is denied is asserted."""
    same_verb: float
    """The word after `not` is asserted."""
    one_word: float
    """Only one word is denied."""
    shared_words: float
    waives: float
    """The claim says that something is not needed."""
    permits: float
    """The claim allows what the passage denies."""
    contrasts: float
    """The denial is the second half of `A, not B`."""
    exchanged: float
    """`A, not B` against `B, not A`."""
    same_preference: float
    """Both texts ask for that `A`."""
    same_number: float
    """`At most 80` is a way to say `not over 80`."""
    without: float
    """The denial starts with `without`."""
    denies_new: float
    """The claim denies a word that the passage lacks."""
    only: float
    """`Only when green` is a way to say `not until green`."""
    doubtful: float
    """The asserting text has a word of its own such as `off` or `remove`."""
    denies_twice: float
    """As in `nothing goes in untested`."""
    partly: float
    """As in `not every change`."""
    both_deny: float
    """The claim and a passage deny the same word."""
    also_asserted: float
    """The denying text asserts those words elsewhere."""
    rest_agrees: float
    """The claim's other clauses assert a word that the passage does."""
    demands: float
    """The assertion has a word such as `must`."""
    disputed_words: float
    denies_noun: float
    """As in `no tests`."""
    agreement: float
    """How many more words the claim's clause shares with one that agrees with it."""


# A logistic regression, fitted on model-labelled rewordings and reversals of real guides.
_WEIGHTS = Clues(
    denied_share=1.5,
    same_verb=0.7,
    one_word=-0.3,
    shared_words=-0.2,
    waives=0.9,
    permits=1.1,
    contrasts=0.9,
    exchanged=1.6,
    same_preference=-1.4,
    same_number=-1.4,
    without=-1.1,
    denies_new=-0.3,
    only=-1.6,
    doubtful=-1.6,
    denies_twice=-0.3,
    partly=-0.4,
    both_deny=-2.5,
    also_asserted=-1.2,
    rest_agrees=-0.8,
    demands=0.6,
    disputed_words=-0.7,
    denies_noun=-0.4,
    agreement=-0.4,
)
_THRESHOLD = 1.15


def denying(claim: str, passages: Sequence[str]) -> str | None:
    """The passage that a clause of the claim most probably reverses, if one probably does."""
    return likeliest(_disputes(claim, passages), _WEIGHTS, _THRESHOLD)


def _disputes(claim: str, passages: Sequence[str]) -> Iterator[tuple[Clues, str]]:
    """Each place where the claim or a passage asserts a word that the other denies."""
    if not any(map(has_denial, [claim, *passages])):
        return
    stated = [
        (passage, clause)
        for passage in passages
        for clause in clauses(passage)
        # A heading only names a subject, unless it forbids it.
        if clause.is_denial or not passage.startswith("#")
    ]
    # What the claim also says itself is not in dispute.
    repeated = {(own.is_denial, own.words) for own in clauses(claim)}
    disputable = [(text, one) for text, one in stated if (one.is_denial, one.words) not in repeated]
    both_deny = any(_denied(claim) & _denied(passage) for passage in passages)
    for own in clauses(claim):
        agreed = [len(own.subject & other.subject) for _, other in stated if _agrees(own, other)]
        for passage, other in disputable:
            if _are_opposed(own, other):
                yield _clues(own, claim, other, passage, both_deny, max(agreed, default=0)), passage


def _are_opposed(one: Clause, other: Clause) -> bool:
    denial, assertion = (one, other) if one.is_denial else (other, one)
    if one.is_denial == other.is_denial or _scope(denial).isdisjoint(assertion.words):
        return False
    # `Skip it if it is there` agrees with `add it if it is not`.
    if {_condition_is_negated(denial), _condition_is_negated(assertion)} == {True, False}:
        return False
    # `Not synchronous` is `asynchronous`.
    if any(f"{prefix}{word}" in assertion.words for prefix in ("a", "un") for word in denial.words):
        return False
    # `Calling X is racy` speaks of X, and may well advise against it.
    said = re.match(r"\w{2,}ing\b.* (?:is|are) (\w+)", assertion.text)
    if said and not words_of(said[1]) <= denial.words:
        return False
    # `Merge after a review` keeps to the exception in `never merge without a review`.
    exception = words_of(" ".join(re.split(_EXCEPTION, denial.statement)[1:])) - denial.words
    is_restated = re.search(_EXCEPTION, assertion.statement)
    return bool(is_restated) or exception.isdisjoint(words_of(assertion.statement))


def _clues(
    own: Clause, claim: str, other: Clause, passage: str, both_deny: bool, agreed: int
) -> Clues:
    sides = [(own, claim), (other, passage)]
    (denial, denying_text), (assertion, asserting_text) = sides if own.is_denial else sides[::-1]
    disputed, shared = _scope(denial) & assertion.words, len(own.subject & other.subject)
    numbers = {found.key for found in quantities.find(denial.text) if found.written != "one"}
    return Clues(
        denied_share=len(disputed) / len(_scope(denial)),
        same_verb=frozenset() < denial.verb <= assertion.words,
        one_word=len(_scope(denial)) == 1,
        shared_words=math.log(shared),
        waives=own.is_denial and _waives(own) and not _is_lenient(passage),
        permits=not own.is_denial and bool(re.search(PERMISSION, own.text)),
        contrasts=bool(denial.contrasted),
        exchanged=bool(denial.preferred & _denied(asserting_text)),
        same_preference=frozenset() < denial.preferred <= _asserted(asserting_text),
        same_number=bool(numbers and numbers & quantities.keys_in(asserting_text)),
        without=denial.text.startswith("without"),
        denies_new=not own.denied <= words_of(plain(passage)),
        only=bool(re.search(_ONLY, assertion.statement)),
        doubtful=bool(_doubts(asserting_text) - _doubts(denying_text)),
        denies_twice=bool(_doubts(denial.statement) - _doubts(asserting_text)),
        partly=bool(re.search(r"\bnot (?:every|all|always|just|only)\b", denial.text)),
        both_deny=both_deny,
        also_asserted=disputed <= _asserted(denying_text),
        rest_agrees=bool((_asserted(claim) - own.words) & _asserted(passage)),
        demands=bool(re.search(_DEMAND, assertion.text)),
        disputed_words=math.log(len(disputed)),
        denies_noun=bool(re.search(r"\b(?:no|zero|none|nothing|nobody)\b", denial.text)),
        agreement=max(-3, min(3, agreed - shared)),
    )


def _agrees(own: Clause, other: Clause) -> bool:
    """Whether both have one sign, and any contrast that either draws bears on the other."""
    if own.is_denial != other.is_denial:
        return False
    if other.contrasted and other.denied.isdisjoint(own.words):
        return False
    return not own.contrasted or 2 * len(own.denied & other.words) > len(own.denied)


def _waives(denial: Clause) -> bool:
    return bool(re.search(_WAIVER, denial.text))


def _is_lenient(text: str) -> bool:
    waivers = (_waives(clause) for clause in clauses(text) if clause.is_denial)
    return bool(re.search(rf"{PERMISSION}|{_ONLY}|optional", plain(text))) or any(waivers)


def _scope(denial: Clause) -> Words:
    return denial.denied or denial.words


def _denied(text: str) -> Words:
    return frozenset().union(*(_scope(clause) for clause in clauses(text) if clause.is_denial))


def _asserted(text: str) -> Words:
    return frozenset().union(*(clause.words for clause in clauses(text) if not clause.is_denial))


def _condition_is_negated(clause: Clause) -> bool | None:
    """None if it has no condition."""
    condition = re.search(r"\b(?:if|when)\b[^,]*", clause.statement)
    return bool(re.search(NOT, condition[0])) if condition else None


def _doubts(text: str) -> set[str]:
    return set(re.findall(_DOUBTFUL, plain(text)))
