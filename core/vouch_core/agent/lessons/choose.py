"""Choose the lessons of a session, or of a past session's transcript."""

import re
from collections.abc import Sequence
from pathlib import Path

from vouch_core import secrets
from vouch_core.agent import transcript
from vouch_core.agent.event import PROPOSE
from vouch_core.agent.lessons.commands import repairs
from vouch_core.agent.lessons.corrections import corrections
from vouch_core.agent.lessons.findings import findings
from vouch_core.agent.lessons.lesson import Lesson
from vouch_core.agent.lessons.memories import remembered
from vouch_core.agent.lessons.privacy import PRIVATE, publishable
from vouch_core.agent.observation import ANSWER, ASKED, PROMPT, REPORT, Observation
from vouch_core.errors import BadFile
from vouch_core.text import hidden_characters

MAX_LESSONS = 5
# More are looked at, since some will be known already.
_CANDIDATES = 4 * MAX_LESSONS


def lessons(observations: Sequence[Observation]) -> list[Lesson]:
    """Give each lesson once, the likeliest to be kept first."""
    found = [*_instructions(observations), *repairs(observations)]
    asked = False
    for one in observations:
        if one.tool in (ANSWER, REPORT):
            found += findings(one.text, asked=asked and one.tool == ANSWER)
        # An agent that proposes its findings then only says that it did.
        if one.tool in (ASKED, PROPOSE, PROMPT, ANSWER):
            asked = one.tool == ASKED
    kept: list[Lesson] = []
    for lesson in found:
        unfit = (
            secrets.MASK in lesson.text or PRIVATE in lesson.text or hidden_characters(lesson.text)
        )
        if not unfit and not any(_alike(lesson.text, one.text) for one in kept):
            kept.append(lesson)
        if len(kept) == _CANDIDATES:
            break
    return kept


def lessons_in(path: Path) -> list[Lesson]:
    """Give the lessons that a session would have filed, from its transcript. Raises `BadFile`."""
    past = transcript.read(str(path))
    if not past.observations:
        raise BadFile(path, "not a transcript of Claude Code, Codex or Gemini CLI, or an empty one")
    return lessons(publishable(past.observations, [past.folder], past.private))[:MAX_LESSONS]


def _instructions(observations: Sequence[Observation]) -> list[Lesson]:
    """Give the agent's saved notes, then the corrections that it did not put in its own words."""
    prompts: list[str] = []
    saved: dict[tuple[str, ...], Lesson | None] = {}
    for one in observations:
        if one.tool == PROMPT:
            prompts.append(one.text)
        elif one.modifies and one.text and one.error is None:
            saved[one.files] = lesson = remembered(one.text)
            if lesson and lesson.origin == "saved correction":
                prompts[-1:] = [""]
    return [*filter(None, saved.values()), *(one for text in prompts for one in corrections(text))]


def _alike(one: str, other: str) -> bool:
    """Whether nearly all the words of the shorter text are in the longer."""
    fewer, more = sorted((set(re.findall(r"\w+", text.lower())) for text in (one, other)), key=len)
    return len(fewer & more) >= 0.8 * len(fewer)
