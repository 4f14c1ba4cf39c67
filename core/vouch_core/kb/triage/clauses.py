"""Split a text into clauses, each of which asserts or denies something."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from vouch_core.kb.triage.words import CODE, MAX_CHARACTERS, subject_words

Words = frozenset[str]

NOT = (
    r"(?<![\w`-])(?:not|no longer|no|never|cannot|none|nothing|nobody|nowhere|hardly|neither|zero"
    r"|unlikely)(?![\w`-]|(?: \w+)? than| but | \w+ is too | uncommon| forget| hesitate)"
    r"|n't\b(?! uncommon| forget| hesitate)"
)
PERMISSION = r"\b(?:can|may|fine|ok|okay|acceptable|allowed|welcome|(?:feel )?free to|safe|good)\b"

_NEGATIVE_VERB = (
    r"(?<![\w`-])(?:(?:avoid|skip|bypass|forbid|bans\b|banned|blocked|prohibit|disabl|disallow"
    r"|exclud|exempt|ignor|omit|impossib|refrain|abstain|discourag|gitignor)\w*"
    r"|(?:(?<=is )|(?<=are )|(?<=turned ))(?:optional|off|gone|unnecessary|irrelevant)"
    r"|(?:leave|keep|stay)s?(?= (?:\S+ ){0,8}(?:out|off|away|alone|un\w+ed|unset)\b)"
    r"|blocks(?= (?:all|any|every|the) )|steer(?= clear)|hold(?= off))\b"
)
NEGATION = rf"{NOT}|{_NEGATIVE_VERB}|non-$|instead of|rather than|without|\bover (?!$)"
"""Any sign that what follows is not asserted."""
_EXCEPT = r"without|excluding|except|with the exception of|other than"
_CONTRAST = rf"instead of|rather than|in (?:preference to|place of)|with no|{_EXCEPT}"
_PREFER = r"(?:prefer|prioriti|favo|use|choo?se|pick|bias|default|wins?\b|preceden)"
_CONDITION = r"if|when|whenever|unless|until|once|where|whether|before|after"
_OVERRIDE = (
    r"\b(?:even (?:if|when|for|at|though|with|on|in|a)|anyway|regardless|freely|liberally|whatever"
    r"|wherever|anywhere|enough|sufficient|straight)"
)
_STATEMENT_END = (
    r"[.;:!?](?:\s|$)|[—\n]| (?:--?|–) "
    r"|(?<!`)\b(?:but|so|otherwise|because|since|while|though|as it|as they)\b"
)
_CLAUSE_START = (
    rf"\b(?=(?:{_CONDITION}|{_CONTRAST})\b)|(?<=`) (?=not `)|, (?=not |never )"
    rf"| (?=and (?:\w+ )?\w*(?:{NOT}|avoid)|(?:that|who) \w+ ?(?:{NOT}))"
)
# Verbs that stand in for one another, as in `needs tests`, `add tests` and `tests go in`.
_LIGHT = "require necessary needed expected want try keep add include run go goes still new ones"


class Clause(NamedTuple):
    text: str
    statement: str
    """The clause with its conditions and contrasts."""
    words: Words
    is_denial: bool = False
    denied: Words = frozenset()
    """The words that the negation governs."""
    verb: Words = frozenset()
    """The word that follows `not`."""
    contrasted: Words = frozenset()
    """In `indent with tabs, not spaces`, the words before the comma."""
    preferred: Words = frozenset()
    """In the same, `tabs`."""

    @property
    def subject(self) -> Words:
        return self.words | self.contrasted

    @property
    def code(self) -> Words:
        return words_of(" ".join(re.findall(CODE, self.text)))


@lru_cache(maxsize=16_384)
def words_of(text: str) -> Words:
    """The subject words, without those that only give a clause its sign or mood."""
    bare = re.sub(rf"{NOT}|{_NEGATIVE_VERB}|{PERMISSION}|(?<=\w{{5}})ly\b", " ", text)
    return subject_words(bare) - subject_words(_LIGHT)


@lru_cache(maxsize=1024)
def plain(text: str) -> str:
    """`text` in lower case and unwrapped, with each piece of code as one word."""
    text = text[:MAX_CHARACTERS].replace("’", "'")
    text = re.sub(r"(?i)❌(?!\W*(?:do ?n[o']t|never|avoid|no)\b)", " never ", text)
    items = re.split(r"(?m)^[ \t]*(?:[-*+]|\d+\.) ", text)
    text = "\n".join(" ".join(item.lower().split()) for item in items)
    text = re.sub(CODE, lambda code: "`" + re.sub(r"[\W_]", "", code[1]) + "`", text)
    return re.sub(r"[_*]+(?![^\W_])|(?<![^\W_])[_*]+", "", text)


@lru_cache(maxsize=4096)
def has_denial(text: str) -> bool:
    """Most texts have no sign of one, and are never split."""
    is_possible = re.search(rf"{NOT}|{_NEGATIVE_VERB}|{_CONTRAST}| over |prefer|favo", plain(text))
    return bool(is_possible) and any(clause.is_denial for clause in clauses(text))


def overrides(claim: str, passage: str) -> bool:
    """Whether the claim alone sets a condition aside, as with `even if`, `anyway` or `enough`."""
    return bool(re.search(_OVERRIDE, plain(claim))) and not re.search(_OVERRIDE, plain(passage))


@lru_cache(maxsize=1024)
def clauses(text: str) -> tuple[Clause, ...]:
    """The main clauses. A condition neither asserts nor denies, so it is left out."""
    found: list[Clause] = []
    for statement in _statements(plain(text)):
        for part in _parts(statement):
            if re.match(rf"(?:{_CONDITION}|as|that|who)\b", part):
                continue
            clause = _clause(part, statement, found[-1] if found else None)
            refers_back = not clause.words and re.search(r"\b(?:it|this|them)$", part)
            if clause.is_denial and refers_back and found:
                # `deploy.sh: never run this` denies what came before.
                found[-1] = found[-1]._replace(is_denial=True, denied=found[-1].words)
            elif clause.words or clause.is_denial:
                found.append(clause)
    return tuple(found)


def _statements(text: str) -> Iterator[str]:
    """Asides in brackets come last. Preferring one thing over another denies the other."""
    text = re.sub(rf"(\b{_PREFER}[^;.]{{0,200}}?) over (?!\d)", r"\1, not ", text)
    # A list's item comes with its lead-in, and a purpose says nothing of its own.
    text = re.sub(r"^never: ", "never ", re.sub(r"(?m)^(?:optional:|\(optional\)) ", "skip ", text))
    text = re.sub(r"(?<!\btry)(?<!\bbest) to avoid [^,;.]*|^to [^,;.]{1,80}, ", "", text)
    preferred = r"\b(?:prefer|favou?r) (?!to |of |\w+ing to )[^;.,]{0,200}?|preferred"
    text = re.sub(rf"({preferred}) to ", r"\1, not ", text)
    text = re.sub(r"\bthat (?:lacks?|ha(?:s|ve) no)\b", "without", text)
    text = re.sub(r" in favou?r of ", "; ", text)
    text = re.sub(rf" ?\(((?:{NOT})[^()]*)\)", r", \1,", text)
    aside = r" ?\(([^()]*)\)"
    for part in re.sub(aside, "", text), *re.findall(aside, text):
        yield from re.split(_STATEMENT_END, part)


def _parts(statement: str) -> Iterator[str]:
    """A comma ends a clause, unless it is in a list."""
    for stretch in re.split(_CLAUSE_START, statement):
        part, *rest = stretch.strip().split(", ")
        joined = (at for at, piece in enumerate(rest) if piece.startswith(("and ", "or ")))
        last_item = max(joined, default=-1) if len(rest) > 1 else -1
        for at, piece in enumerate(rest):
            is_item = at <= last_item and len(piece.split()) <= 5
            if is_item or re.fullmatch(r"or .*|(?:and )?`\w*`", piece):
                part += f", {piece}"
            else:
                yield part
                part = piece
        yield part


def _clause(text: str, statement: str, before: Clause | None) -> Clause:
    contrast = re.match(
        rf"(?:{_CONTRAST}|not|never(?= (?:`|(?:to|from|in|on|with|the|an?) )))(?!\w)", text
    )
    if contrast and before:
        words = words_of(text[contrast.end() :])
        is_exception = bool(re.match(_EXCEPT, text))
        # `Never merge without a review` asks for a review, as does `it fails without one`.
        is_denial = not (
            is_exception and (before.is_denial or re.search(r"fail|\bred\b", before.text))
        )
        preferred = _counterpart(text[contrast.end() :].split(), before.text.split()) - words
        return Clause(
            text, statement, words, is_denial, words - before.words,
            first_word(text[contrast.end() :].split()) if is_exception else frozenset(),
            contrasted=before.words, preferred=frozenset() if is_exception else preferred,
        )  # fmt: skip
    words = words_of(text)
    negation, verb = contrast or re.search(NOT, text), re.search(_NEGATIVE_VERB, text)
    if bool(negation) == bool(verb):
        return Clause(text, statement, words)
    # A negative verb may follow what it governs, as in `caching is disabled`.
    sign = negation or re.match(_NEGATIVE_VERB, text.removeprefix("and "))
    rest = sign.string[sign.end() :] if sign else ""
    denied = words_of(rest) if negation else words
    return Clause(text, statement, words, True, denied, first_word(rest.split()))


def _counterpart(rejected: list[str], host: list[str]) -> Words:
    """What a contrast prefers: code to code, `single` to `double quotes`, or else the last word."""
    if rejected[1:] and rejected[-1] in host[1:]:
        host = host[: host.index(rejected[-1], 1)]
    elif any("`" in word for word in rejected):
        host = [word for word in host if "`" in word] or host
    return first_word(reversed(host))


def first_word(words: Iterable[str]) -> Words:
    return next(filter(None, map(words_of, words)), frozenset())
