"""A run's tasks, each with its prediction beside what happened."""

import json
from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from vouch_core.kb.review.propose import file_finding
from vouch_core.query import Field, ListIndex
from vouch_core.replay.results.model import Origin, Row, Run, shown
from vouch_core.replay.results.task_detail import TaskDetail, finding
from vouch_core.replay.scoring.blend import FILE_F1, MODULE_F1
from vouch_tui.replays import model_calls
from vouch_tui.replays.charts import OUTCOMES, outcome
from vouch_tui.replays.result_files import ResultFiles
from vouch_tui.replays.task_detail import duration, in_full
from vouch_tui.shell import draw
from vouch_tui.shell.api import Detail, Listing, View, Workspace, action

_ROOMY = 40
_FIELDS = (
    Field("outcome", values=tuple(OUTCOMES)),
    Field("repo"),
    Field("module", "keywords", of=lambda row: row.actual_modules),
    Field("missed", "keywords", of=lambda row: row.missed),
    Field("blanket"),
    Field("order", of=lambda row: row.judge_order),
    Field("composite", "number"),
    Field("objective", "number"),
    Field("f1", "number", of=lambda row: row.axes[MODULE_F1]),
    Field("file_f1", "number", of=lambda row: row.axes[FILE_F1]),
    Field("skill", "number"),
)


def task_key(row: Row) -> str:
    return f"{row.repo}:{row.task}:{row.freeze}"


def task_label(row: Row, with_repo: bool) -> Text:
    return draw.text(
        f"{row.task:>3} ", (row.freeze[:7], "muted"), f" {row.repo}" if with_repo else ""
    )


class Tasks(View[Row]):
    title = "Tasks"
    sorts = ("task", "worst", "best")
    filters = {"Losses": "outcome:loss", "Errors": "outcome:error", "Blanket": "blanket:yes"}
    list_share = 0.4

    def __init__(self, workspace: Workspace, path: str) -> None:
        super().__init__(workspace)
        self.path = Path(path)
        self.title = self.path.stem
        self._run: Run | None = None
        self._index: ListIndex[Row] = ListIndex((), _words)

    def read(self) -> Listing[Row]:
        if (run := self.session.shared(ResultFiles).run(self.path)) is not self._run:
            self._run, self._index = run, ListIndex(run.rows, _words, _FIELDS)
        return Listing(source=self._index, empty="This result holds no tasks.")

    def arrange(self, rows: Sequence[Row]) -> Sequence[Row]:
        if self.sort == "task":
            return rows
        return sorted(rows, key=lambda row: row.composite or 0, reverse=self.sort == "best")

    def loaded(self) -> None:
        if not (index := self._index).is_prepared:
            self.ui.job("Indexing tasks", lambda _: index.prepare())

    @property
    def _origin(self) -> Origin:
        return self._run.origin if self._run else Origin()

    def key(self, row: Row) -> str:
        return task_key(row)

    def copy_text(self, row: Row) -> str:
        return row.freeze

    def row(self, row: Row, width: int) -> draw.Sentence:
        several = bool(self._run and len(self._run.repos) > 1)
        missed = (f"missed {', '.join(row.missed)}" if row.missed else "", "muted")
        flag = ("blanket " if row.blanket else "", "warn")
        left = draw.text(draw.cell(outcome(row), 5), task_label(row, several), " ")
        seconds = self._origin.task_seconds.get(row.freeze)
        took = (f"{duration(seconds)} " if seconds and width >= _ROOMY else "", "muted")
        return draw.Sentence(left, draw.text(flag, missed), draw.text(took, shown(row.composite)))

    def detail(self, row: Row, width: int) -> Detail:
        task = TaskDetail.of(row)
        title = " · ".join(filter(None, (f"Task {row.task}", row.repo, row.freeze, task.date[:10])))
        calls = model_calls.listed(row.model_calls, self.ui.key("history"))
        return Detail(title, [*in_full(row, task, self._origin, width), *calls])

    def cannot_propose(self) -> str | None:
        if not self.session.bases:
            return "there is no knowledge base here to file it in"
        return self.session.base.write_obstacle

    @action(
        "propose",
        "file finding",
        "File a pending claim that cites this task as its source.",
        why_not=cannot_propose,
        writes=True,
    )
    async def propose(self) -> None:
        row = self.targets[0]
        suggestion = finding(row)
        text = await self.ui.prompt("Claim to file for review", suggestion, multiline=True)
        if text is not None:
            proposal = await self.ui.work(self._file, row, text)
            self.ui.notice(f"Filed {proposal} for review", "ok")
            self.ui.changed()

    def no_calls(self) -> str | None:
        return None if self.current and self.current.model_calls else "no model was called"

    @action("history", "model calls", "Show each prompt and raw answer.", why_not=no_calls)
    async def calls(self) -> None:
        await self.ui.view("Model calls", list(model_calls.in_full(self.targets[0].model_calls)))

    @action("raw", "raw", "Show this task's row as it is stored.", footer=False)
    async def raw(self) -> None:
        await self.ui.view("Stored row", json.dumps(self.targets[0].fields.raw, indent=2))

    def _file(self, row: Row, text: str) -> str:
        record = {"result": self.path.name, "repo": row.repo, "row": row.fields.raw}
        return file_finding(
            self.session.base,
            text,
            record=json.dumps(record, indent=2),
            title=f"Replay task {row.task} of {self.path.name}",
            locator=f"replay:{self.path.name}#{task_key(row)}",
            tags=["replay"],
        ).id


def _words(row: Row) -> str:
    return " ".join((row.repo, row.freeze, row.error, *row.actual_modules, *row.subjects))
