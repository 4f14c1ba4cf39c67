"""Look things up in the text of a cited source."""

from __future__ import annotations

import io
import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from vouch_core.kb.store import KnowledgeBase
from vouch_core.storage.files import MIB

if TYPE_CHECKING:
    from vouch_core.kb.citations import Excerpt
    from vouch_core.kb.triage.wording.statement import Term

MAX_SEARCHED_BYTES = 4 * MIB
_MAX_PLACES = 2000
_PASSAGE = re.compile(
    rb"\S(?:[^\n.!?]|[.!?](?!\s)|\n(?![ \t]*(?:[-*#>|\r\n]|\d+\.|$))){0,400}[.!?]?"
)


def closest_passage(kb: KnowledgeBase, source_id: str, text: str) -> Excerpt | None:
    """The sentence of a source that is most like `text`, if any is. Raises `BadFile`."""
    from vouch_core.kb.citations import excerpt_at, read_source
    from vouch_core.kb.triage.wording.keys import keys_of

    content = read_source(kb, source_id, MAX_SEARCHED_BYTES)
    if not content or b"\0" in content:
        return None
    wanted = keys_of(text)
    best, span = 0.0, None
    for start, end in _likely_stretches(content, text):
        for passage in _PASSAGE.finditer(content, start, end):
            keys = keys_of(passage[0].decode(errors="replace"))
            shared = len(keys & wanted)
            score = shared - len(keys) / 100
            if shared >= min(2, max(1, len(wanted) - 2)) and score > best:
                best, span = score, (passage.start(), passage.start() + len(passage[0].rstrip()))
    return excerpt_at(io.BytesIO(content), *span, 1) if span else None


def _likely_stretches(content: bytes, text: str, size: int = 4096) -> list[tuple[int, int]]:
    """The parts of a long source that hold most of the text's words, so the rest is not parsed."""
    if len(content) <= 8 * size:
        return [(0, len(content))]
    lowered = content.lower()
    scores: Counter[int] = Counter()
    for word in list(
        {word[:6] for word in re.findall(rb"[\w\x80-\xff]{3,}", text.encode().lower())}
    )[:60]:
        blocks, at = [], lowered.find(word)
        while at >= 0:
            blocks.append(at // size)
            at = lowered.find(word, (at // size + 1) * size)
        scores.update(dict.fromkeys(blocks, len(content) // size // (len(blocks) or 1) + 1))
    starts = sorted(block * size for block, _ in scores.most_common(8))
    return [(max(0, start - 400), start + size + 400) for start in starts]


class SourceText:
    """A source, ready to be asked whether it mentions a number, name or command."""

    def __init__(self, content: str) -> None:
        self.text = " ".join(content.lower().replace("`", "").split())

    def mentions(self, term: Term) -> bool:
        from vouch_core.kb.triage.wording.lexicon import Kind, lexicon

        word = " ".join(term.word.lower().strip("`").split())
        if term.kind == Kind.NUMBER:
            figure = re.search(r"\d(?:[\d.]*\d)?", word)
            if term.sense.family == "count" and figure and self._has(figure[0], whole=True):
                return True
            return self._has(word, whole=True) or term.key in self._quantities
        spellings = {word, word.removesuffix("s"), term.key, *lexicon().aliases(term.key)}
        if term.kind == Kind.LITERAL:
            return any(spelling in self.text for spelling in spellings)
        return any(self._has(spelling.replace("_", " "), whole=False) for spelling in spellings)

    def _has(self, word: str, *, whole: bool) -> bool:
        """For a `whole` number, `21` is not in `210`, but version `1.21` is in `go1.21.3`."""
        text, at = self.text, -1
        for _ in range(_MAX_PLACES):
            if (at := text.find(word, at + 1)) < 0:
                return False
            before, after = text[max(0, at - 2) : at], text[at + len(word) : at + len(word) + 1]
            if not whole and not before[-1:].isalpha():
                return True
            if whole and not after.isdigit() and not re.search(r"\d\.?$", before):
                return True
        return True

    @cached_property
    def _quantities(self) -> set[str]:
        from vouch_core.kb.triage.wording import quantities

        words = re.findall(r"[$€£]?\w+(?:[.,:]\d\w*)*|%", self.text)
        starts = {word for word in set(words) if word in quantities.STARTERS or not word.isalpha()}
        phrases = {tuple(words[at : at + 4]) for at, word in enumerate(words) if word in starts}
        return {found.key for phrase in phrases if (found := quantities.read(list(phrase), 0))}
