"""Find a command that failed beside the one that then did the same job."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from vouch_core.agent.lessons.lesson import Lesson
from vouch_core.agent.observation import Observation

_COMMANDS_SEARCHED = 6
_LONGEST_USUAL = 4
# The command was the wrong one, as opposed to a right one that found a fault in the code.
_WRONG_COMMAND = re.compile(
    r"command not found|: not found|No module named|missing script|script not found|No rule to make"
    r"|(?:unknown|unrecognized|no such) (?:sub)?(?:command|task)"
    r"|could not find|cannot find main module|not installed|is not set|must be set"
    r"|build constraints exclude|no configuration file|Permission denied"
    r"|ImportError|No virtual environment|sh:\d*:? no such file",
    re.IGNORECASE,
)
# These lines say that a command did not succeed, but not why.
_STATUS = re.compile(r"Exit code \d+$|Interrupted|Sibling tool call|The user |Command timed out|$")
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*|-m")
_JOBS = {
    "test": r"(?:py|vi|unit)?tests?|jest|rspec|phpunit|nextest",
    "lint": r"(?:es|golangci-)?lint|ruff|clippy|flake8",
    "types": r"type-?check|tsc|mypy|pyright",
    "format": r"fmt|format|prettier|black",
    "build": r"build|compile",
}
# These only list or search, so their failures say nothing of the project.
_LOOKING = re.compile(
    r"ls|cat|head|tail|grep|rg|find|sed|awk|echo|printf|which|type|cd|pwd|rm|mv|cp|mkdir|wc|curl"
    r"|ssh|git|gh|jq|sleep|kill|for|if|test|tree|diff|stat|open|timeout"
)
_MISSING = re.compile(r"command not found: ([\w-]+)|([\w-]+): (?:command )?not found(?!:)")
_PYTHON = re.compile(r"python3?(?= -c | \S+\.py)")
_OF_THE_PROJECT = (
    r"(?:(?:uv|poetry|pdm|hatch|pipenv|pixi) run |bundle exec |mise exec -- |python3? -m "
    r"|(?:\.?\w[\w-]*/)*\.?(?:venv|env|vendor)/bin/)"
)
# The agent made up a path to the program.
_GUESSED = re.compile(r"\S*bin/")
# Any agent tries `npx`, a path outside the project holds on one machine, and `:fix` is another job.
_NO_LESSON = re.compile(r"npx |bunx |pnpm exec |['/~]|\.\./|.*:fix$")
# These only work around a sandbox or a timeout.
_WORKAROUND = re.compile(r"/tmp\b|timeout|cache|\bCI=", re.IGNORECASE)


class _Command(NamedTuple):
    """One simple command, without redirections and the filters that its output goes through."""

    folder: str
    words: tuple[str, ...]

    @property
    def job(self) -> str | None:
        names = [os.path.basename(word).partition(":")[0] for word in self.words[:5]]
        jobs = (job for name in names for job in _JOBS if re.fullmatch(_JOBS[job], name))
        return None if {"install", "add"} & set(names) else next(jobs, None)

    def shown(self, without: Sequence[str]) -> str:
        return shlex.join(self.words[: len(self.words) - len(without)])


def repairs(observations: Sequence[Observation]) -> Iterator[Lesson]:
    """Give one lesson at most for each kind of failure."""
    acts = [one for one in observations if one.acts]
    explained: set[str] = set()
    for number, failed in enumerate(acts):
        said = [line for line in (failed.error or "").split(" · ") if not _STATUS.match(line)]
        # A failed `cd` says nothing of the command after it.
        if not said or re.search(r"\bcd:", said[0]):
            continue
        wrong = _parse(failed.cmd)
        line = next(filter(_WRONG_COMMAND.search, said), said[0])
        following = acts[number + 1 : number + 1 + _COMMANDS_SEARCHED]
        # After an edit, the edit may be what helped.
        for later in takewhile(lambda one: not one.modifies, following):
            if later.error is not None:
                continue
            right = _parse(later.cmd)
            if (right and right == wrong) or line in explained:
                break
            other_name = _other_name(failed.cmd, later.cmd, line)
            if text := other_name or (wrong and right and _advice(wrong, right, line)):
                explained.add(line)
                quote = f"$ {failed.cmd}\n{line}\n$ {later.cmd}"
                yield Lesson(text, quote, f"{quote}\n(succeeded)", "command")
                break


def _other_name(failed: str, worked: str, failure: str) -> str | None:
    """Say how to call a program that was not found, however long the commands around it are."""
    missing = _MISSING.search(failure) or ("No module named" in failure and _PYTHON.match(failed))
    if not missing:
        return None
    name = missing[missing.lastindex or 0]
    if _LOOKING.fullmatch(name) or not (call := re.search(rf"(?<!\S){name}( [^\s&|;]+)", failed)):
        return None
    spelling = f"{_OF_THE_PROJECT}{name.removesuffix('3')}3?"
    found = re.search(rf"(?<!\S)({spelling}){re.escape(call[1])}", worked)
    # In a chain of alternatives, another one may be what worked.
    if not found or "||" in worked or _WORKAROUND.search(found[1]):
        return None
    folder, _ = _in_folder(worked)
    where = f" in `{folder}`" if re.fullmatch(r"\w[\w./-]*", folder) else ""
    # A project's environment has `python` by both names. One spelling makes a repeat plain.
    return f"`{name}` fails here; use `{re.sub('python3$', 'python', found[1])}`{where}."


def _advice(wrong: _Command, right: _Command, failure: str) -> str | None:
    """Say what to run in place of `wrong`, if `right` does the same job."""
    pairs = zip(reversed(wrong.words), reversed(right.words), strict=False)
    shared = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)][::-1]
    # The arguments that both have are particular to the task in hand.
    arguments = list(dropwhile(_SUBCOMMAND.fullmatch, shared))
    failing, working = wrong.shown(arguments), right.shown(arguments)
    if not (failing and working and wrong.job and wrong.job == right.job):
        return None
    if _GUESSED.match(failing) or _NO_LESSON.match(working) or _WORKAROUND.search(working):
        return None
    if len(shared) == len(wrong.words):
        added = right.words[: -len(shared)]
        names_variable = any(word.partition("=")[0] in failure for word in added if "=" in word)
        is_advice = names_variable or bool(added and re.match(_OF_THE_PROJECT, working))
    else:
        is_advice = _is_replacement(wrong, right, working, failure)
    return f"`{failing}` fails here; use `{working}`." if is_advice else None


def _is_replacement(wrong: _Command, right: _Command, working: str, failure: str) -> bool:
    # Where a helper is missing, another command mostly does some other part of the job.
    missing = _MISSING.search(failure)
    if missing and missing[missing.lastindex or 0] not in wrong.words:
        return False
    # A long command that gets round a broken set-up is no way to do the job.
    is_usual = len(working.split()) <= _LONGEST_USUAL and "/" not in working.partition(" ")[2]
    # One program's scripts are in its manifest, for any agent to read.
    is_other = wrong.words[0].rstrip("3") != right.words[0].rstrip("3")
    return is_usual and is_other and bool(_WRONG_COMMAND.search(failure))


def _in_folder(command: str) -> tuple[str, str]:
    """The folder that a command first goes to, or "", and the rest of the command."""
    found = re.match(r"cd (\S+) && ", command)
    if not found:
        return "", command
    return os.path.normpath(found[1].strip("\"'")).removesuffix("."), command[found.end() :]


def _parse(command: str) -> _Command | None:
    if command.endswith("…") or "`" in command or "$(" in command:
        return None
    command = re.sub(r"\s+\d?>\s?(?:&\d|/dev/null)", "", command)
    command = re.sub(r"\s*\|\s*(?:head|tail)\b[^|;&]*$", "", command)
    folder, command = _in_folder(command)
    try:
        words = tuple(shlex.split(command))
    except ValueError:
        return None
    if not words or _LOOKING.fullmatch(words[0]):
        return None
    if {"--help", "--version", "|", "||"} & set(words) or any(word.endswith(";") for word in words):
        return None
    return None if "\n" in command or "&&" in words else _Command(folder, words)
