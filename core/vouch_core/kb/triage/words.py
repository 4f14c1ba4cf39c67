"""The words of a text: those that give its subject, and its values."""

import re
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from vouch_core.english import STOP_WORDS
from vouch_core.query.words import find_words, stems

MAX_CHARACTERS = 2000
"""How much of a text is compared word by word."""

CODE = r"`([^`]+)`"
_MARKUP = r"\*\*([^*\s/][^*]{0,200})\*\*|\b_([^_\s][^_]{0,200})_\b|<(https?://[^\s<>]{1,500})>"


class Token(NamedTuple):
    text: str
    is_value: bool
    """A number, name, path or piece of code, which an update would replace."""


@lru_cache(maxsize=16_384)
def subject_words(text: str) -> frozenset[str]:
    """The stems of all but the commonest words. `readFile` counts as two."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text[:MAX_CHARACTERS]).lower()
    words = {word[0] for word in find_words(spaced)} - STOP_WORDS
    return frozenset(filter(None, stems(words)))


def keys_of(text: str) -> set[int]:
    """Hashes of the subject words, so that an index holds no text."""
    return {identity(text), *map(_hash, subject_words(text))}


def identity(text: str) -> int:
    """A key that only the same words in the same order share."""
    return _hash("=" + " ".join(text.casefold().split()))


@lru_cache(maxsize=50_000)
def _hash(key: str) -> int:
    return crc32(key.encode(errors="replace"))


@lru_cache(maxsize=1024)
def tokens(text: str) -> tuple[Token, ...]:
    """The words in order, without articles, emphasis or sentence punctuation. Code stays exact."""
    found: list[Token] = []
    if "`" not in text:
        text = re.sub(r"(?<![^ (])'([^']{1,80})'(?!\w)", r"`\1`", text)
    for place, part in enumerate(re.split(rf"{CODE}[.,;:]?", text)):
        if place % 2:
            found += (Token(word, True) for word in part.split())
            continue
        part = re.sub(_MARKUP, lambda found: found[found.lastindex or 0], part.replace("’", "'"))
        part = re.sub(r"(?i)\b(ca)nnot\b|\b(\w{2,6})n't\b", r"\1\2 not", part)
        starts_sentence = not found
        for written in re.findall(r"[()]|[^\s()—]+", part):
            word = written.strip('"“”').rstrip('.,;:!。"”') or written
            is_title = word.istitle() and word[0].isalpha() and not re.search(r"\d", word)
            is_name = is_title and not starts_sentence and word.lower() not in STOP_WORDS
            starts_sentence = written.endswith((".", ":", "!"))
            if is_title or word.lower() in STOP_WORDS:
                word = word if is_name or (word == "A" and found) else word.lower()
            if word not in ("a", "an", "the", "please"):
                found.append(Token(word, is_name or looks_like_code(word)))
    return tuple(found)


@lru_cache(maxsize=10_000)
def looks_like_code(word: str) -> bool:
    return bool(re.search(r"[\d_=@$]|^[-./~]+\w|\w\w\.\w|\w/\w*[/.]|/$|[A-Za-z][A-Z]", word))
