"""Split a source into sentences, and its blocks of code into lines."""

import re
from collections.abc import Iterator

# A line break in hard-wrapped prose: before a small letter, or after a line of the usual width.
_WRAP = (
    rb"\n(?=[ \t>]{0,20}[a-z]+\b[^-./:])"
    rb"|\n(?<=[^\n]{50}[^\n|>:]\n)(?<![^\n]{101}\n)(?=[ \t]{0,20}(?:`\w|[a-z(\[])| {2,20}[A-Z])"
)
# What leads into a list of things not to do.
_FORBIDDING = (
    r"(?i)\W*(?:\w+ ){0,6}\W*(?:never|do not|don'?ts?|(?:must|should|may) not|not to|avoid)"
    r"(?: do)?[^\w.]*"
)
_SENTENCE = re.compile(
    rb"\S(?:[^\n.!?]|[.!?](?!\s)|(?<=e\.g|i\.e|/\.\.)\.|%s){0,400}[.!?]?" % _WRAP
)
_FENCE = re.compile(rb"(?m)^[ \t]*```.*")
_CODE_LINE = re.compile(rb"(?:# (.{1,200})\n[ \t]*(?=[^#\s]))?(\S.{0,400})")


def sentences(content: bytes, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """The start, end and text of each. A text may be completed from what stands above it."""
    is_code = len(_FENCE.findall(content, 0, start)) % 2 == 1
    for fence in *_FENCE.finditer(content, start, end), None:
        yield from (_code if is_code else _prose)(content, start, fence.start() if fence else end)
        start, is_code = fence.end() if fence else end, not is_code


def _prose(content: bytes, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    from vouch_core.kb.triage.clauses import NOT

    lead = ""
    for found in _SENTENCE.finditer(content, start, end):
        text = (raw := found[0].rstrip()).decode(errors="replace")
        if text.startswith(("- ", "* ")):
            text = f"{lead} {text[2:]}" if lead and not re.search(NOT, text.lower()) else text
        elif re.fullmatch(_FORBIDDING, text):
            lead = "Never:"
        elif text.endswith(":"):
            lead = text if len(text) < 80 and re.search(NOT, text.lower()) else ""
        elif content[found.start() - 1 : found.start()] == b"\n":
            lead = ""  # An item's later sentences do not end the list.
        yield found.start(), found.start() + len(raw), text


def _code(content: bytes, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """A line with a comment, above or beside it, reads as ``Run the tests: `make test` ``."""
    for found in _CODE_LINE.finditer(content, start, end):
        above, line = (part.decode(errors="replace").strip() for part in found.groups(b""))
        code, _, beside = line.lstrip("│├└─$ ").partition(" # ")
        comment = f"{above} {beside}".strip()
        text = f"{comment}: `{code.strip()}`" if comment else line
        yield found.start(), found.start() + len(found[0].rstrip()), text
