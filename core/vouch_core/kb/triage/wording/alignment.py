"""Pair the terms of two statements, and keep what is left over on each side."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from vouch_core.kb.triage.wording.lexicon import Kind, Sense, stem
from vouch_core.kb.triage.wording.statement import Statement, Term, sense_of

_NEGATING_PREFIXES = ("un", "non", "in", "im", "ir", "il", "dis", "de", "a", "anti", "mis")
# Past this many leftovers, two texts have too little in common for a closer look to matter.
_MAX_LOOSE_PAIRS = 400


class Pair(NamedTuple):
    new: Term
    old: Term
    opposed: bool = False


class Alignment:
    def __init__(self, new: Statement, old: Statement) -> None:
        self.pairs: list[Pair] = []
        self.new: list[Term] = []
        waiting: dict[str, list[Term]] = {}
        for term in old.terms:
            waiting.setdefault(term.key, []).append(term)
        for term in new.terms:
            if others := waiting.get(term.key):
                other = others[0]
                if len(others) > 1:
                    other = min(others, key=lambda other: other.sense.stem != term.sense.stem)
                others.remove(other)
                opposed = term.word != other.word and bool(relation(term.sense, other.sense))
                self.pairs.append(Pair(term, other, opposed))
            elif term.key not in old.keys or term.kind == Kind.NUMBER:
                self.new.append(term)
        self.old = [
            term
            for key, terms in waiting.items()
            for term in terms
            if key not in new.keys or term.kind == Kind.NUMBER
        ]
        self.old.sort(key=lambda term: term.place)
        paired = {term for pair in self.pairs for term in pair[:2]}
        # Further uses of a word that is already paired.
        self.repeats = [
            [term for term in side.terms if term not in paired and term.key in other.keys]
            for side, other in ((new, old), (old, new))
        ]
        if 0 < len(self.new) * len(self.old) <= _MAX_LOOSE_PAIRS:
            self._pair_loosely()
            self._pair_spelled_out(self.new, self.old, Pair)
            self._pair_spelled_out(self.old, self.new, lambda old, new: Pair(new, old))

    def _pair_loosely(self) -> None:
        for term in self.new[:]:
            for other in self.old:
                if (opposed := relation(term.sense, other.sense)) is not None:
                    self.pairs.append(Pair(term, other, opposed))
                    self.new.remove(term)
                    self.old.remove(other)
                    break

    def _pair_spelled_out(
        self, short: list[Term], long: list[Term], pair: Callable[[Term, Term], Pair]
    ) -> None:
        """Match one term with a run of words: a compound, an acronym or an unquoted command."""
        if len(long) < 2:
            return
        for term in short[:]:
            if term.kind != Kind.NUMBER and (run := _spelling(term, long)):
                self.pairs.append(pair(term, run[0]))
                short.remove(term)
                long[:] = [other for other in long if other not in run]


def fill_one_pattern_differently(new: list[str], old: list[str]) -> bool:
    """Two sentences of one pattern, with other things in two of its places, are not rewordings."""
    if len(new) != len(old):
        return False
    places = [place for place, word in enumerate(new) if word != old[place]]
    if not 2 <= len(places) <= 0.6 * len(new):
        return False
    new, old = ([word.strip(".,;:") or word for word in words] for words in (new, old))
    things, values = [], 0
    for place in places:
        if new[place] in old and old[place] in new:
            continue
        one, other = (sense_of(words[place], not place) for words in (new, old))
        low, high = sorted((one.kind, other.kind))
        if low >= Kind.NAME:
            values = 1
        elif (low == Kind.VERB or (low >= Kind.LIGHT and high == Kind.NOUN)) and high < Kind.NAME:
            alike = one.key == other.key or one.negates or other.negates
            if not alike and relation(one, other) is None:
                things.append(place)
    # Two neighbouring words may be one name.
    return sum(place - 1 not in things for place in things) + values >= 2


def relation(new: Sense, old: Sense) -> bool | None:
    """False for words that mean the same, True for opposites, and None for any others."""
    if new.stem == old.stem:
        return False
    if new.meanings and old.meanings:
        sides = [
            opposite != other_opposite
            for meaning, opposite in new.meanings
            for other, other_opposite in old.meanings
            if meaning == other
        ]
        if sides:
            return any(sides)
    if new.kind >= Kind.LITERAL or old.kind >= Kind.LITERAL or new.kind == old.kind == Kind.NAME:
        return None
    short, long = sorted((new.stem, old.stem), key=len)
    if short[-1:] == "'" or long[-1:] == "'":  # A word that is kept apart from its look-alikes.
        return True if long in ("non" + short, "un" + short) else None
    if long == "un" + short:
        return True
    if len(short) < 4 or short[:4] not in long:
        return None
    if long.endswith(short):
        prefix = long.removesuffix(short)
        return True if prefix in _NEGATING_PREFIXES else False if prefix in ("re", "auto") else None
    if long.startswith(short[: max(4, len(short) - 1)]) and len(long) - len(short) <= 4:
        return long.endswith("less")
    return None


def _spelling(term: Term, others: list[Term]) -> list[Term] | None:
    word = term.word.strip("`")
    if term.kind == Kind.LITERAL:
        parts = re.split(r"[ _-]+", word.lower().strip("-"))
        letters = "".join(parts)
        for start, first in enumerate(others):
            if letters.startswith(_letters(first)):
                for end in range(start + 2, start + len(parts) + 1):
                    if "".join(map(_letters, others[start:end])) == letters:
                        return others[start:end]
        return None
    if (acronym := word.removesuffix("s")).isupper() and len(acronym) > 1:
        start = "".join(other.word[0] for other in others).upper().find(acronym)
        run = others[start : start + len(acronym)]
        if start >= 0 and all(other.joined for other in run[1:]):
            return run
    for first, second in pairwise(others):
        lowered = first.word.lower()
        if word.lower().startswith(lowered) and stem(lowered + second.word) == term.sense.stem:
            return [first, second]
    return None


def _letters(term: Term) -> str:
    return re.sub(r"[ _`-]", "", term.word.lower())
