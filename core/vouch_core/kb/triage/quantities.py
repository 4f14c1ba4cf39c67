"""Numbers in one spelling, so that `half an hour`, `30 min` and `1800s` are equal."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Quantity(NamedTuple):
    figure: str
    written: str
    """The figure with its unit."""
    key: str
    """The same for every spelling of the amount."""

    def is_in(self, keys: set[str]) -> bool:
        """A bare figure, as in `timeout=30`, may stand for an amount in any unit."""
        return self.key in keys or f"{_digits(self.figure)} bare" in keys


def _units(base: str, **sizes: float) -> dict[str, tuple[str, float]]:
    return {name: (base, size) for names, size in sizes.items() for name in names.split("_")}


_UNITS = (
    _units("s", ms_millisecond=1e-3, s_sec_second=1, min_minute=60, h_hr_hour=3600)
    | _units("s", day=86_400, week=7 * 86_400)
    | _units("B", byte=1, kb_kib=2**10, mb_mib=2**20, gb_gib=2**30)
    | _units("", k=1000)
)
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
WORDS = {word: float(value) for value, word in enumerate(_COUNTING.split())}
WORDS |= {"twice": 2, "half a": 0.5, "half an": 0.5}
_QUANTITY = (
    rf"(?<![\d.])(?=\d|\b[ztofsenh])(\d{{1,20}}(?:,\d{{3}}){{0,6}}(?:\.\d{{1,20}}){{0,4}}|\b(?:{'|'.join(WORDS)})\b)"
    rf"(?:\+?[ -]?({'|'.join(_UNITS)})s?\b)?"
)


def find(text: str) -> Iterator[Quantity]:
    for found in re.finditer(_QUANTITY, text.lower()):
        figure, unit = found.groups()
        digits = _digits(figure)
        if unit and digits.count(".") < 2:
            base, size = _UNITS[unit]
            yield Quantity(figure, found[0], f"{float(digits) * size:.12g} {base}".strip())
        else:
            yield Quantity(figure, figure, digits)


def keys_in(text: str) -> set[str]:
    """The keys of every amount that `text` mentions. `1.22.3` also mentions `1.22`."""
    keys = set()
    for found in find(text):
        keys.add(found.key)
        if found.written == found.figure:
            keys.add(f"{_digits(found.figure)} bare")
        parts = found.figure.split(".")
        keys.update(".".join(parts[:size]) for size in range(1, len(parts) + 1))
    return keys


def _digits(figure: str) -> str:
    return f"{WORDS[figure]:g}" if figure in WORDS else figure.replace(",", "")
