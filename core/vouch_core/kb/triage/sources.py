"""Look things up in the text of a cited source."""

from __future__ import annotations

import io
import math
import re
from collections import Counter
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from vouch_core.kb.store import KnowledgeBase
from vouch_core.kb.triage import splitting
from vouch_core.storage.files import MIB

if TYPE_CHECKING:
    from vouch_core.kb.citations import Excerpt

MAX_SEARCHED_BYTES = 4 * MIB
_MAX_PASSAGES = 12
_MOST_FOLDERS = 12
_SETTINGS_FILE = (
    r"(?i)(?:file(?:\.py)?|\.(?:toml|json|ya?ml|ini|cfg|xml|gradle|kts|mod|mk|sh|rspec)"
    r"|mix\.exs|package\.swift|phpunit\.xml\.dist|^(?:scripts?|bin)/[\w-]+)(?::\d+)?$"
)
# The tools whose manifest has another name.
_MANIFESTS = {"go": "go.mod", "gradlew": "gradle", "mvn": "pom.xml", "mvnw": "pom.xml"}
# Added to each length, or a fragment would win by its two words.
_PADDING = 14
_HEADING_WEIGHT = 0.75


class Passage(NamedTuple):
    overlap: float
    start: int
    end: int
    text: str


def closest_passage(kb: KnowledgeBase, source_id: str, text: str) -> Excerpt | None:
    """The sentence of a source that is most like `text`, if any is. Raises `BadFile`."""
    from vouch_core.kb.citations import excerpt_at, read_source

    content = read_source(kb, source_id, MAX_SEARCHED_BYTES)
    if not content or b"\0" in content or not (found := _passages(content, text)):
        return None
    return excerpt_at(io.BytesIO(content), found[0].start, found[0].end, 1)


def _passages(content: bytes, text: str) -> list[Passage]:
    from vouch_core.kb.triage.words import subject_words

    wanted = subject_words(text)
    least = min(2, max(1, len(wanted) - 4))
    stretches = _likely_stretches(content, text)
    sentences = {one for stretch in stretches for one in _sentences(content, *stretch)}
    holders = Counter(word for *_, words in sentences for word in words & wanted)
    # A word that the source seldom uses says more about where the text comes from.
    weights = {word: math.log(2 + len(sentences) / max(1, holders[word])) for word in wanted}

    def overlap(sentence: str, words: frozenset[str]) -> float:
        share = math.fsum(weights[word] for word in words & wanted) / math.fsum(weights.values())
        share *= _HEADING_WEIGHT if re.match(r"#+ |\*\*[^*]+\*\*:?$", sentence) else 1
        return share * math.sqrt((len(wanted) + _PADDING) / (len(words) + _PADDING))

    found = [
        Passage(overlap(sentence, words), start, end, sentence)
        for start, end, sentence, words in sentences
        if len(words & wanted) >= least
    ]
    return sorted(found, key=lambda passage: (-passage.overlap, passage.start))[:_MAX_PASSAGES]


# Many proposals cite one source.
@lru_cache(maxsize=32)
def _sentences(content: bytes, start: int, end: int) -> list[tuple[int, int, str, frozenset[str]]]:
    from vouch_core.kb.triage.words import subject_words

    found = splitting.sentences(content, start, end)
    return [(first, last, text, subject_words(text)) for first, last, text in found]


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


def _mention_of(value: str) -> str:
    wanted = re.escape(" ".join(value.lower().split()).removesuffix("s") or "s")
    # `Postgres` is in `PostgreSQL`, but `src/app` is not in `src/app-tests`.
    end = r"s?(?!-?[a-z])" if re.search(r"[/.][\w.-]*\w$", value) else ""
    if value.isalpha() and value.islower():
        end = r"s?(?![a-z])"  # Nor is `develop` in `development`.
    return rf"{wanted}(?<![a-z]{wanted}){end}"


class SourceText:
    """A source, ready to be asked what it says. Its locator and title count as part of it."""

    def __init__(self, content: bytes, locator: str = "", title: str = "") -> None:
        self._content = content
        whole = f"{locator} {title} {content.decode(errors='replace')}"
        self._text = " ".join(whole.lower().replace("`", "").split())
        self.is_settings = bool(re.search(_SETTINGS_FILE, locator))

    def implies(self, command: str) -> bool:
        """A task file or manifest names only a part of a command: `test:` for `make test`."""
        is_task = self.is_settings and re.search(" |^vendor/bin/", command)
        words = re.findall(r"\w{3,}|^go", command) if is_task else []
        parts = [_MANIFESTS.get(word, word) for word in words]
        # Any Makefile's locator holds `make`, whether or not it has the target.
        if any(self.mentions(part) for part in {command.rstrip("…"), *set(parts) - {"make"}}):
            return True
        # A pattern, as `*_test.go` or `run <name>`, is given by its fixed parts.
        fixed = [
            part
            for part in re.split(r"\*+|<[\w -]+>|\.{3}|(?<=\()\)", command)
            if re.search(r"\w", part)
        ]
        if fixed and fixed != [command] and all(map(self.mentions, fixed)):
            return True
        # `Go/Rust` and `clippy::todo` are each two names.
        if re.fullmatch(r"[A-Z]\w*(?:/[A-Z]\w*)+|\w+::\w+", command):
            return all(map(self.mentions, re.split("/|::", command)))
        # `#[expect]` is in `#[expect(...)]`, and `_async` in `run_async`.
        if (bare := command.lstrip("_").rstrip("]}")) != command and len(bare) > 3:
            return self.mentions(bare)
        # A tree or a nested list names a folder and, apart from it, what is in it.
        path = re.fullmatch(r"(\S+/)([^/\s]+/?)", command)
        if not path or command.count("/") > _MOST_FOLDERS:
            return False
        return self.mentions(f" {path[2]}") and self.implies(path[1])

    def mentions(self, value: str) -> bool:
        """Whether it has a name, path or command, at the start of a word."""
        if re.search(_mention_of(value), self._text):
            return True
        # `macOS` is `Mac OS`. This search is slower, so it comes second.
        is_word = value.isalpha() and len(value) > 4
        spaced = "[ -]?".join(value.lower().removesuffix("s"))
        return is_word and bool(re.search(rf"\b{spaced}", self._text))

    @cached_property
    def amounts(self) -> set[str]:
        from vouch_core.kb.triage import quantities

        return quantities.keys_in(self._text)

    def passages(self, text: str) -> list[Passage]:
        """The sentences most like `text`, best first."""
        return _passages(self._content, text)
