"""One file of a diff as lines for the screen, with syntax colours and marks."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.style import Style

from vouch_core.patch import FilePatch, Line, Mark
from vouch_core.text import one_line, visible
from vouch_tui.shell import draw

if TYPE_CHECKING:
    from pygments.lexer import Lexer

Styled = list[tuple[str, str]]

# Lines are coloured in batches as they are read. Some lexers take far too long on a long line.
_BATCH, _LONGEST_COLOURED = 150, 400
_TWO_NUMBERS = 92
_TOKEN_STYLES = {
    "Comment": "muted", "Keyword": "accent", "Operator.Word": "accent", "Literal.String": "code",
    "Literal.Number": "warn", "Name.Function": "info", "Name.Class": "info", "Name.Tag": "accent",
    "Name.Decorator": "info", "Name.Attribute": "info", "Generic.Heading": "heading",
    "Generic.Subheading": "heading", "Generic.Strong": "bold", "Generic.Emph": "italic",
    "Generic.Inserted": "added", "Generic.Deleted": "removed",
}  # fmt: skip
_SIGN_STYLES = {"+": "added", "-": "removed", " ": "muted"}


@lru_cache(maxsize=256)
def _lexer(name: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_for_filename
    from pygments.util import ClassNotFound

    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None


@cache
def _style_of(token: str) -> str:
    name = token.removeprefix("Token.")
    return next((style for kind, style in _TOKEN_STYLES.items() if name.startswith(kind)), "")


def coloured(lines: Sequence[str], path: str) -> list[Styled]:
    """Each of `lines`, which are already `visible`, in pieces that have a style's name."""
    name = PurePosixPath(path)
    lexer = _lexer(f"file{name.suffix}" if name.suffix else name.name)
    short = [line if len(line) <= _LONGEST_COLOURED else "" for line in lines]
    styled: list[Styled] = [[]]
    for token, text in lexer.get_tokens("\n".join(short) + "\n") if lexer else ():
        first, *rest = text.split("\n")
        style = _style_of(str(token))
        styled[-1].append((first, style))
        styled += ([(part, style)] for part in rest)
    styled += [[]] * (len(lines) - len(styled))
    # A lexer may drop or move text, and the reader must see all of it.
    return [
        pieces if "".join(text for text, _ in pieces) == line else [(line, "")]
        for line, pieces in zip(lines, styled, strict=False)
    ]


class _Row(NamedTuple):
    """A hunk's header, a line of it, or a mark, as the parts that fit the width."""

    item: str | Line | Mark
    parts: list[str]


