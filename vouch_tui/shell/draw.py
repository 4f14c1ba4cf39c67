"""The pieces that rows and details are made of. Every one takes untrusted text safely.

Styles are named by meaning (`ok`, `muted`, `link`...) and get their colours from the theme.
"""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.protocol import is_renderable
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text

from vouch_core.operations import Operation, Step
from vouch_core.text import visible
from vouch_tui.shell import reflow
from vouch_tui.shell.refs import Link

Part: TypeAlias = str | Text | tuple[str, str]
Body: TypeAlias = RenderableType | tuple[str, str] | Iterable["Body"] | None

ANCHOR = Style(meta={"anchor": True})
GLYPHS = {"ok": "✓", "bad": "✗", "warn": "!", "info": "·"}
_STAGED = {
    "approve": ("✓", "ok"), "accept": ("✓", "ok"), "confirm": ("✓", "ok"),
    "reject": ("✗", "bad"), "redact": ("✗", "bad"), "expire": ("✗", "bad"),
    "supersede": ("↻", "info"), "revise": ("↩", "warn"), "contradict": ("≠", "warn"),
    "archive": ("−", "warn"), "unarchive": ("+", "ok"),
    "reword": ("↻", "info"), "reopen": ("↩", "warn"), "share": ("↑", "info"), "write": ("+", "ok"),
}  # fmt: skip
_LONGEST_LINE = 1000
_PIECE = 4000
# Splitting more into lines would delay the first of them.
_LONGEST_PROSE = 100_000
_FLAT = str.maketrans("\n\t", "  ")


def text(*parts: Part) -> Text:
    joined = Text()
    for part in parts:
        if isinstance(part, Text):
            joined.append_text(part)
        elif isinstance(part, str):
            joined.append(visible(part))
        else:
            joined.append(visible(part[0]), part[1])
    return joined


def said(words: str, style: str = "") -> Text:
    """A claim or other prose, with its `code` in colour unless the whole is muted."""
    shown = text((words, style))
    if style != "muted":
        shown.highlight_regex(r"``[^\n]+?``(?!`)|`[^`\n]+`", "code")
    return shown


def line(*parts: Part) -> Text:
    """`parts` on one line, which is cut rather than wrapped."""
    joined = text(*map(_shortened, parts))
    joined.plain = joined.plain.translate(_FLAT)
    joined.no_wrap, joined.overflow = True, "ellipsis"
    return joined


def _shortened(part: Part) -> Part:
    if isinstance(part, tuple):
        return part[0][:_LONGEST_LINE], part[1]
    return part[:_LONGEST_LINE] if len(part) > _LONGEST_LINE else part


def cell(part: Part, width: int, right: bool = False) -> Text:
    """`part` cut or padded to exactly `width` columns."""
    if width <= 0:
        return Text()
    fitted = line(part)
    fitted.truncate(width, overflow="ellipsis")
    fitted.align("right" if right else "left", width)
    return fitted


def spread(width: int, left: Part, right: Part = "") -> Text:
    """A line with a part at each end. `left` gives way."""
    end = line(right)
    return line(cell(left, width - end.cell_len - 1), " ", end) if end else cell(left, width)


class Sentence(NamedTuple):
    """A row of a list, which takes more lines where the list has room."""

    margin: Part
    body: Part
    end: Part = ""


def link(
    kind: str,
    id: str,
    label: str | None = None,
    base: str = "",
    lines: tuple[int, int] | None = None,
) -> Text:
    """Text that leads to a record, by key or click."""
    linked = text((id if label is None else label, "link"))
    linked.stylize(Style(meta={"ref": (kind, id, base, lines)}))
    return linked


def ref_in(style: Style | None) -> Link | None:
    found = style.meta.get("ref") if style else None
    return Link(*found) if found else None


@dataclass(frozen=True)
class Detail:
    title: Part
    body: Body
    anchored: bool = False
    """Whether it opens at the line of `body` that is marked with `ANCHOR`."""


def state(level: str, label: str) -> Text:
    return text((f"{GLYPHS[level]} {label}", level))


def staged(step: Step | Operation | None) -> Text:
    """One column that shows a row's staged decision."""
    return text(_STAGED.get(step.verb, ("•", "accent")) if step else " ")


def bar(
    fraction: float | None, width: int, style: str = "accent", marks: Iterable[float] = ()
) -> Text:
    """A gauge, with a tick at each of `marks`. An unknown value is dotted, unlike zero."""
    if fraction is None or fraction != fraction:
        return Text("·" * width, "muted")
    filled = round(min(max(fraction, 0), 1) * width)
    ticks = {min(width - 1, int(mark * width)) for mark in marks if 0 <= mark <= 1}
    return text(
        *(
            ("┃", "bold") if at in ticks else ("▆", style) if at < filled else ("▁", "border")
            for at in range(width)
        )
    )


def table(
    headers: Sequence[str], rows: Iterable[Sequence[Part]], right: Container[int | str] = ()
) -> Table:
    """Aligned columns. `right` holds the positions or headers of those that align right."""
    grid = Table(
        box=None, pad_edge=False, padding=(0, 1), header_style="muted", show_header=any(headers)
    )
    for position, header in enumerate(headers):
        numeric = position in right or header in right
        grid.add_column(text(header), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(text, row))
    return grid


def heading(title: Part, note: Part = "") -> RenderableType:
    label = line((title, "heading") if isinstance(title, str) else title)
    if note:
        label = line(label, (" · ", "muted"), (note, "muted") if isinstance(note, str) else note)
    return _Heading(label)


