"""What the agent is told with one prompt, shown as the prompt is typed."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.text import Text

from vouch_core.errors import Refused
from vouch_core.kb.layout import Ref
from vouch_core.query import Query
from vouch_core.query.source import Matches
from vouch_core.recall import vouch_context
from vouch_core.recall.candidates import Tool
from vouch_core.recall.context import HOOK_CHARS, HOOK_LIMIT, Addition, Hit
from vouch_core.recall.ranking import terms_of
from vouch_core.recall.usage import PERSONAL
from vouch_core.semantic import model
from vouch_core.text import plural
from vouch_tui.recall.actions import EXACT_TEXT, RecordsView
from vouch_tui.recall.banner import banner, wiring_note
from vouch_tui.recall.state import OTHER, RecallSnapshot
from vouch_tui.shared.effect import exact_text
from vouch_tui.shared.rows import SENTENCE_SHARE
from vouch_tui.shell import draw
from vouch_tui.shell.api import Detail, Listing, action
from vouch_tui.shell.draw import Body

_GIVEN, _NO_ROOM = "given at start", "budget"
_STANDINGS = {
    _GIVEN: ("info", "Not added: a session has this from its start."),
    _NO_ROOM: ("warn", f"Left out: it does not fit in the {HOOK_CHARS:,} characters of a pack."),
}
_BY_WORDS = "It was matched by words. `vouch-tui semantic status` says how to match by meaning too."


class Found(NamedTuple):
    """A record that bears on the prompt."""

    hit: Hit
    standing: str = ""
    """Why it is not simply added from this store."""
    personal: bool = False


class EachPrompt(RecordsView[Found]):
    title = "Each prompt"
    job = "context"
    filter_label = "Prompt"
    filter_hint = "what you would ask the agent"
    list_share = SENTENCE_SHARE
    found: Addition
    added: Addition
    """What is left of `found` for a session that has had its start."""

    def read(self) -> Listing[Found | str]:
        self.snapshot = snapshot = self.prepare()
        # Worked out now, so that the first word need not wait.
        _ = snapshot.candidates.total, snapshot.given_at_start
        return Listing(
            problems=snapshot.problems,
            empty=f"Press {self.ui.key('filter')} and type a prompt to see what is added to it.",
            no_match=[
                "Nothing is added: no approved knowledge bears on this prompt.",
                None if model.is_ready() else (_BY_WORDS, "muted"),
            ],
            source=_Prompts(self),
        )

    def ref_of(self, row: Found) -> Ref:
        return row.hit.ref

    def key(self, row: Found | str) -> str:
        return PERSONAL * _is_personal(row) + super().key(row)

    def record(self, row: Found | str) -> Ref | None:
        return None if _is_personal(row) else super().record(row)

    def header(self, width: int) -> Body:
        return list(banner(self.snapshot, self.ui, width)) if self.is_prepared else None

    def row(self, row: Found | str, width: int) -> Text | draw.Sentence:
        if isinstance(row, str):
            size = plural(len(self.added.pack.hits) + len(self.added.personal), "item")
            return draw.spread(width, ("  Exact text", "heading"), (size, "muted"))
        hit = row.hit
        margin = draw.text(("  personal ", "info"))
        if not row.personal:
            margin = self.margin(row, self.snapshot.facts(hit.ref))
        if row.standing:
            style = "warn" if row.standing == _NO_ROOM else "muted"
            return draw.Sentence(margin, (hit.text, "muted"), (row.standing, style))
        # The two stores' scores are not on one scale.
        peers = self.found.personal if row.personal else self.found.pack.hits
        best = max((one.score for one in peers), default=hit.score)
        return draw.Sentence(margin, draw.said(hit.text), draw.bar(hit.score / best, 4))

    def detail(self, row: Found | str, width: int) -> Detail:
        snapshot = self.snapshot
        if isinstance(row, str):
            repeats = len(self.found.hits) - len(self.added.hits)
            note = f"Not said again after a session's start: {plural(repeats, 'match', 'matches')}."
            body = [*_injected(snapshot.tool, self.added), ""]
            body += [draw.notice("info", note) if repeats else None, wiring_note(snapshot)]
            return Detail(f"What {snapshot.tool} adds to a session's first prompt", body)
        hit = row.hit
        searched = terms_of(self.found.pack.query) if snapshot.tool == "vouch-tui" else []
        cited = [] if row.personal else [_citation(one) for one in hit.citations]
        facts = {
            hit.kind.title(): hit.id if row.personal else draw.link(hit.kind, hit.id),
            "From": "your personal store" if row.personal else None,
            "Matches": ", ".join(hit.words) or None,
            "Lacks": ", ".join(word for word in searched if word not in hit.words) or None,
            "Score": f"{hit.score:.3g}",
            "Cites": cited or None,
        }
        passage = draw.quote(hit.passage) if hit.passage else None
        why = draw.notice(*_STANDINGS[row.standing]) if row.standing else None
        said = draw.quote(draw.said(hit.text))
        return Detail(hit.kind.title(), [why, said, passage, draw.fields(facts)])

    def copy_text(self, row: Found | str) -> str:
        return _text(self.snapshot.tool, self.added) if isinstance(row, str) else row.hit.id

    @action(
        "diff",
        "vs vouch",
        "Compare what vouch-tui and vouch add to this prompt.",
        needs_row=False,
        why_not=RecordsView.not_loaded,
    )
    async def diff(self) -> None:
        snapshot, shown = self.snapshot, self.added
        _, other = await self.ui.work(_find, snapshot, OTHER[snapshot.tool], shown.pack.query)
        body = [
            [draw.heading(tool, plural(len(added.hits), "item")), *_injected(tool, added)]
            for tool, added in ((snapshot.tool, shown), (OTHER[snapshot.tool], other))
        ]
        await self.ui.view("vouch-tui and vouch", body)


class _Prompts:
    """Here the filter is a prompt, and its matches are the records that bear on it."""

    def __init__(self, view: EachPrompt) -> None:
        self._view = view

    def filter(self, text: str) -> Matches[Found | str]:
        view = self._view
        found, added = view.found, view.added = _find(view.snapshot, view.snapshot.tool, text)
        rows = [
            *_rows(found.pack.hits, added.pack.hits),
            *(row._replace(personal=True) for row in _rows(found.personal, added.personal)),
            *_rows(found.pack.left_out, added.pack.left_out, _NO_ROOM),
        ]
        return Matches([EXACT_TEXT, *rows] if rows else [], Query(text, None))

    def complete(self, text: str) -> list[str]:
        return []


def _rows(found: list[Hit], added: list[Hit], standing: str = "") -> list[Found]:
    new = {hit.ref: Found(hit, standing) for hit in added}
    return [new.get(hit.ref, Found(hit, _GIVEN)) for hit in found]


def _is_personal(row: Found | str) -> bool:
    return isinstance(row, Found) and row.personal


def _find(snapshot: RecallSnapshot, tool: Tool, prompt: str) -> tuple[Addition, Addition]:
    """Give all that bears on `prompt`, and what of it the hook adds after a session's start."""
    kb, candidates, past = snapshot.kb, snapshot.candidates, snapshot.options.past
    if tool == "vouch-tui":
        found = Addition.of(candidates, None if past else snapshot.personal, kb.config, prompt)
        return found, found.without(snapshot.given_at_start, candidates)
    if past:
        raise Refused("vouch picks items from its index, which knows only the present")
    pack = vouch_context.pack(
        kb, candidates, kb.config, prompt, limit=HOOK_LIMIT, max_chars=HOOK_CHARS
    )
    return Addition(pack, []), Addition(pack, [])


def _text(tool: Tool, added: Addition) -> str:
    return added.text if tool == "vouch-tui" else vouch_context.items(added.pack)


def _injected(tool: Tool, added: Addition) -> Iterator[Body]:
    if tool == "vouch":
        yield ("vouch adds a paragraph of its own instructions, and then:", "muted")
    text = _text(tool, added)
    yield exact_text(text) if text else ("Nothing.", "muted")


def _citation(cited: str) -> Text:
    return draw.link("evidence" if cited.startswith("ev-") else "source", cited, cited[:20])
