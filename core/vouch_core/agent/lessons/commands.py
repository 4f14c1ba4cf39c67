"""Find a command that failed beside the one that then did the same job."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from vouch_core.agent.lessons.lesson import Lesson
from vouch_core.agent.observation import Observation
from vouch_core.text import one_line

_COMMANDS_SEARCHED = 6
_LONGEST_USUAL = 4
# The command was the wrong one, as opposed to a right one that found a fault in the code.
_WRONG_COMMAND = re.compile(
    r"command not found|: not found|No module named|missing script|script not found|No rule to make"
    r"|(?:unknown|unrecognized|no such) (?:sub)?(?:command|task)|externally.managed|ERESOLVE"
    r"|could not find|cannot find (?:main )?module|not installed|is not set|must be set"
    r"|build constraints exclude|no configuration file|Permission denied|ENOENT.*package\.json"
    r"|ImportError|No virtual environment|sh:\d*:? no such file",
    re.IGNORECASE,
)
# All that counts for a command whose job is not known.
_WRONG_PROGRAM = re.compile(r"command not found|: not found|No module named|externally.managed")
# These lines say that a command did not succeed, but not why.
_STATUS = re.compile(r"Exit code \d+$|Interrupted|Sibling tool call|The user |Command timed out|$")
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*|-m")
_JOBS = {
    "test": r"(?:py|vi|unit)?tests?|jest|rspec|phpunit|nextest",
    "lint": r"(?:es|golangci-)?lint|ruff|clippy|flake8",
    "types": r"type-?check|tsc|mypy|pyright",
    "format": r"fmt|format|prettier|black",
    "build": r"build|compile",
    "install": r"install|sync|ci",
}
# These only list or search, so their failures say nothing of the project.
_LOOKING = re.compile(
    r"ls|cat|head|tail|grep|rg|find|sed|awk|echo|printf|which|type|cd|pwd|rm|mv|cp|mkdir|wc|curl"
    r"|ssh|git|gh|jq|sleep|kill|for|if|test|tree|diff|stat|open|timeout"
)
_MISSING = re.compile(r"command not found: ([\w-]+)|([\w-]+): (?:command )?not found(?!:)")
_PYTHON = re.compile(r"python3?(?= -c | \S+\.py)")
_RUNNERS = r"(?:uv run|poetry run|npx|bunx|pnpm exec|bundle exec|mise exec --|python3? -m) "
# A program in a temporary folder, or in one named for its version, will not stay there.
_PASSING_PATH = re.compile(r"/tmp/|\d\.\d.*/")
# These only work around a sandbox or a timeout.
_WORKAROUND = re.compile(r"/tmp\b|timeout|cache", re.IGNORECASE)


class _Command(NamedTuple):
    """One simple command, without redirections and the filters that its output goes through."""

    folder: str
    words: tuple[str, ...]

    @property
    def job(self) -> str | None:
        names = [os.path.basename(word).partition(":")[0] for word in self.words[:5]]
        jobs = (job for name in names for job in _JOBS if re.fullmatch(_JOBS[job], name))
        return next(jobs, None)

    def shown(self, without: Sequence[str]) -> str:
        words = self.words[: len(self.words) - len(without)]
        return " ".join(word if word.startswith("~/") else shlex.quote(word) for word in words)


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
    spellings = rf"{_RUNNERS}{name}|[\w.~/-]+/{name}"
    found = re.search(rf"(?<!\S)({spellings}){re.escape(call[1])}", worked)
    # In a chain of alternatives, another one may be what worked.
    if (
        not found
        or "||" in worked
        or _WORKAROUND.search(found[1])
        or _PASSING_PATH.search(found[1])
    ):
        return None
    folder = re.match(r"cd (\w[\w./-]*) && ", worked)
    where = f" in `{folder[1]}`" if folder and found[1][0] not in "/~" else ""
    return f"`{name}` fails here ({_cause(failure)}); use `{found[1]}`{where}."


def _advice(wrong: _Command, right: _Command, failure: str) -> str | None:
    """Say what to run in place of `wrong`, if `right` does the same job."""
    pairs = zip(reversed(wrong.words), reversed(right.words), strict=False)
    shared = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)][::-1]
    # The arguments that both have are particular to the task in hand.
    arguments = list(dropwhile(_SUBCOMMAND.fullmatch, shared))
    failing, working = wrong.shown(arguments), right.shown(arguments)
    cause = _cause(failure)
    if wrong.words == right.words:
        elsewhere = right.job and right.folder and not right.folder.startswith(("/", "~", ".."))
        return (
            f"Run `{working}` in `{right.folder}`; elsewhere it fails ({cause})."
            if elsewhere
            else None
        )
    # Any agent finds `python3` at its second try.
    if failing.replace("python3", "python") == working.replace("python3", "python"):
        return None
    wrapped = len(shared) == len(wrong.words)
    # Where a helper is missing, another command mostly does some other part of the job.
    missing = _MISSING.search(failure)
    if missing and missing[missing.lastindex or 0] not in wrong.words and not wrapped:
        return None
    same_job = wrong.job is not None and wrong.job == right.job and not working.endswith(":fix")
    other_program = len(shared) >= max(1, min(len(wrong.words), len(right.words)) - 1)
    # With no known job, a command on the same file may only print it.
    program = os.path.basename(wrong.words[0]).rstrip("3")
    other_program = other_program and (bool(wrong.job) or program in working)
    if (_WRONG_COMMAND if wrong.job else _WRONG_PROGRAM).search(failure):
        # A long command that gets round a broken set-up is no way to do the job.
        usual = len(working.split()) <= _LONGEST_USUAL and "/" not in working.partition(" ")[2]
        is_advice = (same_job and usual) or (other_program and right.job == wrong.job)
    else:
        is_advice = wrapped and same_job and not _WORKAROUND.search(working)
    return (
        f"`{failing}` fails here ({cause}); use `{working}`."
        if is_advice and failing and working
        else None
    )


def _cause(line: str) -> str:
    return one_line(
        re.sub(r"^(?:(?:\S*/\S+|\(eval\)|z?sh|bash|line \d+|\d+|E)[: ] *)+", "", line), 80
    )


def _parse(command: str) -> _Command | None:
    if command.endswith("…") or "`" in command or "$(" in command:
        return None
    command = re.sub(r"\s+\d?>\s?(?:&\d|/dev/null)", "", command)
    command = re.sub(r"\s*\|\s*(?:head|tail)\b[^|;&]*$", "", command)
    folder = ""
    if found := re.match(r"cd (\S+) && ", command):
        folder, command = os.path.normpath(found[1].strip("\"'")), command[found.end() :]
    try:
        words = tuple(shlex.split(command))
    except ValueError:
        return None
    if not words or _LOOKING.fullmatch(words[0]) or _PASSING_PATH.search(words[0]):
        return None
    if {"--help", "--version", "|", "||"} & set(words) or any(word.endswith(";") for word in words):
        return None
    return None if "\n" in command or "&&" in words else _Command(folder.removesuffix("."), words)
