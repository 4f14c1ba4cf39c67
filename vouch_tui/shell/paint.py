"""Turns bodies into lines for the screen, in any thread. Nothing gets there by another way."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import islice

from rich.cells import set_cell_size
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from vouch_core.text import visible
from vouch_tui.shell import draw
from vouch_tui.shell.refs import Link
from vouch_tui.shell.themes import Palette

_HANG = 2
_AGE_COLUMN = 5


class Painter:
    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        self._console = Console(
            file=StringIO(),
            theme=Theme(palette.styles()),
            width=80,
            height=24,
            markup=False,
            emoji=False,
            highlight=False,
            legacy_windows=False,
            tab_size=4,
        )

    def style(self, name: str) -> Style:
        return self._console.get_style(name)

    def line(self, text: Text, width: int) -> Strip:
        return _strip(list(draw.cell(text, width).render(self._console)), width)

    def row(self, row: Text | draw.Sentence, width: int, most: int) -> list[Text]:
        """Give a list's row as at most `most` lines, cutting what is left of the last."""
        if isinstance(row, Text):
            return [row]
        margin, body, end = map(draw.line, row)
        room = max(1, width - margin.cell_len - end.cell_len - bool(end))
        branch = " " * margin.plain.index("├") + "│" if "├" in margin.plain else ""
        indent = draw.line((branch.ljust(margin.cell_len + _HANG), "muted"))
        later_room = max(1, width - indent.cell_len - min(end.cell_len, _AGE_COLUMN))
        lines: list[Text] = []
        while len(lines) < most - 1 and body.cell_len > room:
            head = set_cell_size(body.plain[: room + 1], room + 1)
            fitting = set_cell_size(head, room).rstrip()
            cut = max(1, head.rfind(" ") if " " in head.strip() else len(fitting))
            lines.append(body[:cut])
            body, room = body[cut + (body.plain[cut : cut + 1] == " ") :], later_room
        first, *rest = *lines, body
        later = (draw.line(indent, draw.cell(one, later_room)) for one in rest)
        return [draw.spread(width, draw.line(margin, first), end), *later]

    def lines(self, body: draw.Body, width: int) -> Iterator[Strip]:
        """The lines of `body`, made as they are asked for, less any empty ones at its start."""
        options = self._console.options.update_width(max(1, width))
        started = False
        for segments in Segment.split_lines(self._console.render(draw.Flow(body), options)):
            started = started or any(segment.text for segment in segments)
            if started:
                yield _strip(segments, width)


def _strip(segments: list[Segment], width: int) -> Strip:
    # `draw` has made stored text safe already. This covers renderables that were made without it.
    safe = [
        Segment(visible(text), style.update_link() if style and style.link else style or Style())
        for text, style, control in segments
        if not control
    ]
    return Strip(safe).adjust_cell_length(max(0, width), Style())


@dataclass
class DrawnLink:
    ref: Link
    label: str
    lines: range


class Document:
    """A body that is laid out only as far as it has been read."""

    LONGEST = 100_000

    def __init__(self, painter: Painter, body: draw.Body, width: int, lines: int = 120) -> None:
        self.lines: list[Strip] = []
        self.links: list[DrawnLink] = []
        self.anchor: int | None = None
        """The first line that is marked with `draw.ANCHOR`."""
        self.complete = False
        self._rest = painter.lines(body, width)
        self._cut = painter.line(draw.state("warn", f"Cut after {self.LONGEST:,} lines"), width)
        self.read_to(lines)

    def read_to(self, count: int) -> None:
        if self.complete:
            return
        count = min(count, self.LONGEST)
        for strip in islice(self._rest, max(0, count - len(self.lines))):
            self._note_links(strip, len(self.lines))
            self.lines.append(strip)
        self.complete = len(self.lines) < count or count == self.LONGEST
        if len(self.lines) == self.LONGEST:
            self.lines.append(self._cut)

    def _note_links(self, strip: Strip, number: int) -> None:
        for segment in strip:
            if self.anchor is None and segment.style and "anchor" in segment.style.meta:
                self.anchor = number
            if ref := draw.ref_in(segment.style):
                last = self.links[-1] if self.links else None
                if last and last.ref == ref and last.lines.stop >= number:
                    last.lines = range(last.lines.start, number + 1)
                else:
                    self.links.append(DrawnLink(ref, segment.text, range(number, number + 1)))
