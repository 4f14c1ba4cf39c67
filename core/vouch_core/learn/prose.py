"""Parse a Markdown, reStructuredText or plain document into paragraphs that know their context."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from vouch_core.agent.event import blank_private
from vouch_core.agent.lessons.sentences import split
from vouch_core.kb.records import FileLine
from vouch_core.learn import tools
from vouch_core.learn.facts import CODE, Passage, code, code_in

_SHORT_ITEM = 90
_MOST_INLINED = 260
_BOX = re.compile(r"\[[ xX]?\] *")
_COMMAND = re.compile(r".+ .+|pytest|tox|nox|rake|rspec")
_TAG = r"</?(a|b|br|code|details|em|i|img|kbd|p|span|strong|su[bp]|summary)\b"
# The marks of notices, and emoji.
_DECORATION = (
    r"^\[![A-Z]+\]|^(!!!|:::) ?\w+|(?<!\S):[a-z_+]+:(?!\S)"
    r"|[\U0001f300-\U0001faff\u2600-\u27bf\ufe0f]"
)
_RST_INLINE = re.compile(
    r"``(?P<literal>\S(?:.|\n(?!\n)){0,400}?)``(?!`)"
    r"|:(?:issue|pr):`#?(?P<number>\d+)`"
    r"|:[\w:]{1,40}:`(?:(?P<title>[^`<]+)<[^`>]+>|[~!]?(?P<name>[^`]+))`"
    r"|`(?P<link>[^`<]+)(?:<[^`>]+>)?`__?"
)


@dataclass
class Paragraph:
    text: str
    """On one line, with code in backticks and no other markup."""
    start: int
    end: int
    headings: tuple[str, ...]
    lead: str = ""
    """For a list's item, the sentence or item that introduces the list."""
    siblings: int | None = None
    """For a list's item, a number that the items of the same list share."""
    checkbox: bool = False
    scripts: list[str] = field(default_factory=list)


class Document:
    def __init__(self, text: str, name: str, *, in_project: bool, comments: bool = False) -> None:
        """`comments` reads HTML comments too, where pull request templates keep their rules."""
        self.name = name
        self._in_project = in_project
        blanked = blank_private(text).split("\n")
        self._lines = [line.replace("\0", "") for line in blanked]
        self._headings: dict[int, str] = {}
        self.paragraphs: list[Paragraph] = []
        text = "\n".join(map(str.rstrip, self._lines))
        front = re.match(r"---\n(?=[\w-]+:)(?:.*\n)+?---$", text, re.MULTILINE)
        titled = front and re.search(r"^(?:name|title):(.+)", front[0], re.MULTILINE)
        self.subject = _as_words(titled[1].strip(" \"'"))[:70] if titled else ""
        """The name in its front matter, as an agent's notes have."""
        text = _blank(front) + text[front.end() :] if front else text
        # An index of other notes says nothing itself.
        text = re.sub(r"^[-*] \[[^\]\n]+\]\([\w./-]+\.md\)( [-—–].*)?$", "", text, flags=re.M)
        text = re.sub(
            r"<!--+(.*?)(?:-->|\Z)", _opened if comments else _blank, text, flags=re.DOTALL
        )
        if name.lower().endswith(".rst"):
            text = _from_rst(text)
        self._walk(SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse(text)))
        # What is left around private words may say something else, and is no quote of the file.
        cut = {n for n, line in enumerate(blanked) if "\0" in line and self._lines[n].strip()}
        self.paragraphs = [p for p in self.paragraphs if cut.isdisjoint(range(p.start, p.end))]

    def passage(self, start: int, end: int) -> Passage:
        text = "\n".join(self._lines[start:end]).rstrip()
        return Passage(text, FileLine(self.name, start + 1) if self._in_project else self.name)

    def commands(self) -> Iterator[tuple[str, Passage]]:
        """Give each command that the text shows, with its line."""
        for one in self.paragraphs:
            if re.search(r"\b(not|never|don't|instead of|avoid)\b[^.]{0,20}`", one.text):
                continue
            spans = filter(_COMMAND.fullmatch, code_in(one.text))
            for line in (*spans, *tools.commands_at_top("\n".join(one.scripts))):
                if tools.purpose_of(line):
                    holding = (n for n in range(one.start, one.end) if line in self._lines[n])
                    at = next(holding, None)
                    yield (
                        line,
                        self.passage(*((one.start, one.end) if at is None else (at, at + 1))),
                    )

    def _walk(self, parent: SyntaxTreeNode, lead: str = "", siblings: int | None = None) -> None:
        before: Paragraph | None = None
        for node in parent.children:
            start, end = node.map or (0, 0)
            headings = tuple(self._headings.values())
            if node.type == "heading":
                level = int(node.tag[1])
                self._headings = {n: one for n, one in self._headings.items() if n < level}
                self._headings[level], before = _plain(node).strip(" :"), None
            elif node.type == "paragraph":
                text = _plain(node)
                box = _BOX.match(text)
                text = text[box.end() :] if box else text
                before = Paragraph(text, start, end, headings, lead, siblings, bool(box))
                self.paragraphs.append(before)
            elif node.type in ("fence", "code_block"):
                if before is None:
                    self.paragraphs.append(before := Paragraph("", start, end, headings))
                _attach_script(before, node.content, end)
            elif node.type.endswith("_list"):
                if before and siblings is None and before.text[-1:].isalnum():
                    before.text += ":"
                if not (before and _attach_items(before, node, end)):
                    introduces = before and (before.text.endswith(":") or siblings is not None)
                    inner = (
                        sentences(before.text)[-1] if before and before.text and introduces else ""
                    )
                    for item in node.children:
                        self._walk(item, inner, start)
                before = None
            elif node.type == "blockquote":
                self._walk(node)


