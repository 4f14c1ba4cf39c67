"""What a maintainer looks up on GitHub before deciding on a pull request."""

import base64
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar
from urllib.parse import quote

from pydantic import BaseModel

from vouch_core.assist.drafts import PASSING
from vouch_core.codeowners import CodeOwners
from vouch_core.net.github import (
    ChangedFile,
    GitHub,
    Label,
    NotVisible,
    PullRequest,
    RateLimited,
    User,
)
from vouch_core.net.http import NetworkError

MAX_LISTED_FILES = 300
_MOST_ISSUES = 3
_CLOSES = (
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:{0}#|#|https://\S+/{0}/issues/)(\d{{1,9}})"
)
T = TypeVar("T")


class Issue(BaseModel):
    number: int
    title: str = ""
    state: str = ""
    body: str | None = None


class _File(BaseModel):
    content: str = ""


@dataclass(frozen=True)
class Briefing:
    pull: PullRequest
    files: Sequence[ChangedFile]
    checks: dict[str, str]
    """The latest outcome of each, by name."""
    issues: list[Issue]
    owners: dict[str, list[str]]
    """The changed paths of each code owner."""
    labels: list[str]
    """Those that the repository has."""
    reviewers: list[str]
    """Those who could review it: requested, code owners or assignable, but not its author."""
    unread: list[str]
    """The parts that GitHub would not give."""

    @classmethod
    def gather(cls, github: GitHub, repository: str, pull: PullRequest) -> "Briefing":
        """Raises `NetworkError` without the files, or at a rate limit. The rest is optional."""
        unread = []

        def optional(what: str, read: Callable[[], list[T]]) -> list[T]:
            try:
                return read()
            except RateLimited:
                raise
            except NetworkError:
                unread.append(what)
                return []

        files, head = github.files(repository, pull.number), pull.head.sha
        runs = optional("check runs", partial(github.check_runs, repository, head))
        statuses = optional("commit statuses", partial(github.statuses, repository, head))
        checks = {status.context: status.state for status in reversed(statuses)}
        # Jobs of two workflows may share a name, and one's success must not hide the other.
        latest = {(run.check_suite, run.name): run for run in sorted(runs, key=lambda run: run.id)}
        for run in sorted(latest.values(), key=lambda run: run.conclusion not in PASSING):
            checks[run.name] = run.conclusion or run.status
        issues = optional("linked issues", partial(_issues, github, repository, pull))
        owners: dict[str, list[str]] = {}
        for rules in optional("CODEOWNERS", partial(_code_owners, github, repository, pull)):
            for file in files[:MAX_LISTED_FILES]:
                for owner in rules.of(file.filename):
                    owners.setdefault(owner, []).append(file.filename)
        labels = optional("labels", partial(github.all, Label, repository, "labels"))
        people = optional("assignees", partial(github.all, User, repository, "assignees"))
        logins = [*(u.login for u in pull.requested_reviewers), *owners, *(u.login for u in people)]
        author = pull.user.login.lower() if pull.user else ""
        reviewers = [login for login in dict.fromkeys(logins) if login.lower() != author]
        names = list(dict.fromkeys(label.name for label in (*pull.labels, *labels)))
        return cls(pull, files, checks, issues, owners, names, reviewers, unread)


def _issues(github: GitHub, repository: str, pull: PullRequest) -> list[Issue]:
    """Give the issues of this repository that the pull request says it closes."""
    # A template's comment often holds an example.
    text = re.sub(r"<!--.*?(-->|\Z)", "", f"{pull.title}\n{pull.body or ''}", flags=re.DOTALL)
    numbers = re.findall(_CLOSES.format(re.escape(repository)), text, re.IGNORECASE)
    found = []
    for number in list(dict.fromkeys(map(int, numbers)))[:_MOST_ISSUES]:
        try:
            found.append(github.one(Issue, repository, f"issues/{number}"))
        except NotVisible:
            found.append(Issue(number=number, state="not found"))
    return found


def _code_owners(github: GitHub, repository: str, pull: PullRequest) -> list[CodeOwners]:
    """Read the base branch's file, which the pull request cannot have changed."""
    for folder in (".github/", "", "docs/"):
        with suppress(NotVisible):
            path = f"contents/{folder}CODEOWNERS?ref={quote(pull.base.ref, safe='')}"
            try:
                content = base64.b64decode(github.one(_File, repository, path).content)
            except ValueError:
                raise NetworkError("GitHub's CODEOWNERS is not base64") from None
            return [CodeOwners(content.decode(errors="replace"))]
    return []
