"""Drafted decisions: one private JSON file each."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, get_args

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from vouch_core import clock, ids
from vouch_core.assist.headings import Heading, read_all
from vouch_core.assist.home import make_private
from vouch_core.errors import BadFile, NewerFormat, NotFound
from vouch_core.patch import FilePatch
from vouch_core.storage import jsonio
from vouch_core.storage.cache import Stamp, scan
from vouch_core.storage.files import MIB, sync_to_disk, write_atomically
from vouch_core.text import one_line, plural, visible

Action = Literal["merge", "request-changes", "reject"]
ACTIONS: tuple[Action, ...] = get_args(Action)
PASSING = ("success", "neutral", "skipped")


class Knowledge(BaseModel):
    """An approved record that the agent was given, as it read then."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    kind: str
    id: str
    text: str


class Remark(BaseModel):
    """A fault that the agent sees in a file, at a line of its new text if it names one."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    path: str
    line: int | None = None
    note: str

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.note}"


class Change(BaseModel):
    """The pull request as it was drafted. It has a file of its own, so that lists stay quick."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    version: Literal[1] = 1
    description: str = ""
    files: tuple[FilePatch, ...] = ()


class Draft(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, extra="allow")

    version: Literal[1] = 1
    id: str
    repository: str
    number: int
    head: str
    title: str
    author: str
    url: str
    action: Action
    labels: tuple[str, ...] = ()
    reviewer: str | None = None
    dropped: tuple[str, ...] = ()
    """The labels and the reviewer that the agent named and that do not exist."""
    reasoning: str
    remarks: tuple[Remark, ...] = ()
    checks: dict[str, str] | None = None
    """The outcome of each check when it was drafted."""
    issues: dict[int, str] = {}
    unread: tuple[str, ...] = ()
    """What GitHub would not give."""
    knowledge: tuple[Knowledge, ...] = ()
    knowledge_base: str | None = None
    files_changed: int
    files_read: int
    """How many of the changed files the agent saw whole."""
    model: str
    model_use: str = ""
    created_at: AwareDatetime
    dismissed_at: AwareDatetime | None = None

    @property
    def pull(self) -> str:
        return f"{self.repository}#{self.number}"

    @property
    def heading(self) -> Heading:
        created, dismissed = self.created_at.timestamp(), self.dismissed_at is not None
        return Heading(
            created, self.id, self.repository, self.number, self.title, self.action, dismissed
        )

    @property
    def gap(self) -> str | None:
        """What the agent could not see, if anything."""
        if self.files_read >= self.files_changed:
            return None
        changed = plural(self.files_changed, "changed file")
        return f"The agent saw {self.files_read:,} of {changed} in full."

    @property
    def unpassed(self) -> list[str]:
        checks = (self.checks or {}).items()
        return [f"{name} ({state})" for name, state in checks if state not in PASSING]

    @property
    def warnings(self) -> list[str]:
        """What the maintainer should know before acting on it."""
        listed = {
            "It says merge, but these checks had not passed": self.unpassed
            * (self.action == "merge"),
            "GitHub did not give": self.unread,
            "Dropped, as not known to exist": self.dropped,
        }
        found = (f"{what}: {', '.join(names[:10])}." for what, names in listed.items() if names)
        return [*filter(None, [self.gap]), *found]

    def as_text(self) -> str:
        """For pasting into a review. The private knowledge behind it is left out."""
        lines = [f"{self.pull} at {self.head[:10]}: {self.action.replace('-', ' ')}"]
        lines += [f"Labels: {', '.join(self.labels)}"] if self.labels else []
        lines += [f"Reviewer: {self.reviewer}"] if self.reviewer else []
        remarks = "\n".join(one_line(f"- {remark}") for remark in self.remarks)
        parts = ["\n".join(map(one_line, lines)), visible(self.reasoning), remarks, self.gap]
        return "\n\n".join(filter(None, parts))


