"""The evidence panel."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby

from rich.text import Text

from vouch_core.bounty.assess import Assessment
from vouch_core.bounty.case import Case
from vouch_core.bounty.checks import GROUPS, Check, Standing, Value, tally
from vouch_core.bounty.index import Row
from vouch_core.bounty.shapes import when
from vouch_core.staging import Step
from vouch_core.text import one_line
from vouch_tui.shell import draw
from vouch_tui.shell.api import Body

STYLES = {
    Standing.MISSING: "warn",
    Standing.FAILED: "bad",
    Standing.INFERRED: "muted",
    Standing.CONSISTENT: "info",
    Standing.CONFIRMED: "ok",
}


def mark(standing: Standing) -> Text:
    return draw.text((standing.glyph, STYLES[standing]))


def check_line(check: Check, width: int) -> Text:
    label = draw.line(mark(check.standing), " ", check.label)
    return draw.spread(width, label, (check.standing, STYLES[check.standing]))


def _side(check: Check, side: Value) -> Text:
    shown: draw.Part = ("–", "muted") if side.text is None else one_line(side.text, 400)
    if side.origin == "other cases" and not check.holds and side.text:
        ids, _, more = side.text.partition(" and ")
        shown = Text(", ").join(draw.link("case", case_id) for case_id in ids.split(", "))
        shown += f" and {more}" if more else ""
    return draw.text(shown, "  ", (side.origin, "muted"))


def check_rows(checks: Iterable[Check], width: int) -> Iterator[Body]:
    """Each check, above the two values that it compared and where they came from."""
    for check in checks:
        yield check_line(check, width)
        note = check.note and (check.note, "muted" if check.holds else STYLES[check.standing])
        sides = [note or None, _side(check, check.found), _side(check, check.expected)]
        yield draw.hanging(Text("  "), sides)


def check_detail(check: Check) -> Body:
    found, expected = (
        [side.text or ("nothing", "muted"), (f"from {side.origin}", "muted")]
        for side in (check.found, check.expected)
    )
    standing = f"{check.standing}{': ' * bool(check.note)}{check.note}"
    rows: dict[str, Body] = {
        "Standing": (standing, STYLES[check.standing]),
        "Found": found,
        "Against": expected,
        "Effect": "Accepting takes an override." if check.blocks else None,
    }
    return [draw.text(mark(check.standing), " ", (check.label, "bold")), draw.fields(rows)]


def checklist(items: Sequence[str], ticked: Container[int] = ()) -> Iterator[Body]:
    for at, item in enumerate(items):
        yield draw.hanging(tick(at in ticked), item)


def tick(done: bool) -> Text:
    return draw.text(("[x] ", "ok") if done else ("[ ] ", "muted"))


def evidence(
    case: Case, row: Row, found: Assessment, staged: Step | None, ticked: set[int], width: int
) -> Iterator[Body]:
    """What needs attention comes first, so that it shows without scrolling."""
    facts = case.facts
    yield facts.title[:300], "bold"
    about = [
        facts.template.slug,
        facts.amount,
        row.submitter and f"by {one_line(row.submitter, 24)}",
    ]
    yield " · ".join(map(str, filter(None, about))), "muted"
    level = "bad" if found.blocking else "ok" if found.confirmed else "info"
    yield draw.notice(
        level if facts.submitted else "info", found.headline if facts.submitted else "No work yet"
    )
    if staged:
        yield draw.hanging(
            draw.staged(staged) + " ", f"Staged: {staged.verb} · {staged.args['reason']}"
        )
    for decision in case.decisions:
        yield draw.heading(
            decision.verdict.done.capitalize(), f"{decision.actor} · {when(decision.decided_at)}"
        )
        yield decision.reason
        if decision.overridden:
            yield draw.notice("warn", f"Overrode {', '.join(decision.overridden)}")
    if troubled := [check for check in found.checks if not check.holds]:
        yield draw.heading("Needs attention", tally(troubled))
        yield from check_rows(sorted(troubled, key=lambda check: not check.blocks), width)
    yield draw.heading("Case", case.id)
    yield draw.fields(
        {
            "Next": row.action or None,
            "Deadline": when(facts.deadline) if facts.deadline else None,
            "Verifier": f"{facts.verifier} · advises {found.decision}",
            "Artifact": facts.artifact.value,
            "Goal": facts.goal,
            "Platform": facts.platform_status if not facts.closed else None,
            "Records": ", ".join(dict.fromkeys(record.kind for record in case.records)),
            "Proof": case.proof.proof_hash if case.proof else None,
        }
    )
    if facts.checklist:
        yield draw.heading("Checklist", f"{len(ticked)} of {len(facts.checklist)}")
        yield from checklist(facts.checklist, ticked)
    for group, checks in groupby((c for c in found.checks if c.holds), lambda check: check.group):
        held = list(checks)
        yield draw.heading(GROUPS.get(group, group), tally(held))
        yield from check_rows(held, width)
