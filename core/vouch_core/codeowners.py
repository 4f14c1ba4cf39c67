"""Who owns a path, by GitHub's rules for a CODEOWNERS file."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple


class Rule(NamedTuple):
    pattern: str
    owners: list[str]
    """Logins and teams with their `@`, and e-mail addresses."""
    span: tuple[int, int]
    """Where it is in the file, without its comment."""


def rules(text: str) -> Iterator[Rule]:
    for line in re.finditer(r"[^\r\n\ufeff]+", text):
        if written := re.split(r"(?:^|\s)#", line[0], maxsplit=1)[0].rstrip():
            pattern, *owners = re.split(r"(?<!\\)\s+", written.lstrip())
            span = (line.start(), line.start() + len(written))
            yield Rule(pattern, [owner for owner in owners if "@" in owner], span)


class CodeOwners:
    def __init__(self, text: str) -> None:
        self._rules = [(_segments(rule.pattern), rule.owners) for rule in rules(text)]

    def of(self, path: str) -> list[str]:
        """Give the logins and teams of the last rule that matches, without their `@`."""
        names = path.split("/")
        owners = next((who for rule, who in reversed(self._rules) if _matches(rule, names)), [])
        return [owner[1:] for owner in owners if owner.startswith("@")]


def _segments(pattern: str) -> list[str]:
    """Spell a pattern out from the top, with `**` for any number of folders."""
    # GitHub knows no ranges of characters.
    segments = pattern.replace("\\ ", " ").replace("[", "[[]").strip("/").split("/")
    anywhere = [] if "/" in pattern.rstrip("/") else ["**"]
    # `docs/*` owns what lies directly in docs. Any other pattern owns all below what it matches.
    below = ["*", "**"] if pattern.endswith("/") else [] if segments[-1] == "*" else ["**"]
    return [*anywhere, *segments, *below]


def _matches(segments: Sequence[str], names: Sequence[str]) -> bool:
    reached = {0}
    for segment in segments:
        if segment == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], segment)}
        if not reached:
            return False
    return len(names) in reached
