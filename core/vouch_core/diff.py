"""What changed between two texts or two records: by word, by line and by field."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

from vouch_core.query.words import UNSPACED

Change = Literal["same", "removed", "added"]

# The exact method takes a bit of memory for each pair of tokens; the other, only time.
_EXACT_PAIRS = 200_000_000
_MAX_PAIRS = 20_000_000_000
_ALIKE = 0.4
# Which record it is and when it was written are not what it says.
_BOOKKEEPING = ("id", "created_at", "updated_at")


class Piece(NamedTuple):
    change: Change
    text: str


class Row(NamedTuple):
    """One line, with its number on each side that has it."""

    old_number: int | None
    new_number: int | None
    pieces: list[Piece]

    @property
    def changed(self) -> bool:
        return any(piece.change != "same" for piece in self.pieces)


class Gap(NamedTuple):
    """Unchanged lines that are left out."""

    lines: int


class FieldChange(NamedTuple):
    name: str
    old: Any
    new: Any

    @property
    def is_list(self) -> bool:
        return all(isinstance(side, list | tuple | None) for side in (self.old, self.new))

    @property
    def added(self) -> list[Any]:
        return [item for item in self.new or () if item not in (self.old or ())]

    @property
    def dropped(self) -> list[Any]:
        return [item for item in self.old or () if item not in (self.new or ())]


class RecordDiff(NamedTuple):
    """`text` is a claim's or a page's title, by word; `body` is a page's, by line."""

    text: list[Piece]
    body: list[Row | Gap]
    fields: list[FieldChange]

    @property
    def changed(self) -> bool:
        return bool(self.body or self.fields) or any(p.change != "same" for p in self.text)


def words(old: str, new: str) -> list[Piece]:
    """Pieces that spell `old` without the added ones, and `new` without the removed ones."""
    before, after = _token().findall(old), _token().findall(new)
    pieces: list[Piece] = []
    removed = added = ""
    blocks = list(_blocks(before, after))
    for position, (same, old_part, new_part) in enumerate(blocks):
        was, now = "".join(before[old_part]), "".join(after[new_part])
        # A space that two changes share reads better as part of one change.
        if same and not (was == " " and 0 < position < len(blocks) - 1):
            pieces += [Piece("removed", removed), Piece("added", added), Piece("same", was)]
            removed = added = ""
        else:
            removed, added = removed + was, added + now
    pieces += [Piece("removed", removed), Piece("added", added)]
    return [piece for piece in pieces if piece.text]


def lines(old: str, new: str, context: int = 3) -> list[Row | Gap]:
    """The changed lines with `context` around them; nothing if no line differs."""
    before, after = _split(old), _split(new)
    if before == after:
        return []
    rows: list[Row | Gap] = []
    blocks = list(_blocks(before, after))
    for position, (same, old_part, new_part) in enumerate(blocks):
        olds, news = range(len(before))[old_part], range(len(after))[new_part]
        if not same:
            rows += _changed_rows(before, after, olds, news)
            continue
        head = context if position else 0
        tail = context if position < len(blocks) - 1 else 0
        hidden = len(olds) - head - tail
        shown = [*range(head), None, *range(-tail, 0)] if hidden > 1 else range(len(olds))
        rows += [
            Gap(hidden)
            if at is None
            else Row(olds[at] + 1, news[at] + 1, [Piece("same", before[olds[at]])])
            for at in shown
        ]
    return rows


