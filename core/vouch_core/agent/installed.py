"""Which of the two tools Claude Code's settings will run, and for what."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple

from vouch_core.agent.settings import Places, SettingsFile
from vouch_core.errors import BadFile

Tool = Literal["vouch", "vouch-tui"]
Job = Literal["capture", "banner", "recall", "context", "status"]

_JOBS: dict[str, Job] = {
    "capture observe": "capture",
    "capture finalize": "capture",
    "capture finalize-all": "capture",
    "capture answer": "capture",
    "capture banner": "banner",
    "recall": "recall",
    "context-hook": "context",
    "status": "status",
}
_PROGRAMS: dict[str, Tool] = {
    **dict.fromkeys(("vouch", "vouch.exe", "vouch.cli", "vouch-kb"), "vouch"),
    **dict.fromkeys(("vouch-tui", "vouch-tui.exe", "vouch_tui"), "vouch-tui"),
}
# Words that run the command after them.
_LAUNCHER = r"env|exec|command|nice|nohup|timeout|uvx?|pipx|poetry|python[\d.]*|then|do|else|\{"
_ASSIGNMENT = r"[A-Za-z_]\w*=.*"
# Commands that only prepare for the tool or excuse its failure.
_IDLE = r"true|:|exit 0|(?:command -v|which) vouch(?:-tui)?|cd \$\{?CLAUDE_PROJECT_DIR\}?"


class Call(NamedTuple):
    """One run of either tool."""

    tool: Tool
    arguments: Sequence[str]
    variables: Mapping[str, str]

    @property
    def verb(self) -> str:
        return " ".join(self.arguments[: 2 if self.arguments[0] == "capture" else 1])

    def option(self, name: str) -> str | None:
        words = [part for word in self.arguments for part in word.split("=", 1)]
        return words[words.index(name) + 1] if name in words[:-1] else None


class Hook(NamedTuple):
    file: Path
    event: str
    command: str
    call: Call
    alone: bool
    """Whether the command does nothing else, so that it can be removed without harm."""

    @property
    def tool(self) -> Tool:
        return self.call.tool

    @property
    def job(self) -> Job:
        return _JOBS[self.call.verb]

    @property
    def style(self) -> Tool:
        """Whose text it prints."""
        return "vouch" if self.call.option("--as") == "vouch" else self.tool

    @property
    def project(self) -> str | None:
        return self.call.option("--project") or self.call.variables.get("VOUCH_PROJECT")

    @property
    def agent(self) -> str | None:
        return self.call.option("--agent") or self.call.variables.get("VOUCH_AGENT")


class Installed(NamedTuple):
    hooks: Sequence[Hook]
    disabled: bool
    files: Sequence[Path]
    problems: Sequence[BadFile]

    def running(self, job: Job) -> list[Hook]:
        """One hook for each time that `job` is done. Claude Code runs equal commands once."""
        found = [hook for hook in self.hooks if hook.job == job and not self.disabled]
        if job == "capture":
            found = [hook for hook in found if hook.event == "PostToolUse"]
        return list({(hook.command, hook.call.verb, hook.tool): hook for hook in found}.values())


def read(project: Path) -> Installed:
    """What a session that starts in `project` will run. Unreadable files become `problems`."""
    paths, files, problems = Places.of(project).settings, [], []
    for path in paths:
        try:
            file = SettingsFile(path)
            file.section("hooks")
            files.append(file)
        except BadFile as problem:
            problems.append(problem)
    inherited = {name: str(value) for file in files for name, value in file.variables().items()}
    hooks = [hook for file in files for hook in hooks_in(file, inherited)]
    return Installed(hooks, are_disabled(files), paths, problems)


def are_disabled(files: Sequence[SettingsFile]) -> bool:
    """The last of the files to say so decides."""
    said = [file.data["disableAllHooks"] for file in files if "disableAllHooks" in file.data]
    return bool(said) and said[-1] is True


def hooks_in(file: SettingsFile, inherited: Mapping[str, str] = {}) -> Iterator[Hook]:
    for event, handler in file.handlers():
        commands = _simple_commands(command := command_line(handler))
        for call in filter(None, map(_call, commands)):
            if call.verb in _JOBS:
                call = call._replace(variables={**inherited, **call.variables})
                yield Hook(file.path, event, command, call, alone=len(commands) == 1)


def server_tool(entry: object) -> Tool | None:
    """The tool that an entry of `mcpServers` starts, if it is either."""
    for call in filter(None, map(_call, _simple_commands(command_line(entry, program=True)))):
        if call.verb == "serve":
            return call.tool
    return None


def command_line(entry: Any, *, program: bool = False) -> str:
    """An entry's `command`, which is shell text unless it has `args` or is a `program`."""
    if not isinstance(entry, dict) or not isinstance(command := entry.get("command"), str):
        return ""
    arguments = entry.get("args", [] if program else None)
    return shlex.join([command, *map(str, arguments)]) if isinstance(arguments, list) else command


def _simple_commands(line: str) -> list[list[str]]:
    """The commands that a line of shell runs, as words, less those that do nothing."""
    if "vouch" not in line:
        return [[line]]
    line = re.sub(r"(?:(?<=\s)[&\d])?>>?\s*(?:/dev/null|&\d)", " ", line)
    lexer = shlex.shlex(line.replace("\\\n", ""), posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        runs = groupby(list(lexer), key=lambda word: bool(word.strip(";&|()\n")))
    except ValueError:
        return [[line]]
    commands = []
    for words in (list(run) for is_command, run in runs if is_command):
        if len(words) == 3 and re.fullmatch(r"(?:.*/)?(?:ba|z|da)?sh -l?c", " ".join(words[:2])):
            commands += _simple_commands(words[2])
        elif not re.fullmatch(_IDLE, " ".join(words)):
            commands.append(words)
    return commands


def _call(words: Sequence[str]) -> Call | None:
    variables = dict(word.split("=", 1) for word in words if re.fullmatch(_ASSIGNMENT, word))
    rest = [word for word in words if not re.fullmatch(_ASSIGNMENT, word)]
    names = [os.path.basename(word) for word in rest]
    launched = bool(names and re.fullmatch(_LAUNCHER, names[0]))
    for at in reversed(range(len(rest) - 1 if launched else min(1, len(rest) - 1))):
        if names[at] in _PROGRAMS and not rest[at + 1].startswith("-"):
            return Call(_PROGRAMS[names[at]], rest[at + 1 :], variables)
    return None
