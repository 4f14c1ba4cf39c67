"""The table of agents by repositories."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rich.text import Text

from vouch_core.query import Field
from vouch_core.replay.results.model import shown
from vouch_core.replay.results.table import MEASURES, AgentTable, Line
from vouch_tui.replays.result_files import ResultFiles
from vouch_tui.replays.tasks import Tasks
from vouch_tui.shared.saving import save_csv
from vouch_tui.shell import draw
from vouch_tui.shell.api import Choice, Detail, Listing, View, Workspace, action
from vouch_tui.shell.draw import Body

_COLUMN = 10
_NAME = 16
_LEGEND = "Each cell is that agent's newest run. ≠ is not comparable with the newest in its column."


class Agents(View[Line | AgentTable]):
    """The first row names the columns."""

    title = "Agents"
    fields = (Field("agent"), Field("repo", "keywords", of=lambda line: list(line.entries)))
    list_share = 0.6

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.results = self.session.shared(ResultFiles)
        self.measure = next(iter(MEASURES))
        self._table = AgentTable([], [])

    def read(self) -> Listing[Line | AgentTable]:
        runs, problems = self.results.summaries(partial(self.ui.report, "Reading results"))
        self._table = AgentTable.of(runs)
        empty = "No scored run yet. Each agent gets a row here, and each repository a column."
        return Listing(self._table.lines, problems=problems, empty=empty)

    def arrange(self, rows: Sequence[Line | AgentTable]) -> Sequence[Line | AgentTable]:
        return [self._table, *rows] if rows else rows

    def words(self, row: Line | AgentTable) -> str:
        return " ".join((row.agent, *row.entries)) if isinstance(row, Line) else ""

    def key(self, row: Line | AgentTable) -> str:
        return f"agent:{row.agent}" if isinstance(row, Line) else "columns"

    def row(self, row: Line | AgentTable, width: int) -> Text:
        if isinstance(row, AgentTable):
            corner = self.measure.replace("_", " ").capitalize().replace("f1", "F1")
            return self._columns((corner, "heading"), [(r, "heading") for r in row.repos], width)
        cells = self._table.cells(row, self.measure)
        styled = [(text or "·", "muted" if text[:1] in "≠" else "bold") for text in cells]
        return self._columns(row.agent, styled, width)

    def _columns(self, name: draw.Part, cells: Sequence[draw.Part], width: int) -> Text:
        """As many columns as fit. The detail lists every repository."""
        fitting = cells[: max(1, (width - _NAME) // _COLUMN)]
        more = ("…" if len(fitting) < len(cells) else " ", "muted")
        padded = (draw.text(" ", draw.cell(cell, _COLUMN - 1, right=True)) for cell in fitting)
        return draw.spread(width, name, draw.text(*padded, more))

    def detail(self, row: Line | AgentTable, width: int) -> Detail:
        if isinstance(row, AgentTable):
            return Detail("The best in each repository", [self._leaders(), "", (_LEGEND, "muted")])
        body: list[Body] = []
        for name, (run, repo, reasons) in sorted(row.entries.items()):
            scores: dict[str, Body] = {
                "Skill": shown(repo.skill, signed=True),
                "Composite": shown(repo.composite),
                "File F1": shown(repo.file_f1),
                "Run": draw.link("run", run.path, run.name),
            }
            body += [draw.heading(name), draw.fields(scores)]
            if reasons:
                apart = f"≠ Not comparable with the newest run on {name}: {'; '.join(reasons)}."
                body.append((apart, "warn"))
        return Detail(row.agent, body)

    def _leaders(self) -> Body:
        leaders = self._table.leaders(self.measure)
        return draw.fields({repo: ", ".join(agents) for repo, agents in leaders.items()})

    async def open(self, row: Line | AgentTable) -> None:
        if isinstance(row, AgentTable):
            await super().open(row)
            return
        runs = {entry.run.path: entry.run for entry in row.entries.values()}
        choices = [Choice(path, run.name, ", ".join(run.repos)) for path, run in runs.items()]
        if path := await self.ui.pick("Open", choices) if len(runs) > 1 else next(iter(runs)):
            self.ui.push(Tasks(self.workspace, path))

    @action("layout", "measure", "Show skill, the composite or file F1.", needs_row=False)
    def next_measure(self) -> None:
        names = list(MEASURES)
        self.measure = names[(names.index(self.measure) + 1) % len(names)]
        self.reload()

    @action("export", "export CSV", "Save this table as a CSV file.", writes=True)
    async def export(self) -> None:
        await save_csv(self, Path("agents.csv"), partial(self._table.as_csv, self.measure))
