"""Find the main rule of each note in an agent's own memory folder.

Most of such a folder says how far some work has got, so it is read more strictly than a document.
"""

from collections.abc import Iterator
from dataclasses import replace

from vouch_core.agent.lessons import memories
from vouch_core.agent.lessons.wording import any_of, is_statement, prose
from vouch_core.learn import rules
from vouch_core.learn.facts import LESSON_WORTH, Fact
from vouch_core.learn.prose import Document, Paragraph

INDEX = "memory.md"
# A note without a type is an older kind, which has several subjects.
_MOST_UNTYPED = 3
_ABOUT_PROGRESS = any_of(
    r"\b(?:20\d\d|done|todo|next|roadmap|status|progress|current|pending|plan(?:ned|s)?|history"
    r"|session|sprint|phase|results?|findings|audit|review|fixed|open|remaining)\b|#\d"
)
_NO_RULE = any_of(
    r"(?:why|(?:root )?cause|context|status|symptom|problem|implication)\b[^:.]*:",
    r"(?:[^:`]+: )?`[^`]+\.md`",  # An entry in a list of other notes.
)
_LABEL = any_of(r"^(?:how to apply|rule|fix|lesson|critical|important): ")
_ORDER = any_of(r"(?:^|[.:;,—] )(?:always|never|do not|don't)\b(?! \w+(?:ed|[^s]s)\b)|\bmust\b")


def facts(note: str, document: Document) -> Iterator[Fact]:
    kind = memories.kind_of(note)
    if lesson := memories.remembered(note):
        start = note.count("\n", 0, note.index(lesson.quote))
        passage = document.passage(start, start + lesson.quote.count("\n") + 1)
        # The passage lacks whatever was private.
        if lesson.quote in passage.text:
            passage = passage._replace(quote=lesson.quote)
            yield Fact(
                lesson.text, passage, document.name, LESSON_WORTH, lesson.type, shares_topic=True
            )
    elif kind != "user" and not _ABOUT_PROGRESS.search(document.subject):
        document.paragraphs = list(_lasting(document.paragraphs))
        found = [one for one in rules.facts(document, "notes") if _is_order(one.gist or one.text)]
        found.sort(key=lambda one: -one.worth)
        for one in found[: 1 if kind else _MOST_UNTYPED]:
            yield one._replace(worth=min(one.worth, LESSON_WORTH - 1))


def _lasting(paragraphs: list[Paragraph]) -> Iterator[Paragraph]:
    for one in paragraphs:
        if not (_ABOUT_PROGRESS.search(" ".join(one.headings)) or _NO_RULE.match(one.text)):
            yield replace(one, text=_LABEL.sub("", one.text))


def _is_order(text: str) -> bool:
    return is_statement(text) and bool(_ORDER.search(prose(text)))
