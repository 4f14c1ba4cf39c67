"""Ask for several values at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rich.text import Text
from textual.containers import Horizontal, VerticalScroll
from textual.timer import Timer
from textual.widget import Widget

from vouch_core.errors import explain
from vouch_tui.shell import draw
from vouch_tui.shell.errors import EXPECTED
from vouch_tui.shell.tasks import in_thread
from vouch_tui.widgets.dialog import Dialog, Hint
from vouch_tui.widgets.inputs import Typed, key_of, typed_text
from vouch_tui.widgets.lines import Lines, clickable
from vouch_tui.widgets.prompt import KEEP_EVERY, text_input


@dataclass(frozen=True)
class FormField:
    name: str
    label: str
    value: str = ""
    choices: Sequence[str] = ()
    hint: str = ""
    multiline: bool = False

    @property
    def initial(self) -> str:
        return self.value or (self.choices[0] if self.choices else "")


class _Options(Lines, can_focus=True):
    """One of a few values, chosen by arrow, space or first letter."""

    def __init__(self, field: FormField) -> None:
        super().__init__(self._options, self.put, least=1, most=8)
        known = field.value in field.choices or not field.value
        self._choices = list(field.choices) if known else [field.value, *field.choices]
        self._hint = field.hint
        self.content = field.initial

    async def receive(self, event: Typed) -> None:
        at = self._choices.index(self.content)
        onwards = self._choices[at + 1 :] + self._choices[: at + 1]
        if key_of(event) in ("right", "space"):
            self.put(onwards[0])
        elif key_of(event) == "left":
            self.put(self._choices[at - 1])
        elif letter := (typed_text(event) or "").lower():
            self.put(next((c for c in onwards if c.lower().startswith(letter)), self.content))

    def put(self, choice: str) -> None:
        self._choices = list(dict.fromkeys([*self._choices, choice]))
        self.content = choice
        self.update()

    def _options(self, width: int) -> draw.Body:
        lines = [Text()]
        for choice in self._choices:
            look = (f"● {choice}", "key") if choice == self.content else (f"○ {choice}", "muted")
            option = clickable(draw.line(look), choice)
            if lines[-1] and lines[-1].cell_len + 2 + option.cell_len > width:
                lines.append(Text())
            lines[-1] = draw.line(lines[-1], "  " * bool(lines[-1]), option)
        return [*lines[:-1], draw.line(lines[-1], "  ", (self._hint, "muted"))]


class Form(Dialog[dict[str, str]]):
    def __init__(
        self,
        heading: str,
        fields: Sequence[FormField],
        check: Callable[[dict[str, str]], object] | None,
        *,
        body: draw.Body,
        kept: Mapping[str, str],
        keep: Callable[[str, str], None],
    ) -> None:
        """`check` runs in a worker, and keeps the form open by raising a `VouchError`.

        `keep` is given each field's name and changed text, and `kept` holds what it was last given.
        """
        super().__init__(heading)
        self._fields = fields
        self._check = check
        self._at = 0
        self._body = body
        self._keep = keep
        self._keeping: Timer | None = None
        self._resumed = bool(kept)
        shown = [replace(field, value=kept.get(field.name, field.value)) for field in fields]
        self._inputs = [
            _Options(f) if f.choices else text_input(f.value, f.multiline, f.hint) for f in shown
        ]
        self._labels = [Lines(partial(self._label, n), least=1) for n in range(len(fields))]

    def contents(self) -> Iterable[Widget]:
        width = max(len(field.label) for field in self._fields) + 4
        for label in self._labels:
            label.styles.width = width
        rows = map(partial(Horizontal, classes="field"), self._labels, self._inputs)
        if self._body:
            yield Lines(lambda width: self._body, most=6, id="context")
        yield VerticalScroll(*rows, can_focus=False, id="fields")

    def keys(self) -> Sequence[Hint]:
        field = self._fields[self._at]
        own = (
            [("right", "change")]
            if field.choices
            else [("ctrl+u", "clear"), ("ctrl+n", "new line")] * field.multiline
        )
        onwards = [("tab", "next")] * (len(self._fields) > 1)
        afresh = [("ctrl+r", "start again")] * self._resumed
        return [("enter", "done"), *onwards, *own, *afresh, ("escape", "cancel")]

    def on_mount(self) -> None:
        self.set_focus(self._inputs[0])

    def on_descendant_focus(self) -> None:
        if self.focused in self._inputs:
            self._at = [*self._inputs].index(self.focused)
            for label in self._labels:
                label.update()
            self.update_keys()

    async def handle(self, event: Typed, key: str | None) -> None:
        steps = {"tab": 1, "shift+tab": -1}
        if not self._fields[self._at].multiline:
            steps |= {"down": 1, "up": -1}
        if key == "enter":
            await self._submit()
        elif key in steps:
            self._at = (self._at + steps[key]) % len(self._fields)
            self.set_focus(self._inputs[self._at])
        elif key == "ctrl+r":
            self._resumed = False
            for field, widget in zip(self._fields, self._inputs, strict=True):
                widget.put(field.initial)
        else:
            await self._inputs[self._at].receive(event)
            self._keeping = self._keeping or self.set_timer(KEEP_EVERY, self._keep_typed)

    def on_unmount(self) -> None:
        self._keep_typed()

    def _keep_typed(self) -> None:
        self._keeping = None
        for field, widget in zip(self._fields, self._inputs, strict=True):
            self._keep(field.name, "" if widget.content == field.initial else widget.content)

    async def _submit(self) -> None:
        self._keep_typed()
        pairs = zip(self._fields, self._inputs, strict=True)
        values = {field.name: widget.content for field, widget in pairs}
        try:
            if self._check:
                await in_thread(self._check, values)
        except EXPECTED as error:
            self.complaint = explain(error)
        else:
            self.answer(values)

    def _label(self, position: int, width: int) -> draw.Body:
        label = self._fields[position].label
        return draw.line((f"▸ {label}", "key") if position == self._at else (f"  {label}", "muted"))
