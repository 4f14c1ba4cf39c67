"""The one list widget. It draws only the rows in sight, however many there are."""

from collections.abc import Callable
from typing import Any

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.strip import Strip

from vouch_tui.shell import draw
from vouch_tui.shell.faults import describe
from vouch_tui.shell.place import Place
from vouch_tui.widgets.base import Pane, app_of

_GUTTER = 2
_CACHED_ROWS = 1000


class RowList(Pane):
    def __init__(
        self, clicked: Callable[[bool], object], moved: Callable[[], object], id: str | None = None
    ) -> None:
        """`clicked` is told whether the click was a double one."""
        super().__init__(id)
        self._clicked = clicked
        self._moved = moved
        self._place: Place[Any] = Place(str)
        self._row: Callable[[Any, int], Text] = lambda row, width: Text()
        self._revision: object = None
        self._drawn: dict[int, Strip] = {}

    def show(self, place: Place[Any], row: Callable[[Any, int], Text], revision: object) -> None:
        """Draw `place`. Rows are drawn afresh only when `revision` differs from the last."""
        if revision != self._revision or place is not self._place:
            self._drawn.clear()
        self._place, self._row, self._revision = place, row, revision
        self._keep_cursor_in_sight()
        self.refresh()

    @property
    def length(self) -> int:
        return len(self._place.rows)

    @property
    def first(self) -> int:
        return self._place.top

    def line_at(self, index: int) -> Strip:
        place, painter = self._place, app_of(self).painter
        if index not in self._drawn:
            if len(self._drawn) > _CACHED_ROWS:
                self._drawn.clear()
            width = max(1, self.inner_width - _GUTTER)
            try:
                row = self._row(place.rows[index], width)
            except Exception as error:
                row = draw.state("bad", describe(error))
            self._drawn[index] = painter.line(row, width)
        here = index == place.index
        gutter = draw.text(
            ("▸" if here else " ", "key"), ("●" if place.is_marked(index) else " ", "warn")
        )
        strip = Strip.join([painter.line(gutter, _GUTTER), self._drawn[index]])
        if not here:
            return strip
        style = painter.style("bold" if place.reading else "cursor")
        return Strip(Segment.apply_style(strip, post_style=style), strip.cell_length)

    def wheel(self, lines: int) -> None:
        self._place.move_to(self._place.index + lines)
        self._moved()

    def on_resize(self) -> None:
        self._drawn.clear()
        self._keep_cursor_in_sight()
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        offset, place = event.get_content_offset(self), self._place
        if offset is None:
            return
        index = place.top + offset.y
        on_scrollbar = offset.x >= self.inner_width and self.length > self.size.height
        if on_scrollbar:
            index = offset.y * (self.length - 1) // max(1, self.size.height - 1)

        def choose() -> object:
            if index >= len(place.rows):
                return None
            place.move_to(index)
            place.reading = False
            self._moved()
            return None if on_scrollbar else self._clicked(event.chain > 1)

        app_of(self).keyboard.receive(choose)

    def _keep_cursor_in_sight(self) -> None:
        place, height = self._place, self.size.height
        if height:
            margin = min(2, (height - 1) // 2)
            top = max(min(place.top, place.index - margin), place.index + margin + 1 - height)
            place.top = max(0, min(top, len(place.rows) - height))
