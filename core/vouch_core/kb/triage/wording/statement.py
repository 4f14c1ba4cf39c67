"""A sentence as terms: what each means, where it stands, and whether it is denied."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from vouch_core.kb.triage.wording import quantities
from vouch_core.kb.triage.wording.lexicon import Kind, Sense, lexicon, stem

MAX_CHARACTERS = 2000

_TOKEN = re.compile(
    r"`[^`]+`|(?:(?<![\w)])(?:--?|[~.]{0,2}/|[.#@$€£^~]))?\w"
    r"(?:[\w+#%]|[-./:=@'*]+(?=\w)|(?<=\d),(?=\d{3}))*"
    r"(?:\(\))?|[<>!]=|[,;:.!?()\n—<>]|[≤≥%]"
)
_CONTRACTION = re.compile(r"(?i)\b(?:(can)no|(ca|wo|sha|[a-z]{2,6}?)n')t\b|'(?:s|re|ve|ll|d)\b")
_SHAPES = re.compile(
    r"(?P<command>\S+ )|(?P<option>-)|(?P<address>\w+://|[\w.]+@\w)|(?P<call>.*\(\)$)"
    r"|(?P<path>.*/|.*\.[a-z]{2,4}$)"
)
_SYMBOLS = {
    "<": "below",
    "<=": "max",
    "≤": "max",
    ">": "above",
    ">=": "min",
    "≥": "min",
    "!=": "not",
}
_BOUND_BEFORE_NUMBER = {"over": "above", "under": "below", "past": "above", "within": "max"}
_BREAKS = frozenset(
    ["", *";:.!?\n—()", "but", "because", "so", "since", "whereas", "although", "though", "which"]
)
_PREPOSITIONS = frozenset(
    "in into on onto at to with via through using by from as for of under per during than "  # noqa: SIM905
    "against behind".split()
)
_COMMANDS = frozenset(
    "make npm pnpm yarn cargo git go docker kubectl just pip uv poetry rake gradle mvn helm".split()  # noqa: SIM905
)
_CHANGES = frozenset(map(stem, ("switched", "moved", "migrated", "changed", "raised", "bumped")))
_CHANGES |= frozenset(map(stem, ("lowered", "increased", "reduced", "renamed", "upgraded", "went")))
_PREFERENCES = frozenset(map(stem, ("prefer", "favor", "choose", "chose", "pick", "recommend")))
_WEIGHTS = {Kind.LIGHT: 0.25, Kind.VERB: 0.8, Kind.QUALITY: 0.8, Kind.ORDER: 0.3, Kind.BOUND: 0.3}


@dataclass(slots=True, eq=False)
class Term:
    word: str
    sense: Sense
    key: str
    kind: Kind
    weight: float
    place: int
    clause: int
    # The preposition or auxiliary that leads its phrase, as `in` does for `in the old bucket`.
    lead: str
    # No filler or punctuation stands between it and the term before.
    joined: bool
    # It is what the sentence turns down: the `npm` of `pnpm, not npm`.
    displaced: bool
    in_subject: bool = False


class Statement(NamedTuple):
    terms: tuple[Term, ...]
    keys: frozenset[str]
    # The numbers of the clauses that an odd count of negations denies.
    denied: frozenset[int]
    words: tuple[str, ...]


def normalise(text: str) -> str:
    text = text[:MAX_CHARACTERS].replace("```", "`").replace("``", "`")
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("−", "-")
        text = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    return text


@lru_cache(maxsize=4096)
def parse(text: str) -> Statement:
    text = normalise(text)
    if "'" in text or "annot" in text:
        text = _CONTRACTION.sub(_expand, text)
    written = [part for token in _TOKEN.findall(text) for part in _split(token)]
    return _Parser(written).statement()


def _expand(found: re.Match[str]) -> str:
    verb = (found[1] or found[2] or "").lower()
    return {"ca": "can", "wo": "will", "sha": "shall"}.get(verb, verb) + " not" if verb else ""


@lru_cache(maxsize=20_000)
def _split(token: str) -> tuple[str, ...]:
    """`thread-safe` and `90-day` are two words; `us-east-1` and `--dry-run` are one."""
    if re.fullmatch(r"(?:\d+|[^\W\d_]+)(?:-[^\W\d_]+)+|\d{1,3}-\d{1,3}", token):
        return tuple(token.split("-"))
    if rate := re.fullmatch(r"(\w+)/(s|sec|second|min|minute|hour|day|week|month|year)", token):
        return rate[1], "per", rate[2]
    return (_SYMBOLS.get(token, token),)


@lru_cache(maxsize=20_000)
def sense_of(token: str, opens_sentence: bool = False) -> Sense:
    """The sense of a token as it is written, since capitals and punctuation mark values."""
    word = token.lower()
    if re.fullmatch(r"`?-[A-Z]`?", token):
        return _literal(token.strip("`"))
    if token[0] == "`":
        word = " ".join(word.strip("`").split())
        if word.isalpha() or lexicon().knows(word):
            return Sense(word, Kind.LITERAL, stem(word))
        return _literal(word)
    sense = lexicon().sense(word)
    known = lexicon().knows(word)
    if not word.isalpha() and not known:
        return _literal(word)
    if token == "May" and not opens_sentence:
        return Sense("may", Kind.NAME, "may", family="month")
    if token == "None" and not opens_sentence:
        return sense_of("`none`")
    if token == "Go" and not opens_sentence:
        return lexicon().sense("golang")
    if len(token) > 2 and token[-1] == "s" and token[:-1].isupper():
        return sense_of(token[:-1])
    if token.isupper() and word in ("get", "put", "post", "patch", "delete", "head"):
        return Sense(word, Kind.NOUN, word, family="scope of requests")
    if not known and not token[opens_sentence:].islower() and token != word and len(token) > 1:
        return sense._replace(kind=Kind.NAME)
    return sense


def _literal(word: str) -> Sense:
    shape = _SHAPES.match(word)
    key = word.removesuffix("()").removeprefix("./")
    return Sense(key, Kind.LITERAL, word, family=(shape and shape.lastgroup) or "")


@lru_cache(maxsize=20_000)
def _phrases_from(word: str) -> list[tuple[str, ...]]:
    return lexicon().phrases_from(word)


class _Parser:
    def __init__(self, written: list[str]) -> None:
        self.written = written
        self.words = [token.lower() for token in written]
        self.terms: list[Term] = []
        self.denied: set[int] = set()
        self.clause = 0
        self.lead = ""
        self.joined = False
        self.displacing = False
        # How many terms came before the first auxiliary or negation.
        self.verb_at: int | None = None

    def statement(self) -> Statement:
        at = 0
        while at < len(self.words):
            at = self._step(at)
        self._mark_subject()
        keys = frozenset([term.key for term in self.terms])
        return Statement(tuple(self.terms), keys, frozenset(self.denied), tuple(self.words))

    def _word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def _step(self, at: int) -> int:
        word = self.words[at]
        if word in _BREAKS or word in (",", "and"):
            if word in _BREAKS or self._starts_clause(at):
                self.clause += 1
            self.lead, self.joined, self.displacing = "", False, False
            return at + 1
        if skip := self._displaces(at):
            self.displacing, self.joined = True, False
            return at + skip
        sense, end = self._sense_at(at)
        if sense.negates or (word == "until" and self.clause in self.denied):
            self.denied ^= {self.clause}
        if sense.kind > Kind.NEGATION:
            self._add(" ".join(self.written[at:end]), sense)
            if word in ("using", "use", "uses"):
                self.lead = "with"
            return end
        self.joined = False
        if sense.kind != Kind.FILLER and self.verb_at is None and word != "non":
            self.verb_at = len(self.terms)
        if word in _PREPOSITIONS or sense.kind == Kind.AUXILIARY:
            self.lead = word
            self.displacing &= word == "of" or not self.terms or not self.terms[-1].displaced
        return end

    def _add(self, word: str, sense: Sense) -> None:
        kind, terms = sense.kind, self.terms
        weight = 0.4 if sense.key.startswith(("require#", "allow#")) else _WEIGHTS.get(kind, 1.0)
        place = (len(terms), self.clause, self.lead, self.joined, self.displacing)
        terms.append(Term(word, sense, sense.key, kind, weight, *place))
        self.joined = True

    def _starts_clause(self, at: int) -> bool:
        following = self._word(at + 1)
        return following in ("never", "always", "do", "avoid", "must") and bool(self.terms)

    def _displaces(self, at: int) -> int:
        """How many words at `at` introduce the alternative that is turned down."""
        word = self.words[at]
        if word in ("instead", "rather"):
            return 2 * (self._word(at + 1) in ("of", "than"))
        if word == "not":
            return self._word(at - 1) in (",", "and", "(", "—")
        if word in ("replaced", "swapped") and "with" in self.words[at : at + 5]:
            return self._word(at + 1) != "with"
        if word == "over" or (word == "to" and self._word(at - 1) in ("preferred", "preferable")):
            return any(term.sense.stem in _PREFERENCES for term in self.terms[-8:])
        if word == "from" and "to" in self.words[at : at + 6]:
            return any(term.sense.stem in _CHANGES for term in self.terms[-8:])
        return word in ("formerly", "previously") and at > 0

    def _sense_at(self, at: int) -> tuple[Sense, int]:
        words, word = self.words, self.words[at]
        for phrase in _phrases_from(word):
            end = at + len(phrase)
            if self._word(at + 1).startswith(phrase[1]) and self._spells(at, phrase):
                return lexicon().sense("_".join(phrase)), end
        if (word in quantities.STARTERS or not word.isalpha()) and (
            found := quantities.read(words, at)
        ):
            return Sense(found.key, Kind.NUMBER, found.key, family=found.dimension), found.end
        if word in _BOUND_BEFORE_NUMBER and self._number_follows(at):
            return lexicon().sense(_BOUND_BEFORE_NUMBER[word]), at + 1
        if word in _COMMANDS and (end := self._command_end(at)):
            return sense_of(f"`{' '.join(words[at:end])}`"), end
        if word == "go" and self._word(at + 1)[:1].isdigit():
            return lexicon().sense("golang"), at + 1
        return sense_of(self.written[at], at == 0 or words[at - 1] in ".!?:\n"), at + 1

    def _spells(self, at: int, phrase: tuple[str, ...]) -> bool:
        rest = self.words[at + 1 : at + len(phrase)]
        if phrase[-1] in ("to", "on") and phrase[0] in ("limited", "is", "are"):
            # `limited to 5` is a bound and `limited to admins` is not; `is on` must end its phrase.
            after = self._word(at + 2)
            if self._number_follows(at + 1) or (
                phrase[1] == "on" and after not in (*_BREAKS, "by", "in", "for")
            ):
                return False
        tail = " ".join(phrase[1:])
        return " ".join(rest) in (tail, tail + "s", tail + "ing", tail + "ed")

    def _number_follows(self, at: int) -> bool:
        return at + 1 < len(self.words) and quantities.read(self.words, at + 1) is not None

    def _command_end(self, at: int) -> int:
        """Where an unquoted command such as `make check` ends, or 0 if this is not one."""
        before, word, target = self._word(at - 1), self.words[at], self._word(at + 1)
        if not target[:1].isalpha() or sense_of(target).kind <= Kind.NEGATION:
            return 0
        if self.written[at] != word or (
            word in ("make", "go", "just")
            and stem(before) not in ("run", "with", "use", "via", "need", "requir", "is", ":", "")
        ):
            return 0
        return at + 2 + (target == "run" and self._word(at + 2)[:1].isalpha())

    def _mark_subject(self) -> None:
        terms = self.terms
        if not terms or self.words[0] in ("we", "you", "i") or self._is_command():
            return
        end = self.verb_at if self.verb_at is not None and self.verb_at <= 5 else len(terms)
        for before, term in pairwise(terms[:end]):
            word = term.word.lower()
            plural = before.word.endswith("s")
            is_verb = term.kind in (Kind.LIGHT, Kind.VERB) and (
                word.endswith(("s", "ed")) or plural
            )
            unknown_verb = term.kind == Kind.NOUN and word.endswith("s") and not plural
            if term.joined and (is_verb or unknown_verb) and term.place + 1 != self.verb_at:
                following = terms[term.place + 1 : term.place + 2]
                if not (following and following[0].joined and _is_plain_verb(following[0])):
                    end = term.place
                    break
        if end == len(terms) and self.verb_at != end:
            end = 1
        for term in terms[:end]:
            term.in_subject = True

    def _is_command(self) -> bool:
        """`Log request ids` is a command; `Log files are kept` and `Log files expire` are not."""
        first, *rest = self.terms[:4]
        if self.words[0] == "always":
            return True
        if not first.word.lower().startswith(self.words[0]) or first.word.endswith(("s", "ing")):
            return False
        if rest and not rest[0].joined and not rest[0].lead and self.verb_at != 1:
            return True
        if not _is_plain_verb(first) or (self.verb_at or 9) <= 3:
            return False
        if first.kind == Kind.LIGHT and first.key.startswith(("use#", "run#", "store#", "set#")):
            return True
        verbs = [term for term in rest if term.joined and term.kind in (Kind.LIGHT, Kind.VERB)]
        return all(term.place + 1 == len(self.terms) for term in verbs)


def _is_plain_verb(term: Term) -> bool:
    return term.kind in (Kind.LIGHT, Kind.VERB) and not term.word.endswith(("s", "ed", "ing"))
