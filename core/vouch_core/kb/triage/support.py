"""Whether the text of a source bears a claim out."""

import re
from collections.abc import Sequence

from vouch_core.kb.triage import quantities
from vouch_core.kb.triage.comparison import compare
from vouch_core.kb.triage.opposites import inverts
from vouch_core.kb.triage.reversal import denying
from vouch_core.kb.triage.sources import SourceText
from vouch_core.kb.triage.words import CODE, MAX_CHARACTERS, subject_words, tokens

# The overlap from which a sentence of the source is taken to be the one that the claim is about.
_ABOUT = 0.3
# A sentence this close to the best may as well be the one.
_RIVAL = 0.75
# The overlap from which a sentence says what the claim does, apart from one value.
_RESTATED = 0.4
_MOST_VALUES = 4
# A tool with no capital letter, as in `bundled with tsup`.
_MEANS = (
    r"\b(?:with|by|through|via|uses?|using) ([a-z-]+)(?<!ing)(?<!ed)(?<!ly)(?<!s)"
    r"(?=[.,;]| and | now|$| \w+ly)"
)


def lacking(claim: str, sources: Sequence[SourceText]) -> list[str]:
    """The claim's numbers, names and commands that none of the sources has."""
    claim = claim[:MAX_CHARACTERS]
    # A writer may add `CI` of their own accord, but not `Redis`.
    values = [one.strip("`") for one in _values(claim) if not re.match(r"[A-Z]{1,4}s?(?:-|$)", one)]
    # A count in words, or `2 more`, may be the writer's own count of a list.
    counted = quantities.find(re.sub(r"\b\d+ more\b", "", claim))
    amounts = [found for found in counted if not found.written.isalpha()]
    for source in sources:
        values = [value for value in values if not source.implies(value)]
        amounts = [found for found in amounts if not found.is_in(source.amounts)]
    return list(dict.fromkeys([*values, *(found.written for found in amounts)]))


def departure(claim: str, quote: str) -> str | None:
    """How a claim reverses its quote or changes a value in it, if it does."""
    verdict = compare(claim, quote)
    if verdict.relation in ("conflict", "update"):
        return ", ".join(map(str, verdict.changes)) or "one denies what the other says"
    return None


def opposing(claim: str, sources: Sequence[SourceText]) -> str | None:
    """The sources' sentence that the claim is about, if it says otherwise."""
    claim = claim[:MAX_CHARACTERS]
    if not (rivals := _closest(claim, sources, _ABOUT)):
        return None
    if passage := denying(claim, rivals):
        return passage
    best = rivals[0]
    if _recounts(claim, rivals) or inverts(claim, best) or _names_another(claim, best, sources):
        return best
    unstated = [value for value in _values(claim) if not _has(best, value)]
    found = (_with_another_value(claim, value, sources) for value in unstated[:_MOST_VALUES])
    return next(filter(None, found), None)


def _closest(text: str, sources: Sequence[SourceText], least: float) -> list[str]:
    """The sentence most like `text`, then those that may as well be the one."""
    passages = (passage for source in sources for passage in source.passages(text))
    found = sorted(passages, key=lambda passage: -passage.overlap)
    if not found or found[0].overlap < least:
        return []
    return [passage.text for passage in found if passage.overlap >= _RIVAL * found[0].overlap]


def _recounts(claim: str, rivals: Sequence[str]) -> bool:
    """Whether the claim has a number that they all lack, and the first has one that it lacks."""
    claimed, stated = quantities.keys_in(claim), quantities.keys_in(" ".join(rivals))
    own = (found for found in quantities.find(claim) if found.written != "one")
    return not all(found.is_in(stated) for found in own) and not all(
        found.is_in(claimed) for found in quantities.find(rivals[0])
    )


def _names_another(claim: str, passage: str, sources: Sequence[SourceText]) -> bool:
    """Whether the claim names a tool that no source has, and drops a name that the passage has."""
    tools = (word for word in re.findall(_MEANS, claim) if subject_words(word))
    is_new = any(not any(source.mentions(word[:5]) for source in sources) for word in tools)
    return is_new and not all(_has(claim, value) for value in _values(passage))


def _with_another_value(claim: str, value: str, sources: Sequence[SourceText]) -> str | None:
    """The sentence that says the rest of the claim with another name, or code, for `value`."""
    rest = claim.replace(value, " ")
    rivals = _closest(rest, sources, _RESTATED)
    if not rivals or any(_has(rival, value) for rival in rivals):
        return None
    words, stated = subject_words(rest), subject_words(rivals[0])
    if len(words - stated) > 1 or len(words & stated) < 2 + len(words - stated):
        return None
    others = (other for other in _values(rivals[0]) if not _has(claim, other))
    return rivals[0] if any(_is_code(other) == _is_code(value) for other in others) else None


def _values(text: str) -> list[str]:
    """The code, with its backticks, and the names. Numbers are checked apart."""
    prose = (token.text for token in tokens(re.sub(CODE, "…", text)) if token.is_value)
    names = (name.removesuffix("'s") for name in prose if re.match(r"(?![~v]?\d).*[^\W\d]", name))
    return [*(code[0] for code in re.finditer(CODE, text)), *names]


def _is_code(value: str) -> bool:
    return value.startswith("`")


def _has(text: str, value: str) -> bool:
    """Whether the text has the value's words or, as with `PR`, words with those initials."""
    if value.isupper() and value in "".join(word[0] for word in text.upper().split()):
        return True
    words = subject_words(value)
    return words <= subject_words(text) if words else value in text
