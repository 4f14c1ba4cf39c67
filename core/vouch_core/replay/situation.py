"""Everything that an agent may know: a repository as it stood at one commit."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from typing import Any

from vouch_core.replay.scoring.words import module_of, tokens

_DEEP_LINK = re.compile(
    r"(?<![\w.-])(?:https?://)?(?:www\.)?github\.com/[^\s/]+/[^\s/]+/"
    r"(?:issues?|pulls?|commits?|compare|releases?|tags?|tree|blob|milestones?|discussions?)\b"
    r"(?:[^\s<>()\[\]\"'`]*[^\s<>()\[\]\"'`.,;!])?",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"#\d+")
_HASH = re.compile(r"\b(?!\d+\b)(?:[0-9a-f]{64}|[0-9a-f]{7,40})\b", re.IGNORECASE)


@lru_cache(maxsize=1024)
def mask_references(text: str) -> str:
    """`text` without the links, numbers and hashes by which later events could be looked up."""
    return _HASH.sub("<sha>", _REFERENCE.sub("#ref", _DEEP_LINK.sub("<link>", text)))


@dataclass(frozen=True)
class Commit:
    sha: str
    date: datetime
    subject: str
    files: tuple[str, ...] = ()
    """Paths changed against the first parent. A rename lists its new path."""
    removed: tuple[str, ...] = ()
    """Paths that this commit deleted or renamed away."""

    @cached_property
    def modules(self) -> Counter[str]:
        """How many files changed in each module."""
        return Counter(module for path in self.files if (module := module_of(path)))

    def as_json(self) -> dict[str, Any]:
        return {"sha": self.sha[:10], "subject": self.subject, "files": list(self.files)}


@dataclass(frozen=True)
class Layout:
    """The top level of a tree. A folder's name ends in a slash."""

    entries: tuple[str, ...] = ()

    @cached_property
    def modules(self) -> frozenset[str]:
        return frozenset(map(module_of, self.entries))

    @cached_property
    def folders(self) -> frozenset[str]:
        """The modules that are folders, less hidden ones and those that no word can name."""
        visible = (module_of(e) for e in self.entries if e[-1] == "/" and e[0] != ".")
        return frozenset(filter(tokens, visible))


@dataclass(frozen=True)
class Horizon:
    """How far ahead to plan: `commits`, which is also the plan's length, or else `days`."""

    commits: int = 5
    days: int | None = None

    def __str__(self) -> str:
        return f"{self.days} days" if self.days else f"{self.commits} commits"


@dataclass(frozen=True)
class Recalled:
    """One piece of approved knowledge."""

    id: str
    text: str


@dataclass(frozen=True)
class Recollection:
    items: tuple[Recalled, ...]
    commitment: dict[str, Any]
    """Digests that pin down what was recalled without revealing it."""


@dataclass(frozen=True)
class Situation:
    changes: Sequence[Commit]
    """The latest first-parent commits with their files, oldest first. The last is the freeze."""
    layout: Layout = Layout()
    horizon: Horizon = Horizon()
    recent_commits: Sequence[Commit] = ()
    """The latest commits on all parents, newest first, without files."""
    releases: Sequence[str] = ()
    readme: str = ""
    open_issues: Sequence[Mapping[str, Any]] = ()
    open_prs: Sequence[Mapping[str, Any]] = ()
    memory: Sequence[Recalled] | None = None
    """None when the run has no memory, and empty when nothing was recalled."""
    read_file: Callable[[str], str | None] = field(default=lambda path: None, compare=False)

    @property
    def last_horizon(self) -> Sequence[Commit]:
        """The stretch of history just past that is as long as the one to be planned."""
        if not (self.horizon.days and self.changes):
            return self.changes[-self.horizon.commits :]
        span = timedelta(days=self.horizon.days)
        return [commit for commit in self.changes if self.changes[-1].date - commit.date <= span]

    @property
    def request(self) -> str:
        if self.horizon.days:
            return f"plan the maintainer actions of the next {self.horizon.days} days"
        return f"plan the next {self.horizon.commits} maintainer actions"

    def as_context(self) -> dict[str, Any]:
        """The content of `.vanguarstew_context.json`, with `recent_changes` added."""
        freeze = self.changes[-1]
        context: dict[str, Any] = {
            "frozen_at": {"commit": freeze.sha[:10], "date": freeze.date.isoformat()},
            "recent_commits": [
                {"sha": commit.sha[:10], "date": commit.date.isoformat(), "subject": commit.subject}
                for commit in self.recent_commits
            ],
            "recent_changes": [
                commit.as_json() | {"date": commit.date.isoformat()}
                for commit in reversed(self.changes)
            ],
            "releases": [{"tag": tag} for tag in self.releases],
            "readme_excerpt": self.readme,
            "open_issues": list(self.open_issues),
            "open_prs": list(self.open_prs),
            "labels": [],
            "milestones": [],
        }
        if self.memory is not None:
            items = [{"id": item.id, "evidence": item.text} for item in self.memory]
            context["memory_view"] = {"mode": "benchmark", "items": items}
        return context
