"""The script that fits the weights. The sentences are invented."""

import json

import pytest

from tests.triage.test_support import CASES

fit_support = pytest.importorskip("benchmarks.fit_support")


def test_fitted_weights_rank_reversals_above_rewordings(tmp_path):
    rows = []
    for name, (source, faithful, contrary) in enumerate(CASES):
        rows.append({"type": "source", "id": name, "text": source})
        for label, text in ("supported", faithful), ("contradicted", contrary):
            rows.append({"type": "cited", "source": name, "text": text, "label": label})
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, rows)))

    notes = list(fit_support.read(tmp_path / "notes.jsonl"))
    weights = fit_support.fit(notes)

    scores = [fit_support.score(note, weights) for note in notes]
    ranked = [low < high for low, high in zip(scores[::2], scores[1::2], strict=True)]
    assert len(ranked) == len(CASES) and sum(ranked) >= 0.9 * len(CASES)

    held_out = [value for _, value in fit_support.cross_scores(notes, [])]
    assert len(held_out) == len(notes) and held_out != scores
