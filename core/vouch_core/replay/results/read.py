"""Read a result file of any shape. Scores are taken as stored, never computed again."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from pathlib import Path

from vouch_core import clock
from vouch_core.errors import BadFile, NewerFormat
from vouch_core.replay.results.fields import Fields, read_document
from vouch_core.replay.results.model import (
    ABLATION_MODE,
    SCHEMA_VERSION,
    Ablation,
    DecisionScore,
    Origin,
    Partition,
    Rate,
    RepoResult,
    Row,
    Run,
    Scores,
    Skill,
    Tally,
)
from vouch_core.replay.results.receipt import artifact_in, is_receipt
from vouch_core.replay.scoring.blend import (
    AXES,
    JUDGE_POINTS,
    Weights,
    axis_values,
    difference,
    objective_score,
)
from vouch_core.replay.scoring.decisions import DECISIONS
from vouch_core.replay.scoring.stats import Interval

_NO_SCORE = "composite_mean is missing or not a finite number"


def read_run(path: str | Path) -> Run:
    """A result file, or the result inside a receipt. Raises `BadFile`."""
    path = Path(path)
    document = read_document(path)
    if is_receipt(document):
        return replace(parse_run(artifact_in(document, path), path), from_receipt=True)
    return parse_run(document, path)


def parse_run(document: object, path: Path) -> Run:
    top = Fields(document, path)
    if (top.count("schema_version") or 0) > SCHEMA_VERSION:
        raise NewerFormat(path)
    run = _shaped(top, path)
    return replace(run, origin=_origin(top.child("run")), used_memory="memory_commitment" in top)


def _shaped(top: Fields, path: Path) -> Run:
    if top.raw.get("mode") == ABLATION_MODE:
        nothing = Partition("", Scores(), error="a memory ablation has no single score")
        return Run(path, "ablation", (nothing,), ablation=_ablation(top))
    if "generalization_gap" in top and "composite_mean" not in top:
        tuned, held_out = (_partition(top.child(name), name) for name in ("tuned", "held_out"))
        both = tuned.scores.composite is not None and held_out.scores.composite is not None
        gap = top.number("generalization_gap") if both else None
        return Run(path, "generalization", (tuned, held_out), gap)
    if "scored_repos" in top or "per_repo" in top:
        return Run(path, "multi", (_partition(top, ""),))
    if "composite_mean" in top or "error" in top:
        repo = _repo(top)
        whole = Partition("", repo.scores, (repo,), repo.error)
        return Run(path, "single" if "composite_mean" in top else "error", (whole,))
    what = "a repo set, not a result" if "repos" in top else "not a replay result"
    raise BadFile(path, f"{what}: it has no composite_mean, generalization_gap or error")


def _partition(fields: Fields, name: str) -> Partition:
    repos = tuple(map(_repo, fields.children("per_repo")))
    scores = Scores() if fields.count("scored_repos") == 0 else _scores(fields)
    why = "no repository was scored" if fields.count("scored_repos") == 0 else _NO_SCORE
    error = fields.text("error") or (why if scores.composite is None else "")
    return Partition(name, scores, repos, error)


def _repo(fields: Fields) -> RepoResult:
    source, tasks, error = fields.text("repo"), fields.count("tasks"), fields.text("error")
    name = fields.text("repo_name") or Path(source).name.removesuffix(".git") or source
    scores = Scores() if tasks == 0 else _scores(fields)
    if scores.composite is None:
        error = error or ("no task was scored" if tasks == 0 else _NO_SCORE)
    given = fields.child("weights")
    judge, objective = given.number("judge"), given.number("objective")
    weights = None if judge is None or objective is None else Weights(judge, objective)
    old = scores.composite is not None and "foresight" not in fields
    rows = enumerate(fields.children("rows"))
    to_beat = scores.skill.to_beat if scores.skill else ""
    return RepoResult(
        source,
        name,
        scores,
        tasks,
        tuple(_row(row, name, place, weights if old else None, to_beat) for place, row in rows),
        error,
        counts_as_zero=bool(fields.flag("counts_as_zero")),
        opponent=fields.text("baseline"),
        judge=_judge_name(fields),
        weights=weights,
        old_formula=old,
        enriched=bool(fields.flag("github_enriched")),
    )


def _judge_name(fields: Fields) -> str:
    offline = fields.flag("offline")
    name = fields.text("judge")
    if not name and offline is not None:
        name = "offline-substance" if offline else "model:unrecorded"
    one_order = not offline and fields.flag("judge_dual_order") is False
    return f"{name} (one order)" if one_order else name


def _scores(fields: Fields) -> Scores:
    composite = fields.number("composite_mean")
    if composite is None:
        return Scores()
    parts, foresight = fields.child("composite_parts"), fields.child("foresight")
    rates = {a: Rate(foresight.number(a.mean_key), foresight.count(a.count_key)) for a in AXES}
    judge, objective = parts.number("judge_mean"), parts.number("objective_mean")
    skill = Skill(*map(fields.child("skill").number, Skill._fields)) if "skill" in fields else None
    axes = fields.child("decisions")
    decisions = {key: _decision(axes.child(key)) for key in DECISIONS if key in axes}
    return Scores(composite, judge, objective, rates, _tally(fields), skill, decisions)


def _decision(fields: Fields) -> DecisionScore:
    return DecisionScore(
        agent=fields.number("agent"),
        commonest=fields.number("commonest"),
        base_rate=fields.number("base_rate"),
        answered=fields.count("n") or 0,
        asked=fields.count("of") or 0,
    )


def _tally(fields: Fields) -> Tally:
    report = fields.child("judge_report")
    if not report.raw:
        tally = fields.child("tally")
        return Tally(tally.count("challenger"), tally.count("baseline"), tally.count("tie"))
    wins, losses, ties = (report.count(key) for key in ("wins", "losses", "ties"))
    rate, dual = report.number("disagreement_rate"), report.count("dual_order_tasks")
    return Tally(wins, losses, ties, rate, dual)


def _row(fields: Fields, repo: str, place: int, old_weights: Weights | None, to_beat: str) -> Row:
    winner = fields.text("winner")
    if winner not in JUDGE_POINTS:
        fields.refuse("winner", "challenger, baseline or tie")
    stored, composite, task = (
        fields.child("objective"),
        fields.number("composite"),
        fields.count("task"),
    )
    weights = stored.child("module_weights")
    recall_key = "weighted_module_recall" if "weighted_module_recall" in stored else "module_recall"
    axes = axis_values(
        {
            "module_recall": stored.number(recall_key),
            "file_f1": stored.number("file_f1"),
            "module_f1": stored.number("module_f1"),
            "kind_recall": stored.number("kind_recall"),
            "actual_kinds": stored.texts("actual_kinds"),
            "release_signaled": stored.flag("release_signaled"),
            "release_predicted": stored.flag("release_predicted"),
            "bump_actual": stored.text("bump_actual"),
            "bump_match": stored.flag("bump_match"),
        }
    )
    return Row(
        repo,
        place if task is None else task,
        fields.text("freeze"),
        winner,
        fields.text("judge_order"),
        composite,
        _unblend(composite, winner, old_weights) if old_weights else objective_score(axes),
        axes,
        stored.texts("actual_modules"),
        stored.texts("matched_modules"),
        sum(filter(None, map(weights.count, weights.raw))),
        bool(fields.flag("blanket")),
        fields.text("error"),
        difference(stored.number("merit"), fields.child("reference_merit").number(to_beat)),
        fields,
    )


def _unblend(composite: float | None, winner: str, weights: Weights) -> float | None:
    """An old row's objective came from another formula, so it is recovered from its composite."""
    if composite is None or not weights.objective:
        return None
    whole = composite * (weights.judge + weights.objective)
    return round(max(0, whole - weights.judge * JUDGE_POINTS[winner]) / weights.objective, 3)


