"""The key vocabulary: a key belongs to one action id, and so means the same everywhere."""

from collections.abc import Mapping, Sequence

from textual.events import Key

VOCABULARY = {
    # Deciding
    "approve": "a", "override": "A", "reject": "r", "revise": "b", "supersede": "s",
    "edit": "e", "editor": "E", "archive": "x", "unarchive": "X", "pin": "p",
    "confirm": "c", "contradict": "C", "mend": "M", "propose": "P", "undo": "u", "write": "w",
    "checklist": "L", "learn": "I", "reverse": "U", "share": "Z", "propose_to": "B",
    # Examining
    "diff": "d", "diff_with": "D", "history": "H", "time": "t", "raw": ".", "layout": "V",
    "evidence": "O", "find": "ctrl+f", "visit": "W",
    "options": "S", "import": "i", "run": "R", "copy": "y", "report": "Y",
    "export": "ctrl+e",
    # Moving
    "down": "j down", "up": "k up", "top": "g home", "bottom": "G end",
    "half_down": "ctrl+d", "half_up": "ctrl+u", "page_down": "pagedown", "page_up": "pageup",
    "other_down": "J", "other_up": "K", "switch_pane": "tab shift+tab",
    "open": "enter", "back": "escape", "follow": "f", "next_link": "n", "previous_link": "N",
    "next_view": "] l right", "previous_view": "[ h left",
    "review": "1", "knowledge": "2", "recall": "3", "replays": "4", "bounties": "5",
    # Choosing rows
    "mark": "space", "mark_range": "v", "mark_all": "*", "mark_group": "m",
    "filter": "/", "saved_filters": "F", "sort": "o",
    # The app
    "maximise": "z", "grow": ">", "shrink": "<", "split": "|",
    "switch_base": "@", "theme": "T",
    "messages": "!", "reload": "ctrl+r", "cancel": "ctrl+x",
    "palette": ": ctrl+p", "help": "?", "suspend": "ctrl+z", "quit": "q",
}  # fmt: skip

_SHOWN_AS = {
    "up": "↑", "down": "↓", "left": "←", "right": "→",
    "escape": "esc", "pagedown": "pgdn", "pageup": "pgup",
}  # fmt: skip


def name_of(event: Key) -> str:
    """A key as the vocabulary and the config file spell it: `?`, `G`, `space`, `ctrl+d`."""
    if event.is_printable and event.character and event.key != "space" and "+" not in event.key:
        return event.character
    return event.key


def shown(key: str) -> str:
    return _SHOWN_AS.get(key, key)


class Keymap:
    """The vocabulary with the user's changes. A key that the user assigns leaves its old action."""

    def __init__(self, changes: Mapping[str, Sequence[str]] = {}) -> None:
        self._changes = changes
        self._taken = {key for keys in changes.values() for key in keys}

    def keys(self, action_id: str, own: str | None = None) -> Sequence[str]:
        if action_id in self._changes:
            return self._changes[action_id]
        defaults = VOCABULARY.get(action_id, own or "").split()
        return [key for key in defaults if key not in self._taken]

    def first(self, action_id: str, own: str | None = None) -> str:
        """The key to name in a hint. Without one, the way to the action is the palette."""
        keys = self.keys(action_id, own)
        return shown(keys[0]) if keys else f":{action_id}"
