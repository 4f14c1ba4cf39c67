"""One thing that happened in a session, as a line of vouch's capture buffer."""

import json
import re
from collections.abc import Callable

from vouch_core import secrets
from vouch_core.agent.event import PROPOSE, Call, as_text, text_of, without_private
from vouch_core.text import one_line

FAILED_COMMAND = "Command failed: "
FAILED_CALL = "Failed: "

# What is noted beside the tool calls. vouch reads these as calls of tools that it does not know.
START, PROMPT, ANSWER, REPORT, ASKED = "Start", "Prompt", "Answer", "Report", "Asked"
_NOTES = {
    START: "Session started",
    PROMPT: "Prompt",
    ANSWER: "Answer",
    REPORT: "Subagent's report",
    ASKED: "Asked for findings",
}
_EDITORS = ("Write", "Edit", "MultiEdit", "Update", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell")
# How a summary starts, where that is not the tool's name.
_VERBS = {
    **dict.fromkeys(_EDITORS, "Edited"),
    "Write": "Created",
    "WebFetch": "Fetched:",
    "WebSearch": "Searched:",
    **dict.fromkeys(("Task", "Agent"), "Task:"),
    PROPOSE: "Proposed:",
}

_WIDTH = 200
_PATH_WIDTH = 1000
_TEXT_WIDTH = 12_000
# Masked beyond what is kept, so that a credential at the cut is still seen whole.
_MASKED_MARGIN = 7800
_FAILURE_LINES = 3
# The lines of an output that say what failed, the most telling kind first.
_FAILURE_SIGNS = (
    r"^(?:FAILED|ERROR|--- FAIL:|FAIL|not ok|[✗✘×●]) +\S|^test .* FAILED$|panicked at|^panic:"
    r"|^(?:E +)?[\w.]*(?:Error|Exception)\b.*: |(?i:\b(?:error|fatal)(?:\[\w+\]| TS\d+)?:)"
    r"|command not found|: not found|No module named|No such file|Permission denied",
    r"(?i)\b(?:errors?|err!|fail(?:ed|ures?)?|cannot|can't|could not|unable|not found|denied"
    r"|unknown|invalid|missing|undefined|timed out)\b|^\S+:\d+:",
)


class Observation:
    """A tool call or a note, with its texts masked. `error` is None unless a call failed.

    `text` is a prompt, an answer, a note saved to memory, or the id of what the agent proposed.
    """

    __slots__ = ("cmd", "error", "files", "summary", "text", "tool", "tool_use_id", "ts")

    def __init__(
        self,
        tool: str,
        summary: str,
        ts: float,
        files: tuple[str, ...] = (),
        cmd: str = "",
        error: str | None = None,
        tool_use_id: str = "",
        text: str = "",
    ) -> None:
        self.tool, self.summary, self.ts, self.text = tool, summary, ts, text
        self.files, self.cmd, self.error, self.tool_use_id = files, cmd, error, tool_use_id

    @classmethod
    def of_call(
        cls, tool: str, given: object, ts: float, *, error: str | None = None, tool_use_id: str = ""
    ) -> "Observation":
        """From the name and input of one of `event.TOOLS`."""
        if (call := Call.of(tool, given, error, tool_use_id)) is None:
            raise ValueError(f"{tool} is not a tool that is captured")
        return cls.of(call, ts)

    @classmethod
    def of(cls, call: Call, ts: float) -> "Observation":
        """Of a call's output, only the lines that say what failed are kept."""
        files = tuple(excerpt(path, _PATH_WIDTH) for path in call.paths)
        subject, command = ", ".join(files) or excerpt(call.subject.strip()), ""
        if call.tool in _SHELLS:
            command, subject = subject, subject.replace("\n", " ⏎ ")
            verb = "Ran:" if call.error is None else FAILED_COMMAND
        else:
            verb = _VERBS.get(call.tool, call.tool)
            verb = verb if call.error is None else FAILED_CALL + call.tool
        error = None if call.error is None else _what_failed(call.error)
        summary = one_line(f"{verb} {subject}")
        memory = call.memory and excerpt(call.memory, _TEXT_WIDTH)
        return cls(call.tool, summary, ts, files, command, error, call.id[:_WIDTH], memory)

    @classmethod
    def note(cls, kind: str, ts: float, text: str = "") -> "Observation":
        """A `START`, `PROMPT`, `ANSWER`, `REPORT` or `ASKED`."""
        return cls(kind, _NOTES[kind], ts, text=excerpt(text.strip(), _TEXT_WIDTH))

    @classmethod
    def of_line(cls, data: object) -> "Observation | None":
        """From a parsed line that either tool wrote, or None if it is no observation."""
        if not isinstance(data, dict) or not (summary := text_of(data, "summary")):
            return None
        ts, files = data.get("ts"), data.get("files")
        return cls(
            text_of(data, "tool") or "unknown",
            summary,
            ts if isinstance(ts, int | float) and 0 < ts < 1e11 else 0,
            tuple(filter(None, map(as_text, files))) if isinstance(files, list) else (),
            text_of(data, "cmd"),
            text_of(data, "error") if "error" in data else None,
            text_of(data, "tool_use_id"),
            text_of(data, "text"),
        )

    def to_line(self, **more: object) -> bytes:
        optional = {"cmd": self.cmd, "files": self.files, "tool_use_id": self.tool_use_id, **more}
        optional["text"] = self.text
        data: dict[str, object] = {name: value for name, value in optional.items() if value}
        data |= {"summary": self.summary, "tool": self.tool, "ts": self.ts}
        if self.error is not None:
            data["error"] = self.error
        return json.dumps(data, sort_keys=True).encode() + b"\n"

    def rewritten(self, change: Callable[[str], str]) -> "Observation":
        """A copy with `change` applied to each of its texts."""
        summary, files = change(self.summary), tuple(map(change, self.files))
        command, error, text = (
            change(self.cmd),
            self.error and change(self.error),
            change(self.text),
        )
        return Observation(
            self.tool, summary, self.ts, files, command, error, self.tool_use_id, text
        )

    @property
    def is_call(self) -> bool:
        return self.tool not in _NOTES

    @property
    def modifies(self) -> bool:
        return self.tool in _EDITORS

    @property
    def acts(self) -> bool:
        """Whether the same call could have another outcome after this one."""
        return self.modifies or self.tool in _SHELLS

    def repeats(self, other: "Observation") -> bool:
        mine = (self.tool, self.summary, self.error, self.text)
        return mine == (other.tool, other.summary, other.error, other.text)


def excerpt(text: str, width: int = _WIDTH) -> str:
    """The start of `text`, without its private parts and masked before it is cut."""
    masked = secrets.mask(without_private(text)[: width + _MASKED_MARGIN])
    if len(masked) <= width:
        return masked
    # Half a mask would look like a credential of its own.
    split = masked.find(secrets.MASK, width - len(secrets.MASK), width + len(secrets.MASK) - 2)
    return masked[: width - 1 if split < 0 else split + len(secrets.MASK)] + "…"


def _what_failed(output: str) -> str:
    """The exit code, then the lines that name a failure or, with none, the last lines."""
    output = without_private(output)
    if len(output) > 4 * _MASKED_MARGIN:
        head, tail = output[:_MASKED_MARGIN], output[-3 * _MASKED_MARGIN :]
        output = head.rpartition("\n")[0] + "".join(tail.partition("\n")[1:]) or head
    plain = secrets.mask(re.sub(r"\x1b[\[(][0-9;]*[A-Za-z]|</?tool_use_error>", "", output))
    lines = list(dict.fromkeys(line.strip(" \t=_") for line in plain.splitlines()))
    lines = [line for line in lines if any(map(str.isalnum, line))]
    status = [lines.pop(0)] if lines and lines[0].startswith("Exit code ") else []
    telling = lines[-2:]
    for sign in _FAILURE_SIGNS:
        if found := [line for line in lines if re.search(sign, line[: 2 * _WIDTH])]:
            # The first says where it went wrong, and the last ones sum up.
            telling = found[:1] + found[1:][1 - _FAILURE_LINES :]
            break
    return " · ".join(one_line(excerpt(line)) for line in status + telling)
