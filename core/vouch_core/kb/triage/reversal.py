"""Whether one text denies what another asserts.

A faithful rewording can turn a sentence's sign too, as `X is banned` does for `never use X`. No one
test tells the two apart, so each pair of opposed clauses is scored by what speaks for and against.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from vouch_core.kb.triage import quantities
from vouch_core.kb.triage.clauses import (
    NEGATION,
    NOT,
    PERMISSION,
    Clause,
    Words,
    clauses,
    has_denial,
    overrides,
    plain,
    words_of,
)
from vouch_core.kb.triage.scoring import likeliest

# With one of these a text may deny something, though it has no negation.
_DOUBTFUL = (
    r"-free\b|(?<!-)\b(?:"
    r"(?:off|out|away|aside|apart|free(?! to)|wrong|rarely|leave|left|non?(?=-))\b"
    r"|(?:beats?|more|better|second to)\b"
    r"|un(?=\w+(?:ed|ble|afe|ary)\b)"
    r"|close|delet|remov|drop|reject|refus|deprecat|lack|stay|surviv|replac|optional|miss"
    r"|independent|separate|outside|ban|stop|0\b)"
)
_WAIVER = r"need|optional|skip|requir|have to|worry|bother|expect|exempt|necessary|matter"
_WARNING = r"\b(?:fail|error|break|deadlock|clash|conflict|warn|risk|cause|wait|slow|bug|flag)"
_ONLY = r"\b(?:only|alone|unless|until|as long as|last resort|reserved|exactly)\b"
_ABSENCE = r"\b(?:without|lack|missing|unless)"
_EXCEPTION = r"\b(?:unless|until|without|except|before)\b"


class Clues(NamedTuple):
    """What is known of a denial and an assertion that share a word."""

    closest: float
    """The passage is the one most like the claim."""
    same_words: float
    """How nearly the two clauses have the same words."""
    denied_share: float
    """How much of what is denied is asserted."""
    disputed_words: float
    same_verb: float
    """The word after `not` is asserted."""
    waives: float
    """The claim says that something is not needed."""
    overrides: float
    exchanged: float
    """`A, not B` against `B, not A`."""
    other_preference: float
    """`A, not B` against a text without `A`."""
    same_number: float
    """`At most 80` is a way to say `not over 80`."""
    only: float
    """`Only when green` is a way to say `not until green`."""
    doubtful: float
    """The asserting text has a word of its own such as `off` or `remove`."""
    warns: float
    """`X can deadlock` is a way to say `never use X`."""
    both_deny: float
    """The claim and a passage deny the same word."""
    also_asserted: float
    """The denying text asserts those words elsewhere."""
    rest_agrees: float
    """The claim's other clauses assert a word that the passage does."""
    agreement: float
    """How many more words the claim's clause shares with one that agrees with it."""
    passage_denies: float
    other_code: float
    """The denial is about code that the assertion does not name."""
    denied_twice: float
    """`Never merge without a test` is a way to say `add a test`."""
    both_negate: float
    """The asserting text has a negation anywhere."""
    limit: float
    """`Not more than once` is a way to say `at most once`."""
    permits: float
    """The claim allows what the passage denies."""


# From `benchmarks.fit_support`.
_WEIGHTS = Clues(
    closest=0.7,
    same_words=1.6,
    denied_share=1.1,
    disputed_words=-0.5,
    same_verb=1.1,
    waives=0.9,
    overrides=1.6,
    exchanged=3.5,
    other_preference=1.3,
    same_number=-1.2,
    only=-1.8,
    doubtful=-1.9,
    warns=-0.7,
    both_deny=-1.7,
    also_asserted=-1.2,
    rest_agrees=-1.5,
    agreement=-0.3,
    passage_denies=-0.6,
    other_code=-0.7,
    denied_twice=-0.6,
    both_negate=-1.1,
    limit=-2.8,
    permits=1.0,
)
_THRESHOLD = 1.59


def denying(claim: str, passages: Sequence[str]) -> str | None:
    """The passage that a clause of the claim most probably reverses, if one probably does.

    The passage most like the claim comes first.
    """
    negated = (passage for passage in passages if _differ_by_not(claim, passage))
    return next(negated, None) or likeliest(disputes(claim, passages), _WEIGHTS, _THRESHOLD)


def _differ_by_not(one: str, other: str) -> bool:
    """Whether two texts have the same words but for one `not` or `never`."""
    (words, count), (other_words, other_count) = _unsigned(one), _unsigned(other)
    return words == other_words and abs(count - other_count) == 1


@lru_cache(maxsize=1024)
def _unsigned(text: str) -> tuple[list[str], int]:
    """The other words of a text, and how often it says `not` or `never`."""
    bare, count = re.subn(r"(?<![\w`-])(?:not|never)(?![\w`-])|n't\b", "", plain(text))
    return [word for word in re.findall(r"\w+", bare) if word not in ("do", "always")], count


def disputes(claim: str, passages: Sequence[str]) -> Iterator[tuple[Clues, str]]:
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
    for own in clauses(claim):
        agreed = [len(own.subject & other.subject) for _, other in stated if _agrees(own, other)]
        for passage, other in disputable:
            if _are_opposed(own, other):
                yield _clues(own, claim, other, passage, passages, max(agreed, default=0)), passage


