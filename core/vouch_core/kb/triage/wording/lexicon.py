"""What a word means, from `lexicon.txt` and a stemmer."""

import re
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from whoosh.lang.porter2 import stem as porter


class Kind(IntEnum):
    """Those from `NAME` on are values: things that a fact can change."""

    FILLER = 0
    AUXILIARY = 1
    NEGATION = 2
    LIGHT = 3
    VERB = 4
    QUALITY = 5
    ORDER = 6
    BOUND = 7
    NOUN = 8
    NAME = 9
    LITERAL = 10
    NUMBER = 11


class Sense(NamedTuple):
    key: str
    kind: Kind
    stem: str = ""
    # Every meaning of the word, each with whether the word is its opposite.
    meanings: tuple[tuple[str, bool], ...] = ()
    negates: bool = False
    # The set of alternatives that it belongs to, such as `weekday`, `scope 2` or `duration`.
    family: str = ""


_SPELLINGS = re.compile(r"(?<=[a-z]{3})(?:(is)(?=e[sdr]?$|ing$|ations?$)|our(?=s?$|ed$|ing$|ite))")
_DOERS = ("er", "ers", "or", "ors")
# Forms that a stemmer cannot join.
_SAME = dict(
    pair.split(":")
    for pair in (  # noqa: SIM905
        "licence:license programme:program centre:center catalogue:catalog analyse:analyze "
        "built:build rebuilt:rebuild sent:send shown:show seen:see thrown:throw threw:throw "
        "hidden:hide broken:break broke:break forbidden:forbid paid:pay sold:sell bought:buy "
        "chosen:choose chose:choose frozen:freeze caught:catch lost:lose won:win began:begin "
        "begun:begin drawn:draw driven:drive fed:feed led:lead told:tell taught:teach spent:spend "
        "brought:bring grown:grow grew:grow worn:wear eaten:eat met:meet meant:mean torn:tear "
        "overridden:override overwritten:overwrite rewritten:rewrite undone:undo "
        "children:child indices:index people:person analyses:analysis retrieval:retrieve "
        "retention:retain submission:submit description:describe subscription:subscribe "
        "verification:verify notification:notify modification:modify classification:classify "
        "conversion:convert decision:decide resolution:resolve execution:execute failure:fail "
        "delivery:deliver recovery:recover signature:sign storage:store usage:use expiry:expire"
    ).split()
)


# Words that a stemmer would join with another meaning: `optional` with `option`, and so on.
_APART = {
    word + ending: word + "'"
    for word in (  # noqa: SIM905
        "optional author engineer operator customer objective tops terminal stateful serial "
        "important integration integrity windows relative responsible valid synchronous permissive "
        "dependable international identity acceptance production activity initial respective "
        "computer ios general experimental exception organization universe news"
    ).split()
    for ending in ("", "s", "ly")
}


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if len(word) > 30 or not (word.isascii() and word.isalpha()):
        return word
    if word in _APART:
        return _APART[word]
    if len(word) == 3 and word[2] == "s" and word[1] not in "aeiosu":
        return word[:2]
    word = _SPELLINGS.sub(lambda found: "iz" if found[1] else "or", _SAME.get(word, word))
    stemmed: str = porter(word)
    return stemmed


def _inflections(word: str) -> set[str]:
    if word[0] == "=" or "_" in word:
        return {word}
    root = word.removesuffix("e")
    endings = [word, word + "s", word + "es", word[:-1] + "ies", word[:-1] + "ied"]
    endings += (base + ending for base in (root, word + word[-1]) for ending in ("ed", "ing"))
    return {"=" + form for form in endings}


class Lexicon:
    def __init__(self, source: str) -> None:
        self._exact: dict[str, Sense] = {}
        self._stemmed: dict[str, Sense] = {}
        self._phrases: dict[str, list[tuple[str, ...]]] = {}
        self._aliases: dict[str, list[str]] = {}
        section = ""
        for number, line in enumerate(source.splitlines()):
            if line.startswith("["):
                section = line.strip("[]")
            elif line and not line.startswith("#"):
                self._read(section, line, number)
        for phrases in self._phrases.values():
            phrases.sort(key=len, reverse=True)

    def sense(self, word: str) -> Sense:
        """The sense of a lower-case word, or of a phrase joined with `_`."""
        root = stem(word)
        exact, stemmed = self._exact.get(word), self._stemmed.get(root)
        if exact and stemmed and exact.kind >= Kind.LIGHT:
            return exact._replace(meanings=exact.meanings + stemmed.meanings)
        if stemmed and stemmed.kind == Kind.VERB and word[len(root) :] in _DOERS and not exact:
            return Sense(stemmed.key, Kind.NOUN, root)
        if known := exact or stemmed:
            return known
        if word.endswith("ly") and len(word) > 5:
            return Sense(root, Kind.QUALITY, root)
        return Sense(root, Kind.VERB if word.endswith("ed") else Kind.NOUN, root)

    def knows(self, word: str) -> bool:
        return word in self._exact or stem(word) in self._stemmed

    def aliases(self, key: str) -> list[str]:
        """The other spellings of a name: `postgresql` and `pg` for `postgres`."""
        return self._aliases.get(key, [])

    def phrases(self) -> list[tuple[str, ...]]:
        return [phrase for phrases in self._phrases.values() for phrase in phrases]

    def phrases_from(self, word: str) -> list[tuple[str, ...]]:
        """The phrases that may start with `word`, longest first."""
        return self._phrases.get(stem(word), [])

    def _read(self, section: str, line: str, number: int) -> None:
        if section in ("filler", "auxiliary", "negation"):
            kind = Kind[section.upper()]
            for word in line.split():
                self._add("=" + word.lstrip("="), Sense(word, kind, negates=kind == Kind.NEGATION))
        elif section in ("scope", "choice"):
            family, _, members = line.rpartition(": ")
            for member in members.split():
                names = member.lstrip("=").split("=")
                kind = Kind.NAME if family else Kind.NOUN
                sense = Sense(names[0], kind, family=family or f"scope {number}")
                self._aliases[names[0]] = names[1:]
                for name in names:
                    self._add("=" + name if family or member[0] == "=" else name, sense)
                    if family == "weekday":
                        self._add(f"={name}s", sense)
        else:
            kind, key = (
                Kind[section.rstrip(" !").upper()],
                f"{line.split()[0].lstrip('=')}#{number}",
            )
            for side, words in enumerate(line.split(" / ")):
                negates = bool(side) and section.endswith("!")
                meanings = ((key, bool(side) and not negates),)
                for word in words.split():
                    # A light verb's nouns are not light: `migration` is a topic.
                    for form in _inflections(word) if kind == Kind.LIGHT else [word]:
                        self._add(form, Sense(key, kind, "", meanings, negates), word.lstrip("="))

    def _add(self, entry: str, sense: Sense, base: str = "") -> None:
        word = entry.lstrip("=")
        root = stem(base or word)
        if "_" in word:
            parts = tuple(word.split("_"))
            self._phrases.setdefault(stem(parts[0]), []).append(parts)
        exact = entry[0] == "=" or "_" in word
        table, name = (self._exact, word) if exact else (self._stemmed, root)
        if known := table.get(name):
            family = known.family or sense.family
            sense = known._replace(meanings=known.meanings + sense.meanings, family=family)
        table[name] = sense._replace(stem=root)


@cache
def lexicon() -> Lexicon:
    return Lexicon(Path(__file__).with_name("lexicon.txt").read_text(encoding="utf-8"))
