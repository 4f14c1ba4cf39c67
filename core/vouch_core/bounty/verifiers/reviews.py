"""Who merged a pull request, and where each reviewer ended up."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from vouch_core.bounty.checks import Check, Rows, Standing, Value, rule, value

_VERDICTS = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")


@dataclass(frozen=True)
class Merge:
    author: Value
    merged: Value
    merger: Value


def merge_checks(rows: Rows, merge: Merge) -> Iterator[Check]:
    yield rows.same("merged", "Pull request is merged", merge.merged, rule(True), "not merged")
    if merge.merged.text == "true":
        yield rows.test(
            "merger",
            "Merged by someone other than its author",
            merge.merger,
            merge.author,
            merge.merger.text != merge.author.text,
            "the author merged it",
        )


def review_checks(
    rows: Rows,
    author: str | None,
    reviews: Iterable[tuple[str, str]],
    origin: str,
    outdated: Container[str] = (),
) -> Iterator[Check]:
    """`reviews` are `(login, state)`, oldest first. A comment does not undo a verdict.

    `outdated` names those whose approval was of an earlier commit than the head.
    """
    last: dict[str, str] = {}
    for login, state in reviews:
        if state.upper() in _VERDICTS or last.get(login) not in _VERDICTS:
            last[login] = state.upper()
    last.pop(author or "", None)
    approvers = [login for login, state in last.items() if state == "APPROVED"]
    current = [login for login in approvers if login not in outdated]
    approval = rows.test(
        "approval",
        "Approved by someone other than its author",
        value(", ".join(current or approvers) or "nobody", origin),
        value(author and f"anyone but {author}", "rule"),
        approvers,
        "no independent approval stands",
    )
    yield _outdated(approval) if approvers and not current else approval
    for login, state in last.items():
        standing = {"APPROVED": rows.good, "CHANGES_REQUESTED": Standing.FAILED}.get(state)
        row = rows.row(
            f"reviewer.{login}",
            f"Last verdict of {login}",
            standing or Standing.MISSING,
            value(state, origin),
            rule("APPROVED"),
            "" if standing else "gave no verdict that stands",
        )
        yield _outdated(row) if row.holds and login in outdated else row


def _outdated(row: Check) -> Check:
    return row._replace(standing=Standing.MISSING, note="approved an earlier commit, not the head")
