"""What a session is told at its start: the lines that get in, the cut, and all the rest."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from vouch_core.errors import NotFound
from vouch_core.kb.layout import Ref
from vouch_core.kb.search import Line
from vouch_core.recall.digest import Digest
from vouch_core.recall.inclusion import INCLUDED, REASONS, Entry
from vouch_core.recall.lines import HOST_CAP, tokens
from vouch_core.recall.session import Effect
from vouch_core.text import plural
from vouch_tui.recall import reasons
from vouch_tui.recall.actions import EXACT_TEXT, STILL_READING, RecordsView
from vouch_tui.recall.banner import banner, wiring_note
from vouch_tui.recall.state import RecallSnapshot
from vouch_tui.shared.effect import budget_bar, exact_text, listed
from vouch_tui.shared.first_rows import FirstRows
from vouch_tui.shared.rows import SENTENCE_SHARE, age
from vouch_tui.shell import draw
from vouch_tui.shell.api import Detail, Listing, action
from vouch_tui.shell.draw import Body

CUT = "cut line"
PERSONAL = "personal store"
_UNKNOWN = "not yet known"
"""The reason of a row that is listed before the store is indexed."""
_WHY_UNKNOWN = "What a session gets depends on every claim, so it shows once all are read."

_MEANINGS = {
    "budget": "live, but there is no room",
    "disabled": "recall.enabled is false",
    "pending": "proposed, and waiting for review",
    "scope": "for another project or agent",
    "session": "the title of a captured session",
    "starter": "written by init",
    "rejected": "a person rejected it",
    "withheld": "never approved, and suspect",
    "archived": "kept for history",
    "superseded": "replaced by a later claim",
    "redacted": "held a credential",
    "unreadable": "vouch cannot read the file",
}


class SessionStart(FirstRows[Entry | str], RecordsView[Entry]):
    title = "Session start"
    job, kind = "recall", "claim"
    list_share = SENTENCE_SHARE
    filter_hint = "words of the claim that you miss, reason:budget, is:unused"
    filters = {
        "Left out": "reason:any",
        "Pinned": "is:pinned",
        "Outdated": "is:outdated",
        "Never given or looked up": "is:unused",
        **{f"Left out: {meaning}": f"reason:{reason}" for reason, meaning in _MEANINGS.items()},
    }

    def index(self) -> object:
        return self.prepare()

    def sample_rows(self, lines: Sequence[Line]) -> list[Entry | str]:
        self._sampled = {line.id: line.title for line in lines}
        return [Entry("claim", line.id, _UNKNOWN, 0) for line in lines]

    def read(self) -> Listing[Entry | str]:
        snapshot = self.prepare()
        inclusion = snapshot.inclusion
        self.snapshot = snapshot
        empty = (
            "No claim, page or pending proposal matches. If it was rejected or deleted,"
            f" Knowledge ({self.ui.key('knowledge')}) has the decision."
        )
        return Listing(problems=snapshot.problems, no_match=empty, source=inclusion)

    def arrange(self, rows: Sequence[Entry | str]) -> Sequence[Entry | str]:
        if self.parsed.text:
            return rows
        included = self.snapshot.inclusion.counts[INCLUDED]
        personal = [PERSONAL] if self.snapshot.recall.digest.personal else []
        cut = [CUT] if rows[included:] else []
        return [EXACT_TEXT, *rows[:included], *personal, *cut, *rows[included:]]

    def ref_of(self, row: Entry) -> Ref:
        return row.ref

    def header(self, width: int) -> Body:
        if not self.is_prepared:
            return draw.notice("info", _WHY_UNKNOWN)
        return [
            *banner(self.snapshot, self.ui, width),
            budget_bar(self.snapshot.recall.digest, width),
        ]

    def row(self, row: Entry | str, width: int) -> Text | draw.Sentence:
        if isinstance(row, Entry) and row.reason == _UNKNOWN:
            return draw.Sentence("  ", (self._sampled[row.id], "muted"), (_UNKNOWN, "muted"))
        inclusion, digest = self.snapshot.inclusion, self.snapshot.recall.digest
        if row == EXACT_TEXT:
            size = plural(len(digest.lines) + len(digest.personal), "entry", "entries")
            cost = f"{size} · ~{tokens(digest.used):,} tokens"
            return draw.spread(width, ("  Exact text", "heading"), (cost, "muted"))
        if row == PERSONAL:
            size = plural(len(digest.personal), "claim")
            return draw.spread(width, ("  Personal store", "heading"), (size, "muted"))
        if isinstance(row, str):
            left_out = len(inclusion.entries) - inclusion.counts[INCLUDED]
            return draw.cell((f"── cut · {left_out:,} left out ".ljust(width, "─"), "warn"), width)
        facts = self.snapshot.facts(row.ref)
        text = facts.text if facts else row.id
        if row.reason != INCLUDED:
            return draw.Sentence(self.margin(row, facts), (text, "muted"), (row.reason, "warn"))
        mark = (
            "outdated " if inclusion.is_outdated(row) else "unseen " if facts and facts.auto else ""
        )
        right = draw.text((mark, "warn"), age(facts.updated) if facts else "")
        return draw.Sentence(self.margin(row, facts), draw.said(text), right)

    def detail(self, row: Entry | str, width: int) -> Detail:
        if isinstance(row, Entry) and row.reason == _UNKNOWN:
            return Detail("Claim · in recall or not: not yet known", self._sampled[row.id])
        snapshot = self.snapshot
        if row == EXACT_TEXT:
            return Detail(f"What {snapshot.tool} tells a new session", list(_exact_text(snapshot)))
        if row == PERSONAL:
            said = [draw.quote(line.text, "ok") for line in snapshot.recall.digest.personal]
            hint = "Every project's sessions get these. `vouch-tui --all` opens that store too."
            return Detail("Personal store", [*said, (hint, "muted")])
        if isinstance(row, str):
            return Detail("Left out", list(self._left_out(snapshot)))
        # A reload replaces the snapshot a moment before it replaces the rows.
        entry, facts = snapshot.inclusion.current(row), snapshot.facts(row.ref)
        if entry is None or facts is None:
            raise NotFound(f"{row.ref} is no longer there")
        standing = "in recall" if entry.reason == INCLUDED else f"left out: {entry.reason}"
        body = list(reasons.explained(snapshot, self.ui, entry, facts))
        return Detail(f"{row.kind.title()} · {standing}", body)

    def copy_text(self, row: Entry | str) -> str:
        return self.snapshot.recall.digest.output if isinstance(row, str) else row.id

    def cannot_repair(self) -> str | None:
        row = self.current
        if isinstance(row, Entry) and row.reason == _UNKNOWN:
            return STILL_READING
        if row is None or isinstance(row, str):
            return "move to a claim or page that is left out"
        if row.reason == INCLUDED:
            return "it is in recall already"
        if self.snapshot.options.past:
            return self.cannot_change()
        if row.reason == "budget" and self.snapshot.tool == "vouch":
            return "vouch ignores pins; `vouch-tui install-mcp claude-code` switches the hook"
        if row.reason in ("pending", "superseded") or self.snapshot.inclusion.remedy(row):
            return None
        return "it cannot be brought in from here; the detail says why"

    @action(
        "mend", "bring in",
        "Do what brings it into recall: pin it, unarchive it, review it or go to its successor.",
        why_not=cannot_repair, writes=True,
    )  # fmt: skip
    async def repair(self) -> None:
        row = self.current
        assert isinstance(row, Entry)
        if row.reason == "pending":
            await self.open(row)
        elif remedy := self.snapshot.inclusion.remedy(row):
            alike = [r.ref for r in self.targets if isinstance(r, Entry) and r.reason == row.reason]
            await self.stage_each(remedy, await self.facts_of(alike or [row.ref]), advance=False)
        elif successor := await self.ui.work(reasons.successor, self.snapshot, row):
            self.set_query("")
            self.select(str(Ref("claim", successor)))
        else:
            raise NotFound(f"{row.id} does not name the claim that replaces it")

    @action(
        "diff",
        "vs vouch",
        "Compare the text of vouch-tui with that of vouch.",
        needs_row=False,
        why_not=RecordsView.not_loaded,
    )
    async def diff(self) -> None:
        snapshot = self.snapshot
        await self.ui.view("vouch-tui and vouch", lambda width: list(_compared(snapshot, width)))

    def _left_out(self, snapshot: RecallSnapshot) -> Iterator[Body]:
        counts = snapshot.inclusion.counts
        rows = [(f"{counts[r]:,}", r, (_MEANINGS[r], "muted")) for r in REASONS[1:] if counts[r]]
        yield draw.table(("", "", ""), rows, right=[0])
        yield ""
        if snapshot.tool == "vouch":
            yield "vouch lists claims, then pages, by alphabet, and cuts where the budget ends."
        else:
            yield (
                "Pinned records go first, then those that a person reviewed, then unseen ones,"
                " then outdated ones, each newest first. Pages and the personal store each keep"
                " a fifth of the room."
            )
        yield (f"{self.ui.key('filter')} finds the one that you miss.", "muted")


def _cap_warning(digest: Digest) -> Body:
    message = (
        f"Over Claude Code's cap of {HOST_CAP:,} characters: the agent gets only a file path and"
        " about the first 2,000."
    )
    return draw.notice("bad", message) if digest.over_cap else None


def _exact_text(snapshot: RecallSnapshot) -> Iterator[Body]:
    digest = snapshot.recall.digest
    yield _cap_warning(digest)
    if digest.text:
        yield exact_text(digest.text)
    elif not snapshot.recall.config.recall_enabled:
        yield draw.notice("warn", "Nothing: recall.enabled is false in .vouch/config.yaml.")
    elif digest.live:
        yield draw.notice("warn", "Nothing: recall.max_chars in .vouch/config.yaml is too small.")
    else:
        yield draw.notice("info", "Nothing: no approved claim or page is live for this viewer.")
    yield ""
    yield wiring_note(snapshot)


def _compared(snapshot: RecallSnapshot, width: int) -> Iterator[Body]:
    shown, other = snapshot.recall, snapshot.other
    if shown.digest.text == other.digest.text:
        yield draw.state("ok", "Both tools print the same text.")
        return
    for recall in (shown, other):
        entries = f"{len(recall.digest.lines):,} of {recall.digest.live:,} entries"
        yield draw.line((recall.tool, "heading"), (f" · {entries}", "muted"))
        yield budget_bar(recall.digest, width)
        yield _cap_warning(recall.digest)
        if torn := recall.digest.torn:
            yield draw.notice("warn", f"Cut in mid-line: {torn.text}")
    difference = Effect.between(shown.digest, other.digest, lambda _: False)
    for recall, only in ((shown, difference.removed), (other, difference.added)):
        yield draw.heading(f"Only in {recall.tool}", f"{len(only):,}")
        yield from listed("·", "", only)
    yield draw.heading(f"The exact text of {other.tool}")
    yield exact_text(other.digest.text)
