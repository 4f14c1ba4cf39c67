"""Find the rule or trap in a note that Claude Code saves to its own memory.

The agent has judged that the note will last, and has worded it for a reader who was not there.
"""

import re

from vouch_core.agent.lessons.lesson import Lesson
from vouch_core.agent.lessons.sentences import plain, split
from vouch_core.agent.lessons.wording import any_of, as_sentence, is_statement, prose

_NOTE = re.compile(r"\ufeff?--- *\r?\n(.*?)\n--- *\r?\n(.*)", re.DOTALL)
# It may be wrapped, and ends at an empty line, a list or a label such as `**Why:**`.
_PARAGRAPH = re.compile(r"^[^#\s].*(?:\n(?!\s*$|[-*] |\d\. |```|\*\*[\w ]+:\*\*).*)*", re.MULTILINE)
_RULE = any_of(
    r"\b(?:must|should|never|always|only|not|no|use|avoid|instead|(?:prefer|require|want)s?)\b",
    r"n't\b|^(?:when|before|after|for|in|on|run|write|put|skip)\b",
)
# Most notes on a project say how far its work has got.
_TRAP = any_of(
    r"\b(?:must|never|do not|don't|instead|fails?|breaks?|raises|silently|intentionally)\b",
    r"\bdeliberate|, not |[;—] (?:use|run|check)\b",
)
_TOPIC_OR_PROGRESS = any_of(
    r"^(?:how|where|why|which|what|path to)\b|\b20\d\d\b|\buse (?:it )?(?:to|when|for)\b",
    r"\b(?:shipped|merged|closed|deployed|pending|planned|agreed|approved|deferred|rejected|tested"
    r"|status|progress|follow-ups?|being|next)\b",
)
# A later sentence may say how the rule came about, or lead into a list.
_TELLS_THE_STORY = any_of(r"\b(?:was|were|had|did|said|caught|20\d\d|below)\b|#\d|\[\[|:$")
_LONGEST = 480


def kind_of(note: str) -> str:
    """The type in a note's front matter, or ""."""
    return _field(parts[1], "type") if (parts := _NOTE.match(note)) else ""


def remembered(note: str) -> Lesson | None:
    """A note of type `user` is about the person, and gives no lesson."""
    if not (parts := _NOTE.match(note)):
        return None
    front, body = parts.groups()
    kind, summary = _field(front, "type"), _field(front, "description")
    if kind == "feedback":
        paragraph = found[0].rstrip() if (found := _PARAGRAPH.search(body)) else ""
        for passage in paragraph, summary:
            if quote := _lasting(passage, _RULE):
                return Lesson(_as_claim(quote), quote, quote, "saved correction")
    elif kind in ("project", "reference") and (quote := _lasting(summary, _TRAP)):
        return Lesson(_as_claim(quote), quote, quote, "saved finding")
    return None


def _lasting(passage: str, sign: re.Pattern[str]) -> str | None:
    """Give the opening of a passage, if it is a rule. What to do often comes second."""
    first, *rest = split(passage, edited=True) or [""]
    if not is_statement(plain(first)) or _TOPIC_OR_PROGRESS.search(prose(plain(first))):
        return None
    end = len(first)
    for sentence in rest:
        stop = passage.index(sentence, end) + len(sentence)
        if stop > _LONGEST or _TELLS_THE_STORY.search(prose(plain(sentence))):
            break
        end = stop
    return passage[:end] if sign.search(prose(plain(passage[:end]))) else None


def _as_claim(quote: str) -> str:
    return as_sentence(plain(quote.replace('\\"', '"')))


def _field(front: str, name: str) -> str:
    """A model writes this front matter, and it is often not valid YAML."""
    found = re.search(rf"(?m)^ *{name}:(.*)", front)
    return re.sub(r"^([\"'])(.*)\1$", r"\2", found[1].strip()).strip() if found else ""
