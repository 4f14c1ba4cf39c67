"""Split a prompt or a Markdown answer into the sentences of its prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LONGEST_LINE = 2000
_MARKER = re.compile(r"\s*(?:(?:[-*+•]|\d{1,3}[.)])\s+)?(?:\[[ xX]\] )?")
_CODE_OR_STOP = re.compile(r"`[^`]*`|\([^()]*\)|\b(?:e\.g|i\.e|vs|etc|cf)\.|([.!?][*_\"”]{0,2})\s+")
_EDITED_START = re.compile(r"[A-Z`(\"“]|[a-z]+[A-Z-]")
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()\s]+\)")
_CODE_OR_EMPHASIS = re.compile(r"(`[^`]*`)|\*\*|(?<![\w*/.])\*(\w[^*`]{0,200}(?<!\s))\*(?![\w*/])")


class Sentence(NamedTuple):
    text: str
    """Without Markdown's links and emphasis."""
    quote: str
    """As it was written."""
    heading: str
    """The heading above it or, in a list, the line that introduces the list."""
    first: bool
    """Whether it opens its line."""


def sentences(markdown: str) -> Iterator[Sentence]:
    """Leave out code blocks, tables, quotations and headings."""
    heading = lead = ""
    fenced = False
    for raw in markdown.splitlines():
        marker = _MARKER.match(raw)
        listed = bool(marker and marker[0].strip())
        line = raw[marker.end() if marker else 0 :].rstrip()
        if line.startswith(("```", "~~~")):
            fenced = not fenced
        elif fenced or not line or line.startswith(("|", ">")) or len(line) > _LONGEST_LINE:
            continue
        elif line.startswith("#") or re.fullmatch(r"\*\*[^*]+\*\*:?", line):
            heading, lead = plain(line.lstrip("# ")), ""
        else:
            above = lead if listed and lead else heading
            for number, quote in enumerate(split(line)):
                yield Sentence(plain(quote), quote, above, first=not number)
            if not listed:
                lead = plain(line) if line.rstrip("*").endswith(":") else ""


def plain(markdown: str) -> str:
    text = _CODE_OR_EMPHASIS.sub(
        lambda found: found[1] or found[2] or "", _LINK.sub(r"\1", markdown)
    )
    return " ".join(text.split())


def split(line: str, *, edited: bool = False) -> list[str]:
    """Split at full stops, but not inside code or brackets, or after an abbreviation.

    In `edited` prose, unlike a chat, no sentence starts with an ordinary word in small letters.
    """
    found, start = [], 0
    for mark in _CODE_OR_STOP.finditer(line):
        if mark[1] and (not edited or _EDITED_START.match(line, mark.end())):
            found.append(line[start : mark.end(1)])
            start = mark.end()
    return [*found, line[start:]] if line[start:] else found
