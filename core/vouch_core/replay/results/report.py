"""A run as Markdown, and as plain data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from vouch_core.replay.results.caveats import Conditions, caveats
from vouch_core.replay.results.model import (
    SUSPECT_GAP,
    Ablation,
    Partition,
    RepoResult,
    Row,
    Run,
    Scores,
    shown,
)
from vouch_core.replay.scoring.blend import AXES, MODULE_F1, MODULE_RECALL, Weights
from vouch_core.text import one_line

_MARKUP = re.compile(r"[\\`*\[\]<>|&~@#$]|(?<!\w)_|_(?!\w)|:(?=//)")


def facts(run: Run) -> dict[str, str]:
    """How the run was made, as far as its file says."""
    origin, conditions = run.origin, Conditions.of(run)
    weights = {str(repo.weights) for repo in run.repos if repo.weights}
    known = {
        "Repository": run.repos[0].source if run.shape in ("single", "error") else "",
        "Agent": origin.agent,
        "Model": origin.model,
        "Opponent": conditions.opponent,
        "Judge": conditions.judge,
        "Weights": "; ".join(sorted(weights)),
        "Horizon": origin.horizon,
        "Memory": "approved knowledge as of each freeze" if run.used_memory else "",
        "Date": f"{origin.date:%Y-%m-%d %H:%M} UTC" if origin.date else "",
        "Took": f"{origin.seconds:.1f} s" if origin.seconds else "",
    }
    return {label: value for label, value in known.items() if value}


def ablation_facts(ablation: Ablation) -> dict[str, str]:
    if not ablation.pairs:
        return {"Finding": ablation.finding}
    gain = ablation.gain
    spread = f"{gain.mean:+.3f} (95% {gain.lower:+.3f} to {gain.upper:+.3f})" if gain else "n/a"
    return {
        "Finding": ablation.finding,
        "Paired tasks": f"{ablation.pairs:,}",
        "Objective without": shown(ablation.without_memory),
        "Objective with": shown(ablation.with_memory),
        "Gain": spread,
        "Sign test": "n/a" if ablation.p_value is None else f"p={ablation.p_value:.2g}",
    }


def gap_reading(run: Run) -> str:
    if run.gap is None:
        return "n/a (both partitions must be scored)"
    return f"{run.gap:+.3f} ({'inspect' if run.gap > SUSPECT_GAP else 'pass'})"


def skip_reason(repo: RepoResult) -> str:
    return f"{'failed, counts as 0' if repo.counts_as_zero else 'skipped'}: {repo.error}"


def markdown(run: Run, weights: Weights | None = None) -> str:
    lines = [f"# Replay report: {_plain(run.path.name)}", ""]
    about = facts(run) | (ablation_facts(run.ablation) if run.ablation else {})
    if run.shape == "generalization":
        about["Generalization gap"] = gap_reading(run)
    if about:
        lines += [*(f"- {label}: {_plain(value)}" for label, value in about.items()), ""]
    for note in caveats(run):
        lines += [f"> {note}", ""]
    for partition in () if run.ablation else run.partitions:
        lines += _partition(partition, weights, with_repos=run.shape not in ("single", "error"))
    return "\n".join(lines)


def as_json(run: Run, weights: Weights | None = None) -> dict[str, Any]:
    """The same keys for every shape, with null for all that is not known."""
    return {
        "path": str(run.path),
        "shape": run.shape,
        "about": {label.lower(): value for label, value in facts(run).items()},
        "caveats": caveats(run),
        "generalization_gap": run.gap,
        "ablation": asdict(run.ablation) if run.ablation else None,
        "partitions": [
            {
                "name": part.name or None,
                "error": part.error or None,
                **_scores_json(part.scores),
                "interval": asdict(part.interval) if part.interval else None,
                "reblended": part.reblended(weights) if weights else None,
                "per_repo": list(map(_repo_json, part.repos)),
            }
            for part in run.partitions
        ],
    }


def _scores_json(scores: Scores) -> dict[str, Any]:
    foresight: dict[str, float | None] = {}
    for axis in AXES:
        foresight[axis.mean_key], foresight[axis.count_key] = scores.rate(axis)
    return {
        "composite_mean": scores.composite,
        "composite_parts": {"judge_mean": scores.judge, "objective_mean": scores.objective},
        "foresight": foresight,
        "judge_report": scores.tally._asdict(),
    }


def _repo_json(repo: RepoResult) -> dict[str, Any]:
    rows = [
        {
            "task": row.task,
            "freeze": row.freeze,
            "winner": row.winner,
            "composite": row.composite,
            "objective": row.objective,
            "module_recall": row.axes[MODULE_RECALL],
            "module_f1": row.axes[MODULE_F1],
            "blanket": row.blanket,
            "error": row.error or None,
        }
        for row in repo.rows
    ]
    about = {"repo": repo.source or None, "tasks": repo.tasks, "error": repo.error or None}
    return about | _scores_json(repo.scores) | {"rows": rows}


def _partition(part: Partition, weights: Weights | None, *, with_repos: bool) -> Iterator[str]:
    level = "###" if part.name else "##"
    yield from (f"## {part.title}", "")
    if part.scores.composite is None:
        yield from (f"No score: {_plain(part.error)}", "")
    else:
        yield from _table(("Measure", "Score", "Sample"), _measures(part, weights))
    if with_repos and part.repos:
        yield from (f"{level} Repositories", "")
        headers = (
            "Repository",
            "Composite",
            "Module recall",
            "Module F1",
            "W-L-T",
            "Tasks",
            "Note",
        )
        yield from _table(headers, map(_repo_cells, part.repos))
    for repo in part.repos:
        if repo.rows:
            yield from (f"{level} Tasks" + (f": {_plain(repo.name)}" if with_repos else ""), "")
            measures = ("Composite", "Objective", "Module recall", "Module F1")
            columns = ("Task", "Freeze", "Judge", *measures, "Missed", "Note")
            yield from _table(columns, map(_row_cells, repo.rows))


def _measures(part: Partition, weights: Weights | None) -> Iterator[Sequence[str]]:
    scores, interval = part.scores, part.interval
    spread = f"95% interval {interval.lower:.3f} to {interval.upper:.3f}" if interval else ""
    yield "Composite", shown(scores.composite), spread
    if weights:
        yield "Composite, re-blended", shown(part.reblended(weights)), str(weights)
    yield "Judge", shown(scores.judge), f"W-L-T {scores.tally.record}"
    yield "Objective", shown(scores.objective), ""
    rates = {axis.label: scores.rate(axis) for axis in AXES}
    for label, rate in (rates | {"Judge disagreement": scores.tally.disagreement}).items():
        yield label, shown(rate.value), rate.sample


def _repo_cells(repo: RepoResult) -> Sequence[str]:
    scores = repo.scores
    rates = (shown(scores.rate(axis).value) for axis in (MODULE_RECALL, MODULE_F1))
    note = _plain(skip_reason(repo)) if repo.error else ""
    tasks = str(repo.tasks or 0)
    return _plain(repo.name), shown(scores.composite), *rates, scores.tally.record, tasks, note


def _row_cells(row: Row) -> Sequence[str]:
    values = row.composite, row.objective, row.axes[MODULE_RECALL], row.axes[MODULE_F1]
    missed = _plain(", ".join(row.missed))
    disagreed = "the two orders disagree" if row.judge_order == "disagree" else ""
    note = _plain(row.error) or ("blanket plan" if row.blanket else disagreed)
    return str(row.task), _plain(row.freeze), row.outcome, *map(shown, values), missed, note


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for cells in (headers, ["---"] * len(headers), *rows):
        yield f"| {' | '.join(cells)} |"
    yield ""


def _plain(text: str) -> str:
    """Stored text that stays text in Markdown."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text))
