"""The prompt that opened a session, from Claude Code's transcript."""

import os

from vouch_core.agent.buffer import parse
from vouch_core.agent.event import text_of
from vouch_core.storage.files import MIB

_SEARCHED_BYTES = 16 * MIB
# The host writes these in the user's name.
_NOT_TYPED = (
    *("<command-", "<local-command-", "<system-reminder>", "<ide_", "<bash-"),
    *("Caveat: The messages below", "[Request interrupted"),
)


def first_prompt(path: str) -> str:
    """Not yet masked. The format is not documented, so whatever is not understood gives ""."""
    if not os.path.isfile(path := os.path.expanduser(path)) or not os.access(path, os.R_OK):
        return ""
    with open(path, "rb") as file:
        while file.tell() < _SEARCHED_BYTES and (line := file.readline(_SEARCHED_BYTES)):
            for text in _user_texts(parse(line)):
                if text.strip() and not text.lstrip().startswith(_NOT_TYPED):
                    return text.strip()
    return ""


def _user_texts(entry: object) -> list[str]:
    match entry:
        case {"isMeta": True} | {"isSidechain": True} | {"isCompactSummary": True}:
            return []
        case {"type": "user", "message": {"content": list(blocks)}}:
            return [text_of(block, "text") for block in blocks]
        case {"type": "user", "message": message}:
            return [text_of(message, "content")]
    return []
