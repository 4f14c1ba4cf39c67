"""The three lists of runs: by date, by rank and as trends."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text

from vouch_core import clock
from vouch_core.errors import Refused
from vouch_core.query import Field
from vouch_core.replay.results import report
from vouch_core.replay.results.catalog import Summary
from vouch_core.replay.results.floor import why_failed
from vouch_core.replay.results.leaderboard import Leaderboard, Place, trends
from vouch_core.replay.results.model import Run, shown
from vouch_core.replay.results.spreadsheet import tasks_csv
from vouch_core.replay.scoring.blend import FILE_F1, MODULE_F1, MODULE_RECALL, Weights, difference
from vouch_core.text import plural
from vouch_tui.replays.charts import change, columns, whisker
from vouch_tui.replays.pairs import Pairs
from vouch_tui.replays.result_files import ResultFiles, agent_name
from vouch_tui.replays.scorecard import scorecard
from vouch_tui.replays.tasks import Tasks
from vouch_tui.shared import rows
from vouch_tui.shared.saving import save_csv
from vouch_tui.shell import draw
from vouch_tui.shell.api import Choice, Detail, Listing, View, Workspace, action
from vouch_tui.shell.draw import Body

_ROOMY, _ROOM_FOR_SKILL = 60, 50
_FIELDS = (
    Field("repo", "keywords", of=lambda run: run.repos),
    Field("agent"),
    Field("model"),
    Field("opponent", of=lambda run: run.conditions.opponent),
    Field("judge", of=lambda run: run.conditions.judge),
    Field("shape", values=("single", "multi", "generalization", "error", "ablation")),
    Field("blanket", values=("yes", "no")),
    Field("composite", "number"),
    Field("f1", "number", of=lambda run: run.rate(MODULE_F1)),
    Field("file_f1", "number", of=lambda run: run.rate(FILE_F1)),
    Field("skill", "number"),
    Field("tasks", "number"),
    Field("errors", "number"),
    Field("date", "date", of=lambda run: run.time),
)
_ORDERS: dict[str, Callable[[Summary], Any]] = {
    "newest": lambda run: -run.time,
    "score": lambda run: 1 if run.composite is None else -run.composite,
    "skill": lambda run: 2 if run.skill is None else -run.skill,
    "name": lambda run: run.name.lower(),
}


class RunList(View[Summary]):
    """What the lists share: the filter, the scorecard, and the keys that act on a run."""

    fields = _FIELDS
    filters = {"Blanket plans": "blanket:yes", "With errors": "errors:>0"}
    list_share = 0.4

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.results = self.session.shared(ResultFiles)
        self._runs: list[Summary] = []

    def words(self, row: Summary) -> str:
        return " ".join((row.name, row.agent, row.model, *row.repos))

    def read(self) -> Listing[Summary]:
        self._runs, problems = self.results.summaries(partial(self.ui.report, "Reading results"))
        weights = self.results.weights
        start = (
            f"No results in {self.results.home} yet. Press {self.ui.key('run')} to replay a "
            "repository, or open saved results with `vouch-tui FILE_OR_FOLDER`."
        )
        return Listing(
            self._runs,
            problems=problems,
            empty="No run to show." if self._runs else start,
            note=f"re-blended {weights.ratio}" if weights else "",
        )

    def key(self, row: Summary) -> str:
        return row.path

    def detail(self, row: Summary, width: int) -> Detail:
        card = scorecard(self.results.run(row.path), self.results.weights, width)
        tasks = f" · {plural(row.tasks, 'task')}" if row.tasks else ""
        return Detail(row.name + tasks, [self.preface(row, width), *card])

    def preface(self, row: Summary, width: int) -> Body:
        return None

    async def open(self, row: Summary) -> None:
        if row.conditions.tasks:
            self.ui.push(Tasks(self.workspace, row.path))
        else:
            await super().open(row)

    def cannot_compare(self) -> str | None:
        if len(self.marked) > 2:
            return "mark just two runs"
        return "there is no other run" if len(self._runs) < 2 else None

    @action(
        "diff",
        "compare",
        "Compare the two marked runs, or this run with the comparable one before it.",
        why_not=cannot_compare,
    )
    async def compare(self) -> None:
        chosen = {run.path: run for run in (*self.marked, self.current) if run}
        if len(chosen) > 1:
            old, new = sorted(list(chosen.values())[:2], key=lambda run: run.time)
            self.ui.push(Pairs(self.workspace, old.path, new.path))
            return
        [new] = chosen.values()
        earlier = [run for run in self._peers(new) if _alike(run, new) and run.time <= new.time]
        if earlier:
            self.ui.push(Pairs(self.workspace, earlier[0].path, new.path))
        else:
            await self.compare_with()

    @action(
        "diff_with",
        "compare with",
        "Compare this run with a baseline that you choose.",
        why_not=cannot_compare,
        footer=False,
    )
    async def compare_with(self) -> None:
        if (new := self.current) is None:
            raise Refused("there is no run to compare")
        choices = [
            Choice(
                run.path,
                run.name,
                shown(run.composite) + ("" if _alike(run, new) else " · not comparable"),
                _who_and_where(run),
            )
            for run in self._peers(new)
        ]
        if baseline := await self.ui.pick(f"Compare {new.name} with", choices):
            self.ui.push(Pairs(self.workspace, baseline, new.path))

    @action("run", "run", "Replay a repository with an agent.", writes=True, needs_row=False)
    async def run(self) -> None:
        from vouch_tui.replays.launch import Launch, form_fields

        results = self.results

        def read(answers: Mapping[str, str]) -> Launch:
            return Launch.read(answers, self.session, results.home)

        fields = form_fields(self.session, results.last_form)
        if answers := await self.ui.form("Run a replay", fields, check=read):
            results.last_form, launch = answers, read(answers)
            self.ui.job("Replaying", lambda step: results.run(launch.start(step)), self._show)

    def _show(self, run: Run) -> None:
        failure = why_failed(run)
        scores = run.headline.scores
        skill = shown(scores.skill_mean, signed=True)
        outcome = failure or f"skill {skill}, composite {shown(scores.composite)}"
        self.ui.notice(f"{run.path.name}: {outcome}", "bad" if failure else "ok")
        self.ui.changed()
        self.select(str(run.path))

    @action("report", "copy report", "Copy this run's report as Markdown.", footer=False)
    async def copy_report(self) -> None:
        path, results = self.targets[0].path, self.results
        text = await self.ui.work(lambda: report.markdown(results.run(path), results.weights))
        self.ui.copy(text, what="report")

    @action(
        "export",
        "export CSV",
        "Save this run's tasks as a CSV file.",
        footer=False,
        writes=True,
    )
    async def export(self) -> None:
        path, results = Path(self.targets[0].path), self.results
        await save_csv(self, path.with_suffix(".csv"), lambda: tasks_csv(results.run(path)))

    @action(
        "options",
        "weights",
        "Re-blend every run under other weights. No file changes.",
        needs_row=False,
    )
    async def reblend(self) -> None:
        now = self.results.weights
        text = await self.ui.prompt(
            "Judge/objective weights, such as 0.2/0.8; empty for the stored scores",
            now.ratio if now else "",
            required=False,
        )
        if text is not None:
            self.results.weights = _weights(text) if text.strip() else None
            self.ui.changed()

    def _peers(self, run: Summary) -> list[Summary]:
        """The other runs: comparable ones first, and the newest of those first."""
        others = (other for other in self._runs if other.path != run.path)
        return sorted(others, key=lambda other: (not _alike(other, run), -other.time))


class Runs(RunList):
    title = "Runs"
    kinds = ("run",)
    sorts = tuple(_ORDERS)
    list_share = 0.48

    def arrange(self, runs: Sequence[Summary]) -> list[Summary]:
        return sorted(runs, key=_ORDERS[self.sort])

    def row(self, row: Summary, width: int) -> Text:
        skill = ("" if row.skill is None else f"skill {row.skill:+.3f} ", "muted")
        age = draw.text(" ", rows.age(row.time)) if width >= _ROOMY else ""
        right = draw.text(skill if width >= _ROOM_FOR_SKILL else "", _score(row), age)
        name = _named(row)
        name.pad_right(max(0, min(20, (width - right.cell_len) * 2 // 5) - name.cell_len))
        return draw.spread(width, draw.text(name, " ", (_who_and_where(row), "muted")), right)


class Ranking(RunList):
    title = "Leaderboard"
    list_share = 0.5

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._places: dict[str, Place] = {}

    def arrange(self, runs: Sequence[Summary]) -> list[Summary]:
        ranking = Leaderboard.of([(run.name, run) for run in runs]).ranking
        self._places = {place.run.path: place for place in ranking}
        return [place.run for place in ranking] + [run for run in runs if run.composite is None]

    def row(self, row: Summary, width: int) -> Text:
        place = self._places.get(row.path)
        rank = f"{place.rank:>2}" if place else " –"
        apart = ("≠" if place and place.reasons else " ", "warn")
        picture = whisker(row.composite, row.interval, max(8, min(30, width // 3)))
        return draw.spread(width, draw.text(rank, apart, _named(row)), picture + _score(row))

    def preface(self, row: Summary, width: int) -> Body:
        place = self._places.get(row.path)
        if place is None:
            return None
        apart = place.reasons and f"Not comparable with the leader: {'; '.join(place.reasons)}"
        return [draw.notice("warn", f"{note}.") for note in (apart, place.failure) if note]


class Trend(RunList):
    """Only comparable runs are joined into a line."""

    title = "Trend"

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._series: dict[str, tuple[Sequence[Summary], int]] = {}

    def arrange(self, runs: Sequence[Summary]) -> list[Summary]:
        lines = trends(runs)
        self._series = {run.path: (line, n) for line in lines for n, run in enumerate(line)}
        return [run for line in lines for run in reversed(line)]

    def row(self, row: Summary, width: int) -> Text:
        line, at = self._series.get(row.path, ((row,), 0))
        link = "·" if len(line) == 1 else "┌" if at == len(line) - 1 else "│" if at else "└"
        step = change(difference(row.composite, line[at - 1].composite)) if at else " " * 8
        left = draw.text((link, "accent"), _named(row))
        return draw.spread(width, left, draw.text(step, _score(row)))

    def detail(self, row: Summary, width: int) -> Detail:
        line, at = self._series.get(row.path, ((row,), 0))
        pointer = [("▲" if n == at else "", "bold") for n in range(len(line))]
        near = line[max(0, at - 10) : at + 10]
        f1 = MODULE_F1 if row.skill is None else FILE_F1
        cells: list[list[draw.Part]] = [
            [
                (run.name, "bold" if run.path == row.path else ""),
                (f"{clock.age(run.time)}{'' if run.dated else '*'}", "muted"),
                *map(shown, (run.composite, run.rate(MODULE_RECALL), run.rate(f1))),
            ]
            for run in reversed(near)
        ]
        terms = row.conditions
        body: list[Body] = [
            (f"The same tasks, against {terms.opponent}, judged by {terms.judge}.", "muted"),
            draw.heading("Composite", "oldest first"),
            list(columns([run.composite for run in line], width, pointer)),
            "",
            draw.table(["", "age", "composite", "recall", f1.label], cells, right=range(1, 5)),
        ]
        if not all(run.dated for run in near):
            body.append(("* The result has no date, so this is the age of its file.", "muted"))
        return Detail(plural(len(line), "comparable run"), body)


def _weights(text: str) -> Weights:
    try:
        judge, objective = map(float, text.replace("/", " ").replace(":", " ").split())
    except ValueError:
        raise Refused("give two numbers, the judge's weight first: 0.2/0.8") from None
    weights = Weights(judge, objective)
    weights.check()
    return weights


def _alike(one: Summary, other: Summary) -> bool:
    return not one.conditions.differences(other.conditions)


def _named(run: Summary) -> Text:
    return draw.text(("!" if run.blanket or run.errors else " ", "warn"), run.name)


def _who_and_where(run: Summary) -> str:
    """The agent, its model and the repository, as far as the file records them."""
    where = run.repos[0] if len(run.repos) == 1 else f"{len(run.repos)} repos" * bool(run.repos)
    parts = agent_name(Path(run.agent)), run.model, where
    return " · ".join(part for part in parts if part and part != run.name)


def _score(run: Summary) -> Text:
    return draw.text((f" {shown(run.composite):>5}", "muted" if run.composite is None else "bold"))
