"""Find what an agent itself calls a lesson for later work.

Nearly all of an answer reports on the work in hand, even where it is worded as a rule or headed
"Notes" or "Gotchas". So only a label that promises more counts, and nothing else is read.
"""

from collections.abc import Iterator
from itertools import groupby

from vouch_core.agent.lessons.lesson import Lesson
from vouch_core.agent.lessons.sentences import sentences
from vouch_core.agent.lessons.wording import any_of, as_sentence, is_statement, prose

_LESSONS = (
    r"(?:\w+ )?(?:lessons(?: from this session)?|lessons? learn(?:ed|t))"
    r"|(?:\w+ ){1,4}(?:for (?:next time|(?:future|later) (?:sessions|agents|runs))"
    r"|about (?:this|the) (?:repo|repository|project|codebase))"
)
_HEADING = any_of(rf"\W*(?:{_LESSONS})\W*")
_FINDINGS = any_of(r"\W*(?:findings|learnings|what (?:I|we) learn(?:ed|t))\W*")
_LABEL = any_of(rf"\W*(?:{_LESSONS}|findings): ")
_REPORTS = any_of(
    r"\b(?:I|me|my|your?|let's|will|would|could|might|may|probably|likely|seems?|appears?"
    r"|no longer|previously|remains?|successfully|fine|done)\b",
    r"\bthe (?:fix|bug|issue|problem|failures?|changes?|plan|diff|review|task|approach|solution)\b",
    r"\d ?%|→|^\W*(?:critical|high|medium|low|major|minor|P\d)\W*[:—-] ",
    r"^(?:fix|no(?:ne)?|(?!need|embed|shared|nested|generated|cached)\w+ed)\b",
)


def findings(answer: str, *, asked: bool = False) -> Iterator[Lesson]:
    """`asked` is whether the answer replies to the request for findings, and so needs no label."""
    for heading, group in groupby(sentences(answer), lambda sentence: sentence.heading):
        section = list(group)
        # A review has this heading too, but then some of its sentences are about the work.
        is_list = _FINDINGS.fullmatch(heading) and all(_is_lesson(one.text) for one in section)
        headed, labelled = _HEADING.fullmatch(heading), False
        for text, quote, _, first in section:
            label = _LABEL.match(text)
            labelled = bool(label) or (labelled and not first)
            # The rest of a list's item explains its first sentence, and means little alone.
            is_finding = asked or is_list or labelled or (headed and first)
            if is_finding and _is_lesson(statement := text[label.end() if label else 0 :]):
                yield Lesson(as_sentence(statement), quote, quote, "finding")


def _is_lesson(text: str) -> bool:
    return is_statement(text) and not _REPORTS.search(prose(text))
