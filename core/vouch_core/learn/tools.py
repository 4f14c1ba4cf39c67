"""Tell what a shell command is for."""

import re
from collections.abc import Iterator
from typing import Literal

Purpose = Literal["test", "lint", "format", "types", "build", "docs"]

_LAUNCHER = re.compile(
    r"(?:(?:uv|poetry|pdm|pipenv|rye) run(?: --(?:group|extra|with|python) \S+| --\S+)*|uvx|npx"
    r"|bundle exec|(?:pnpm|yarn) (?:exec|dlx)|python[\d.]* -\w*m|coverage run -m|xvfb-run) "
)
_RUNNER = re.compile(
    r"(?:make|just|task|rake|hatch run|composer(?: run(?:-script)?)?|deno task"
    r"|(?:npm|pnpm|yarn|bun)(?: -r)?(?: run(?:-script)?)?|tox(?: r(?:un)?)? -e|nox -s"
    r"|(?:\./)?gradlew?)(?: -\S+)* (?P<task>[\w:.-]+)|(?:\./)?(?:scripts?|bin)/(?P<script>[\w.-]+)"
)
_TOOLS: dict[Purpose, str] = {
    "format": r"cargo (\+\S+ )?fmt|gofmt|gofumpt|go fmt|ruff format|black|isort|prettier|mix format"
    r"|clang-format|dotnet format|mdformat|taplo|(\./)?mvnw? .*spotless:\w+|deno fmt",
    "lint": r"cargo (\+\S+ )?(clippy|deny|audit)|golangci-lint run|go vet|staticcheck|ruff|flake8"
    r"|pylint|eslint|rubocop|standardrb|(pre-commit|prek) run|biome|shellcheck|yamllint|codespell"
    r"|mix credo|swiftlint|deno lint|oxlint|typos",
    "types": r"mypy|pyright|tsc|ty check|(vendor/bin/)?(phpstan|psalm)|mix dialyzer",
    "test": r"pytest|unittest|(tox|nox)( r(un)?)?$|(cargo (\+\S+ )?(hack )?|go |mix |swift |dotnet "
    r"|deno |dart |flutter |bazel |hatch |sbt |stack |cabal |meson |zig build )test|cargo nextest"
    r"|rspec|rake$|jest|vitest|mocha|ctest|(vendor/bin/)?phpunit|(\./)?mvnw? (.* )?(test|verify)",
    "docs": r"cargo doc|mkdocs build|sphinx-build",
    "build": r"(cargo|go|swift|dotnet|bazel|uv|poetry) build|cmake --build"
    r"|(\./)?mvnw? (.* )?(package|install)",
}
_TASKS: dict[Purpose, str] = {
    "format": r"fmt|format|prettier|spotless\w*",
    "types": r"typecheck|type-check|typing|types|mypy|test:types",
    "lint": r"lint|style|rubocop|vet|clippy|pre-commit",
    "test": r"tests?|spec|unit",
    "docs": r"docs?",
    "build": r"build|compile|assemble",
}


def purpose_of_task(name: str) -> Purpose | None:
    """Say what a task is for, if it has one of the usual names."""
    return next((kind for kind, names in _TASKS.items() if re.fullmatch(names, name)), None)


def purpose_of(command: str) -> Purpose | None:
    bare = _bare(command)
    for purpose, pattern in _TOOLS.items():
        if re.match(rf"(?:{pattern})(?![\w.(/=-])", bare):
            return purpose
    return purpose_of_task(task) if (task := _task(bare)) else None


def tool_of(command: str) -> str:
    """Give the program and its subcommand or task, without launchers and options."""
    bare = _bare(command)
    words = [word for word in bare.split() if word[0] not in "-+"]
    return " ".join([*words[:1], task] if (task := _task(bare)) else words[:2])


def is_check(command: str) -> bool:
    """Say whether a CI step checks the code, rather than preparing the machine or publishing."""
    bare = _bare(command)
    task = _task(bare) or (tool_of(bare) if bare.startswith("cargo ") else "")
    checking = "test|lint|check|verif|valid|cover|spec|confirm|fmt|format|typ|build"
    return bool(purpose_of(command) or re.search(checking, task, re.IGNORECASE))


def commands_in(script: str) -> list[str]:
    """Split a script into commands, without prompts and comments."""
    lines = re.sub(r"\s*\\\n\s*", " ", script).splitlines()
    commands = (re.sub(r"^[$>%] +|(^|\s)#.*", "", line.strip()).strip() for line in lines)
    return [" ".join(command.split()) for command in commands if command]


def commands_at_top(script: str) -> Iterator[str]:
    """Give a script's commands until it changes folder, unless into the clone that it just made."""
    is_outside = False
    for command in commands_in(script):
        if re.match("(cd|pushd) ", command):
            if not is_outside:
                return
            is_outside = False
        else:
            is_outside |= command.startswith(("git clone ", "gh repo ")) and " cd " not in command
            yield command


def _bare(command: str) -> str:
    bare = re.sub(r"^(?:\w+=\S* )+", "", command)
    while launcher := _LAUNCHER.match(bare):
        bare = bare[launcher.end() :]
    return bare


def _task(bare: str) -> str | None:
    found = _RUNNER.match(bare)
    return found and (found["task"] or found["script"].removesuffix(".sh"))
