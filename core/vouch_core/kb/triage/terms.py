"""The parts of a sentence that another could replace: code, names, numbers and opposite words."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from vouch_core.english import STOP_WORDS
from vouch_core.kb.triage import opposites, quantities
from vouch_core.kb.triage.clauses import NEGATION, Words, first_word, plain
from vouch_core.kb.triage.words import CODE, looks_like_code, subject_words

_MOST_TERMS = 24
_NOT_PROSE = rf"{CODE}|\]\([^)]*\)|https?://\S+"
_WORD = r"(?:[\w./@+#-]|(?<=\d),(?=\d{3})){0,200}[\w/+#]"
_NUMBER = r"v?\d[\d.,]*(?:-\d+)?\+?(?:-[a-z]+|[a-z]{1,2})?"
# A tool with no capital letter, as in `bundled with tsup`.
_MEANS = (
    r"\b(?:with|by|through|via|uses?|using|runs|is) ([a-z-]+)(?<!ing)(?<!ed)(?<!ly)(?<!s)"
    r"(?=[.,;]| and | for | now|$| \w+ly)"
)
_CLAUSE_END = r"[,;:—()]|\. "
# How many words a mark is as wide as.
_GAPS = {";": 6, ",": 2, ")": 1}


class Term(NamedTuple):
    kind: Literal["code", "name", "tool", "number", "opposite"]
    text: str
    before: str
    """The sentence up to it."""
    after: str
    scale: int = -1
    """For an opposite, its line in the table."""
    side: int = -1

    def is_like(self, other: "Term") -> bool:
        if self.kind == "opposite":
            return (self.scale, self.side) == (other.scale, other.side)
        return self.text.lower() == other.text.lower()

    def is_in(self, text: str) -> bool:
        if self.kind == "opposite":
            return any(map(self.is_like, terms(text)))
        if self.kind == "number":
            amounts = islice(quantities.find(self.text + self.after), 1)  # With its unit.
            return all(one.is_in(quantities.keys_in(text)) for one in amounts)
        lowered = text.lower()
        written = re.escape(self.text.lower().removesuffix("/").removesuffix("s") or self.text)
        # `Postgres` is in `PostgreSQL`, but code is exact.
        if re.search(written + "s?(?![a-z])" * (self.kind == "code"), lowered):
            return True
        # `PR` is in `pull request`.
        if self.text.isupper() and self.text.lower() in "".join(w[0] for w in lowered.split()):
            return True
        return self.kind != "code" and frozenset() < subject_words(self.text) <= subject_words(text)


class Place(NamedTuple):
    """What stands around a term in its clause."""

    previous: str
    """The word before it, however common."""
    next: Words
    """The first subject word after it."""
    is_negated: bool


@lru_cache(maxsize=4096)
def terms(text: str) -> tuple[Term, ...]:
    return tuple(islice(_terms(" ".join(text.split())), _MOST_TERMS))


@lru_cache(maxsize=4096)
def place_of(term: Term) -> Place:
    before = re.split(_CLAUSE_END, term.before)[-1].lower()
    after = re.split(_CLAUSE_END, term.after)[0]
    return Place(
        "".join(re.findall(r"[\w']+", before)[-1:]),
        first_word(plain(after).split()),
        bool(re.search(NEGATION, before)),
    )


def same_company(one: Term, other: Term) -> float:
    """How many words stand around both terms. The nearer they are, the more they count."""
    theirs = _nearness(other)
    return sum(theirs.get(word, 0) * (1 + near) for word, near in _nearness(one).items())


@lru_cache(maxsize=4096)
def _nearness(term: Term) -> dict[str, float]:
    found: dict[str, float] = {}
    before, after = (re.findall(r"[^\W_]+|[;,)]", side) for side in (term.before, term.after))
    for side in reversed(before), after:
        distance = 0
        for word in side:
            stems = subject_words(word)
            distance += _GAPS.get(word, bool(stems))
            for stem in stems:
                found[stem] = max(found.get(stem, 0), 2 / (1 + distance))
    return found


def _terms(text: str) -> Iterator[Term]:
    for code in re.finditer(CODE, text):
        yield Term("code", code[1], text[: code.start()], text[code.end() :])
    prose = re.sub(_NOT_PROSE, lambda found: "\0" * len(found[0]), text)
    tools = {found.start(1) for found in re.finditer(_MEANS, prose)}
    for found in re.finditer(_WORD, prose):
        word, before, after = found[0], text[: found.start()], text[found.end() :]
        lowered = word.lower()
        if re.fullmatch(_NUMBER, lowered) or lowered.partition("-")[0] in quantities.WORDS:
            yield Term("number", word, before, after)
        elif lowered in STOP_WORDS or after.startswith("'t"):
            continue
        elif looks_like_code(word) or (word[0].isupper() and re.search(r"[\w,`)] $", before[-2:])):
            yield Term("name", word, before, after)
        elif found.start() in tools:
            yield Term("tool", word, before, after)
    for scale, side, start, end in opposites.find(prose):
        yield Term("opposite", text[start:end], text[:start], text[end:], scale, side)
