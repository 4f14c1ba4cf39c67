"""The lines of an injected text, and their size as the host counts it."""

import re
from collections.abc import Sequence

from vouch_core.text import visible

OPEN = "<vouch-approved-knowledge>"
CLOSE = "</vouch-approved-knowledge>"
HOST_CAP = 10_000
"""Above this, Claude Code gives the model a file path and a short preview instead of the text."""

# The host wraps a hook's output in a tag of its own, which must not be closed either.
_ENVELOPE_TAG = r"(?i)<(?=[\s/]*(?:vouch-approved-knowledge|system-reminder))"


def size(text: str) -> int:
    """The host measures in UTF-16 units, so an emoji counts as two characters."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def contained(text: str) -> str:
    """`text` unchanged, unless it could start a line, close an envelope or hide something."""
    text = visible(text)
    if "\n" in text:
        text = " ".join(filter(None, map(str.strip, text.split("\n"))))
    return re.sub(_ENVELOPE_TAG, "&lt;", text) if "<" in text else text


def entry(record_id: str, text: str) -> str:
    label = contained(record_id).replace("]", "&#93;")
    return f"- [{label}] {contained(text)}"


def header(claims: int, pages: int) -> str:
    return (
        f"# approved KB knowledge for this repo — {claims} claim(s), {pages} page(s). "
        "reviewed, cited, durable. use kb_read_page / kb_search for detail; "
        "kb_propose_* (human-approved) to add more."
    )


def section(kind: str, entries: Sequence[str]) -> list[str]:
    return ["", f"## {kind}s", *entries] if entries else []
