"""One list for each kind of record."""

from collections.abc import Sequence
from functools import partial

from rich.text import Text

from vouch_core.kb import search
from vouch_core.kb.layout import Ref
from vouch_core.kb.operations import Reopen
from vouch_core.kb.search import Line
from vouch_tui.knowledge import parts
from vouch_tui.knowledge.actions import Archiving, Comparing, KnowledgeView, Lifecycle
from vouch_tui.knowledge.chain import ChainView
from vouch_tui.knowledge.detail import RecordDetail, title_of
from vouch_tui.shared import rows
from vouch_tui.shared.first_rows import FirstRows
from vouch_tui.shared.staging import staged_line
from vouch_tui.shell import draw
from vouch_tui.shell.api import Detail, Listing, Workspace, action

# These rows are fetched in one query by the worker, not one by one as they are drawn.
_FIRST_SCREEN = 80


class Records(FirstRows[str], KnowledgeView[str]):
    """A row is an id. What it shows is fetched when it comes into view."""

    sorts: Sequence[str] = ("relevance", "created", "id")
    filter_hint = 'words, "a phrase", tag:, by:, created:<7d'
    empty = ""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._lines: dict[str, Line] = {}

    def index(self) -> None:
        self.data.check(self.kind, progress=partial(self.ui.report, "Reading"))

    def sample_rows(self, lines: Sequence[Line]) -> list[str]:
        self._lines = {line.id: line for line in lines}
        return list(self._lines)

    def read(self) -> Listing[str]:
        self.index()
        problems = self.kb.problems(self.kind, check=False)
        return Listing((), problems, self.empty, source=self.data.record_list(self.kind, self.sort))

    def arrange(self, rows: Sequence[str]) -> Sequence[str]:
        first = search.lines(self.kb, self.kind, rows[:_FIRST_SCREEN])
        self._lines = {line.id: line for line in first}
        return rows

    def loaded(self) -> None:
        super().loaded()
        if not self._sample and self.data.due():
            self.ui.job("Reading history", self.data.read_related, lambda _: self.repaint())

    def ref(self, row: str) -> Ref:
        return Ref(self.kind, row)

    def row(self, row: str, width: int) -> Text | draw.Sentence:
        if row not in self._lines:
            self._lines |= {line.id: line for line in search.lines(self.kb, self.kind, [row])}
        if (line := self._lines.get(row)) is None:
            return draw.line("  ", (row, "muted"))
        label = (f"{line.type:<9.8}", "muted") if self.kind in ("entity", "decision") else ""
        title = parts.highlighted(self.parsed, line.title[:1000], "muted" if line.retired else "")
        is_outdated = self.kind == "claim" and row in self.data.outdated
        status = "outdated" if is_outdated else line.status
        return draw.Sentence(
            draw.line(draw.staged(self.step_for(row)), " ", label),
            title,
            draw.text(parts.status_word(status, line.unseen), rows.age(line.updated)),
        )

    def detail(self, row: str, width: int) -> Detail:
        record = self.read_record(self.ref(row))
        staged = staged_line(self.staged_on(row), self.ui.key("undo"))
        link = self.opened_by
        lines = link.lines if link and link.id == row else None
        quoted = range(lines[0], lines[1] + 1) if lines else range(0)
        shown = RecordDetail(self.ui, self.data, record, self.parsed, width, quoted)
        title = f"{title_of(record)} · {record.headline}" if lines else title_of(record)
        return Detail(title, list(shown.body(staged)), anchored=lines is not None)


class Claims(Records, Lifecycle[str]):
    title, kind, kinds = "Claims", "claim", ("claim",)
    sorts = ("relevance", "created", "confidence", "id")
    list_share = rows.SENTENCE_SHARE
    filter_hint = 'words, "a phrase", is:unseen, status:, tag:, by:, confidence:>0.8'
    filters = {
        "Seen by no person": "is:unseen",
        "Stale": "is:stale",
        "Live": "is:live",
        "Contested": "status:contested",
        "Retired": "is:retired",
        "In a chain": "is:chained",
    }
    empty = "No claims yet. One appears here once its proposal is approved in Review."

    @action("history", "chain", "Draw its supersede chain, from the oldest claim to the live one.")
    def chain(self) -> None:
        self.ui.push(ChainView(self.workspace, self.cursor.id))


class Pages(Records, Archiving[str]):
    title, kind, kinds = "Pages", "page", ("page",)
    filters = {"Sessions": "type:session", "Archived": "is:retired"}
    empty = "No pages yet. Captured sessions become pages once they are approved in Review."


class Entities(Records, Comparing[str]):
    title, kind, kinds = "Entities", "entity", ("entity",)
    empty = "No entities yet. `vouch-tui propose-entity` proposes one."


class Relations(Records, Comparing[str]):
    title, kind, kinds = "Relations", "relation", ("relation",)
    empty = "No relations yet. Superseding a claim makes one, and so can an approved page."


class Sources(Records):
    title, kind, kinds = "Sources", "source", ("source",)
    list_share = 0.3
    empty = "No sources yet. A source is a copy of a file or page, which claims can cite."


class Decisions(Records):
    title, kind, kinds = "Decisions", "decision", ("decision",)
    filter_hint = "words, status:rejected, type:claim, by:, session:, updated:<7d"
    filters = {"Rejected": "status:rejected", "Approved by their proposer": "is:auto"}
    empty = "Nothing has been decided yet."

    @action(
        "reverse", "reopen", "Stage putting a rejected proposal back in the queue.", writes=True
    )
    async def reopen(self) -> None:
        lines = await self._targets("decision")
        await self.stage_passing([Reopen(line.id, seen=line.digest) for line in lines])


class Receipts(Records):
    title, kind, kinds = "Receipts", "evidence", ("evidence",)
