"""Two runs, paired by task."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.text import Text

from vouch_core.query import Field, ListIndex
from vouch_core.replay.results.caveats import caveats
from vouch_core.replay.results.compare import Comparison, Pair
from vouch_core.replay.results.model import shown
from vouch_core.replay.results.report import listed_axes
from vouch_core.replay.results.task_detail import TaskDetail
from vouch_core.replay.scoring.blend import difference
from vouch_tui.replays import task_detail, tasks
from vouch_tui.replays.charts import change, outcome
from vouch_tui.replays.result_files import ResultFiles
from vouch_tui.shell import draw
from vouch_tui.shell.api import Detail, Listing, View, Workspace, action
from vouch_tui.shell.draw import Body

_LEVELS = {"better": "ok", "worse": "bad", "within noise": "info", "not comparable": "warn"}
_MODULES_SHOWN = 8
_FIELDS = (
    Field("delta", "number"),
    Field("changed"),
    Field("repo", of=lambda pair: pair.candidate.repo),
    Field("module", "keywords", of=lambda pair: pair.candidate.actual_modules),
    Field("gained", "keywords"),
    Field("lost", "keywords"),
)


class Pairs(View[Pair | Comparison]):
    """The first row is the comparison as a whole."""

    title = "Compare"
    sorts = ("task", "gain", "loss")
    filters = {"Gains": "delta:>0", "Losses": "delta:<0"}
    list_share = 0.4

    def __init__(self, workspace: Workspace, baseline: str, candidate: str) -> None:
        super().__init__(workspace)
        self.paths = Path(baseline), Path(candidate)
        self.changed_only = False
        self._compared: tuple[Comparison, ListIndex[Pair]] | None = None
        self._verdict: Body = None

    def read(self) -> Listing[Pair | Comparison]:
        old, new = map(self.session.shared(ResultFiles).run, self.paths)
        known = self._compared
        if known is None or known[0].baseline is not old or known[0].candidate is not new:
            fresh = Comparison(old, new)
            self._compared = known = fresh, ListIndex(fresh.pairs, _words, _FIELDS)
        comparison, index = known
        self._verdict = _verdict(comparison)
        return Listing(source=index, note="changed only" if self.changed_only else "")

    def arrange(self, rows: Sequence[Pair | Comparison]) -> Sequence[Pair | Comparison]:
        pairs = [row for row in rows if isinstance(row, Pair)]
        if self.changed_only:
            pairs = [pair for pair in pairs if pair.changed]
        if self.sort != "task":
            pairs = sorted(pairs, key=lambda pair: pair.delta or 0, reverse=self.sort == "gain")
        return [self._compared[0], *pairs] if self._compared else pairs

    def header(self, width: int) -> Body:
        return self._verdict

    def key(self, row: Pair | Comparison) -> str:
        return "overall" if isinstance(row, Comparison) else tasks.task_key(row.candidate)

    def copy_text(self, row: Pair | Comparison) -> str:
        if isinstance(row, Comparison):
            return f"{row.verdict}: {row.explanation}"
        return row.candidate.freeze

    def row(self, row: Pair | Comparison, width: int) -> Text | draw.Sentence:
        if isinstance(row, Comparison):
            return draw.spread(width, ("Overall", "bold"), (row.verdict, _LEVELS[row.verdict]))
        old, new = row
        several = bool(self._compared and len(self._compared[0].candidate.repos) > 1)
        label = tasks.task_label(new, several)
        turn = draw.text(outcome(old), ("→", "muted"), outcome(new))
        shifts = [
            draw.text((f"{verb} {', '.join(modules)}", style))
            for verb, modules, style in (("lost", row.lost, "bad"), ("gained", row.gained, "ok"))
            if modules
        ]
        margin = draw.text(draw.cell(turn, 10), label, " ")
        return draw.Sentence(margin, Text("; ").join(shifts), change(row.delta))

    def detail(self, row: Pair | Comparison, width: int) -> Detail:
        if isinstance(row, Comparison):
            return Detail("Overall", list(_overall(row)))
        sides = []
        for name, path, side in zip("AB", self.paths, row, strict=True):
            task = TaskDetail.of(side)
            facts = {"Error": side.error or None, **task_detail.modules(side, task)}
            facts["Judge"] = task_detail.verdict(side, task)
            title = draw.line((f"{name} {shown(side.composite)} ", "heading"), path.stem)
            sides.append(
                [
                    title,
                    draw.fields(facts),
                    "",
                    *task_detail.plan(task.answer, task.matched_files),
                    "",
                ]
            )
        actual = max(map(TaskDetail.of, row), key=lambda task: len(task.revealed))
        body = [
            task_detail.beside(sides[0], sides[1], width),
            draw.heading("Actual"),
            *task_detail.revealed(actual),
        ]
        return Detail(f"Task {row.candidate.task} · {row.candidate.freeze}", body)

    @action("layout", "changed only", "Show only the tasks that differ, or all.", needs_row=False)
    def toggle_changed(self) -> None:
        self.changed_only = not self.changed_only
        self.reload()

    @action("diff", "swap", "Compare the other way round.", needs_row=False)
    def swap(self) -> None:
        self.paths = self.paths[1], self.paths[0]
        self.reload()


def _words(pair: Pair) -> str:
    row = pair.candidate
    return " ".join((row.repo, row.freeze, *row.actual_modules, *row.subjects))


def _verdict(comparison: Comparison) -> Text:
    verdict = comparison.verdict
    joint = {"within noise": "of", "not comparable": "with"}.get(verdict, "than")
    old, new = comparison.baseline.path.stem, comparison.candidate.path.stem
    level = _LEVELS[verdict]
    return draw.line(
        draw.state(level, ""), f"{new} (B) is ", (verdict, level), f" {joint} {old} (A)"
    )


def _where(comparison: Comparison) -> Iterator[Body]:
    shifts, several = comparison.shifts, len(comparison.candidate.repos) > 1
    if not shifts:
        return

    def moved(counts: tuple[int, int], better: int) -> draw.Part:
        gain = (counts[1] - counts[0]) * better
        # An arrow would point up beside a count of wrong guesses that fell.
        sign, style = ("✓", "ok") if gain > 0 else ("✗", "bad") if gain else ("=", "muted")
        return f"{counts[0]:,} → {counts[1]:,} {sign}", style

    rows: list[list[draw.Part]] = [
        [
            f"{shift.repo} {shift.module}" if several else shift.module,
            f"{shift.changed:,}",
            moved(shift.hits, 1),
            *([moved(shift.wrong_guesses, -1)] if shift.wrong_guesses else []),
        ]
        for shift in shifts[:_MODULES_SHOWN]
    ]
    headers = ["", "changed", "foreseen", "named in vain"][: len(rows[0])]
    cut = f", {len(rows)} of {len(shifts):,} modules" if len(rows) < len(shifts) else ""
    yield draw.heading("Where", f"tasks, A → B{cut}")
    yield draw.table(headers, rows, right=range(1, len(headers)))


def _overall(comparison: Comparison) -> Iterator[Body]:
    old, new = comparison.baseline, comparison.candidate
    yield from (draw.notice("warn", f"Not comparable: {reason}") for reason in comparison.reasons)
    effects = {"Composite": comparison.composite, "Objective": comparison.objective}
    effects |= {"File F1": comparison.file_f1} if comparison.file_f1.interval else {}
    paired = {label: str(effect) for label, effect in effects.items() if comparison.pairs}
    yield draw.fields(paired)
    yield from (draw.notice("info", f"{remark.capitalize()}.") for remark in comparison.remarks)
    for name, run in (("A", old), ("B", new)):
        yield from (draw.notice("warn", f"{name}: {caveat}") for caveat in caveats(run))
    yield from _where(comparison)
    for before, after in zip(old.partitions, new.partitions, strict=False):
        a, b = before.scores, after.scores
        measures = {
            "Composite": (a.composite, b.composite),
            "  judge": (a.judge, b.judge),
            "  objective": (a.objective, b.objective),
            **{axis.label: (a.rate(axis).value, b.rate(axis).value) for axis in listed_axes(a, b)},
        }
        earlier = {repo.name: repo.scores.composite for repo in before.repos}
        for repo in after.repos if len(after.repos) > 1 else ():
            if (both := (earlier.get(repo.name), repo.scores.composite)) != (None, None):
                measures[f"in {repo.name}"] = both
        rows: list[list[draw.Part]] = [
            [label, shown(x), shown(y), change(difference(y, x))]
            for label, (x, y) in measures.items()
        ]
        rows.insert(3, ["W-L-T", a.tally.record, b.tally.record, ""])
        if a.skill or b.skill:
            skills = (shown(scores.skill_mean, signed=True) for scores in (a, b))
            rows.insert(0, ["Skill", *skills, change(difference(b.skill_mean, a.skill_mean))])
        yield draw.heading(after.title if after.name else before.title)
        yield draw.table(["", "A", "B", "change"], rows, right=range(1, 4))
    if old.gap is not None or new.gap is not None:
        gaps = " → ".join(shown(run.gap, signed=True) for run in (old, new))
        yield draw.fields({"Generalization gap": gaps})
    yield ""
    yield draw.fields({"A": old.path.name, "B": new.path.name})
