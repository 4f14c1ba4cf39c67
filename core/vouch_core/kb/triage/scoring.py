"""Pick the passage that a claim most probably departs from, by a fitted linear score."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice

# Real texts have a few. Two long lists could have thousands.
MOST_CANDIDATES = 64


def likeliest(
    candidates: Iterable[tuple[Sequence[float], str]], weights: Sequence[float], threshold: float
) -> str | None:
    """Each candidate is its clues and its passage. None if no score is over the threshold."""
    scores = (
        (sum(weight * clue for weight, clue in zip(weights, clues, strict=True)), passage)
        for clues, passage in islice(candidates, MOST_CANDIDATES)
    )
    score, passage = max(scores, default=(-math.inf, None))
    return passage if score > threshold else None
