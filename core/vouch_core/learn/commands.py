"""Find how to test, lint, format and build, from task runners, guides, CI and manifests."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vouch_core.learn import tools
from vouch_core.learn.checkout import Checkout, mapping, sequence
from vouch_core.learn.ci import Workflow
from vouch_core.learn.facts import Fact, Passage, code, listed
from vouch_core.learn.prose import Document
from vouch_core.learn.tools import Purpose

_SAYS: dict[Purpose, tuple[str, int]] = {
    "test": ("Run the tests", 100),
    "lint": ("Lint the code", 92),
    "format": ("Format the code", 90),
    "types": ("Check types", 80),
    "build": ("Build the project", 78),
    "docs": ("Build the documentation", 40),
}
# A manifest, a line in it, and the command that this line makes right.
_CONVENTIONS = (
    ("Cargo.toml", r"^\[(package|workspace)\]", "cargo test"),
    ("Cargo.toml", r"^\[(package|workspace)\]", "cargo build"),
    ("go.mod", r"^module .*", "go test ./..."),
    ("pyproject.toml", r"^\[tool\.pytest.*", "{python}pytest"),
    ("pytest.ini", r"^\[pytest\]", "{python}pytest"),
    ("setup.cfg", r"^\[tool:pytest\]", "{python}pytest"),
    ("tox.ini", r"^\[tox\]", "tox"),
    ("noxfile.py", r"^def tests\(.*", "nox -s tests"),
    ("pyproject.toml", r"^\[tool\.ruff.*", "{python}ruff check"),
    ("pom.xml", r"<artifactId>.*", "{mvn} test"),
    ("build.gradle", r"^(plugins|apply plugin|dependencies).*", "{gradle} test"),
    ("build.gradle.kts", r"^(plugins|dependencies).*", "{gradle} test"),
    ("Rakefile", r"RSpec::Core::RakeTask\.new(\(:spec\)| do|$)", "bundle exec rake spec"),
    ("Rakefile", r"TestTask\.(new|create)(\(:test\)| do|$)", "bundle exec rake test"),
    (".rspec", r"^-.*", "bundle exec rspec"),
    (".rubocop.yml", r"^\w.*:", "bundle exec rubocop"),
    ("mix.exs", r"^defmodule .*", "mix test"),
    ("Package.swift", r"\.testTarget\(", "swift test"),
    ("phpunit.xml.dist", r"<phpunit", "vendor/bin/phpunit"),
)
_VERSIONS = (
    ("pyproject.toml", r"^(?:requires-)?python *= *[\"'](.+?)[\"']", "supports Python {}"),
    ("Cargo.toml", r'^rust-version *= *"(.+?)"', "must build with Rust {}, its minimum version"),
    ("go.mod", r"^go (\S+)", "must build with Go {}, the version in go.mod"),
    ("package.json", r'"engines": *\{[^}]*?"node": *"(.+?)"', "supports Node {}"),
)
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PRE_COMMIT = ".pre-commit-config.yaml"


class _Command(NamedTuple):
    purpose: Purpose | None
    line: str
    passage: Passage
    runs: str = ""
    """What a task does in turn."""


def facts(checkout: Checkout, guides: list[Document], workflows: list[Workflow]) -> Iterator[Fact]:
    """Give one command for each purpose: from a task, else a guide, else CI, else a manifest."""
    in_ci = [
        _Command(tools.purpose_of(step.command), step.command, step.passage)
        for workflow in workflows
        for step in workflow.steps
        if not step.is_action
    ]
    documented = [
        _Command(tools.purpose_of(line), line, passage)
        for guide in guides
        for line, passage in guide.commands()
    ]
    usual = list(_conventions(checkout))
    candidates = [
        *sorted(_recipes(checkout), key=_may_be_partial),
        *sorted(_package_scripts(checkout), key=_may_be_partial),
        *_scripts(checkout),
        *(one for one in documented + in_ci if _is_general(one.line)),
        *usual,
    ]
    for purpose, (says, worth) in _SAYS.items():
        if not (found := next((one for one in candidates if one.purpose == purpose), None)):
            continue
        if purpose in ("test", "build"):
            # A linter's options set the bar, but these options mostly serve one occasion.
            tool = tools.tool_of(found.line)
            found = next((one for one in usual if tools.tool_of(one.line) == tool), found)
        elif purpose == "format" and _only_checks(f"{found.line} {found.runs}"):
            says = "Check the formatting"
        elif purpose == "docs" and not re.search("build|cargo doc", found.line + found.runs):
            continue
        runs = f", which runs {code(found.runs)}" if found.runs else ""
        yield Fact(f"{says} with {code(found.line)}{runs}.", found.passage, purpose, worth)
    yield from _pre_commit(checkout)
    for name, pattern, says in _VERSIONS:
        if version := re.search(pattern, checkout.text(name), re.MULTILINE):
            passage = checkout.span(name, *version.span(1))
            yield Fact(
                f"The project {says.format(version[1])}.", passage, f"needs/{name}", 64, "fact"
            )


def _may_be_partial(task: _Command) -> bool:
    """A task such as `vet` or `unit` does only part of what `lint` or `test` does."""
    return task.line.split()[-1] not in (task.purpose, "fmt", "typecheck")


def _is_general(line: str) -> bool:
    """Say whether a command checks the project: not one target, and not to rewrite snapshots."""
    narrow = (
        r"[<{\[|;&]|::|\.(py|js|ts|rb|go)\b|(path|examples?)/|\b(foo|my_|your)|^\w+=|--(test|tests|projects"
        r"|package|target|ignored|doc|example|watch|manifest-path|version|help|bins?)\b"
        r"| -(p|k|pl|run|bench|Dtest|u|V|h)\b| --?(snapshot-)?update| --(bless|accept)\b"
        r"|codespell|typos|yamllint|shellcheck|mdformat|taplo|cargo (audit|deny)"
    )
    return len(line) <= 100 and not re.search(narrow, line)


def _only_checks(formatter: str) -> bool:
    checks = re.search(r"check|--diff|--list-different| -[ld]\b", formatter)
    return bool(checks) and not re.search(r" (--write|--fix|-w)\b", formatter)


def _short(script: str) -> str:
    """Give a task's script if it is one line that needs no variable to be understood."""
    lines = [line.lstrip("@-") for line in tools.commands_in(script)]
    lines = [line for line in lines if not line.startswith(("echo ", "$(info"))]
    whole = " && ".join(lines)
    return whole if len(whole) <= 100 and not re.search(r"[$`]|\{\{", whole) else ""