def fields(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[FieldChange]:
    """The keys whose values differ. Nested keys are named with dots; absent equals empty."""
    changes = []
    for name in {**old, **new}:
        was, now = old.get(name), new.get(name)
        if all(isinstance(side, Mapping | None) for side in (was, now)):
            nested = fields(was or {}, now or {})
            changes += [change._replace(name=f"{name}.{change.name}") for change in nested]
        elif was != now:
            change = FieldChange(name, was, now)
            if not change.is_list or change.added or change.dropped:
                changes.append(change)
    return changes


def records(old: Mapping[str, Any], new: Mapping[str, Any]) -> RecordDiff:
    """Compare two records, or payloads, in their stored form."""
    prose = ("text", "title", "body", *_BOOKKEEPING)
    return RecordDiff(
        words(*(str(side.get("text") or side.get("title") or "") for side in (old, new))),
        lines(str(old.get("body") or ""), str(new.get("body") or "")),
        fields(*({k: v for k, v in side.items() if k not in prose} for side in (old, new))),
    )


def marked(piece: Piece) -> str:
    """The piece in git's notation, which needs no colour: `[-old-]`, `{+new+}`."""
    opening, closing = {"same": ("", ""), "removed": ("[-", "-]"), "added": ("{+", "+}")}[
        piece.change
    ]
    return f"{opening}{piece.text}{closing}"


def spelled(value: object) -> str:
    """A field's value, for a person."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(spelled, value)) or "none"
    return "none" if value is None else str(value)


@cache
def _token() -> re.Pattern[str]:
    """Words, runs of space, and single characters as a reader sees them: never half an emoji."""
    from unicodedata import category

    marks = "".join(chr(code) for code in range(0x300, 0x1E00) if category(chr(code))[0] == "M")
    modifiers = "\u20d0-\u20ff\u3099\u309a\ufe00-\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e01ef"
    trailing = f"[{marks}{modifiers}]*"
    letter = f"[^\\W{UNSPACED}]{trailing}"
    return re.compile(
        f"(?:{letter})+(?:(?:['’]|(?<=\\d)[.,](?=\\d))(?:{letter})+)*|\\s+"
        f"|[\U0001f1e6-\U0001f1ff]{{2}}|.{trailing}(?:\u200d.{trailing})*",
        re.DOTALL,
    )


def _split(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _blocks(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, slice, slice]]:
    """Runs that are alternately the same and different, each with its place on both sides."""
    from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix

    numbers: dict[str, int] = {}
    a, b = ([numbers.setdefault(token, len(numbers)) for token in side] for side in (old, new))
    head = int(Prefix.similarity(a, b))
    tail = int(Postfix.similarity(a[head:], b[head:]))
    pairs = (len(a) - head - tail) * (len(b) - head - tail)
    if pairs > _MAX_PAIRS:
        common = [(0, 0, head), (len(a) - tail, len(b) - tail, tail), (len(a), len(b), 0)]
    else:
        edits = Indel.editops(a, b) if pairs <= _EXACT_PAIRS else Levenshtein.editops(a, b)
        common = [(block.a, block.b, block.size) for block in edits.as_matching_blocks()]
    at_old = at_new = 0
    for old_start, new_start, size in common:
        if (at_old, at_new) != (old_start, new_start):
            yield False, slice(at_old, old_start), slice(at_new, new_start)
        at_old, at_new = old_start + size, new_start + size
        if size:
            yield True, slice(old_start, at_old), slice(new_start, at_new)


def _changed_rows(before: list[str], after: list[str], olds: range, news: range) -> Iterator[Row]:
    """Each old line is paired with the most alike of the next few new ones, if any is alike."""
    from rapidfuzz.distance import Indel

    for old in olds:
        tokens = before[old].split() if " " in before[old] else before[old]
        likeness = [
            Indel.normalized_similarity(
                tokens[:500], (after[new].split() if " " in before[old] else after[new])[:500]
            )
            for new in news[:8]
        ]
        if max(likeness, default=0) < _ALIKE or not before[old]:
            yield Row(old + 1, None, [Piece("removed", before[old])])
            continue
        partner = likeness.index(max(likeness))
        yield from (Row(None, new + 1, [Piece("added", after[new])]) for new in news[:partner])
        yield Row(old + 1, news[partner] + 1, words(before[old], after[news[partner]]))
        news = news[partner + 1 :]
    yield from (Row(None, new + 1, [Piece("added", after[new])]) for new in news)


def side_by_side(rows: Sequence[Row | Gap]) -> Iterator[tuple[Row | None, Row | None] | Gap]:
    """`rows` in two columns, with a run of removed lines beside the added lines that follow."""
    removed: list[Row] = []
    added: list[Row] = []
    for row in rows:
        if isinstance(row, Row) and None in (row.old_number, row.new_number):
            (removed if row.new_number is None else added).append(row)
            continue
        yield from zip_longest(removed, added)
        removed, added = [], []
        yield row if isinstance(row, Gap) else (row, row)
    yield from zip_longest(removed, added)
