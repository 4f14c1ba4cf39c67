"""Choose one of many, by typing part of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from rich.text import Text
from textual.widget import Widget

from vouch_tui.shell import draw
from vouch_tui.shell.place import Listing, Place
from vouch_tui.shell.tasks import Latest
from vouch_tui.widgets.base import app_of
from vouch_tui.widgets.dialog import Dialog, Hint
from vouch_tui.widgets.inputs import LineInput, Typed
from vouch_tui.widgets.rows import RowList

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
STEPS = {"down": 1, "ctrl+n": 1, "tab": 1, "up": -1, "ctrl+p": -1, "shift+tab": -1}
_TALLEST = 14


@dataclass(frozen=True)
class Choice(Generic[T_co]):
    value: T_co
    label: str
    hint: str = ""
    """Shown at the right."""
    note: str = ""
    """Shown after the label."""
    alias: str = ""
    """Another name that finds it."""


def matching(choices: Sequence[Choice[T]], text: str) -> Sequence[Choice[T]]:
    """The choices that hold every word of `text`, those named by it first."""
    wanted = text.casefold().strip()
    words = wanted.split()

    def holds(*parts: str) -> bool:
        whole = " ".join(parts).casefold()
        return all(word in whole for word in words)

    def rank(choice: Choice[T]) -> tuple[bool, ...]:
        label = choice.label.casefold()
        exact = wanted in (label, choice.alias)
        return not exact, not label.startswith(wanted), not holds(label, choice.alias)

    found = (c for c in choices if holds(c.label, c.hint, c.note, c.alias))
    return sorted(found, key=rank) if words else choices


class Picker(Dialog[T]):
    def __init__(
        self,
        heading: str,
        search: Callable[[str], Sequence[Choice[T]]],
        preview: Callable[[T], object] | None = None,
    ) -> None:
        """`search` runs in a worker. `preview` is told of each choice that the cursor reaches."""
        super().__init__(heading)
        self._search = search
        self._preview = preview
        self._searcher = Latest(app_of(self).tasks)
        self._input = LineInput(placeholder="Type to search")
        self._place: Place[Choice[T]] = Place(lambda choice: choice.label)
        self._list = RowList(lambda double: self._choose(), self._draw)
        self._height = 1

    def contents(self) -> Iterable[Widget]:
        return self._input, self._list

    def keys(self) -> Sequence[Hint]:
        return [("enter", "choose"), ("down", "next"), ("escape", "cancel")]

    def on_mount(self) -> None:
        self._look()

    async def handle(self, event: Typed, key: str | None) -> None:
        steps = STEPS | {"pagedown": self._height, "pageup": -self._height}
        if key == "enter":
            await self._searcher.finished()
            self._choose()
        elif key in steps:
            await self._searcher.finished()
            self._place.move_to(self._place.index + steps[key])
            self._draw()
        else:
            before = self._input.value
            await self._input.receive(event)
            if self._input.value != before:
                self._look()

    def _look(self) -> None:
        self._searcher.request(partial(self._search, self._input.value), self._found)

    def _found(self, choices: Sequence[Choice[T]]) -> None:
        if self.is_attached:
            self._place.show(Listing(choices), from_top=True)
            # It never shrinks, so that the box holds still under the typing.
            room = max(1, self.app.size.height - 8)
            self._height = min(max(self._height, len(choices)), _TALLEST, room)
            self._list.styles.height = self._height
            self.complaint = "" if choices else "Nothing matches"
            self.update_keys()
            self._draw()

    def _draw(self) -> None:
        if self._preview and self._place.current:
            self._preview(self._place.current.value)
        self._list.show(self._place, _row, object())

    def _choose(self) -> None:
        if self._place.current:
            self.answer(self._place.current.value)
        else:
            self.complaint = "Nothing matches"


def _row(choice: Choice[object], width: int) -> Text:
    label = draw.line(choice.label)
    if choice.note:
        label = draw.line(draw.cell(label, max(18, label.cell_len)), "  ", (choice.note, "muted"))
    hint = draw.line((choice.hint, "muted"))
    hint.truncate(width // 2, overflow="ellipsis")
    return draw.spread(width, label, hint)
