"""What a reader found, before it is filed."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from vouch_core.kb.records import FileLine

CODE = re.compile(r"(?<!`)(?P<fence>`+)(?!`)(?P<code>.+?)(?<!`)(?P=fence)(?!`)")
LESSON_WORTH = 76
"""The `Fact.worth` of what a session taught."""


class Passage(NamedTuple):
    """The text that backs a fact, and where it is: in a project file, or at an address."""

    text: str
    locator: FileLine | str
    quote: str = ""
    """The words that matter, if not all of them."""
    title: str | None = None


class Fact(NamedTuple):
    text: str
    passage: Passage
    topic: str
    """What the fact is about. A later fact on the same topic updates it."""
    worth: float
    """From 0 to 100, for the order. The test command has 100, and a loose hint about 30."""
    type: str = "workflow"
    gist: str | None = None
    """What must change for the fact to be filed again, if not the text: counts always drift."""
    shares_topic: bool = False
    """True for prose, where one document's many rules have the same topic."""
    more: tuple[Passage, ...] = ()
    """Further passages, for a fact that is gathered from several places."""


def listed(words: Iterable[str], most: int = 8) -> str:
    """Join words as `a, b and c`, and count those past `most`."""
    items = list(words)
    if len(items) > most:
        items[most:] = [f"{len(items) - most} more"]
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def code(text: str) -> str:
    """Mark text as code, as Markdown does: with more backticks than it holds in a row."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " * (text.startswith("`") or text.endswith("`"))
    return f"{fence}{gap}{text}{gap}{fence}"


def code_in(text: str) -> list[str]:
    return [span["code"].strip() for span in CODE.finditer(text)]