def fields(values: Mapping[str, Body]) -> RenderableType:
    """Labelled values, aligned. One that is `None` is left out."""
    present = {label: value for label, value in values.items() if value is not None}
    width = min(24, max(map(cell_len, present), default=0)) + 2
    return Flow([hanging(cell((label, "muted"), width), value) for label, value in present.items()])


def hanging(margin: Text, body: Body) -> RenderableType:
    """`body`, with `margin` before its first line and as much space before the others."""
    return _Hanging(margin, Text(" " * margin.cell_len), body)


def notice(level: str, message: str) -> RenderableType:
    """Like `state`, for a message that may take several lines."""
    return hanging(state(level, ""), (message, level) if level in ("warn", "bad") else message)


def quote(body: Body, style: str = "muted") -> RenderableType:
    gutter = Text("▎ ", style)
    return _Hanging(gutter, gutter, body)


def numbered(
    lines: Sequence[Part], first: int = 1, stress: Container[int] = range(0), prose: bool = False
) -> RenderableType:
    """Lines of a file, from number `first`. Those whose number is in `stress` stand out.

    In `prose`, a paragraph whose lines do not fit is wrapped anew.
    """
    return _Numbered(lines, first, stress, prose)


def prose(body: str | Text, style: str = "") -> RenderableType:
    """Text that may be hard-wrapped. A paragraph whose lines do not fit is wrapped anew."""
    if len(body) > _LONGEST_PROSE:
        return Flow((body, style) if isinstance(body, str) else body)
    return _Prose(body, style)


@dataclass(frozen=True)
class Flow:
    """A body as one renderable. Long text is yielded in pieces, so only what is read is wrapped."""

    body: Body

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        return _flatten(self.body)


def _flatten(body: Body) -> Iterator[RenderableType]:
    if isinstance(body, tuple) and len(body) == 2 and all(type(part) is str for part in body):
        yield from _flatten(text((str(body[0]), str(body[1]))))
    elif isinstance(body, str):
        for start, end in pairwise(_breaks(body)):
            piece = visible(body[start:end])
            yield Text(piece.removesuffix("\n") if end < len(body) else piece)
    elif isinstance(body, Text) and len(body) > _PIECE:
        pieces = body.divide(list(_breaks(body.plain))[1:-1])
        for part in pieces:
            part.remove_suffix("\n")
            yield part
    elif is_renderable(body):
        yield body  # type: ignore[misc]
    elif isinstance(body, Iterable):
        for item in body:
            yield from _flatten(item)


def _breaks(plain: str) -> Iterator[int]:
    """Offsets that cut `plain` into pieces, at the end of a line or else of a word."""
    start = 0
    yield start
    while len(plain) - start > _PIECE:
        end = start + _PIECE
        start = plain.rfind("\n", start, end) + 1 or plain.rfind(" ", start, end) + 1 or end
        yield start
    yield len(plain)


@dataclass(frozen=True)
class _Heading:
    label: Text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text()
        rest = options.max_width - self.label.cell_len - 1
        yield line(self.label, (" " + "─" * rest, "border")) if rest > 0 else text(self.label)


@dataclass(frozen=True)
class _Hanging:
    """`body` behind a margin, which is `first` on its first line and `rest` on the others."""

    first: Text
    rest: Text
    body: Body

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        inner = options.update_width(max(1, options.max_width - self.first.cell_len))
        margin, rest = (list(text(part).render(console)) for part in (self.first, self.rest))
        for segments in Segment.split_lines(console.render(Flow(self.body), inner)):
            yield from margin
            yield from segments
            yield Segment.line()
            margin = rest


@dataclass(frozen=True)
class _Numbered:
    lines: Sequence[Part]
    first: int
    stress: Container[int]
    prose: bool

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        digits = len(str(self.first + len(self.lines) - 1))
        number, room = self.first, options.max_width - digits - 3
        each: Iterable[tuple[int, Body]] = ((1, content) for content in self.lines)
        for count, content in _reflowed(self.lines, room) if self.prose else each:
            stressed = any(one in self.stress for one in range(number, number + count))
            rule, style = ("┃", "accent") if stressed else ("│", "muted")
            margin = text((f"{number:>{digits}} {rule} ", style))
            if stressed:
                margin.stylize(ANCHOR)
            yield _Hanging(margin, text((f"{'':>{digits}} {rule} ", style)), content)
            number += count


@dataclass(frozen=True)
class _Prose:
    body: str | Text
    style: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines: Sequence[Part]
        if isinstance(self.body, Text):
            lines = list(self.body.split("\n", allow_blank=True))
        else:
            lines = [said(one, self.style) for one in self.body.replace("\r\n", "\n").split("\n")]
        return _flatten(content for _, content in _reflowed(lines, options.max_width))


def _reflowed(lines: Sequence[Part], width: int) -> Iterator[tuple[int, Body]]:
    """Give each line, or each paragraph that is too wide as one, with how many lines it holds."""
    plain = (one[0] if isinstance(one, tuple) else str(one) for one in lines)
    start = 0
    for count in reflow.paragraphs(plain):
        own = [text(one) for one in lines[start : start + count]]
        start += count
        if all(one.cell_len <= width for one in own):
            yield from ((1, one) for one in own)
            continue
        rest = (one[len(one) - len(one.plain.lstrip()) :] for one in own[1:])
        joined = Text(" ").join([own[0], *rest])
        indent = reflow.marker_length(joined.plain)
        fits = 0 < indent < width // 2
        yield count, hanging(joined[:indent], joined[indent:]) if fits else joined
