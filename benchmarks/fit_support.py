"""Fit the weights with which triage finds that a claim departs from its source.

    python -m benchmarks.fit_support NOTES.jsonl [MORE.jsonl ...]

A line is `{"type": "source", "id", "text"}` or `{"type": "cited", "source", "text", "label"}`.
A label is `supported` or `contradicted`. All files give the weights, and the first the threshold.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vouch_core.kb.triage import reversal, substitution, support
from vouch_core.kb.triage.scoring import MOST_CANDIDATES
from vouch_core.kb.triage.sources import SourceText

FALSE_ALARMS = 0.02
_KINDS = (reversal.Clues, substitution.Clues)
# Each kind has its clues and then a constant.
_STARTS = np.cumsum([0, *(len(kind._fields) + 1 for kind in _KINDS)])
_COST_OF_ALARM = 3
# The share of contradictions that a clue finds by chance.
_LUCK = 0.03
_SHARPNESS = 3
_FOLDS = 4
_STEPS, _RATE = 4000, 0.02


class Note(NamedTuple):
    is_contradicted: bool
    is_lacking: bool
    """It is flagged whatever its score."""
    candidates: np.ndarray


def read(path: Path) -> Iterator[Note]:
    rows = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]
    sources = {row["id"]: SourceText(row["text"].encode()) for row in rows if "id" in row}
    for row in rows:
        if row.get("label") in ("supported", "contradicted"):
            claim, cited = row["text"], [sources[row["source"]]]
            is_lacking = bool(support.lacking(claim, cited))
            found = [] if is_lacking else list(_candidates(claim, cited))
            yield Note(row["label"] == "contradicted", is_lacking, np.array(found))


def _candidates(claim: str, cited: Sequence[SourceText]) -> Iterator[np.ndarray]:
    passages = support.disputable(claim, cited)
    found = reversal.disputes(claim, support.closest(passages)), substitution.pairs(claim, passages)
    for start, end, candidates in zip(_STARTS[:-1], _STARTS[1:], found, strict=True):
        for clues, _ in islice(candidates, MOST_CANDIDATES):
            yield np.pad(np.array([*clues, 1], float), (start, _STARTS[-1] - end))


def fit(notes: Sequence[Note]) -> np.ndarray:
    """A logistic regression on each note's best candidate, with a smooth maximum."""
    notes = [note for note in notes if len(note.candidates)]
    clues = np.concatenate([note.candidates for note in notes])
    owner = np.repeat(np.arange(len(notes)), [len(note.candidates) for note in notes])
    is_contradicted = np.array([note.is_contradicted for note in notes])
    # The constants are not held near zero, as the other weights are.
    penalty = np.ones(_STARTS[-1])
    penalty[_STARTS[1:] - 1] = 0.1
    weights, mean, spread = np.zeros((3, _STARTS[-1]))
    for _ in range(_STEPS):
        odds = np.exp(_SHARPNESS * clues @ weights)
        total = np.bincount(owner, odds)
        chance = 1 / (1 + total ** (-1 / _SHARPNESS))
        missed = (1 - _LUCK) * chance * (1 - chance) / (_LUCK + (1 - _LUCK) * chance)
        error = np.where(is_contradicted, -missed, _COST_OF_ALARM * chance)
        slope = clues.T @ (odds * (error / total)[owner]) + penalty * weights
        mean, spread = 0.9 * mean + 0.1 * slope, 0.999 * spread + 0.001 * slope**2
        weights -= _RATE * mean / (np.sqrt(spread) + 1e-8)  # Adam.
    return weights.round(1)


def score(note: Note, weights: np.ndarray) -> float:
    return (
        np.inf if note.is_lacking else max((one @ weights for one in note.candidates), default=-9)
    )


def cross_scores(notes: list[Note], more: list[Note]) -> Iterator[tuple[Note, float]]:
    """Score each note by weights that were fitted without it, as a new note would be."""
    size = -(-len(notes) // _FOLDS)
    for start in range(0, len(notes), size):
        weights = fit(notes[:start] + notes[start + size :] + more)
        yield from ((note, score(note, weights)) for note in notes[start : start + size])


def main(paths: Sequence[str]) -> None:
    first, more = list(read(Path(paths[0]))), [n for path in paths[1:] for n in read(Path(path))]
    weights = fit(first + more)
    faithful = [value for note, value in cross_scores(first, more) if not note.is_contradicted]
    threshold = np.quantile(faithful, 1 - FALSE_ALARMS, method="higher")
    for kind, start in zip(_KINDS, _STARTS, strict=False):
        *own, constant = weights[start : start + len(kind._fields) + 1].tolist()
        print(f"# {kind.__module__}\n_WEIGHTS = {kind(*own)}")
        print(f"_THRESHOLD = {threshold - constant + 0.005:.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
