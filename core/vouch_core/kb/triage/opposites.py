"""Whether one text has the opposite word where another has its own, as `last` for `first`."""

import re

from vouch_core.kb.triage.clauses import NOT, Words, has_denial, plain, words_of

# With these the two sides may change places too: `A before B` is `B after A`.
_COMPARISONS = (
    ("before", "after|afterwards"),
    ("more|larger|longer|higher|faster", "less|fewer|smaller|shorter|lower|slower"),
)
_OPPOSITES = (
    ("first", "last|second"),
    ("same|identical|equal|equally|together", "different|differently|separate|separately"),
    ("automatic|automatically", "manual|manually|by hand"),
    ("most|all|every|always", "few|rare|rarely|some|sometimes"),
    ("all|every|everything|full|both|as well", "only(?!.* (?:if|when|once|after) )"),
    ("major", "minor"),
    ("true", "false"),
    ("mandatory|required", "optional"),
    ("single", "double|multiple|several"),
    ("parallel|concurrently", "serially|sequentially"),
    ("stable", "nightly|beta"),
    ("top|start|beginning", "bottom|end"),
    ("past", "present|imperative"),
    ("upper|uppercase|capital", "lower|lowercase"),
    ("public|publicly", "private|privately|internal"),
)
_PREFIXED = r"\b((?:un|dis|a(?=sync))(\w{4,}))"


def inverts(claim: str, passage: str) -> bool:
    """False where either has a negation, since `not before` is a way to say `after`."""
    if has_denial(claim) or re.search(NOT, plain(claim)) or passage.startswith("#"):
        return False
    claim, passage = plain(claim), plain(passage)
    prefixed = dict(re.findall(_PREFIXED, f"{claim} {passage}")).items()
    for pair in *_COMPARISONS, *_OPPOSITES, *prefixed:
        if not (own := _one_of(pair, claim)) or not (other := _one_of(pair, passage)):
            continue
        is_negated = re.search(rf"{NOT}|non-$", _clause_around(other)[0])
        if is_negated or _near(own).isdisjoint(_near(other)):
            continue
        if _compare_differently(own, other) if pair in _COMPARISONS else _differ(own, other):
            return True
    return False


def _one_of(pair: tuple[str, str], text: str) -> re.Match[str] | None:
    """Where the text has one of the pair, unless it has both."""
    found = list(re.finditer(rf"\b(?:({pair[0]})|({pair[1]}))\b", text))
    return found[0] if len({one.lastindex for one in found}) == 1 else None


def _differ(own: re.Match[str], other: re.Match[str]) -> bool:
    return own.lastindex != other.lastindex


def _compare_differently(own: re.Match[str], other: re.Match[str]) -> bool:
    (left, right), (other_left, other_right) = _sides(own), _sides(other)
    kept = len(left & other_left) + len(right & other_right)
    crossed = len(left & other_right), len(right & other_left)
    if _differ(own, other):
        return kept > sum(crossed)
    return all(crossed) and right.isdisjoint(other_right)


def _clause_around(word: re.Match[str], end: str = r"[,;:—]") -> tuple[str, str]:
    before, after = word.string[: word.start()], word.string[word.end() :]
    return re.split(end, before)[-1], re.split(end, after)[0]


def _near(word: re.Match[str]) -> Words:
    """The two subject words on each side."""
    before, after = ([*filter(None, map(words_of, side.split()))] for side in _clause_around(word))
    return frozenset().union(*before[-2:], *after[:2])


def _sides(word: re.Match[str]) -> tuple[Words, Words]:
    """What is compared with what. `Before B, A` reads as `A before B`."""
    left, right = _clause_around(word, r"[;:—]|\. ")
    right = right.rpartition(" than ")[2]
    if not words_of(left) and ", " in right:
        right, left = right.rsplit(", ", 1)
    return words_of(left) - words_of(right), words_of(right) - words_of(left)
