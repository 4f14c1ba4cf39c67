"""Whether one text denies what another asserts.

A faithful rewording can turn a sentence's sign, as `X is banned` does for `never use X`, but it
needs a word of its own to do so. So a denial counts only where it is met in its own words.
"""

import re
from collections.abc import Sequence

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

# With one of these a clause may deny something, though it has no negation.
_DOUBTFUL = (
    r"-free\b|(?<!-)\b(?:"
    r"(?:off|out|away|aside|apart|free(?! to)|wrong|rarely|leave|left|non?(?=-))\b"
    r"|un(?=\w+(?:ed|ble|afe|ary)\b)"
    r"|fail|close|ignor|delet|remov|drop|reject|refus|deprecat|discourag|lack|replac)"
)
_EXCEPTION = r"\b(?:unless|until|without|except|other than|before|alone)\b"
_ONLY = r"\b(?:only|alone|unless|until)\b"
_PREDICATE = r"\b(?:is|are|be|stays?|gets?|was|were) (?:always |an? |\w+ly )?(\w+)"


def denying(claim: str, passages: Sequence[str]) -> str | None:
    """The passage that a clause of the claim reverses, if none agrees with that clause as well."""
    if not any(map(has_denial, [claim, *passages])):
        return None
    stated = [(passage, clause) for passage in passages for clause in clauses(passage)]
    # What the claim also says itself is not in dispute.
    repeated = {(own.is_denial, own.words) for own in clauses(claim)}
    disputable = [(text, one) for text, one in stated if (one.is_denial, one.words) not in repeated]
    for own in clauses(claim):
        agreements = [own.subject & other.subject for _, other in stated if _agrees(own, other)]
        for passage, other in disputable:
            if own.is_denial == other.is_denial or not _is_closest(own, other, agreements):
                continue
            if not _is_about(own, claim, other, passage):
                continue
            if own.is_denial and _denies_the_stated(own, other, passage):
                return passage
            if other.is_denial and _asserts_the_denied(own, claim, other, passage):
                return passage
    return None


def _agrees(own: Clause, other: Clause) -> bool:
    """Whether both have one sign, and any contrast that either draws bears on the other."""
    if own.is_denial != other.is_denial:
        return False
    if other.contrasted and other.denied.isdisjoint(own.words):
        return False
    return not own.contrasted or 2 * len(own.denied & other.words) > len(own.denied)


def _is_closest(own: Clause, other: Clause, agreements: Sequence[Words]) -> bool:
    """A tie goes to an agreeing clause, if that one has a word that is in dispute."""
    shared = len(own.subject & other.subject)
    disputed = (own.denied | other.denied) & own.words & other.words or own.words
    return shared > 0 and all(
        len(words) < shared or (len(words) == shared and disputed.isdisjoint(words))
        for words in agreements
    )


def _is_about(own: Clause, claim: str, other: Clause, passage: str) -> bool:
    """It takes two shared words, shared code, or a claim made wholly of the passage's words."""
    if not own.code <= _words(passage):
        return False
    if len(own.subject & other.subject) > 1 or (
        own.code & other.code and own.words <= _words(passage)
    ):
        return True
    denials = (one.words for one in clauses(passage) if one.is_denial)
    return _words(claim) <= _words(passage).difference(*denials) | other.words


def _denies_the_stated(own: Clause, other: Clause, passage: str) -> bool:
    new = own.subject - _words(passage)
    # `Don't merge until it is green` and `merge only when it is green` both set a condition.
    exceptions = [] if own.contrasted else re.findall(_EXCEPTION, own.statement)
    return (
        own.verb <= other.words
        and own.denied.isdisjoint(new)
        and not own.text.startswith("some ")
        and all(word in other.statement for word in exceptions)
        and _are_opposed(own, other, passage, new)
    )


def _asserts_the_denied(own: Clause, claim: str, other: Clause, passage: str) -> bool:
    new = own.subject - _words(passage)
    if not _are_opposed(other, own, claim, new):
        return False
    # The claim may have put the same denial in another of its clauses.
    asserted = _asserted(passage) if other.denied else frozenset()
    if any(one.is_denial and one.denied.isdisjoint(asserted) for one in clauses(claim)):
        return False
    if re.search(PERMISSION, own.text):
        return True
    # `Calling X panics` and `X is racy` speak of X, and may or may not advise against it.
    if re.match(r"\w{2,}ing\b", own.text) and (new or other.contrasted):
        return False
    if other.contrasted:
        return other.verb <= own.words and not (new and other.contrasted.isdisjoint(own.words))
    predicate = words_of(" ".join(re.findall(_PREDICATE, own.text)))
    exception = words_of(" ".join(re.split(_EXCEPTION, other.statement)[1:])) - other.words
    return (
        other.verb <= own.words and predicate <= other.words and exception.isdisjoint(_words(claim))
    )


def _are_opposed(denial: Clause, assertion: Clause, asserting: str, new: Words) -> bool:
    """`asserting` is the assertion's whole text, and `new` the words that only the claim has."""
    # `Fails without X` and `works without X` differ only in a word of their own.
    if new and denial.text.startswith("without"):
        return False
    if denial.denied:
        if denial.denied.isdisjoint(assertion.words):
            return False
    elif new or not denial.words or len(denial.words - assertion.words) > 1:
        return False
    # Both deny the same thing, whatever else they say.
    if any(one.denied & denial.denied for one in clauses(asserting)):
        return False
    if denial.preferred and denial.preferred <= _asserted(asserting):
        return False
    # `Skip it if it is there` agrees with `add it if it is not`.
    if {_condition_is_negated(denial), _condition_is_negated(assertion)} == {True, False}:
        return False
    doubts = set(re.findall(_DOUBTFUL, assertion.text)) - set(re.findall(_DOUBTFUL, denial.text))
    return not doubts and not re.search(_ONLY, assertion.statement)


def _condition_is_negated(clause: Clause) -> bool | None:
    condition = re.search(r"\b(?:if|when)\b[^,]*", clause.statement)
    return bool(re.search(NOT, condition[0])) if condition else None


def _words(text: str) -> Words:
    return words_of(plain(text))


def _asserted(text: str) -> Words:
    return frozenset().union(*(clause.words for clause in clauses(text) if not clause.is_denial))
