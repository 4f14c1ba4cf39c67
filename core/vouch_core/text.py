"""Stored text is untrusted. This makes it safe to show, with nothing hidden from the reader."""

import re
import zlib
from functools import cache

# Controls, soft hyphen, invisible fillers, zero-width and bidirectional marks, surrogates, tags.
_INVISIBLE = (
    "\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0"
    "\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_EMOJI = "\xa9\xae\u203c-\u3299\U0001f000-\U0001faff"
_JOINING_SCRIPTS = "\u0600-\u06ff\u0900-\u0dff"
# Joiners and selectors are ordinary spelling inside emoji and in Persian and Indic words.
_SPELLING = (
    f"(?<=[{_EMOJI}])[\ufe0e\ufe0f]|(?<=[0-9#*])\ufe0f\u20e3"
    f"|(?<=[{_EMOJI}\ufe0f])\u200d[{_EMOJI}]"
    f"|(?<=[{_JOINING_SCRIPTS}])[\u200c\u200d][{_JOINING_SCRIPTS}]|\r\n"
)


@cache
def _hidden() -> re.Pattern[str]:
    return re.compile(f"(?=[{_INVISIBLE}])(?!{_SPELLING}).", re.DOTALL)


def _is_plain(text: str) -> bool:
    return text.isascii() and text.replace("\n", "").isprintable()


def hidden_characters(text: str) -> list[str]:
    """The characters of `text` that a terminal would obey or a reader would miss."""
    return [] if _is_plain(text) else _hidden().findall(text)


def visible(text: str) -> str:
    """`text` with each hidden character spelled out, as in `<U+202E>`. Lines and tabs stay."""
    if _is_plain(text):
        return text
    return _hidden().sub(lambda found: f"<U+{ord(found[0]):04X}>", text).replace("\r\n", "\n")


def one_line(text: str, limit: int | None = None) -> str:
    """`text` made visible on a single line, cut with an ellipsis past `limit` characters."""
    line = " ".join(visible(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def same_text_key(text: str) -> str:
    """Reduce a text so that letter case, spacing, backticks and a final stop do not count."""
    return " ".join(text.replace("`", "").casefold().split()).rstrip(".")


def same_text_checksum(text: str) -> int:
    return zlib.crc32(same_text_key(text).encode(errors="replace"))


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    """`1 claim`, `2,000 claims`."""
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON allows and UTF-8, and so SQLite, does not."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def is_url(text: str) -> bool:
    """Tell a web address from a path."""
    return text.lower().startswith(("http://", "https://"))
