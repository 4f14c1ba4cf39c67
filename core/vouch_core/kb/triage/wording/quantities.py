"""Numbers in one spelling, so that `half an hour`, `30 min` and `1800s` are equal."""

import re
from typing import NamedTuple


class Quantity(NamedTuple):
    key: str
    dimension: str
    end: int


def _units(dimension: str, **sizes: float) -> dict[str, tuple[str, float]]:
    return {name: (dimension, size) for names, size in sizes.items() for name in names.split("_")}


_DAY = 86_400
_UNITS = (
    _units("duration", ns_nanosecond=1e-9, microsecond=1e-6, ms_millisecond=1e-3, s_sec_second=1)
    | _units("duration", min_minute=60, h_hr_hour=3600, d_day_night_morning_evening=_DAY)
    | _units("duration", week_wk=7 * _DAY, fortnight=14 * _DAY, month_mo=30 * _DAY)
    | _units("duration", quarter=90 * _DAY, year_yr=360 * _DAY)
    | _units("size", byte=1, kb_kib_kilobyte=2**10, mb_mib_megabyte=2**20)
    | _units("size", gb_gib_gigabyte_gig=2**30, tb_tib_terabyte=2**40)
    | _units("length", mm_millimeter=0.001, cm_centimeter=0.01, meter_metre=1, km_kilometer=1000)
    | _units("mass", mg_milligram=0.001, g_gram=1, kg_kilo_kilogram=1000)
    | _units("volume", ml_milliliter=0.001, liter_litre=1)
    | _units("share", percent_pct=1)
    | _units("dollars", dollar_usd=1)
    | _units("euros", euro_eur=1)
    | _units("pixels", px_pixel=1)
    | {"%": ("share", 1), "$": ("dollars", 1), "€": ("euros", 1), "£": ("pounds", 1)}
)
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 20 + 10 * place for place, word in enumerate(_TENS.split())
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9}
_PERIODS = {"hourly": 3600} | {
    name: int(days) * _DAY
    for name, (_, days) in (
        _units("", daily_nightly=1, weekly=7, biweekly_fortnightly=14, monthly=30, quarterly=90)
        | _units("", yearly_annually_annual=360)
    ).items()
}
_FIXED = {"twice": ("2", "count"), "thrice": ("3", "count")} | {
    "noon": ("12:00", "clock"),
    "midnight": ("0:00", "clock"),
}
_EVERY = ("every", "each", "per", "once")
_FIGURE = re.compile(r"([$€£]?)(-?\d[\d,_]{0,30}(?:\.\d{1,30})?(?:e-?\d{1,2})?)([a-z%]*)\+?")
_VERSION = re.compile(r"[v^~]?(\d+(?:\.(?:\d+|x))*)\+?")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?(am|pm)?")
STARTERS = frozenset([*_WORDS, *_PERIODS, *_FIXED, *_EVERY, "a", "an", "half"])


def read(words: list[str], at: int) -> Quantity | None:
    """The quantity that starts at `words[at]`, if one does. Words are in lower case."""
    word, following = words[at], _word(words, at + 1)
    if word in _PERIODS:
        return Quantity(f"{_PERIODS[word]} duration", "period", at + 1)
    if word in _FIXED:
        key, dimension = _FIXED[word]
        return Quantity(key, dimension, at + 1)
    if word in _EVERY:
        start = at + 1 + (word == "once" and following in ("a", "an", *_EVERY))
        span = _amount(words, start) or _with_unit(words, start, 1)
        return span._replace(dimension="period") if span.dimension == "duration" else None
    if word == "half":
        span = _with_unit(words, at + 1 + (following in ("a", "an")), 0.5)
        return span if span.dimension != "count" else Quantity("50 share", "share", at + 1)
    if word in ("a", "an"):
        span = _with_unit(words, at + 1, 1)
        return span if span.dimension != "count" or following in _SCALES else None
    if (clock := _CLOCK.fullmatch(word)) and (
        (half := clock[3] or (following if following in ("am", "pm") else "")) or clock[2]
    ):
        hour = int(clock[1]) % 12 + 12 * (half == "pm") if half else int(clock[1])
        return Quantity(f"{hour}:{clock[2] or '00'}", "clock", at + 1 + (half == following != ""))
    if re.fullmatch(r"\d{4}-\d\d-\d\d\S*|\d\d?/\d\d?/\d{2,4}", word):
        return Quantity(word, "date", at + 1)
    if amount := _amount(words, at):
        return None if word == "one" and following in ("of", "another", "") else amount
    if version := _VERSION.fullmatch(word):
        return Quantity(version[1].removesuffix(".x").removesuffix(".0"), "count", at + 1)
    return None


def _word(words: list[str], at: int) -> str:
    return words[at] if at < len(words) else ""


def _unit(word: str) -> tuple[str, float] | None:
    return _UNITS.get(word) or (_UNITS.get(word.removesuffix("s")) if len(word) > 2 else None)


def _amount(words: list[str], at: int) -> Quantity | None:
    word = _word(words, at)
    if word in _WORDS:
        ones = _WORDS.get(_word(words, at + 1), 10) if _WORDS[word] >= 20 else 10
        return _with_unit(words, at + 1 + (ones < 10), _WORDS[word] + ones % 10)
    if not (figure := _FIGURE.fullmatch(word)):
        return None
    currency, digits, suffix = figure.groups()
    digits = digits.replace(",", "").replace("_", "")
    value = float(digits) * _SCALES.get(suffix, 1)
    if unit := _unit(currency or suffix):
        return Quantity(f"{value * unit[1]:.12g} {unit[0]}", unit[0], at + 1)
    if suffix == "m":  # Minutes far more often than metres or millions.
        return Quantity(f"{value * 60:.12g} duration", "duration", at + 1)
    if suffix not in ("", "k", "x", "st", "nd", "rd", "th"):
        return Quantity(word, "count", at + 1)
    amount = _with_unit(words, at + 1, value)
    if amount.end == at + 1 and suffix != "k" and "e" not in digits:
        # As written, since version 3.10 is not version 3.1.
        return amount._replace(key=digits.removesuffix(".0"))
    return amount


def _with_unit(words: list[str], at: int, value: float) -> Quantity:
    for _ in range(2):
        if _word(words, at) in _SCALES:
            value, at = value * _SCALES[words[at]], at + 1
    skip = _word(words, at) in ("business", "working", "calendar")
    if unit := _unit(_word(words, at + skip)):
        return Quantity(f"{value * unit[1]:.12g} {unit[0]}", unit[0], at + skip + 1)
    return Quantity(f"{value:.12g}", "count", at + (_word(words, at) == "times"))
