"""Small pieces that several rows and details use."""

from collections.abc import Iterator
from datetime import UTC, datetime

from rich.text import Text

from vouch_core import clock
from vouch_core.kb.audit import log_reader
from vouch_core.kb.checks.findings import Finding
from vouch_core.kb.visibility import RETIRED
from vouch_core.query import Query, highlights
from vouch_tui.shell import draw
from vouch_tui.shell.draw import Body, Part

LEVELS = {"error": "bad", "warning": "warn", "info": "info"}

_STATUSES = {
    **dict.fromkeys(("contested", "stale", "outdated"), "warn"),
    **dict.fromkeys(("rejected", "missing"), "bad"),
}
_MAX_HIGHLIGHTED = 50_000


def highlighted(query: Query, text: str, style: str = "") -> Text:
    shown = draw.said(text, style)
    for start, end in highlights(query, shown.plain[:_MAX_HIGHLIGHTED]):
        shown.stylize("match", start, end)
    return shown


def status_word(status: str | None, unseen: bool = False) -> Part:
    """Only a status that calls for care is shown in a list."""
    if unseen:
        return "unseen ", "warn"
    if status in RETIRED or status in _STATUSES:
        return f"{status} ", _STATUSES.get(status or "", "muted")
    return ""


def day(moment: str | float | None) -> str:
    if moment is None:
        return "undated"
    when = clock.parse(moment) if isinstance(moment, str) else datetime.fromtimestamp(moment, UTC)
    return f"{when:%Y-%m-%d}"


def day_and_age(moment: str | None) -> str | None:
    return moment and f"{day(moment)}, {clock.age(clock.parse(moment).timestamp())} ago"


def event_line(event: log_reader.Event) -> Body:
    reason = f" “{event.reason}”" if event.reason else ""
    told = draw.text(event.name.removeprefix("proposal."), (" by ", "muted"), event.actor, reason)
    return draw.hanging(draw.text((f"{day(event.at)} ", "muted")), told)


def flaw_lines(findings: tuple[Finding, ...], repair_key: str) -> Iterator[Body]:
    for finding in findings:
        repair = f"; {repair_key} repairs it" if finding.repairs else ""
        yield draw.notice(LEVELS[finding.severity], finding.message + repair)