def sentences(text: str) -> list[str]:
    """Split a paragraph of a document."""
    # `split` knows only single backticks, so it does not see those inside code.
    plain = CODE.sub(lambda span: code(span[0][1:-1].replace("`", "\0")), text)
    return [one.replace("\0", "`") for one in split(plain, edited=True)]


def _attach_script(before: Paragraph, script: str, end: int) -> None:
    """Complete a sentence that ends in a short block of code."""
    prompted = [line for line in script.splitlines() if line.lstrip().startswith("$ ")]
    lines = [line.strip().removeprefix("$ ") for line in prompted or script.splitlines()]
    lines = [line for line in lines if line and not line.startswith("# ")]
    before.scripts.append("\n".join(lines))
    before.end = end
    open_ended = before.text and not before.text.endswith((".", "!", "?"))
    if open_ended and 0 < len(lines) <= 2 and len("".join(lines)) <= 140 and "`" not in script:
        before.text = f"{before.text} {', then '.join(map(code, lines))}."
    elif open_ended:
        before.text = before.text.rstrip(":") + ":"


def _attach_items(before: Paragraph, items: SyntaxTreeNode, end: int) -> bool:
    """Complete a sentence that ends in a list of short phrases."""
    if not before.text.endswith(":") or any(len(item.children) != 1 for item in items.children):
        return False
    texts = [_plain(item).rstrip(".,;") for item in items.children]
    short = all(len(text) <= _SHORT_ITEM and not _BOX.match(text) for text in texts)
    if not short or len("; ".join(texts)) > _MOST_INLINED or not all(texts):
        return False
    before.text, before.end = f"{before.text} {'; '.join(texts)}.", end
    return True


def _plain(node: SyntaxTreeNode) -> str:
    parts = []
    for inner in node.walk():
        if inner.type == "code_inline":
            parts.append(code(inner.content))
        elif inner.type == "text" and inner.parent and inner.parent.type != "image":
            parts.append(inner.content)
        elif inner.type == "hardbreak" and parts and parts[-1][-1:].isalnum():
            parts.append(". ")
        elif inner.type.endswith("break"):
            parts.append(" ")
        elif inner.type == "html_inline" and not re.match(_TAG, inner.content):
            parts.append(inner.content)
    text = re.sub(f"({CODE.pattern})|{_DECORATION}", r"\1", "".join(parts))
    return " ".join(text.split())


def _as_words(name: str) -> str:
    """An agent often names a note as it names the file: `project_email-system`."""
    if not re.fullmatch(r"[a-z\d]+(?:[-_][a-z\d]+)+", name):
        return name
    return re.sub("[-_]", " ", re.sub("^(?:feedback|project|reference).", "", name)).capitalize()


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _opened(comment: re.Match[str]) -> str:
    first, newline, rest = comment[1].partition("\n")
    return first.strip() + newline + textwrap.dedent(rest)


def _from_rst(text: str) -> str:
    """Respell the common markup as Markdown, keeping every line's number."""
    text = re.sub(r"^([~^\"*+#`'])\1{2,}$", "---", text, flags=re.MULTILINE)
    literal = r"^( *)(\S.*::|\.\. (?:code|sourcecode)\S*.*)\n\n((?:\1 +.*\n|\n)+)"
    text = re.sub(literal, _as_code_block, text, flags=re.MULTILINE)
    text = re.sub(r"^ *\.\. .*$", "", text, flags=re.MULTILINE)
    text = re.sub(r"^( *)#\. ", r"\g<1>1. ", text, flags=re.MULTILINE)
    return re.sub(r"::$", ":", _RST_INLINE.sub(_as_inline, text), flags=re.MULTILINE)


def _as_inline(found: re.Match[str]) -> str:
    if found["number"]:
        return f"#{found['number']}"
    words = found["title"] or found["link"]
    return words.rstrip(" ") if words else code(found["literal"] or found["name"])


def _as_code_block(found: re.Match[str]) -> str:
    indent, opening, block = found.groups()
    is_code = not opening.startswith("..") or re.match(r"\.\. (source)?code", opening)
    return f"{indent}{opening}\n\n{textwrap.indent(block, '    ')}" if is_code else found[0]
