"""The evidence panel."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby

from rich.text import Text

from vouch_core.bounty.assess import Assessment
from vouch_core.bounty.case import Case
from vouch_core.bounty.checks import GROUPS, NAMED, Check, Standing, Value, tally
from vouch_core.bounty.facts import Facts
from vouch_core.bounty.index import Row
from vouch_core.bounty.models import when
from vouch_core.bounty.report import added_later
from vouch_core.bounty.states import Advice
from vouch_core.operations import Operation
from vouch_core.text import one_line, plural
from vouch_tui.shell import draw
from vouch_tui.shell.api import Body

_EXCERPT_LINES, _EXCERPT_CHARACTERS = 20, 2000
_TRIED_HERE = ("run", "docs", "diff")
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
    if check.cases and side is check.expected:
        shown = Text(", ").join(draw.link("case", case_id) for case_id in check.cases[:NAMED])
        shown += f" and {len(check.cases) - NAMED:,} more" if check.cases[NAMED:] else ""
    return draw.text(shown, "  ", (side.origin, "muted"))


def check_rows(checks: Iterable[Check], width: int) -> Iterator[Body]:
    """Each check, above the two values that it compared and where they came from."""
    for check in checks:
        yield check_line(check, width)
        note = check.note and (check.note, "muted" if check.holds else STYLES[check.standing])
        sides = [note or None, *(_side(check, side) for side in check.sides)]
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


def summary(
    case: Case, row: Row, found: Assessment, hint: str, staged: Operation | None
) -> Iterator[Body]:
    """What the case is, what its checks come to, and what was decided."""
    facts = case.facts
    yield facts.title[:300], "bold"
    about = [
        facts.template.slug,
        facts.amount,
        row.submitter and f"by {one_line(row.submitter, 24)}",
    ]
    yield " · ".join(map(str, filter(None, about))), "muted"
    against = found.failed or found.decision is Advice.REJECTED
    level = "bad" if against else "warn" if found.blocking else "ok" if found.confirmed else "info"
    level, headline = (level, found.headline) if facts.submitted else ("info", "No work yet")
    yield draw.notice(level, " · ".join(filter(None, [headline, hint])))
    if staged:
        yield draw.hanging(
            draw.staged(staged) + " ", f"Staged: {staged.verb} · {getattr(staged, 'reason', '')}"
        )
    for decision in case.decisions:
        yield draw.heading(
            decision.verdict.done.capitalize(), f"{decision.actor} · {when(decision.decided_at)}"
        )
        yield decision.reason
        if decision.overridden:
            yield draw.notice("warn", f"Overrode {', '.join(decision.overridden)}")
    if case.unseen:
        yield draw.notice("warn", added_later(case))


def _expectations(facts: Facts) -> dict[str, Body]:
    return {
        label_of(name): draw.text(one_line(text, 400), "  ", (origin, "muted"))
        for name, (text, origin) in facts.expectations.items()
    }


def label_of(expectation: str) -> str:
    return expectation.removeprefix("expected_").replace("_", " ").capitalize()


def posting(facts: Facts) -> Body:
    """What the bounty asked for."""
    asked: dict[str, Body] = {"Goal": facts.goal, "Artifact": facts.artifact.value}
    return [
        (facts.title, "bold"),
        draw.fields(asked | _expectations(facts)),
        draw.heading("Checklist"),
        (draw.hanging(Text("· "), item) for item in facts.checklist),
    ]


def work_held(facts: Facts) -> str:
    """What the case has to read, in a few words."""
    files = facts.diff.files or () if facts.diff else ()
    parts = [f"a diff of {plural(len(files), 'file')}"] if files else []
    parts += (one.name for one in facts.artifacts if one is not facts.patch)
    return " · ".join([*parts, *(one.title for one in facts.exhibits)])


def evidence(
    case: Case, found: Assessment, ticked: set[int], width: int, work_key: str
) -> Iterator[Body]:
    """What needs attention comes first, so that it shows without scrolling."""
    facts = case.facts
    held = work_held(facts)
    if troubled := [check for check in found.checks if not check.holds]:
        yield draw.heading("Needs attention", tally(troubled))
        yield from check_rows(sorted(troubled, key=lambda check: not check.blocks), width)
    yield draw.heading("Case", case.id)
    yield draw.fields(
        {
            "Artifact": facts.artifact.value,
            "Work": draw.text((work_key, "key"), " ", held) if held else None,
            "Goal": facts.goal if facts.goal != facts.title else None,
            **_expectations(facts),
            "Deadline": when(facts.deadline) if facts.deadline else None,
            "Verifier": f"{facts.verifier} · advises {found.decision}",
            "Platform": facts.platform_status if not facts.closed else None,
            "Records": ", ".join(dict.fromkeys(record.kind for record in case.records)),
            "Proof": case.proof.proof_hash if case.proof else None,
        }
    )
    if facts.checklist:
        yield draw.heading("Checklist", f"{len(ticked)} of {len(facts.checklist)}")
        yield from checklist(facts.checklist, ticked)
    if facts.body.value:
        lines = facts.body.value[:_EXCERPT_CHARACTERS].splitlines(keepends=True)
        excerpt = "".join(lines[:_EXCERPT_LINES])
        rest = "" if excerpt == facts.body.value else f"{work_key} shows the rest"
        yield draw.heading("Artifact text", rest)
        yield draw.quote(excerpt.rstrip())
    holding = (check for check in found.checks if check.holds)
    groups = [list(checks) for _, checks in groupby(holding, lambda check: check.group)]
    for alike in sorted(groups, key=_weakness):
        yield draw.heading(GROUPS.get(alike[0].group, alike[0].group), tally(alike))
        yield from check_rows(sorted(alike, key=lambda c: c.standing != "confirmed"), width)


def _weakness(group: Sequence[Check]) -> tuple[bool, bool]:
    """What others confirm comes first, then what was tried here, then what agrees with itself."""
    return all(c.standing != "confirmed" for c in group), group[0].group not in _TRIED_HERE
