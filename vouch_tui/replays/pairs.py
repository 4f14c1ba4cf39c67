"""Two runs, paired by task."""

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from vouch_core.query import Field, ListIndex
from vouch_core.replay.results.caveats import caveats
from vouch_core.replay.results.compare import Comparison, Pair
from vouch_core.replay.results.model import shown
from vouch_core.replay.results.story import Story
from vouch_core.replay.scoring.blend import AXES, difference
from vouch_tui.replays import tasks
from vouch_tui.replays.charts import OUTCOMES, change
from vouch_tui.replays.shelf import Shelf
from vouch_tui.shell import draw
from vouch_tui.shell.api import Detail, Listing, View, Workspace, action
from vouch_tui.shell.draw import Body

_LEVELS = {"better": "ok", "worse": "bad", "within noise": "info", "not comparable": "warn"}
_FIELDS = (
    Field("delta", "number"),
    Field("changed"),
    Field("repo", of=lambda pair: pair.candidate.repo),
    Field("module", "keywords", of=lambda pair: pair.candidate.actual_modules),
)


class Pairs(View[Pair | Comparison]):
    """The first row is the comparison as a whole."""

    title = "Compare"
    sorts = ("task", "gain", "loss")
    fields = {field.name: field.values for field in _FIELDS}
    filters = {"Gains": "delta:>0", "Losses": "delta:<0"}
    list_share = 0.36

    def __init__(self, workspace: Workspace, baseline: str, candidate: str) -> None:
        super().__init__(workspace)
        self.paths = Path(baseline), Path(candidate)
        self.changed_only = False
        self._compared: tuple[Comparison, ListIndex[Pair]] | None = None
        self._verdict: Body = None

    def load(self, query: str) -> Listing[Pair | Comparison]:
        old, new = map(self.session.shared(Shelf).run, self.paths)
        known = self._compared
        if known is None or known[0].baseline is not old or known[0].candidate is not new:
            fresh = Comparison(old, new)
            self._compared = known = fresh, ListIndex(fresh.pairs, _words, _FIELDS)
        comparison, index = known
        self._verdict = _verdict(comparison)
        pairs = index.filter(index.parse(query, typing=True)) if query else comparison.pairs
        if self.changed_only:
            pairs = [pair for pair in pairs if pair.changed]
        if self.sort != "task":
            pairs = sorted(pairs, key=lambda pair: pair.delta or 0, reverse=self.sort == "gain")
        return Listing([comparison, *pairs], note="changed only" if self.changed_only else "")

    def header(self, width: int) -> Body:
        return self._verdict

    def key(self, row: Pair | Comparison) -> str:
        return "overall" if isinstance(row, Comparison) else tasks.task_key(row.candidate)

    def copy_text(self, row: Pair | Comparison) -> str:
        if isinstance(row, Comparison):
            return f"{row.verdict}: {row.explanation}"
        return row.candidate.freeze

    def row(self, row: Pair | Comparison, width: int) -> Text:
        if isinstance(row, Comparison):
            return draw.spread(width, ("Overall", "bold"), (row.verdict, _LEVELS[row.verdict]))
        old, new = row
        several = bool(self._compared and len(self._compared[0].candidate.repos) > 1)
        label = tasks.task_label(new, several)
        left = draw.text(OUTCOMES[old.outcome], ("→", "muted"), OUTCOMES[new.outcome], label)
        return draw.spread(width, left, change(row.delta))

    def detail(self, row: Pair | Comparison, width: int) -> Detail:
        if isinstance(row, Comparison):
            return Detail("Overall", list(_overall(row)))
        sides = []
        for name, path, side in zip("AB", self.paths, row, strict=True):
            story = Story.of(side)
            about: dict[str, Body] = {
                "Error": side.error or None,
                "Composite": shown(side.composite),
                "Judge": tasks.verdict(side, story),
            }
            facts = draw.fields(about | tasks.modules(side, story))
            sides.append([draw.heading(name, path.stem), facts, "", *tasks.plan(story.answer)])
        actual = max(map(Story.of, row), key=lambda story: len(story.revealed))
        body = [
            tasks.beside(sides[0], sides[1], width),
            draw.heading("Actual"),
            *tasks.revealed(actual),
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
    return draw.line(draw.state(level, ""), f"{new} is ", (verdict, level), f" {joint} {old}")


def _overall(comparison: Comparison) -> Iterator[Body]:
    old, new = comparison.baseline, comparison.candidate
    yield from (draw.notice("warn", f"Not comparable: {reason}") for reason in comparison.reasons)
    effects = {"Composite": comparison.composite, "Objective": comparison.objective}
    paired = {label: str(effect) for label, effect in effects.items() if comparison.pairs}
    yield draw.fields({"A": old.path.stem, "B": new.path.stem, **paired})
    for before, after in zip(old.partitions, new.partitions, strict=False):
        a, b = before.scores, after.scores
        measures = {
            "Composite": (a.composite, b.composite),
            "  judge": (a.judge, b.judge),
            "  objective": (a.objective, b.objective),
            **{axis.label: (a.rate(axis).value, b.rate(axis).value) for axis in AXES},
        }
        earlier = {repo.name: repo.scores.composite for repo in before.repos}
        for repo in after.repos if len(after.repos) > 1 else ():
            measures[f"in {repo.name}"] = earlier.get(repo.name), repo.scores.composite
        rows: list[list[draw.Part]] = [
            [label, shown(x), shown(y), change(difference(y, x))]
            for label, (x, y) in measures.items()
        ]
        rows.insert(3, ["W-L-T", a.tally.record, b.tally.record, ""])
        yield draw.heading(after.title if after.name else before.title)
        yield draw.table(["", "A", "B", "change"], rows, right=range(1, 4))
    if old.gap is not None or new.gap is not None:
        gaps = " → ".join(shown(run.gap, signed=True) for run in (old, new))
        yield draw.fields({"Generalization gap": gaps})
    for name, run in (("A", old), ("B", new)):
        yield from (draw.notice("warn", f"{name}: {caveat}") for caveat in caveats(run))
