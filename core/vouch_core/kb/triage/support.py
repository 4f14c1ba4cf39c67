"""Whether the text of a source bears a claim out."""

import re
from collections.abc import Sequence

from vouch_core.kb.triage import quantities
from vouch_core.kb.triage.comparison import compare, is_duplicate
from vouch_core.kb.triage.reversal import denying
from vouch_core.kb.triage.rivals import TOOLS
from vouch_core.kb.triage.sources import Passage, SourceText
from vouch_core.kb.triage.substitution import replacing
from vouch_core.kb.triage.words import CODE, MAX_CHARACTERS, tokens

# A sentence this close to the best may as well be the one that the claim is about.
_RIVAL = 0.75
# `An npm package`, `a bash script` and `to react` need not be the source's words.
_TOOLS = frozenset(TOOLS.split()) - {"npm", "bash", "react"}
# As in `pre-1.0`, `IPv6-capable`, `NumPy-style` and `Django's`.
_AFFIX = r"^(?i:pre|post|non)-|-(?:[a-z]+(?:ed|ble|ly|ic|ing|ant)|style|format|like)?$|'s?$"
_ACRONYM = (
    r"(?:[a-z]+-)?(?:[A-Z]{1,2}|ALL|AND|API|CLA|CLI|CSS|DCO|GUI|HTML|HTTP|IDE|JSON|LLM|MCP|NOT|RFC"
    r"|SDK|SQL|TDD|TOML|URL|UTC|UUID|WIP|YAML)(?:s|ed)?(?:-|$)"
)


def lacking(claim: str, sources: Sequence[SourceText]) -> list[str]:
    """The claim's numbers, names and commands that none of the sources has."""
    claim = claim[:MAX_CHARACTERS]
    # A writer may add `CI` of their own accord, but not `Redis`.
    values = [one.strip("`") for one in _values(claim) if not re.match(_ACRONYM, one)]
    prose = re.findall(r"[\w-]+", re.sub(CODE, " ", claim))
    values += [word for word in prose if word.lower() in _TOOLS]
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
    passages = disputable(claim, sources)
    return denying(claim, closest(passages)) or replacing(claim, passages)


def disputable(claim: str, sources: Sequence[SourceText]) -> list[Passage]:
    """The sentences most like the claim, best first. There are none if it repeats one."""
    found = (passage for source in sources for passage in source.passages(claim))
    passages = sorted(found, key=lambda passage: -passage.overlap)
    repeats = any(is_duplicate(claim, text.lstrip("-* ")) for text in closest(passages))
    return [] if repeats else passages


def closest(passages: Sequence[Passage]) -> list[str]:
    return [one.text for one in passages if one.overlap >= _RIVAL * passages[0].overlap]


def _values(text: str) -> list[str]:
    """The code, with its backticks, and the names. Numbers are checked apart."""
    prose = (token.text for token in tokens(re.sub(CODE, "…", text)) if token.is_value)
    bare = (re.sub(_AFFIX, "", name) for name in prose)
    names = (name for name in bare if re.match(r"(?![-~vV]?\d).*[^\W\d]", name))
    return [*(code[0] for code in re.finditer(CODE, text)), *names]
