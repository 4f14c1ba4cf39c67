"""The part of a page that bears on a prompt."""

import re
from collections.abc import Mapping

from vouch_core.query.words import find_words, indexable, stems

MAX_CHARACTERS = 400
_MAX_SEARCHED = 200_000
# A paragraph, list item or table row.
_BLOCK_END = r"\n[ \t]*\n|\n(?=[ \t]{0,20}(?:[-*+>|]|\d{1,3}\.) )"
# Where a session's page says what came of it. The rest is what was asked and which tools ran.
_RESULTS = r"(?ms)^## (?:outcome|failures|earlier answers)\n(.*?)(?=^## |\Z)"


def matching_passage(body: str, weights: Mapping[str, float]) -> str:
    """The paragraph or list item whose words weigh most; of a long one, the sentence.

    Of a session, it is a part of what came of it, or else the start of that.
    """
    body = body[:_MAX_SEARCHED].replace("\r\n", "\n")
    results = "\n".join(re.findall(_RESULTS, body)) if body.startswith("# session: ") else ""
    wanted = dict(zip(stems(weights), weights.values(), strict=True))
    # Only a passage that holds the start of a word is worth stemming.
    starts = [indexable(word).lower().split()[0][:2] for word in weights]

    def weight(passage: str) -> float:
        lowered = passage.lower()
        if passage.isascii() and not any(start in lowered for start in starts):
            return 0
        held = set(stems(word[0] for word in find_words(passage)))
        return sum(wanted[stem] for stem in held & wanted.keys())

    best = max(_passages(results or body), key=weight, default="")
    if not (results or weight(best)):
        return ""
    return best if len(best) <= MAX_CHARACTERS else f"{best[:MAX_CHARACTERS]}…"


def _passages(body: str) -> list[str]:
    prose = re.sub(r"(?m)^(?:#{1,6} .*|>$)", "", body)
    found: list[str] = []
    for block in re.split(_BLOCK_END, prose):
        text = re.sub(r"^[-*+>] ", "", " ".join(block.split()))
        found += [text] if len(text) <= MAX_CHARACTERS else re.split(r"(?<=[.!?]) |(?<=。)", text)
    return list(filter(None, found))
