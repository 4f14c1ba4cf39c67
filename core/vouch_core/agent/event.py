"""What a host hands a hook on standard input, in the same terms for every host."""

import json
import os
import re
import select
import sys
import time
from functools import cached_property

from vouch_core.agent.checkout import checkout_of, relative
from vouch_core.errors import BadFile
from vouch_core.kb.discovery import discover

MAX_BYTES = 128 * 1024 * 1024
# For a caller that never closes the pipe.
_WAIT_SECONDS = 2
_ORIGIN = "the hook's input"

PROPOSE = "Propose"
ASK_FOR_FINDINGS = (
    "Before you stop: did you learn anything about this repository that a later session would"
    " otherwise have to find out again, such as a command that works, a rule or a trap? Propose"
    " each with kb_propose_claim, as one sentence that stands alone, with the path and quote that"
    " show it. Give five at most, and no report of what you did. If there is none, just stop."
)

# The tools that are captured, by Claude Code's names, and the input field that each acts on.
_SUBJECTS = {
    **dict.fromkeys(("Read", "Write", "Edit", "MultiEdit", "Update"), "file_path"),
    "NotebookEdit": "notebook_path",
    **dict.fromkeys(("Bash", "PowerShell"), "command"),
    **dict.fromkeys(("Grep", "Glob"), "pattern"),
    "WebFetch": "url",
    "WebSearch": "query",
    **dict.fromkeys(("Task", "Agent"), "description"),
    PROPOSE: "text",
}
TOOLS = tuple(_SUBJECTS)
# Gemini CLI's names, then those in Codex's transcripts.
_ALIASES = {
    "read_file": "Read",
    "write_file": "Write",
    "replace": "Edit",
    "run_shell_command": "Bash",
    **dict.fromkeys(("grep_search", "search_file_content"), "Grep"),
    "glob": "Glob",
    "google_web_search": "WebSearch",
    **dict.fromkeys(("exec_command", "shell_command", "shell"), "Bash"),
}
# The folder is named for the project's path, with a hyphen for each slash or colon.
_MEMORY_FILE = r"/projects/(?:-|\w--)[^/]*/memory/[^/]+\.md$"
# Hosts write these in the person's name.
_HOST_TEXTS = (
    *("Caveat: The messages below", "[Request interrupted", "Stop hook feedback:"),
    *("This session is being continued", "Base directory for this skill:", "# AGENTS.md instr"),
    *("Continue from where you left off.", "System: Please continue.", ASK_FOR_FINDINGS),
    *("Read the output file to retrieve", "Full transcript available at", "Tool loaded."),
    *("Operation stopped by hook", "The user wants to clarify"),
)
_HOST_TAGS = (
    r"system[-_]\w+|local-command-\w+|ide_\w+|bash-\w+|task-notification|teammate-message"
    r"|environment_context|user_instructions|turn_aborted|hook_\w+|session_context|skill"
    r"|subagent_notification|user-prompt-submit-hook|user_shell_command|vouch-[\w-]+"
)
# These act on the host, and ask nothing of the agent.
_HOST_COMMANDS = (
    r"/(clear|compact|config|context|cost|doctor|effort|exit|fast|help|hooks|ide|login|logout|mcp"
    r"|memory|model|permissions|plugins?|quit|reload-plugins|rename|resume|status|theme|usage)(\s|$)"
)


