"""The forms that ask where records and folders are, and what a bounty expects."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vouch_core.bounty import reading, records
from vouch_core.bounty.expected import EXPECTATIONS
from vouch_core.bounty.facts import Facts
from vouch_core.bounty.records import Record
from vouch_core.errors import Refused
from vouch_core.text import plural
from vouch_tui.bounties.panel import label_of
from vouch_tui.shell import draw
from vouch_tui.shell.api import Choice, FormField, Ui


class ImportRequest(NamedTuple):
    source: str | None
    into: str | None
    details: list[Record]


async def ask_import(ui: Ui, current: str | None) -> ImportRequest | None:
    """`current` is the id of the case under the cursor."""
    places = ["its own case", *(["the case under the cursor"] if current else [])]

    def request(given: dict[str, str]) -> ImportRequest:
        schema = next(iter(_paths(given["schema"])), None)
        files = reading.given_files(_paths(given["artifacts"]), schema)
        privacy = {"privacy": "Private" if given["private"] == "yes" else None}
        details = records.details(files | privacy)
        into = None if given["into"] == places[0] else current
        if given["source"].strip() or not details:
            return ImportRequest(_source(given["source"]), into, details)
        if into is None:
            raise Refused("name the records too, or import into the case under the cursor")
        return ImportRequest(None, into, details)

    given = await ui.form(
        "Import bounty records",
        [
            FormField("source", "From", hint="a file, a folder or the platform's address"),
            FormField("into", "Into", choices=places),
            FormField("private", "Private", choices=("no", "yes")),
            FormField("artifacts", "Artifacts", hint="answers, patches, logs or pictures"),
            FormField("schema", "Schema", hint="the JSON Schema that the artifact must meet"),
        ],
        check=request,
    )
    return None if given is None else await ui.work(request, given)


def _expectation_fields(facts: Facts, names: Sequence[str]) -> list[FormField]:
    stated = {name: facts.expected(name).value or "" for name in names}
    return [
        FormField(name, label_of(name), text, hint=EXPECTATIONS[name].hint, multiline="\n" in text)
        for name, text in stated.items()
    ]


async def ask_expectations(ui: Ui, facts: Facts) -> list[Record] | None:
    """The operator's word on what the bounty expects. What they leave as shown, they adopt."""
    fields = _expectation_fields(facts, facts.template.expects)
    given = await ui.form("What the bounty expects", fields)
    if given is None:
        return None
    return records.details({f.name: given[f.name] for f in fields if f.value or given[f.name]})


class CloneRequest(NamedTuple):
    clone: Path | None
    base: str | None
    mounts: list[Path]
    details: list[Record]


async def ask_clone(
    ui: Ui, title: str, facts: Facts, likely: Path, runs: bool
) -> CloneRequest | None:
    """Where the clone is and, if a command `runs`, that command and the tools that it needs."""
    from vouch_core.bounty.verifiers.local import check_mounts

    optional = runs and facts.template.local == "workflow"
    stated = _expectation_fields(facts, ["command", "sandbox_image"] if runs else [])

    def request(given: dict[str, str]) -> CloneRequest:
        if runs and not given["command"].strip():
            raise Refused("give the command to run")
        clone = None if optional and not given["clone"].strip() else _folder(given["clone"])
        mounts = [_folder(str(path)) for path in _paths(given.get("mounts", ""))]
        check_mounts(mounts, given.get("sandbox_image"))
        changed = {f.name: given[f.name] for f in stated if given[f.name] != f.value}
        return CloneRequest(clone, given["base"].strip() or None, mounts, records.details(changed))

    fields = [
        FormField("clone", "Clone", "" if optional else os.path.relpath(likely), hint="a folder"),
        FormField("base", "Base", hint="the commit before the work, if it is not found"),
        *stated,
        *([FormField("mounts", "Also mount", hint="folders of tools, such as a venv")] * runs),
    ]
    given = await ui.form(title, fields, check=request)
    return None if given is None else request(given)


async def ask_diff_source(ui: Ui, likely: Path) -> str | None:
    choices = [
        Choice(
            "clone", f"Read it from {likely.name}", note="No network. The case becomes private."
        ),
        Choice("github", "Ask GitHub", note="This confirms the evidence too."),
        Choice("other", "Read it from another clone…"),
        Choice("none", "Go on without it"),
    ]
    return await ui.pick("This case has no diff yet", choices)


async def agrees_to_one_commit(ui: Ui, commit: str) -> bool:
    body = [
        f"Commit {commit[:12]} is on the branch itself, so the clone cannot tell where the work"
        " began. After a squash merge, that one commit is all of it.",
        draw.notice("warn", "After a rebase or fast-forward, earlier commits would be missed."),
        (f"{ui.key('diff_with')} lets you name the base, and GitHub knows it.", "muted"),
    ]
    return await ui.confirm("Read that one commit?", body, "read")


async def agrees_to_contact(ui: Ui, hosts: Sequence[str]) -> bool:
    body = [
        *(draw.hanging(draw.text(("· ", "muted")), host) for host in hosts),
        ("No credentials are sent. Redirects are followed, to public hosts only.", "muted"),
    ]
    return await ui.confirm(f"Contact {plural(len(hosts), 'host')}?", body, "contact")


async def ask_folders(ui: Ui) -> list[Path] | None:
    """The source and the benchmark."""
    given = await ui.form(
        "Run the policy, with no network and no secrets",
        [
            FormField("source", "Source folder", hint="the submitted commit, exported"),
            FormField("benchmark", "Benchmark folder", hint="as the terms pin it"),
        ],
        check=lambda values: list(map(_folder, values.values())),
    )
    return None if given is None else list(map(_folder, given.values()))


def _paths(text: str) -> list[Path]:
    """One path as it is, or several with spaces between them and quotes as in a shell."""
    if os.path.exists(whole := os.path.expanduser(text.strip())):
        return [Path(whole)]
    try:
        return [Path(os.path.expanduser(name)) for name in shlex.split(text)]
    except ValueError as error:
        raise Refused(f"{text}: {error}") from None


def _source(text: str) -> str:
    source = os.path.expanduser(text.strip())
    if "://" not in source and (source == "-" or not os.path.exists(source)):
        raise Refused(f"{source} is no file or folder" if source else "name a file or folder")
    return source


def _folder(text: str) -> Path:
    if not os.path.isdir(folder := os.path.expanduser(text.strip())):
        raise Refused(f"{folder} is not a folder" if folder else "name the folder")
    return Path(folder)
