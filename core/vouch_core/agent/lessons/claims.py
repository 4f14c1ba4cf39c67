"""File a session's lessons as pending claims, and any line of its page that a person picks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vouch_core.agent.lessons.choose import MAX_LESSONS
from vouch_core.agent.lessons.lesson import Lesson, Origin
from vouch_core.agent.lessons.sentences import plain, sentences
from vouch_core.agent.page import CAPTURER, outline
from vouch_core.errors import Refused
from vouch_core.kb import triage
from vouch_core.kb.changeset import ChangeSet
from vouch_core.kb.commit import writing
from vouch_core.kb.index import queries
from vouch_core.kb.records import Proposal
from vouch_core.kb.review import propose, repeats
from vouch_core.kb.store import KnowledgeBase

_TITLES: dict[Origin, str] = {
    "correction": "what the person told the agent",
    "command": "a command that failed, and the one that worked",
    "finding": "the agent's answer",
    "saved correction": "the agent's note of what the person told it",
    "saved finding": "the agent's note on the project",
}
_REPEATS = {"duplicate", "rejected-before"}
# An instruction or a failure comes back in many sessions, and seldom in the same words.
_REWORDINGS = {*_REPEATS, "similar"}
_BOOKKEEPING = ("session", "activity")


class PageLine(NamedTuple):
    section: str
    """Such as `outcome`, `prompt` or `failures`."""
    quote: str
    """As the page has it."""
    text: str
    """The claim to offer for it."""


def unheard(kb: KnowledgeBase, lessons: Sequence[Lesson]) -> list[Lesson]:
    """Drop the lessons that repeat a live, pending or rejected claim, even in other words."""
    found = triage.compare_texts(kb, [lesson.text for lesson in lessons]) if lessons else []
    return [
        lesson
        for lesson, alike in zip(lessons, found, strict=True)
        if (_REPEATS if lesson.type == "observation" else _REWORDINGS).isdisjoint(alike.kinds)
    ]


def file_lessons(changes: ChangeSet, session: str, lessons: Sequence[Lesson]) -> list[Proposal]:
    """File the first that are new, until `MAX_LESSONS` of the session's wait for review."""
    if not lessons:
        return []
    known = repeats.earlier(changes.kb, [lesson.text for lesson in lessons])
    waiting = sum(
        (row.kind, row.proposed_by, row.session_id) == ("claim", CAPTURER, session)
        for row in queries.queue(changes.kb)
    )
    new = [lesson for lesson in lessons if lesson.text not in known]
    return [
        propose.file_claim(
            changes,
            lesson.text,
            passage=lesson.passage,
            quote=lesson.quote,
            locator=f"session:{session}",
            title=_TITLES[lesson.origin],
            type=lesson.type,
            session_id=session,
        )
        for lesson in new[: max(0, MAX_LESSONS - waiting)]
    ]


def claimable_lines(body: str) -> list[PageLine]:
    """Give each sentence and item of a session's page that a claim could quote, once."""
    return list({line.quote: line for line in _lines(body)}.values())


def claim_line(
    kb: KnowledgeBase, page: Proposal, line: PageLine, text: str | None = None
) -> Proposal:
    """File a claim that quotes one line of a session's page, and publishes no other.

    The session is its proposer, unless the person gives a `text` of their own.
    """
    if line.quote not in str(page.payload.get("body")):
        raise Refused("the session's page does not hold that line")
    text = (line.text if text is None else text).strip()
    with writing(kb, CAPTURER if text == line.text else None) as changes:
        if (old := repeats.earlier(kb, [text]).get(text)) and old.state in ("live", "pending"):
            raise Refused(f"that claim is already {old.state}: {old.ref.id}")
        return propose.file_claim(
            changes,
            text,
            passage=line.quote,
            quote=line.quote,
            locator=f"session:{page.session_id or page.id}",
            title=f"a line of the session's {line.section}",
            session_id=page.session_id,
        )


def _lines(body: str) -> Iterator[PageLine]:
    section = ""
    for role, text in outline(body):
        if role in ("title", "heading"):
            section = text.lstrip("# ") if role == "heading" else ""
        elif role == "quote":
            yield from (PageLine(section, one.quote, one.text) for one in sentences(text[2:]))
        elif text.startswith("- ") and section and section not in _BOOKKEEPING:
            yield PageLine(section, text[2:], plain(text[2:]))
