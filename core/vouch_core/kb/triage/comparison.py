"""How alike two claims are, and whether one repeats, updates or contradicts the other."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

from vouch_core.kb.triage import quantities
from vouch_core.kb.triage.clauses import has_denial
from vouch_core.kb.triage.reversal import denying
from vouch_core.kb.triage.words import MAX_CHARACTERS, Token, subject_words, tokens

Relation = Literal["duplicate", "update", "conflict", "similar"]

RELATED = 0.51
"""The closeness from which two claims are taken to have one subject."""

# Below this overlap two claims seldom speak of the same thing.
_SAME_WORDING = 0.5
_OPENING_CLAUSE = r"(?is)((?:before|after|if|when|unless|in|on|for|to|by|at|during) [^,]+), ([^,]+)"


class Change(NamedTuple):
    old: str
    new: str

    def __str__(self) -> str:
        if self.old and self.new:
            return f"{self.old} → {self.new}"
        return f"adds “{self.new}”" if self.new else f"drops “{self.old}”"


class Verdict(NamedTuple):
    relation: Relation
    changes: tuple[Change, ...] = ()
    """What differs, if that is little enough to list."""
    repeats: bool = False
    """Whether the new text seems to say all that the old one does, perhaps with more."""


DUPLICATE = Verdict("duplicate", repeats=True)


def overlap(one: str, other: str) -> float:
    """The share of subject words that two texts have in common, from 0 to 1."""
    first, second = subject_words(one), subject_words(other)
    return len(first & second) / math.sqrt(len(first) * len(second) or 1)


def covers(new: str, old: str) -> bool:
    """Whether `new` has most of the subject words of `old`."""
    return len(subject_words(old) & subject_words(new)) >= 0.65 * len(subject_words(old))


def closeness(one: str, other: str, meaning: float | None = None) -> float:
    """From 0 to about 1. `meaning` is the cosine of the texts' vectors, if there is a model."""
    letters = Indel.normalized_similarity(
        one[:MAX_CHARACTERS].lower(), other[:MAX_CHARACTERS].lower()
    )
    # Any two sentences share about half their letters; more than that suggests an edit.
    edited = max(0.0, letters - 0.5)
    if meaning is None:
        return 0.95 * overlap(one, other) + 0.76 * edited
    return 0.25 * overlap(one, other) + 0.58 * meaning + 0.5 * edited


def is_duplicate(one: str, other: str) -> bool:
    """Whether two texts have the same words in the same order, apart from an opening clause."""
    if max(len(one), len(other)) > MAX_CHARACTERS:
        return one.split() == other.split()
    # A quick way out. Spelling alone can account for a word or two, as with `cannot`.
    if len(subject_words(one) ^ subject_words(other)) > 2:
        return False
    return not _orders(one).isdisjoint(_orders(other))


def _orders(text: str) -> set[tuple[str, ...]]:
    """`Before a merge, run the tests` also reads as `Run the tests before a merge`."""
    orders = [tokens(text)]
    if opening := re.fullmatch(_OPENING_CLAUSE, text.strip()):
        orders.append(tokens(opening[2]) + tokens(opening[1]))
    return {tuple(token.text for token in order) for order in orders}


def compare(new: str, old: str) -> Verdict:
    """How `new` stands to `old`, given that they have one subject."""
    if is_duplicate(new, old):
        return DUPLICATE
    after, before = tokens(new[:MAX_CHARACTERS]), tokens(old[:MAX_CHARACTERS])
    edits = _edits(before, after)
    changes = tuple(Change(_joined(gone), _joined(come)) for gone, come in edits)
    unchanged = len(before) - sum(len(gone) for gone, _ in edits)
    is_small = len(edits) <= 3 and unchanged >= 0.65 * len(before)
    listed = changes if is_small else ()
    if overlap(new, old) >= _SAME_WORDING and denying(new, [old]):
        return Verdict("conflict", listed)
    gone, come = _own_values(before, old, new), _own_values(after, new, old)
    if _sorts(gone) & _sorts(come) and _same_besides(new, old, [*gone, *come]):
        return Verdict("update", (Change(_joined(gone), _joined(come)),))
    swapped = Counter(before) == Counter(after)
    replaced = is_small and all(gone for gone, _ in edits)
    differs = gone or swapped or replaced or has_denial(new) != has_denial(old)
    return Verdict("similar", listed, covers(new, old) and not differs)


def _edits(
    before: Sequence[Token], after: Sequence[Token]
) -> list[tuple[Sequence[Token], Sequence[Token]]]:
    """Each stretch of `before` that is not kept, with what stands in its place."""
    kept = Indel.opcodes([one.text for one in before], [one.text for one in after])
    edits, left, right = [], 0, 0
    for block in kept.as_matching_blocks():
        if block.a > left or block.b > right:
            edits.append((before[left : block.a], after[right : block.b]))
        left, right = block.a + block.size, block.b + block.size
    return edits


def _own_values(own: Sequence[Token], text: str, other: str) -> list[Token]:
    """The values of `text` that `other` does not have, in any spelling."""
    other = other[:MAX_CHARACTERS]
    written = {token.text for token in tokens(other)}
    values = [token for token in own if token.is_value and token.text not in written]
    amounts = quantities.keys_in(other) if values else set()
    found = quantities.find(text[:MAX_CHARACTERS]) if amounts else ()
    same = {one.figure for one in found if one.key in amounts}

    def is_shared(value: str) -> bool:
        if value.lower() in same:
            return True
        # `MIT-licensed` is in `the MIT License`, but `1.2` is not in `2.1`.
        is_words = re.fullmatch(r"[^\W\d_]+(?:[-/'][^\W\d_]+)*", value)
        return bool(is_words) and frozenset() < subject_words(value) <= subject_words(other)

    return [token for token in values if not is_shared(token.text)]


def _sorts(values: Sequence[Token]) -> set[bool]:
    """A number replaces a number, and a name a name."""
    return {value.text[0].isdigit() for value in values}


def _same_besides(one: str, other: str, values: Sequence[Token]) -> bool:
    """Whether, apart from `values`, one text has all of the other's subject words."""
    ignored = subject_words(_joined(values))
    fewer, more = sorted((subject_words(one) - ignored, subject_words(other) - ignored), key=len)
    return fewer <= more and len(more) <= 2 * len(fewer) + 1


def _joined(words: Sequence[Token]) -> str:
    return " ".join(word.text for word in words)