def _origin(fields: Fields) -> Origin:
    date = None
    if text := fields.text("date"):
        with suppress(ValueError, OverflowError):
            date = clock.parse(text).astimezone(UTC)
        if date is None:
            fields.refuse("date", "an ISO 8601 time")
    settings = fields.child("settings")
    days, commits = settings.count("horizon_days"), settings.count("horizon")
    timing = fields.child("timing")
    tasks, agent = timing.child("task_seconds"), timing.child("agent_seconds")
    return Origin(
        agent=fields.text("agent"),
        model=fields.text("model"),
        date=date,
        seconds=timing.number("seconds"),
        horizon=f"{days} days" if days else f"{commits} commits" if commits else "",
        shard=fields.text("shard"),
        sandbox=fields.flag("sandbox"),
        github_snapshot=fields.text("github_snapshot"),
        task_seconds={freeze: tasks.number(freeze) for freeze in tasks.raw},
        agent_seconds={freeze: agent.number(freeze) for freeze in agent.raw},
    )


def _ablation(top: Fields) -> Ablation:
    paired = top.child("paired")
    delta = paired.child("objective_delta")
    mean, lower, upper = (delta.child("bootstrap").number(k) for k in ("mean", "lower", "upper"))
    improved = bool(paired.flag("significant_improvement"))
    usual = "memory improved the objective" if improved else "no improvement was shown"
    return Ablation(
        pairs=paired.count("pairs") or 0,
        improved=improved,
        finding=top.text("finding") or usual,
        without_memory=top.child("baseline").number("objective_mean"),
        with_memory=top.child("memory").number("objective_mean"),
        gain=None
        if mean is None or lower is None or upper is None
        else Interval(mean, lower, upper),
        p_value=delta.child("sign_test").number("p_value"),
    )