class Drafts:
    """The drafts in a service's folder."""

    def __init__(self, service_folder: Path) -> None:
        self.folder = service_folder / "drafts"

    def all(self) -> tuple[list[Draft], list[BadFile]]:
        """Newest first, and the files that could not be read."""
        drafts, problems = [], []
        for name, stamp in scan(self.folder, ".json").items():
            try:
                drafts.append(_read_once(f"{self.folder}/{name}", stamp))
            except BadFile as error:
                problems.append(error)
        return sorted(
            drafts, key=lambda draft: (draft.created_at, draft.id), reverse=True
        ), problems

    def headings(self) -> tuple[list[Heading], list[BadFile]]:
        """As `all`, but only what a list shows, which is far quicker in a new process."""
        return read_all(self.folder, lambda name: _read(f"{self.folder}/{name}").heading)

    def read(self, draft_id: str) -> Draft:
        """By its whole id. Raises `BadFile`."""
        return _read(f"{self.folder}/{draft_id}.json")

    def has(self, draft_id: str) -> bool:
        return (self.folder / f"{draft_id}.json").exists()

    def find(self, typed: str) -> Draft:
        """By the start of its id, or the newest for `owner/name#57` or `#57`."""
        if "#" in typed:
            wanted = typed.lower()
            drafts = [d for d in self.headings()[0] if wanted in (d.pull.lower(), f"#{d.number}")]
            found = list({draft.repository: draft.id for draft in reversed(drafts)}.values())
        else:
            names = os.listdir(self.folder) if self.folder.exists() else []
            files = (name for name in names if name.startswith(typed) and name.endswith(".json"))
            found = [name.removesuffix(".json") for name in files]
        if "#" in typed and len(found) > 1:
            raise NotFound(f"{typed} fits {len(found)} drafts; name the repository too")
        if not (match := found[0] if "#" in typed and found else ids.only_match(typed, found)):
            raise NotFound(f"draft {typed} not found; `vouch-tui assist list --all` lists them")
        return self.read(match)

    def change(self, draft: Draft) -> Change | None:
        """Give its diff, which an older draft lacks. Raises `BadFile`."""
        path = self._change_path(draft)
        try:
            return Change.model_validate(jsonio.read(path, 64 * MIB)) if path.exists() else None
        except ValidationError as error:
            raise BadFile(path, f"not a draft's diff: {error.errors()[0]['msg']}") from None

    def _change_path(self, draft: Draft) -> Path:
        return self.folder.with_name("diffs") / f"{draft.id}.json"

    def save(self, draft: Draft, change: Change | None = None) -> None:
        make_private(self.folder.parent)
        if change:
            content = change.model_dump_json().encode()
            write_atomically(self._change_path(draft), content, private=True)
        text = draft.model_dump_json(indent=2) + "\n"
        write_atomically(self.folder / f"{draft.id}.json", text.encode(), private=True)
        sync_to_disk(self.folder)

    def set_dismissed(self, draft: Draft, dismissed: bool) -> None:
        self.save(draft.model_copy(update={"dismissed_at": clock.now() if dismissed else None}))


def outdated(drafts: Sequence[Draft | Heading]) -> set[str]:
    """The ids of those, among `drafts` newest first, whose pull request has a newer draft."""
    newest = {draft.pull.lower(): draft.id for draft in reversed(drafts)}
    return {draft.id for draft in drafts} - set(newest.values())


@lru_cache(maxsize=20_000)
def _read_once(path: str, stamp: Stamp) -> Draft:
    return _read(path)


def _read(path: str) -> Draft:
    try:
        draft = Draft.model_validate(jsonio.read(path, MIB))
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("version",):
            raise NewerFormat(path) from None
        place = ".".join(map(str, first["loc"])) or "the file"
        raise BadFile(path, f"not a draft: {place}: {first['msg']}") from None
    if os.path.basename(path) != f"{draft.id}.json":
        raise BadFile(path, "make its id and its file name agree")
    return draft
