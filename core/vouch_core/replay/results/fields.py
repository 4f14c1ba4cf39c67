"""Typed access to a JSON object, with errors that name the file and the key."""

from pathlib import Path
from typing import Any, NoReturn

from vouch_core.errors import BadFile
from vouch_core.storage import jsonio
from vouch_core.storage.files import MIB
from vouch_core.text import one_line

_LARGEST = 1e15


def read_document(path: Path) -> Any:
    """A result or a receipt."""
    return jsonio.read(path, 512 * MIB)


class Fields:
    """An absent key and a null read alike. A value of another type is refused, never guessed at."""

    __slots__ = ("_at", "_path", "raw")

    def __init__(self, raw: object, path: Path, at: str = "") -> None:
        self._path, self._at = path, at
        if not isinstance(raw, dict):
            raise BadFile(path, f"{at.rstrip('.') or 'the top level'} must be a JSON object")
        self.raw: dict[str, Any] = raw

    def __contains__(self, key: str) -> bool:
        return key in self.raw

    def number(self, key: str) -> float | None:
        """As in vanguarstew, booleans, NaN, infinities and huge values count as missing."""
        value = self.raw.get(key)
        if type(value) is float or type(value) is int:
            return float(value) if -_LARGEST < value < _LARGEST else None
        if value is not None and type(value) is not bool:
            self.refuse(key, "a number")
        return None

    def count(self, key: str) -> int | None:
        value = self.number(key)
        if value is not None and not value.is_integer():
            self.refuse(key, "a whole number")
        return None if value is None else int(value)

    def text(self, key: str) -> str:
        value: str = self._typed(key, str, "text") or ""
        return value

    def flag(self, key: str) -> bool | None:
        value: bool | None = self._typed(key, bool, "true or false")
        return value

    def texts(self, key: str) -> list[str]:
        values: list[str] = self._typed(key, list, "a list") or []
        for value in values:
            if type(value) is not str:
                self.refuse(key, "a list of text")
        return values

    def child(self, key: str) -> "Fields":
        value = self.raw.get(key)
        return Fields({} if value is None else value, self._path, f"{self._at}{key}.")

    def children(self, key: str) -> list["Fields"]:
        items = self._typed(key, list, "a list") or []
        return [Fields(item, self._path, f"{self._at}{key}[{n}].") for n, item in enumerate(items)]

    def refuse(self, key: str, wanted: str) -> NoReturn:
        found = one_line(repr(self.raw.get(key)), 40)
        raise BadFile(self._path, f"{self._at}{key} must be {wanted}, not {found}")

    def _typed(self, key: str, kind: type, wanted: str) -> Any:
        value = self.raw.get(key)
        if value is not None and type(value) is not kind:
            self.refuse(key, wanted)
        return value
