"""Where a query's words are in a text."""

from functools import lru_cache

from vouch_core.query.parser import Query
from vouch_core.query.tree import Words
from vouch_core.query.words import find_words, prefix_forms, stems

Span = tuple[int, int]


def highlights(query: Query, text: str) -> list[Span]:
    """The start and end of each match in `text`, in order and without overlap."""
    if not (terms := query.words):
        return []
    found = find_words(text)
    # Stemming is the slow part, and it never changes a first letter.
    initials = {stem[:1] for term in terms for stem in stems(w[0] for w in find_words(term.text))}
    stemmed = stems(
        "" if "A" <= word[0][0] <= "z" and word[0][0].lower() not in initials else word[0]
        for word in found
    )
    spans = []
    for term in terms:
        head, lasts, start = _pattern(term)
        for at in range(len(head), len(found)):
            if stemmed[at] in lasts or (start and stemmed[at].startswith(start)):
                first = at - len(head)
                if stemmed[first:at] == head:
                    spans.append((found[first].start(), found[at].end()))
    merged: list[Span] = []
    for begin, end in sorted(spans):
        if merged and begin <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((begin, end))
    return merged


def snippet(query: Query, text: str, width: int = 240) -> str:
    """`text` on one line with matches in «», cut to about `width` characters around the first."""
    text = " ".join(text.split())
    spans = highlights(query, text)
    begin = 0
    if len(text) > width and spans and spans[0][1] > width:
        earliest = max(0, spans[0][0] - width // 3)
        begin = text.find(" ", earliest, spans[0][0]) + 1 or earliest
    end = begin + width
    parts, at = ["…" if begin else ""], begin
    for first, last in spans:
        if first < end:
            parts += [text[at:first], "«", text[first:last], "»"]
            at = last
    return "".join([*parts, text[at:end], "…" if max(at, end) < len(text) else ""])


@lru_cache(maxsize=256)
def _pattern(term: Words) -> tuple[list[str], set[str], str]:
    """The stems before the last word, the stems that it may have, and how else it may start."""
    words = [word[0] for word in find_words(term.text)]
    if not words:
        return [], set(), ""
    if not term.prefix or not words[-1].isalnum():
        return stems(words[:-1]), set(stems(words[-1:])), ""
    start, whole_words = prefix_forms(words[-1])
    return stems(words[:-1]), set(stems(whole_words)), stems([start])[0]
