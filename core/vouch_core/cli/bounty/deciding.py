"""Deciding a case, and filing what it taught."""

import click

from vouch_core.cli.bounty import common
from vouch_core.cli.common import json_option
from vouch_core.errors import Refused
from vouch_core.output import note, say, say_json


@click.command()
@click.argument("case_id", metavar="CASE")
@click.argument("verdict", type=click.Choice(["accept", "reject", "revise"], case_sensitive=False))
@click.option("--reason", required=True, help="Why. It goes into the case and the audit log.")
@click.option("--override", is_flag=True, help="Accept in spite of failed checks, on the record.")
@click.option("--checked", type=int, multiple=True, metavar="N", help="Tick this checklist item.")
@click.option("--seen", metavar="DIGEST", help="Refuse unless the case is as `show` printed it.")
@json_option
def decide(
    case_id: str,
    verdict: str,
    reason: str,
    override: bool,
    checked: tuple[int, ...],
    seen: str | None,
    as_json: bool,
) -> None:
    """Accept a case, reject it, or ask for a revision.

    Nobody accepts their own submission, and a quorum's case can only be recorded as its quorum
    signed it. Accepting writes one proof record and one template signal. It pays nothing.
    """
    from dataclasses import replace

    from vouch_core.bounty import decisions
    from vouch_core.bounty.states import Verdict

    desk = common.open_desk()
    case = desk.case(case_id)
    checklist = case.facts.checklist
    if any(not 1 <= number <= len(checklist) for number in checked):
        raise Refused(f"the checklist of case {case.id} has {len(checklist)} items")
    step = decisions.step(
        case,
        Verdict(verdict),
        reason,
        overridden=[check.name for check in desk.assess(case).blocking] if override else (),
        checked=[checklist[number - 1] for number in checked],
    )
    [case] = decisions.write(desk, [replace(step, seen=seen) if seen else step])
    decision, written = case.decisions[-1], case.to_json()
    if as_json:
        say_json(
            {k: written[k] for k in ("id", "proof", "signal")}
            | {"decision": written["decisions"][-1]}
        )
        return
    say(f"{case.id}  {decision.verdict.done}")
    if decision.overridden:
        note(f"Overridden, on the record: {', '.join(decision.overridden)}")


@click.command()
@click.argument("case_id", metavar="CASE")
@click.argument("text")
def finding(case_id: str, text: str) -> None:
    """File TEXT as a pending claim that cites the case.

    Prints the proposal's id. A private case is cited by its id and digest alone, because
    sources are committed.
    """
    from vouch_core.bounty.report import file_finding

    desk = common.open_desk()
    say(file_finding(desk, desk.case(case_id), text).id)


COMMANDS = (decide, finding)
