"""`at least 3` and `more than 3` read alike to the lexicon, yet differ on 3."""

import re
from collections import deque

_INCLUSIVE = frozenset(["at least", "at most", "up to", ">=", "<="])
_EXCLUSIVE = frozenset(
    ["above", "over", "more than", "below", "under", "less than", "fewer than", ">", "<"]
)


def moved_bound(new: str, old: str) -> str | None:
    """The change, if the texts are word for word the same but for whether a bound is included."""
    before, after = (deque(re.findall(r"\w+|[<>]=?", text.lower())) for text in (old, new))
    for end in (0, -1):
        while before and after and before[end] == after[end]:
            del before[end], after[end]
    swapped = [" ".join(before), " ".join(after)]
    moved = _INCLUSIVE.intersection(swapped) and _EXCLUSIVE.intersection(swapped)
    return " → ".join(swapped) if moved else None