class Call:
    """A tool call. `paths` are as the host gave them, and `error` is None unless it failed.

    `memory` is the note that the call saves in Claude Code's auto memory, if it saves one.
    """

    __slots__ = ("error", "id", "memory", "paths", "subject", "tool")

    def __init__(
        self, tool: str, subject: str, paths: tuple[str, ...], error: str | None, id: str
    ) -> None:
        self.tool, self.subject, self.paths, self.error, self.id = tool, subject, paths, error, id
        self.memory = ""

    @classmethod
    def of(cls, name: str, given: object, error: str | None = None, id: str = "") -> "Call | None":
        """From any host's name and input for a tool, or None if the tool is not captured."""
        if name == "apply_patch":
            patch = as_text(given) or text_of(given, "command")
            paths = re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", patch)
            return cls("Edit", "", tuple(path.strip()[:4096] for path in paths[:100]), error, id)
        tool = _ALIASES.get(name, name)
        if name.endswith(("kb_propose_claim", "kb_propose_page")):
            tool = PROPOSE
        if (field := _SUBJECTS.get(tool)) is None:
            return None
        if field.endswith("_path"):
            path = text_of(given, field) or text_of(given, "file_path")
            call = cls(tool, "", (path[:4096],) if path else (), error, id)
            if "memory" in path and re.search(_MEMORY_FILE, path[:4096].replace("\\", "/")):
                call.memory = text_of(given, "content")
            return call
        return cls(tool, text_of(given, field) or text_of(given, "cmd"), (), error, id)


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

    @property
    def name(self) -> str:
        return self.text("hook_event_name")

    @property
    def session(self) -> str:
        return self.text("session_id")

    @property
    def cwd(self) -> str:
        return self.text("cwd")

    @cached_property
    def prompt(self) -> str:
        """What the person typed. It is "" for a message of the host's own."""
        return typed(self.text("prompt"))

    @property
    def answer(self) -> str:
        """The agent's final answer, at a stop."""
        return self.text("last_assistant_message") or self.text("prompt_response")

    @cached_property
    def call(self) -> Call | None:
        name, given = self.text("tool_name"), self.fields.get("tool_input")
        return Call.of(name, given, self._error(), self.text("tool_use_id"))

    def files(self, root: str) -> list[str]:
        """The files that the call names, from the top of the checkout that `root` serves."""
        paths = self.call.paths if self.call else ()
        return [relative(path, self.checkout(root), self.cwd) for path in paths]

    def checkout(self, root: str) -> str:
        """The copy of the project that the session works in now."""
        return checkout_of(os.path.dirname(root), self.cwd)

    def store(self) -> str:
        """The `.vouch` folder of the project where the session started.

        Raises `NoKnowledgeBase`. A hook's `cwd` follows the agent's `cd`, so it comes last.
        """
        try:
            cwd = self.cwd
        except BadFile:
            cwd = ""  # `recall` may be run by a script whose input is something else.
        started_in = os.environ.get("GEMINI_PROJECT_DIR") or os.environ.get("CLAUDE_PROJECT_DIR")
        return discover(started_in if started_in and os.path.isdir(started_in) else cwd)

    def _error(self) -> str | None:
        """What a failed call said. Codex tells only its transcript that a call failed."""
        if self.fields.get("is_interrupt") is True:
            return "Interrupted"
        if self.name == "PostToolUseFailure" or self.text("error"):
            return self.text("error")
        return gemini_error(self.text("tool_name"), self.fields.get("tool_response"))


def gemini_error(tool: str, response: object) -> str | None:
    """The failure in a tool's response, if it has the form that Gemini CLI gives one."""
    if not isinstance(response, dict) or "llmContent" not in response:
        return None
    output = text_of(response, "llmContent")
    status = output[-400:] if _ALIASES.get(tool) == "Bash" else ""
    if found := re.search(r"(?m)^Exit Code: ([1-9]\d*)$", status):
        said = output.rpartition(found[0])[0].removeprefix("<untrusted_context>\n")
        return f"Exit code {found[1]}\n{said.removeprefix('Output: ')}"
    return text_of(response.get("error"), "message") or None


def typed(message: str) -> str:
    """The part of a message in the person's name that they typed, less what they marked private."""
    text = without_private(message)
    if "<" in text:
        if command := re.search(r"<command-name>/?([^<]*)</command-name>", text):
            arguments = text.partition("<command-args>")[2].partition("</command-args>")[0]
            text = f"/{command[1]} {arguments}"
        text = re.sub(rf"(?s)<({_HOST_TAGS})[ >].*?(?:</\1>|\Z)", "", text)
    text = text.rpartition("## My request for Codex:")[2].strip()
    if text.startswith(_HOST_TEXTS) or (text[:1] == "/" and re.match(_HOST_COMMANDS, text)):
        return ""
    return text


def without_private(text: str) -> str:
    """Drop what is between `<private>` tags. A tag that is never closed hides all that follows."""
    return "".join(part for part, private in _parts(text) if not private)


def blank_private(text: str) -> str:
    """Put a null character for each private part of a file, and keep its lines' numbers."""
    if "</private" not in text.lower():  # It only mentions the tag.
        return text
    blanked = ("\0" + "\n\0" * part.count("\n") if hide else part for part, hide in _parts(text))
    return "".join(blanked)


def private_parts(text: str) -> list[str]:
    return [part.strip() for part, private in _parts(text) if private and part.strip()]


def _parts(text: str) -> list[tuple[str, bool]]:
    """Split at `<private>` tags, which may be nested, and say which parts are inside one."""
    if "<" not in text:
        return [(text, False)]
    parts, depth = [], 0
    for number, part in enumerate(re.split(r"(?i)(</?private(?:\s[^<>]{0,200})?>)", text)):
        if number % 2:
            depth = max(0, depth - 1) if part[1] == "/" else depth + 1
        else:
            parts.append((part, depth > 0))
    return parts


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
