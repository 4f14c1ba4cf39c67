"""The keys under which a text is found: hashes of its meanings, so an index holds no words."""

import re
import string
from functools import cache, lru_cache
from itertools import pairwise, repeat
from zlib import crc32

from vouch_core.kb.triage.wording import quantities
from vouch_core.kb.triage.wording.lexicon import Kind, lexicon
from vouch_core.kb.triage.wording.statement import normalise

_SPACES = str.maketrans(dict.fromkeys(string.punctuation, " "))


def identity(text: str) -> int:
    """A key that only the same words in the same order share."""
    return _hash("=" + " ".join(text.casefold().split()))


def keys_of(text: str) -> set[int]:
    words = normalise(text).lower().translate(_SPACES).split()
    phrases = _phrases()
    keys = {*map(_key, words), *map(phrases.get, pairwise(words), repeat(0)), identity(text)}
    keys.discard(0)
    return keys


def _hash(key: str) -> int:
    return crc32(key.encode(errors="replace")) or 1


@lru_cache(maxsize=100_000)
def _key(word: str) -> int:
    sense = lexicon().sense(re.sub(r"\W", "", word))
    if sense.kind <= Kind.NEGATION:
        return 0
    number = quantities.read([word], 0) if word in quantities.STARTERS else None
    return _hash(number.key if number else sense.key)


@cache
def _phrases() -> dict[tuple[str, str], int]:
    return {
        (first, second + ending): _hash(sense.key)
        for first, second, *rest in lexicon().phrases()
        if not rest and (sense := lexicon().sense(f"{first}_{second}")).kind > Kind.NEGATION
        for ending in ("", "s")
    }
