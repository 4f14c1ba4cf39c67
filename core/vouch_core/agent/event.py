"""What Claude Code hands a hook on standard input."""

import json
import os
import select
import sys
import time
from functools import cached_property

from vouch_core.errors import BadFile, NoKnowledgeBase
from vouch_core.kb.discovery import discover

MAX_BYTES = 128 * 1024 * 1024
# For a caller that never closes the pipe.
_WAIT_SECONDS = 2
_ORIGIN = "the hook's input"


class HookEvent:
    """A JSON object, of which any field may be absent or of the wrong type."""

    def __init__(self, data: bytes | None = None) -> None:
        """Without `data`, standard input is read when a field is first asked for."""
        self._data = data

    @cached_property
    def fields(self) -> dict[str, object]:
        data = _read_input() if self._data is None else self._data
        # One stray byte in a tool's output must not cost the whole observation.
        text = data.decode(json.detect_encoding(data), "replace")
        try:
            value = json.loads(text, strict=False) if text.strip() else {}
        except (ValueError, RecursionError) as error:
            raise BadFile(_ORIGIN, f"not valid JSON: {error}") from None
        if not isinstance(value, dict):
            raise BadFile(_ORIGIN, "not a JSON object")
        return value

    def text(self, name: str) -> str:
        return text_of(self.fields, name)

    def store(self) -> str:
        """The `.vouch` folder that serves the session. Raises `NoKnowledgeBase`."""
        try:
            cwd = self.text("cwd")
        except BadFile:
            cwd = ""  # `recall` may be run by a script whose input is something else.
        try:
            return discover(cwd)
        except NoKnowledgeBase:
            # The hook's folder follows the agent's `cd`, even out of the project.
            if started_in := os.environ.get("CLAUDE_PROJECT_DIR"):
                return discover(started_in)
            raise


def text_of(mapping: object, name: str) -> str:
    return as_text(mapping.get(name)) if isinstance(mapping, dict) else ""


def as_text(value: object) -> str:
    """A JSON string, made fit for a path or a UTF-8 file; "" for any other value."""
    text = value if isinstance(value, str) else ""
    return text.encode(errors="replace").decode().replace("\0", "?")


def _read_input() -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    descriptor, data = sys.stdin.fileno(), bytearray()
    deadline = time.monotonic() + 3 * _WAIT_SECONDS
    while time.monotonic() < deadline and select.select([descriptor], [], [], _WAIT_SECONDS)[0]:
        if not (chunk := os.read(descriptor, 1 << 16)):
            break
        data += chunk
        if len(data) > MAX_BYTES:
            raise BadFile(_ORIGIN, f"over the limit of {MAX_BYTES:,} bytes")
    return bytes(data)
