"""Text as the full-text index sees it."""

import re
import sqlite3
import threading
from collections.abc import Iterable
from functools import cache, lru_cache

TOKENIZER = "porter unicode61 remove_diacritics 2"

# Scripts without spaces between words: Thai, Lao, Burmese, Khmer, kana, Han and Hangul.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\uff66-\uff9d\U00020000-\U000323af"
)
_EMOJI = "\u2600-\u27bf\u2b50\U0001f000-\U0001faff"
_SIGN = r"(?<=[A-Za-z])(?:\+\+|#(?!\w))"
_SIGN_WORDS = {"++": " 0plus ", "#": " 0sharp "}
# What Porter's algorithm strips. A prefix that reaches into one is longer than its word's stem.
_ENDINGS = (
    "ing ings ed es ies ied ly er ers ment ments ement ent ently ant ance ence ancy ency able ably "
    "ible ability ibility al ally ality alism alize alized ate ated ately ating ation ational ator "
    "ative ic ical ically icate ication icity ion ional ism ity ities ive ively iveness ivity ize "
    "ized izer izing ization ous ously ousness ful fully fulness ness"
)


class _Spellings(dict[int, str]):
    """A `str.translate` table that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if _within(character, UNSPACED):
            character = f" {character} "
        elif _within(character, _EMOJI):
            character = f" 0x{code:x} "
        elif 0xD800 <= code <= 0xDFFF or 0xFE00 <= code <= 0xFE0F:
            character = " "
        self[code] = character
        return character


def _within(character: str, ranges: str) -> bool:
    # Compiling such wide ranges into a pattern would cost every command milliseconds.
    spans = re.findall("(.)(?:-(.))?", ranges)
    return any(first <= character <= (last or first) for first, last in spans)


_SPELLINGS = _Spellings()


def indexable(text: str) -> str:
    """`text` as it goes into an FTS5 table, and into a query of one.

    Each CJK character and emoji becomes a word, so that any run of them is found as a phrase.
    `C++` and `C#` stay apart from `C`.
    """
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFKC", text).translate(_SPELLINGS)
    if "++" in text or "#" in text:
        text = re.sub(_SIGN, lambda sign: _SIGN_WORDS[sign[0]], text)
    return text.replace("\0", " ")


def is_searchable(text: str) -> bool:
    return any(map(str.isalnum, indexable(text)))


@cache
def _word(all_spaced: bool) -> re.Pattern[str]:
    if all_spaced:
        return re.compile(f"(?:[^\\W_]+[\u0300-\u036f]*)+|{_SIGN}")
    single = f"[{UNSPACED}{_EMOJI}][\u3099\u309a\uff9e\uff9f]?"
    return re.compile(f"{single}|(?:[^\\W_{UNSPACED}][\u0300-\u036f]*)+|{_SIGN}")


def find_words(text: str) -> list[re.Match[str]]:
    """Where in the original `text` the index's words lie."""
    all_spaced = text.isascii() or len(text.translate(_SPELLINGS)) == len(text)
    return list(_word(all_spaced).finditer(text))


_stems: dict[str, str] = {}
_stemming = threading.Lock()


@cache
def _stemmer() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.execute(f"CREATE VIRTUAL TABLE t USING fts5(word, tokenize='{TOKENIZER}')")
    db.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(t, instance)")
    return db


def stems(words: Iterable[str]) -> list[str]:
    """What the index stores for each word. SQLite is asked, so the two cannot disagree."""
    global _stems
    words = list(words)
    known = _stems = _stems if len(_stems) < 100_000 else {}
    if new := list({word for word in words if word not in known}):
        spelled = [_SIGN_WORDS.get(word) or indexable(word) for word in new]
        with _stemming:
            db = _stemmer()
            try:
                db.executemany("INSERT INTO t(rowid, word) VALUES (?, ?)", enumerate(spelled))
                found = dict(db.execute("SELECT doc, term FROM terms WHERE offset = 0"))
            finally:
                db.rollback()
        known.update({word: found.get(number, "") for number, word in enumerate(new)})
    return [known[word] for word in words]


@lru_cache(maxsize=256)
def prefix_forms(prefix: str) -> tuple[str, tuple[str, ...]]:
    """How to find words that start with `prefix` in an index of stems.

    Returns a spelling to search as a prefix, and whole words to search besides. FTS5 stems a
    prefix too, so `key*` would be `kei*` and miss "keyboard"; a final `e` shields it.
    """
    prefix = prefix.lower()
    if len(prefix) < 3 or not prefix.isalpha():
        return prefix, ()
    words = [prefix, prefix + "e", prefix + "ing"]
    for ending in _ENDINGS.split():
        words += [
            prefix + ending[size:]
            for size in range(1, len(ending))
            if prefix.endswith(ending[:size])
        ]
    stem, shielded = stems(words[:2])
    start, start_stem = (prefix, stem)
    if stem != prefix and len(shielded) == len(prefix):
        start, start_stem = words[1], shielded
    by_stem = dict(zip(stems(words), words, strict=True))
    return start, tuple(word for stem, word in by_stem.items() if not stem.startswith(start_stem))