class FileLines:
    """A renderable that knows on which line of the screen each hunk and mark falls."""

    def __init__(self, file: FilePatch, marks: Sequence[Mark], width: int) -> None:
        self._file, self._marks = file, marks
        ends = (line for hunk in file.hunks[-1:] for line in hunk.lines)
        self._digits = len(str(max((max(e.old or 0, e.new or 0) for e in ends), default=0)))
        # Code is often 80 columns wide, so a narrow pane numbers only one side of each line.
        self._is_narrow = width < _TWO_NUMBERS
        self._margin = (self._digits + 1) * (1 if self._is_narrow else 2)
        self._room = max(8, width - self._margin - 2)

    @cached_property
    def _rows(self) -> list[_Row]:
        lines = [line for hunk in self._file.hunks for line in hunk.lines] if self._marks else []
        places = {(line.new, None) for line in lines} | {(None, line.old) for line in lines}
        on: dict[tuple[int | None, int | None], list[_Row]] = {}
        for mark in self._marks:
            place = (mark.new, None) if mark.new else (None, mark.old)
            note = f"{draw.GLYPHS[mark.level]} {one_line(mark.note)}"
            row = _Row(mark, self._wrapped(note))
            on.setdefault(place if place in places else (None, None), []).append(row)
        rows = on.pop((None, None), [])
        for hunk in self._file.hunks:
            rows.append(_Row(hunk.header, [one_line(hunk.header)]))
            for line in hunk.lines:
                rows.append(_Row(line, self._wrapped(visible(line.text.expandtabs(4)))))
                if on:
                    rows += on.pop((line.new, None), []) + on.pop((None, line.old), [])
        return rows

    def _wrapped(self, text: str) -> list[str]:
        """Cut after a space where there is one late in the line. No character is dropped."""
        if cell_len(text) <= self._room:
            return [text]
        parts: list[str] = []
        start, room = 0, self._room
        while start < len(text):
            part = chop_cells(text[start : start + 2 * room], room)[0]
            room = self._room - self._indent(parts[0] if parts else part)
            if start + len(part) < len(text):
                part = part[: part.rfind(" ", len(part) // 2) + 1] or part
            parts.append(part)
            start += len(part)
        return parts

    def _indent(self, first: str) -> int:
        """How far a line's later parts are set in, so that the code keeps its shape."""
        return min(len(first) - len(first.lstrip(" ")), self._room // 3)

    def _starts(self, kind: type) -> list[int]:
        tops = accumulate((len(row.parts) for row in self._rows), initial=0)
        return [top for top, row in zip(tops, self._rows, strict=False) if type(row.item) is kind]

    @cached_property
    def hunk_tops(self) -> list[int]:
        return self._starts(str)

    @cached_property
    def mark_tops(self) -> list[int]:
        """A few lines above each mark, so that what it is about shows too."""
        return sorted({max(0, top - 3) for top in self._starts(Mark)})

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        style = cache(lambda name: console.get_style(name or "none"))
        tints = {"+": "added_word", "-": "removed_word", " ": ""}
        grounds = {sign: Style(bgcolor=style(name).bgcolor) for sign, name in tints.items()}
        margin = " " * self._margin
        for (item, parts), pieces in self._with_colours():
            if isinstance(item, str):
                yield Segment(parts[0], style("info"))
                yield Segment.line()
            elif isinstance(item, Mark):
                for part in parts:
                    yield Segment(f"{margin}┃ {part}", style(item.level) + style("bold"))
                    yield Segment.line()
            else:
                ground, digits = grounds[item.sign], self._digits
                sides = [item.new or item.old] if self._is_narrow else [item.old, item.new]
                numbers, indent = "".join(f"{side or '':>{digits}} " for side in sides), 0
                for part, cut in zip(parts, _divided(pieces, parts), strict=True):
                    yield Segment(numbers, style("muted"))
                    yield Segment(
                        f"{item.sign} {' ' * indent}", style(_SIGN_STYLES[item.sign]) + ground
                    )
                    yield from (Segment(text, style(name) + ground) for text, name in cut)
                    yield Segment(" " * (self._room - indent - cell_len(part)), ground)
                    yield Segment.line()
                    numbers, indent = margin, self._indent(parts[0])

    def _with_colours(self) -> Iterator[tuple[_Row, Styled]]:
        batch: list[_Row] = []
        for row in self._rows:
            if isinstance(row.item, str) or len(batch) == _BATCH:
                yield from self._colour(batch)
                batch = []
            batch.append(row)
        yield from self._colour(batch)

    def _colour(self, batch: list[_Row]) -> Iterator[tuple[_Row, Styled]]:
        """Each side is lexed alone, so that a changed quotation mark does not spoil the rest."""
        signs = {at: row.item.sign for at, row in enumerate(batch) if isinstance(row.item, Line)}
        found: dict[int, Styled] = {}
        for other in "+-" if "-" in signs.values() else "-":
            side = [at for at, sign in signs.items() if sign != other]
            texts = ["".join(batch[at].parts) for at in side]
            found.update(zip(side, coloured(texts, self._file.path), strict=True))
        return ((row, found.get(at, [])) for at, row in enumerate(batch))


def _divided(pieces: Styled, parts: list[str]) -> Iterator[Styled]:
    """`pieces`, cut where their text is cut into `parts`."""
    if len(parts) == 1:
        yield pieces
    elif len(pieces) == 1:
        yield from ([(part, pieces[0][1])] for part in parts)
    else:
        ends = list(accumulate(len(text) for text, _ in pieces))
        for part, stop in zip(parts, accumulate(map(len, parts)), strict=True):
            yield [
                (text[max(0, stop - len(part) - start) : max(0, stop - start)], style)
                for (text, style), start in zip(pieces, [0, *ends], strict=False)
            ]
