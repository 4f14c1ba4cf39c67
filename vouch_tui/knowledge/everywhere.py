"""One search over the claims and pages of every open knowledge base."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from rich.text import Text

from vouch_core.errors import BadFile, NotFound, Refused, VouchError, explain
from vouch_core.kb import search
from vouch_core.kb.layout import Kind, Ref
from vouch_core.kb.store import KnowledgeBase
from vouch_core.query import Query
from vouch_core.query.source import Matches, Source
from vouch_tui.knowledge import parts
from vouch_tui.knowledge.data import KnowledgeData
from vouch_tui.knowledge.detail import RecordDetail, title_of
from vouch_tui.shared import rows
from vouch_tui.shell import draw
from vouch_tui.shell.api import Detail, Link, Listing, Progress, View, action
from vouch_tui.shell.errors import EXPECTED

_KINDS: tuple[Kind, ...] = ("claim", "page")


class Found(NamedTuple):
    kb: KnowledgeBase
    kind: Kind
    id: str


class _Merged:
    """Scores of different stores do not compare, so the stores take turns, best first."""

    def __init__(self, lists: Mapping[tuple[KnowledgeBase, Kind], Source[str]]) -> None:
        self._lists = lists

    def filter(self, text: str) -> Matches[Found]:
        each = {place: source.filter(text) for place, source in self._lists.items()}
        columns: list[Iterable[Found]] = [
            map(partial(Found, *place), matches.rows) for place, matches in each.items()
        ]
        found = [row for turn in zip_longest(*columns) for row in turn if row]
        notes = [matches.note for matches in each.values()]
        query = next((matches.query for matches in each.values()), Query(text, None))
        note = "; ".join(query.notes) if found else next(filter(None, notes), "")
        return Matches(found, query, note)

    def complete(self, text: str) -> list[str]:
        offered = (one for source in self._lists.values() for one in source.complete(text))
        return list(dict.fromkeys(offered))


class Everywhere(View[Found]):
    title = "Everywhere"
    filter_hint = 'words, "a phrase", kind:page, tag:, by:'
    list_share = rows.SENTENCE_SHARE

    def read(self) -> Listing[Found]:
        lists: dict[tuple[KnowledgeBase, Kind], Source[str]] = {}
        problems: list[VouchError] = []
        for kb in self.session.bases:
            data = self._data(kb)
            try:
                data.check(*_KINDS, progress=partial(self.ui.report, f"Reading {kb.name}"))
                problems += kb.problems(*_KINDS, check=False)
                lists |= {(kb, kind): data.record_list(kind, "relevance") for kind in _KINDS}
            except EXPECTED as error:
                problems.append(BadFile(kb.root, explain(error)))
        return Listing((), problems, "No open repository has a claim.", source=_Merged(lists))

    def loaded(self) -> None:
        due = [data for data in map(self._data, self.session.bases) if data.due()]

        def read_related(progress: Progress) -> None:
            for data in due:
                data.read_related(progress)

        if due:
            self.ui.job("Reading history", read_related, lambda _: self.repaint())

    def _data(self, kb: KnowledgeBase) -> KnowledgeData:
        return KnowledgeData.of(self.session, kb)

    def key(self, row: Found) -> str:
        return f"{row.kb.root}/{row.kind}/{row.id}"

    def copy_text(self, row: Found) -> str:
        return row.id

    def row(self, row: Found, width: int) -> Text | draw.Sentence:
        repo = rows.repository(self.session, row.kb, width)
        lines: Sequence[search.Line] = search.lines(row.kb, row.kind, [row.id])
        if not lines:
            return draw.line(repo, (row.id, "muted"))
        (line,) = lines
        title = parts.highlighted(self.parsed, line.title[:1000], "muted" if line.retired else "")
        margin = draw.line(repo, ("page " * (row.kind == "page"), "accent"))
        age = rows.age(line.updated)
        return draw.Sentence(
            margin, title, draw.text(parts.status_word(line.status, line.unseen), age)
        )

    def detail(self, row: Found, width: int) -> Detail:
        if (record := row.kb.read(Ref(row.kind, row.id))) is None:
            raise NotFound(f"{row.kind} {row.id} is gone")
        shown = RecordDetail(self.ui, self._data(row.kb), record, self.parsed, width)
        return Detail(f"{row.kb.name} · {title_of(record)}", list(shown.body(None)))

    @action(
        "propose_to", "propose to…", "Propose it, with its evidence, to another knowledge base.",
        writes=True,
    )  # fmt: skip
    async def propose_to(self) -> None:
        from vouch_tui.shared import authoring

        if not (claims := [(row.kb, row.id) for row in self.targets if row.kind == "claim"]):
            raise Refused("this is for a claim")
        await authoring.propose_elsewhere(self.session, self.ui, claims)

    async def open(self, row: Found) -> None:
        await self.ui.follow(Link(row.kind, row.id, str(row.kb.project_dir)))
