"""Textual's text widgets, fed by the shell's keyboard so that keys keep their order."""

from textual import events
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input

from vouch_core.text import visible

Typed = events.Key | events.Paste


def typed_text(event: Typed) -> str | None:
    """The text that `event` inserts, with anything hidden spelled out."""
    if isinstance(event, events.Paste):
        return visible(event.text.replace("\r\n", "\n").replace("\r", "\n"))
    return visible(event.character) if event.is_printable and event.character else None


def key_of(event: Typed) -> str | None:
    return event.key if isinstance(event, events.Key) else None


async def run_binding(widget: Widget, event: Typed) -> None:
    """Do what the widget's own key table says for `event`."""
    for binding in Binding.make_bindings(widget.BINDINGS):
        if binding.key == key_of(event):
            await widget.run_action(binding.action)
            return


class LineInput(Input):
    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(placeholder=visible(placeholder), compact=True, select_on_focus=False)
        self.cursor_blink = False
        self._given = value

    def on_mount(self) -> None:
        self.put(self._given)

    @property
    def content(self) -> str:
        """What was typed. Text that was left as it was given comes back exactly."""
        return self._given if self.value == _flat(self._given) else self.value

    def put(self, text: str) -> None:
        self._given = text
        self.value = _flat(text)
        self.cursor_position = len(self.value)

    async def receive(self, event: Typed) -> None:
        if (text := typed_text(event)) is not None:
            self.replace(_flat(text), *self.selection)
        else:
            await run_binding(self, event)


def _flat(text: str) -> str:
    return visible(text).replace("\n", " ").replace("\t", " ")
