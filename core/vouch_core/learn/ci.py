"""Read what continuous integration runs."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from vouch_core.learn import tools
from vouch_core.learn.checkout import Checkout, mapping, sequence
from vouch_core.learn.facts import Fact, Passage, code, listed

_OTHER_SERVICES = r"\.gitlab-ci\.yml|\.circleci/config\.yml|\.travis\.yml|azure-pipelines\.yml"
_CHECKING_ACTIONS = {
    "golangci-lint": "golangci-lint",
    "pre-commit/action": "the pre-commit hooks",
    "prek-action": "the pre-commit hooks",
    "ruff-action": "ruff",
    "psf/black": "black",
    "codespell": "codespell",
    "crate-ci/typos": "a spelling check (typos)",
    "cargo-deny": "cargo-deny",
    "semver-checks": "cargo-semver-checks",
    "semantic-pull-request": "a check that the title is a conventional commit",
    "commitlint": "commitlint",
    "changelog-enforcer": "a check for a changelog entry",
    "markdownlint": "markdownlint",
    "yamllint": "yamllint",
}
_EXPRESSION = r"\$\{\{[^}]*\}\}"
_MOST_COMMANDS = 6
_MOST_QUOTED_LINES = 12


class Step(NamedTuple):
    command: str
    passage: Passage
    is_action: bool = False


class Workflow(NamedTuple):
    path: str
    on_pull_requests: bool
    steps: list[Step]


def workflows(checkout: Checkout) -> list[Workflow]:
    """List the workflows that check changes, with the steps that run at the repository's top."""
    found = []
    for path in checkout.named(rf"\.github/workflows/[^/]+\.ya?ml|{_OTHER_SERVICES}"):
        data = checkout.table(path)
        triggers = data.get("on", data.get("true", ""))
        events = (
            [triggers] if isinstance(triggers, str) else [*mapping(triggers), *sequence(triggers)]
        )
        on_pulls = "pull_request" in events
        publishes = re.search("release|publish|deploy|pypi|fuzz|bench|codeql|codspeed", path)
        if not publishes and (on_pulls or "push" in events or not events):
            steps = {step.command: step for step in _steps(checkout, path, data)}
            found.append(Workflow(path, on_pulls, list(steps.values())))
    return sorted(found, key=lambda one: (not one.on_pull_requests, -len(one.steps)))


def facts(found: list[Workflow]) -> Iterator[Fact]:
    for place, workflow in enumerate(one for one in found if one.steps):
        steps = _varied(workflow.steps)
        shown = listed(step.command if step.is_action else code(step.command) for step in steps)
        when = " on pull requests" if workflow.on_pull_requests else ""
        yield Fact(
            f"CI ({workflow.path}) runs {shown}{when}.",
            steps[0].passage,
            f"ci/{workflow.path.rpartition('/')[2]}",
            (86, 66, 56)[place] if place < 3 else 35,
            more=tuple(step.passage for step in steps[1:]),
        )


def _varied(steps: list[Step]) -> list[Step]:
    """Choose the plainest use of each tool, in the workflow's order."""
    plainest: dict[str, Step] = {}
    for step in sorted(steps, key=lambda one: len(one.command)):
        plainest.setdefault(tools.tool_of(step.command), step)
    usual_first = sorted(plainest.values(), key=lambda one: tools.purpose_of(one.command) is None)
    return [step for step in steps if step in usual_first[:_MOST_COMMANDS]]


def _steps(checkout: Checkout, path: str, node: Any) -> Iterator[Step]:
    for item in sequence(node):
        yield from _steps(checkout, path, item)
    table = mapping(node)
    defaults = mapping(mapping(table.get("defaults")).get("run"))
    folder = table.get("working-directory") or defaults.get("working-directory")
    elsewhere = folder not in (None, ".", "./")
    conditional = re.search(r"refs/(tags|heads)|== '(push|schedule)|label", str(table.get("if")))
    if elsewhere or conditional or table.get("continue-on-error") is True:
        return
    for key, value in table.items():
        if key == "uses" and isinstance(value, str):
            for name, says in _CHECKING_ACTIONS.items():
                if name in value and (passage := checkout.passage(path, re.escape(value))):
                    # Without its version, which changes often and means nothing here.
                    yield Step(says, passage._replace(text=passage.text.partition("@")[0]), True)
        elif key in ("run", "script", "command") and not isinstance(value, dict):
            yield from _commands(checkout, path, "\n".join(map(str, sequence(value) or [value])))
        elif key != "with":
            yield from _steps(checkout, path, value)


def _commands(checkout: Checkout, path: str, script: str) -> Iterator[Step]:
    for command in tools.commands_at_top(script):
        if len(command) > 400:
            continue
        plain = re.sub(r"^(\w+=\S* )+", "", command) if "$" in command else command
        # Matrix values are dropped as mere options, if what is left is still a whole command.
        start = re.sub(rf" --[\w-]+[ =]{_EXPRESSION}\S*|( {_EXPRESSION})+$", "", plain)
        if " " in tools.tool_of(start) and not re.search(r" -\w$", start):
            plain = start
        if len(plain) > 120 or re.search(r"[$`]", plain) or not tools.is_check(plain):
            continue
        words = r"[\s\\]+".join(map(re.escape, command.split()))
        passage = checkout.passage(path, rf"^(?![ \t]*(#|-? *name:)).*{words}(?=[ \t'\"]*($|#))")
        if passage and passage.text.count("\n") < _MOST_QUOTED_LINES:
            yield Step(plain, passage)
