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
_RIVAL = 0.85
_MOST_VALUES = 4
_ACRONYM = r"(?:[a-z]+-)?[A-Z]{1,4}(?:s|ed)?(?:-|$)"
# A tool with no capital letter, as in `bundled with tsup`.
_MEANS = (
    r"\b(?:with|by|through|via|uses?|using|runs) ([a-z-]+)(?<!ing)(?<!ed)(?<!ly)(?<!s)"
    r"(?=[.,;]| and | for | now|$| \w+ly)"
)


def lacking(claim: str, sources: Sequence[SourceText]) -> list[str]:
    """The claim's numbers, names and commands that none of the sources has."""
    claim = claim[:MAX_CHARACTERS]
    # A writer may add `CI` of their own accord, but not `Redis`.
    values = [one.strip("`") for one in _values(claim) if not re.match(_ACRONYM, one)]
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
    closest, is_about = _closest(claim, sources)
    if passage := denying(claim, closest):
        return passage
    rivals = closest if is_about else []
    if rivals and (_recounts(claim, rivals) or inverts(claim, rivals[0])):
        return rivals[0]
    unstated = [value for value in _values(claim) if not (rivals and _has(rivals[0], value))]
    unstated += [word for word in re.findall(_MEANS, claim) if subject_words(word)]
    found = (_with_another_value(claim, value, sources) for value in unstated[:_MOST_VALUES])
    return next(filter(None, found), None)


def _closest(text: str, sources: Sequence[SourceText]) -> tuple[list[str], bool]:
    """The sentence most like `text` and its rivals, and whether `text` is surely about it."""
    passages = (passage for source in sources for passage in source.passages(text))
    found = sorted(passages, key=lambda passage: -passage.overlap)
    best = found[0].overlap if found else 0
    return [passage.text for passage in found if passage.overlap >= _RIVAL * best], best >= _ABOUT


def _recounts(claim: str, rivals: Sequence[str]) -> bool:
    """Whether the claim has a number that they all lack, and the first has one that it lacks."""
    claimed, stated = quantities.keys_in(claim), quantities.keys_in(" ".join(rivals))
    own = (found for found in quantities.find(claim) if found.written != "one")
    return not all(found.is_in(stated) for found in own) and not all(
        found.is_in(claimed) for found in quantities.find(rivals[0])
    )


def _with_another_value(claim: str, value: str, sources: Sequence[SourceText]) -> str | None:
    """The sentence that says the rest of the claim with another name, or code, for `value`."""
    if not (_is_code(value) or _is_unknown(value, sources)):
        return None
    rest = claim.replace(value, " ")
    rivals, is_about = _closest(rest, sources)
    if not is_about or any(_has(rival, value) for rival in rivals):
        return None
    if _is_code(value):
        return rivals[0] if _has_other_code(rivals[0], rest, value) else None
    # A plain word passes for a tool's name only in the place of a name.
    is_name = not value.islower() or not all(_has(claim, other) for other in _values(rivals[0]))
    return rivals[0] if is_name else None


def _is_unknown(name: str, sources: Sequence[SourceText]) -> bool:
    """`PRs`, `ORed` and `MIT-licensed` go by their start. Two letters may be the writer's own."""
    start = re.sub(r"^[a-z]+-(?=[A-Z])|(?<=[A-Z])(?:s|ed)$|-.*", "", name)[:5]
    return len(start) > 2 and not any(source.mentions(start) for source in sources)


def _has_other_code(passage: str, rest: str, code: str) -> bool:
    """Whether the passage says `rest` of other code. For like code a looser match will do."""
    others = [one for one in _values(passage) if _is_code(one) and not _has(rest, one)]
    words, stated = subject_words(rest), subject_words(passage)
    new = len(words - stated)
    # `web` may be short for `apps/web`.
    if any(_has(code, other) for other in others):
        return False
    if any(subject_words(other) & subject_words(code) for other in others):
        return new <= 3
    return bool(others) and new <= 1 and len(words & stated) >= 2 + new


def _values(text: str) -> list[str]:
    """The code, with its backticks, and the names. Numbers are checked apart."""
    prose = (token.text for token in tokens(re.sub(CODE, "…", text)) if token.is_value)
    names = (re.sub("'s?$", "", name) for name in prose if re.match(r"(?![~v]?\d).*[^\W\d]", name))
    return [*(code[0] for code in re.finditer(CODE, text)), *names]


def _is_code(value: str) -> bool:
    return value.startswith("`")


def _has(text: str, value: str) -> bool:
    """Whether the text has the value's words or, as with `PR`, words with those initials."""
    if value.isupper() and value in "".join(word[0] for word in text.upper().split()):
        return True
    words = subject_words(value)
    return words <= subject_words(text) if words else value in text
