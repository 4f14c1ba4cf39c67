"""A case in words: the Markdown report for its pull request, and findings that cite it."""

import re
from collections.abc import Iterable, Mapping

from vouch_core import secrets
from vouch_core.bounty.assess import Assessment
from vouch_core.bounty.case import Case
from vouch_core.bounty.checks import GROUPS, Check, Value
from vouch_core.bounty.desk import BountyDesk
from vouch_core.bounty.facts import Facts
from vouch_core.bounty.models import Privacy, when
from vouch_core.bounty.states import Advice, Verdict
from vouch_core.kb.records import Proposal
from vouch_core.text import one_line

_LEGEND = (
    "Consistent: the submitted records agree with each other. Confirmed: GitHub or a signature "
    "says so. Inferred: one side was filled in. This report moves no money."
)


def _code(text: object, limit: int | None = None) -> str:
    """Untrusted text as a code span, where it can neither link nor mention."""
    line = one_line(secrets.mask(str(text)), limit)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line or ' '}`"


def _cell(text: str) -> str:
    """A code span that cannot leave its table cell."""
    return _code(text, 200).replace("\\", "⧵").replace("|", "\\|")


def _side(side: Value) -> str:
    return f"{'–' if side.text is None else _cell(side.text)} from {_cell(side.origin)}"


def _table(checks: Iterable[Check]) -> list[str]:
    lines = ["| Standing | Check | Found | Compared with | Note |", "|-|-|-|-|-|"]
    for check in checks:
        label = re.sub(r"[^\w ,.':-]", " ", f"{GROUPS.get(check.group, '')}: {check.label}")
        cells = (_side(check.found), _side(check.expected), check.note and _cell(check.note))
        lines.append(f"| {check.standing.glyph} {check.standing} | {label} | {' | '.join(cells)} |")
    return lines


def markdown(facts: Facts, found: Assessment, case: Case | None = None) -> str:
    about = [f"Template {_code(facts.template.slug)}", f"verifier {facts.verifier}"]
    about += [f"case {_code(case.id)}"] if case else []
    lines = [
        f"### Evidence report: {_code(facts.title, 200)}",
        "",
        f"**{found.headline}.** {found.tally}. Advice: {found.decision}.",
        "",
        ", ".join(about) + ".",
    ]
    if case.is_private if case else facts.privacy is not Privacy.PUBLIC:
        lines[:0] = ["> **This case is private. Do not post this report in public.**", ""]
    if troubled := [check for check in found.checks if not check.holds]:
        lines += ["", *_table(troubled)]
    if held := [check for check in found.checks if check.holds]:
        lines += [
            "",
            "<details><summary>Checks that hold</summary>",
            "",
            *_table(held),
            "",
            "</details>",
        ]
    for decision in case.decisions if case else ():
        lines += [
            "",
            f"**Decision: {decision.verdict}**, by {_code(decision.actor)} at "
            f"{when(decision.decided_at)}: {_code(decision.reason)}",
            f"Evidence seen: {_code(decision.evidence_digest)}",
        ]
        if decision.overridden:
            lines.append("Overridden: " + ", ".join(map(_code, decision.overridden)))
    if case and case.unseen:
        lines += ["", f"{added_later(case)}."]
    return "\n".join([*lines, "", f"<sub>{_LEGEND}</sub>", ""])


def fault(check: Check) -> str:
    """What is wrong with a check, in a line that a solver can act on."""
    shown = re.sub(r"([0-9a-fA-F]{12})[0-9a-fA-F]{28,}", r"\1…", check.found.text or "")
    note = check.note or ("nothing to compare it with" if check.expected.text is None else "")
    cause = ": ".join(filter(None, [shown and f"found {one_line(shown, 60)}", note])) or "not given"
    return f"“{check.label}”: {check.standing} ({cause})"


def reasons(found: Assessment, verdict: Verdict, ticked: Mapping[str, bool]) -> list[str]:
    """Reasons that the checks and then the checklist give for a verdict, the fullest first."""
    unmet = [f"Not met: {item}" for item, is_met in ticked.items() if not is_met]
    if verdict is not Verdict.ACCEPT:
        return [*_from_checks(found, verdict), *unmet[:3]]
    met = ["Every item of the checklist is met"] if ticked and not unmet else []
    return [*_from_checks(found, verdict), *met]


def _from_checks(found: Assessment, verdict: Verdict) -> list[str]:
    if found.quorum_met or (verdict is Verdict.ACCEPT and found.confirmed):
        return [found.headline]
    if verdict is Verdict.ACCEPT:
        return ["The digest and the schema hold"] if found.decision is Advice.ACCEPTED else []
    faults = [fault(check) for check in found.blocking[:5] if check.name != "quorum.met"]
    return ["; ".join(faults), *faults] if faults[1:] else faults


def added_later(case: Case) -> str:
    return "Added after the decision: " + ", ".join(dict.fromkeys(r.kind for r in case.unseen))


def file_finding(desk: BountyDesk, case: Case, text: str) -> Proposal:
    """File a pending claim that cites the case. Sources are committed, so a private case is
    cited by its id and digest alone."""
    from vouch_core.kb.review import propose

    title, tags = f"Bounty case {case.id}", ["bounty"]
    if case.is_private:
        record = f"{title} is private. Its records had the digest sha256:{case.digest}.\n"
    else:
        record = markdown(case.facts, desk.assess(case), case)
        tags.append(case.facts.template.slug)
    locator = f"bounty:{case.id}"
    return propose.file_finding(
        desk.kb, text, record=record, title=title, locator=locator, tags=tags
    )