def _recipes(checkout: Checkout) -> Iterator[_Command]:
    for name in checkout.named(r"(gnu)?makefile|\.?justfile"):
        runner = "just" if "just" in name.lower() else "make"
        rule = r"^@?([\w-]+)(?: [*+]\w+| \w+=\S+)* *:(?![=:])(.*)\n?((?:[ \t]+\S.*\n?)*)"
        for found in re.finditer(rule, checkout.text(name), re.MULTILINE):
            if "=" not in found[2].partition("#")[0]:
                passage = checkout.span(name, *found.span())
                purpose = tools.purpose_of_task(found[1])
                yield _Command(purpose, f"{runner} {found[1]}", passage, _short(found[3]))
    for name in checkout.named(r"taskfile\.ya?ml"):
        for task, body in checkout.table(name, "tasks").items():
            steps = sequence(mapping(body).get("cmds"))
            script = "\n".join(steps) if all(isinstance(step, str) for step in steps) else ""
            runs = _short(script.replace(" {{.CLI_ARGS}}", ""))
            if lines := checkout.passage(name, rf"^( +){re.escape(str(task))}:.*(\n\1 +\S.*)*"):
                yield _Command(tools.purpose_of_task(str(task)), f"task {task}", lines, runs)


def _package_scripts(checkout: Checkout) -> Iterator[_Command]:
    declared = str(checkout.table("package.json").get("packageManager", "")).partition("@")[0]
    locked = next((tool for lock, tool in _LOCKS.items() if checkout.named(lock)), "npm")
    manager = declared if declared in _LOCKS.values() else locked
    for name, tool in (("package.json", manager), ("composer.json", "composer")):
        scripts = checkout.table(name, "scripts")
        for task in scripts:
            script, purpose = str(scripts[task]), tools.purpose_of_task(task)
            start = max(0, checkout.text(name).find('"scripts"'))
            entry = re.compile(rf'"{re.escape(task)}"\s*:.*').search(checkout.text(name), start)
            if purpose and entry and "no test specified" not in script:
                run = "" if task == "test" and tool != "bun" else "run "
                passage = checkout.span(name, *entry.span())
                # The comma comes and goes with the lines around it.
                passage = passage._replace(text=passage.text.removesuffix(","))
                runs = _short(script) if isinstance(scripts[task], str) else ""
                yield _Command(purpose, f"{tool} {run}{task}", passage, runs)


def _scripts(checkout: Checkout) -> Iterator[_Command]:
    for name in checkout.named(r"(scripts?|bin)/[\w-]+(\.sh)?"):
        purpose = tools.purpose_of(name)
        if purpose and checkout.text(name).startswith("#!"):
            lines = checkout.text(name).splitlines()
            work = [line for line in lines if line.strip() and not line.startswith("#")]
            if work and (passage := checkout.passage(name, re.escape(max(work, key=len)))):
                yield _Command(purpose, name, passage)


def _conventions(checkout: Checkout) -> Iterator[_Command]:
    python = next((f"{one} run " for one in ("uv", "poetry") if checkout.named(f"{one}.lock")), "")
    mvn, gradle = (f"./{one}w" if checkout.named(f"{one}w") else one for one in ("mvn", "gradle"))
    for name, pattern, template in _CONVENTIONS:
        if passage := checkout.passage(name, pattern):
            line = template.format(python=python, mvn=mvn, gradle=gradle)
            if line.startswith("cargo") and re.search(r"^\[workspace\]", checkout.text(name), re.M):
                line += " --workspace"
            yield _Command(tools.purpose_of(line), line, passage)


def _pre_commit(checkout: Checkout) -> Iterator[Fact]:
    hooks = {
        str(hook["id"]): passage
        for repository in sequence(checkout.table(_PRE_COMMIT).get("repos"))
        for hook in map(mapping, sequence(mapping(repository).get("hooks")))
        if "id" in hook and "stages" not in hook
        if (passage := checkout.passage(_PRE_COMMIT, rf"id: *['\"]?{re.escape(str(hook['id']))}"))
    }
    if names := sorted(hooks, key=lambda name: tools.purpose_of(name.split("-")[0]) is None):
        text = f"Run the pre-commit hooks ({listed(names, 5)}) with `pre-commit run --all-files`."
        more = tuple(hooks[name] for name in names[1:5])
        yield Fact(text, hooks[names[0]], "pre-commit", 84, more=more)
