"""One run's scorecard."""

from collections.abc import Iterator

from vouch_core.errors import BadFile
from vouch_core.replay.results import receipt, report
from vouch_core.replay.results.caveats import caveats
from vouch_core.replay.results.model import Partition, Rate, Run, shown
from vouch_core.replay.scoring.blend import AXES, FILE_F1, MODULE_F1, Weights
from vouch_tui.replays.charts import gauge, labelled, task_chart
from vouch_tui.shell import draw
from vouch_tui.shell.draw import Body


def scorecard(run: Run, weights: Weights | None, width: int) -> Iterator[Body]:
    yield from (draw.notice("warn", caveat) for caveat in caveats(run))
    if run.ablation:
        yield draw.fields(report.ablation_facts(run.ablation))
    else:
        if run.shape == "generalization":
            yield draw.fields({"Generalization gap": report.gap_reading(run)})
        for part in run.partitions:
            if part.name:
                yield draw.heading(part.title)
            yield from _partition(part, weights, width)
            if run.shape in ("multi", "generalization") and part.repos:
                yield from _repositories(part)
    yield from _receipt(run)
    yield draw.heading("How it was run")
    yield draw.fields(report.facts(run) | {"File": f"{run.path.parent.name}/{run.path.name}"})


def _partition(part: Partition, weights: Weights | None, width: int) -> Iterator[Body]:
    scores, interval = part.scores, part.interval
    if scores.composite is None:
        yield draw.notice("warn", f"No score: {part.error}")
        return
    spread = f"{interval.lower:.2f} to {interval.upper:.2f}" if interval else ""
    if skill := scores.skill:
        above = (shown(skill.mean, signed=True), "bold")
        yield labelled("Skill", draw.text(above, "  ", report.skill_reading(part)))
        yield gauge("  agent", skill.agent, "merit", width)
        for guess, merit in (("recent", skill.recent), ("constant", skill.constant)):
            note = "best guess" if guess == skill.to_beat else "other guess"
            yield gauge(f"  {guess}", merit, note, width)
        yield gauge(FILE_F1.label, *_measured(scores.rate(FILE_F1)), width)
        yield ""
    yield gauge("Composite", scores.composite, spread and f"95% {spread}", width)
    if weights:
        yield gauge("  re-blended", part.reblended(weights), weights.ratio, width)
    yield gauge("  judge", scores.judge, f"W-L-T {scores.tally.record}", width)
    yield gauge("  objective", scores.objective, "", width)
    if decisions := report.decision_rows(scores):
        yield draw.heading("Decisions", "beside the commonest answer")
        yield draw.table(["", "agent", "commonest", ""], decisions, right=(1, 2))
        yield (brier, "muted") if (brier := report.brier_note(scores)) else None
    yield draw.heading("The objective", "vanguarstew's, by modules and subjects")
    for axis in AXES:
        if axis is not FILE_F1:
            yield gauge(axis.label, *_measured(scores.rate(axis)), width)
    yield gauge("Disagreement", *_measured(scores.tally.disagreement), width)
    if rows := [row for repo in part.repos for row in repo.rows]:
        yield draw.heading("Composite by task", "Win, Loss, Tie")
        yield task_chart(rows, width)
    yield draw.heading("Under other weights")
    blends = map(shown, part.sweep.values())
    headers = ["judge", *(f"{blend.judge:g}" for blend in part.sweep)]
    yield draw.table(headers, [["composite", *blends]], right=range(1, len(headers)))


def _measured(rate: Rate) -> tuple[float | None, str]:
    return rate.value, rate.sample


def _repositories(part: Partition) -> Iterator[Body]:
    yield draw.heading("Repositories")
    skilled = bool(part.scores.skill)
    axis = FILE_F1 if skilled else MODULE_F1
    rows = [
        [
            repo.name,
            *[shown(repo.scores.skill_mean, signed=True)] * skilled,
            shown(repo.scores.composite),
            shown(repo.scores.rate(axis).value),
            repo.scores.tally.record,
        ]
        for repo in part.repos
        if not repo.error
    ]
    if rows:
        headers = ["", *["skill"] * skilled, "composite", axis.label, "W-L-T"]
        yield draw.table(headers, rows, right=range(1, len(headers)))
    for repo in part.repos:
        if repo.error:
            level = "bad" if repo.counts_as_zero else "info"
            yield draw.notice(level, f"{repo.name} {report.skip_reason(repo)}")


def _receipt(run: Run) -> Iterator[Body]:
    if not (run.from_receipt or receipt.sidecar_of(run.path).exists()):
        return
    try:
        found = receipt.check_file(run.path)
    except BadFile as problem:
        yield draw.heading("Receipt", "unreadable")
        yield draw.notice("bad", str(problem))
        return
    yield draw.heading("Receipt", (found.outcome, "ok" if found.consistent else "bad"))
    for name, ok, detail in found.checks:
        yield draw.notice("info" if ok is None else "ok" if ok else "bad", f"{name}: {detail}")
    yield ("It does not prove:", "bold")
    yield from (draw.notice("info", limit) for limit in receipt.NOT_PROVEN)