def _are_opposed(one: Clause, other: Clause) -> bool:
    denial, assertion = (one, other) if one.is_denial else (other, one)
    if one.is_denial == other.is_denial or _scope(denial).isdisjoint(assertion.words):
        return False
    # `Skip it if it is there` agrees with `add it if it is not`.
    if {_condition_is_negated(denial), _condition_is_negated(assertion)} == {True, False}:
        return False
    # `Load none that is not used` is `load only what is used`.
    if _denies_twice(denial) and re.search(r"\bonly\b", assertion.statement):
        return False
    # `Not synchronous` is `asynchronous`.
    if any(f"{prefix}{word}" in assertion.words for prefix in ("a", "un") for word in denial.words):
        return False
    # `Calling X is racy` speaks of X, and may well advise against it.
    said = re.match(r"\w{2,}ing\b.* (?:is|are) (\w+)", assertion.text)
    if said and not words_of(said[1]) <= denial.words | words_of("encouraged recommended"):
        return False
    # `Merge after a review` keeps to the exception in `never merge without a review`.
    exception = words_of(" ".join(re.split(_EXCEPTION, denial.statement)[1:])) - denial.words
    is_restated = re.search(_EXCEPTION, assertion.statement)
    return bool(is_restated) or exception.isdisjoint(words_of(assertion.statement))


def _clues(
    own: Clause, claim: str, other: Clause, passage: str, passages: Sequence[str], agreed: int
) -> Clues:
    sides = [(own, claim), (other, passage)]
    (denial, denying_text), (assertion, asserting_text) = sides if own.is_denial else sides[::-1]
    disputed, shared = _scope(denial) & assertion.words, len(own.subject & other.subject)
    numbers = {found.key for found in quantities.find(denial.text) if found.written != "one"}
    return Clues(
        closest=passage == passages[0],
        same_words=(shared / len(own.subject | other.subject)) ** 2,
        denied_share=len(disputed) / len(_scope(denial)),
        disputed_words=math.log(len(disputed)),
        same_verb=frozenset() < denial.verb <= assertion.words,
        waives=own.is_denial and _waives(own) and not _is_lenient(passage),
        overrides=overrides(claim, passage),
        exchanged=bool(denial.preferred & _denied(asserting_text)),
        other_preference=frozenset() < denial.preferred
        and denial.preferred.isdisjoint(words_of(plain(asserting_text))),
        same_number=bool(numbers and numbers & quantities.keys_in(asserting_text)),
        only=bool(re.search(_ONLY, assertion.statement)),
        doubtful=_has_own(_DOUBTFUL, asserting_text, denying_text),
        warns=_has_own(_WARNING, assertion.statement, denial.statement),
        both_deny=any(_denied(claim) & _denied(one) for one in passages),
        also_asserted=disputed <= _asserted(denying_text),
        rest_agrees=bool((_asserted(claim) - own.words) & _asserted(passage)),
        agreement=max(-3, min(3, agreed - shared)),
        passage_denies=has_denial(passage),
        other_code=frozenset() < denial.code and denial.code.isdisjoint(assertion.words),
        denied_twice=_denies_twice(denial),
        both_negate=bool(re.search(NEGATION, plain(asserting_text))),
        limit=bool(re.search(r"(?<!rather) than|exceed", denial.text)),
        permits=not own.is_denial and bool(re.search(PERMISSION, plain(claim))),
    )


def _agrees(own: Clause, other: Clause) -> bool:
    """Whether both have one sign, and any contrast that either draws bears on the other."""
    if own.is_denial != other.is_denial:
        return False
    if other.contrasted and other.denied.isdisjoint(own.words):
        return False
    return not own.contrasted or 2 * len(own.denied & other.words) > len(own.denied)


def _denies_twice(denial: Clause) -> bool:
    return len(re.findall(rf"{NOT}|{_ABSENCE}", denial.statement)) > 1


def _waives(denial: Clause) -> bool:
    return bool(re.search(_WAIVER, denial.text))


def _is_lenient(text: str) -> bool:
    waivers = (_waives(clause) for clause in clauses(text) if clause.is_denial)
    return bool(re.search(rf"{PERMISSION}|{_ONLY}|optional", plain(text))) or any(waivers)


def _scope(denial: Clause) -> Words:
    return denial.denied or denial.words


@lru_cache(maxsize=1024)
def _denied(text: str) -> Words:
    return frozenset().union(*(_scope(clause) for clause in clauses(text) if clause.is_denial))


def _asserted(text: str) -> Words:
    return frozenset().union(*(clause.words for clause in clauses(text) if not clause.is_denial))


def _condition_is_negated(clause: Clause) -> bool | None:
    """None if it has no condition."""
    condition = re.search(r"\b(?:if|when)\b[^,]*", clause.statement)
    return bool(re.search(NOT, condition[0])) if condition else None


def _has_own(pattern: str, text: str, other: str) -> bool:
    """Whether `text` has a match that `other` lacks."""
    return not set(re.findall(pattern, plain(text))) <= set(re.findall(pattern, plain(other)))
