"""Decide whether the knowledge has anything to say about a prompt.

Any prompt shares a word with some claim, and more surely the more claims there are. So the best
match must be strong for the size of the store, and the prompt as a whole must be about what the
store is about. The weights were fitted on stores of 100 to 10,000 claims; docs/triage.md has the
method.
"""

import math
import re
from collections.abc import Sequence

from vouch_core.english import SMALL_TALK
from vouch_core.recall.ranking import Match, Scores, terms_of

_BY_WORDS = 8.4
_BY_MEANING = 0.07
# A prompt with more subject words than this has more chances of a stray match.
_USUAL_LENGTH = 7
# Trying a prompt's first and last sentences too gives it two more chances.
_EXTRA_FOR_A_PART = 6.0
_PART_CHARACTERS = 300
# A prompt no longer than that holds no pasted text, so all of it should be near the subject.
_LEAST_FOR_A_PARAGRAPH = 4.0


def is_relevant(prompt: str, scores: Scores, best: Match) -> bool:
    """Whether `best`, and the matches after it, are worth giving."""
    terms = list(scores.holders)
    subjects = _subjects(terms)
    if not subjects:
        return False
    if len(subjects) == len(terms) == len(best.words):
        return True
    if best.number in scores.cosines:
        return _by_meaning(subjects, scores, best) >= _BY_MEANING
    whole = _by_words(subjects, scores)
    if len(prompt) <= _PART_CHARACTERS and whole < _LEAST_FOR_A_PARAGRAPH:
        return False
    return whole >= _BY_WORDS or any(
        _by_words(_subjects(terms_of(part)), scores) >= _BY_WORDS + _EXTRA_FOR_A_PART
        for part in _first_and_last(prompt)
    )


def _subjects(terms: Sequence[str]) -> list[str]:
    return [term for term in terms if term.lower() not in SMALL_TALK]


def _first_and_last(prompt: str) -> list[str]:
    """The sentences where a long prompt usually makes its request."""
    text = prompt.strip()
    start, end = (
        re.split(r"(?<=[.?!])\s+|\n", part)
        for part in (text[:_PART_CHARACTERS], text[-_PART_CHARACTERS:])
    )
    return [start[0], end[-1]]


def _length(terms: Sequence[str]) -> float:
    return max(1, len(terms) / _USUAL_LENGTH)


def _by_words(terms: Sequence[str], scores: Scores) -> float:
    if not (strongest := max(scores.of(terms).values(), default=0)):
        return -math.inf
    # Words that many records use show that the prompt is about the project.
    shares = (len(scores.holding(term)) / scores.total for term in terms)
    length = _length(terms)
    familiarity = sum(math.log(1 + 300 * share) for share in shares) / length
    chance = 11 * math.log(length) + 1.77 * math.log(scores.total)
    return strongest + 7.4 * math.sqrt(familiarity) - chance


def _by_meaning(terms: Sequence[str], scores: Scores, best: Match) -> float:
    """In a small store a mean says little, so it counts as if the store were larger."""
    familiarity = sum(scores.cosines.values()) / max(len(scores.cosines), 30)
    chance = 0.09 * math.log(_length(terms)) + 0.08 * math.log(max(scores.total, 150))
    return scores.as_cosine(best.number) + 2.4 * familiarity - chance
