"""`at least 3` and `more than 3` read alike to the lexicon, yet differ on 3."""

import re
from os.path import commonprefix

_INCLUSIVE = frozenset(["at least", "at most", "up to", ">=", "<="])
_EXCLUSIVE = frozenset(
    ["above", "over", "more than", "below", "under", "less than", "fewer than", ">", "<"]
)


def moved_bound(new: str, old: str) -> str | None:
    """The change, if the texts are word for word the same but for whether a bound is included."""
    sides = [re.findall(r"\w+|[<>]=?", text.lower()) for text in (old, new)]
    start = len(commonprefix(sides))
    end = len(commonprefix([side[start:][::-1] for side in sides]))
    swapped = [" ".join(side[start : len(side) - end]) for side in sides]
    moved = _INCLUSIVE.intersection(swapped) and _EXCLUSIVE.intersection(swapped)
    return " → ".join(swapped) if moved else None
