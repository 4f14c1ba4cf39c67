"""One tool call, as a line of vouch's capture buffer."""

import json

from vouch_core import secrets
from vouch_core.agent.event import as_text, text_of
from vouch_core.text import one_line

FAILED_COMMAND = "Command failed: "
FAILED_CALL = "Failed: "

_FILE_VERBS = {
    "Read": "Read",
    "Write": "Created",
    **dict.fromkeys(("Edit", "MultiEdit", "Update", "NotebookEdit"), "Edited"),
}
_SHELLS = ("Bash", "PowerShell")
# How the summary starts, and the field of the tool's input that follows.
_OTHER_TOOLS = {
    "Grep": ("Grep", "pattern"),
    "Glob": ("Glob", "pattern"),
    "WebFetch": ("Fetched:", "url"),
    "WebSearch": ("Searched:", "query"),
    **dict.fromkeys(("Task", "Agent"), ("Task:", "description")),
}
TOOLS = (*_FILE_VERBS, *_SHELLS, *_OTHER_TOOLS)

_WIDTH = 200
_PATH_WIDTH = 1000
# Far more than is kept, so that a credential at the cut is still seen whole.
_MASKED_WIDTH = 8000


class Observation:
    """Its texts are masked. `error` is None unless Claude Code reported that the call failed."""

    __slots__ = ("cmd", "error", "files", "summary", "tool", "tool_use_id", "ts")

    def __init__(
        self,
        tool: str,
        summary: str,
        ts: float,
        files: tuple[str, ...] = (),
        cmd: str = "",
        error: str | None = None,
        tool_use_id: str = "",
    ) -> None:
        self.tool, self.summary, self.ts = tool, summary, ts
        self.files, self.cmd, self.error, self.tool_use_id = files, cmd, error, tool_use_id

    @classmethod
    def of_call(
        cls, tool: str, given: object, ts: float, *, error: str | None = None, tool_use_id: str = ""
    ) -> "Observation":
        """From the name and input of one of `TOOLS`. Its output is never kept."""
        files: tuple[str, ...] = ()
        command = ""
        if tool in _SHELLS:
            command = excerpt(text_of(given, "command").strip())
            verb = "Ran: " if error is None else FAILED_COMMAND
            summary = verb + one_line(command.replace("\n", " ⏎ "))
        else:
            if tool in _FILE_VERBS:
                verb, subject = _FILE_VERBS[tool], excerpt(path_given(given), _PATH_WIDTH)
                files = (subject,) if subject else ()
            else:
                verb, field = _OTHER_TOOLS[tool]
                subject = excerpt(text_of(given, field))
            summary = one_line(f"{verb if error is None else FAILED_CALL + tool} {subject}")
        if error is not None:
            # The first line gives the exit code, and the output follows.
            lines = filter(str.strip, error[:_MASKED_WIDTH].splitlines())
            error = one_line(excerpt("\n".join(list(lines)[:3])).replace("\n", " · "))
        return cls(tool, summary, ts, files, command, error, tool_use_id[:_WIDTH])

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
        )

    def to_line(self, **more: str) -> bytes:
        optional = {"cmd": self.cmd, "files": self.files, "tool_use_id": self.tool_use_id, **more}
        data: dict[str, object] = {name: value for name, value in optional.items() if value}
        data |= {"summary": self.summary, "tool": self.tool, "ts": self.ts}
        if self.error is not None:
            data["error"] = self.error
        return json.dumps(data, sort_keys=True).encode() + b"\n"

    @property
    def modifies(self) -> bool:
        return self.tool in _FILE_VERBS and self.tool != "Read"

    @property
    def acts(self) -> bool:
        """Whether the same call could have another outcome after this one."""
        return self.modifies or self.tool in _SHELLS

    def repeats(self, other: "Observation") -> bool:
        return (self.tool, self.summary, self.error) == (other.tool, other.summary, other.error)


def path_given(tool_input: object) -> str:
    return text_of(tool_input, "file_path") or text_of(tool_input, "notebook_path")


def excerpt(text: str, width: int = _WIDTH) -> str:
    """The start of `text`, masked before it is cut."""
    masked = secrets.mask(text[:_MASKED_WIDTH])
    if len(masked) <= width:
        return masked
    # Half a mask would look like a credential of its own.
    split = masked.find(secrets.MASK, width - len(secrets.MASK), width + len(secrets.MASK) - 2)
    return masked[: width - 1 if split < 0 else split + len(secrets.MASK)] + "…"
