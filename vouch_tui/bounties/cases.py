"""The queue of cases, and everything that an operator does to one."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from rich.text import Text

from vouch_core.bounty import decisions, people, report, writing
from vouch_core.bounty.assess import Assessment
from vouch_core.bounty.case import Case
from vouch_core.bounty.checks import Standing
from vouch_core.bounty.desk import now
from vouch_core.bounty.index import SORTS, Row
from vouch_core.bounty.reading import Reading
from vouch_core.bounty.states import Next, State, Verdict
from vouch_core.errors import Refused
from vouch_core.text import one_line, plural
from vouch_tui.bounties import forms, panel
from vouch_tui.bounties.asking import AskingActions
from vouch_tui.bounties.case_views import Checklist, Checks
from vouch_tui.bounties.tab import Checker
from vouch_tui.bounties.work import Work
from vouch_tui.shell import draw
from vouch_tui.shell.api import Body, Detail, Listing, Progress, Workspace, action

_URGENT_SECONDS = 3600
_HINTS: dict[str, tuple[str, str]] = {
    Next.CONFIRM: ("confirm", "ask GitHub"),
    Next.RUN: ("run", "run the sandbox"),
    Next.VERIFY: ("run", "check it in a clone"),
    Next.VISIT: ("visit", "open the links"),
    Next.DECIDE: ("checklist", "tick the checklist"),
    Next.RECORD_PASS: ("approve", "record it"),
    Next.RECORD_FAILURE: ("reject", "record it"),
    Next.SEE_REUSE: ("follow", "see the other case"),
    Next.IMPORT_WORK: ("import", "import the answer"),
    Next.IMPORT_JOB: ("import", "import the job"),
}
_STATE_STYLES = {"accepted": "ok", "paid": "ok", "rejected": "bad"}


class Cases(AskingActions):
    title = "Cases"
    kinds = ("case",)
    sorts = tuple(SORTS)
    filters = {
        "Open": "status:open",
        "Failing": "checks:failed",
        "Reused evidence": "is:reused",
        "Decided": "status:accepted,rejected,paid",
    }
    list_share = 0.55
    tick = 20

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._shown: dict[str, str] = {}

    def read(self) -> Listing[Row]:
        cases = self.staging.cases
        self.session.shared(Checker).refresh_showing(
            cases, partial(self.ui.report, "Checking cases")
        )
        return Listing(
            source=cases.index.queue(self.sort, now()),
            problems=cases.problems(),
            empty=f"No cases yet. Press {self.ui.key('import')} to import evidence"
            ", terms or a job.",
            no_match="No case matches.",
        )

    def key(self, row: Row) -> str:
        return row.id

    def row(self, row: Row, width: int) -> draw.Sentence:
        at, step = now(), self.step_for(row)
        urgent = row.deadline is not None and row.deadline - at < _URGENT_SECONDS
        # The other standings' signs mean nothing without their words, which the detail gives.
        is_plain = row.standing in (Standing.CONFIRMED, Standing.FAILED)
        standing = panel.mark(Standing(row.standing or "")) if is_plain else " "
        what: draw.Part = row.action or (row.state, _STATE_STYLES.get(row.state, "muted"))
        if step:
            what = draw.line(draw.staged(step), (f" staged: {step.verb}", "bold"))
        columns = [draw.cell(what, 18)]
        if width >= 56:
            columns.append(draw.cell(str(row.amount or ""), 11, right=True))
        if width >= 110:
            columns.insert(0, draw.cell((row.template, "muted"), 23))
        if countdown := row.countdown(at):
            columns.insert(0, draw.text((f"{countdown} ", "bad" if urgent else "accent")))
        margin = draw.line(standing, " ")
        return draw.Sentence(margin, draw.said(row.title), Text(" ").join(columns))

    def detail(self, row: Row, width: int) -> Detail:
        staging = self.staging
        case = staging.cases.case(row.id)
        found = staging.cases.assess(case, refresh=False)
        self._shown[case.id] = case.digest
        body = chain(
            panel.summary(case, row, found, self._hint(case, row), self.step_for(row)),
            panel.evidence(case, found, staging.ticked(case), width, self.ui.key("diff")),
        )
        return Detail(f"Case · {row.state}{' · private' * row.private}", body)

    def _hint(self, case: Case, row: Row) -> str:
        if row.state == State.OPEN and people.is_own(self.staging.cases.kb, case.facts):
            return "your own, so another must accept it"
        action_id, effect = _HINTS.get(row.action, ("", ""))
        if row.action in (Next.DECIDE, Next.TURN_DOWN) and panel.work_held(case.facts):
            action_id, effect = "diff", "see the work"
        return f"press {self.ui.key(action_id)} to {effect}" if action_id else ""

    def suggested(self) -> Sequence[str]:
        hint = _HINTS.get(self.current.action) if self.current else None
        return ["diff", *([hint[0]] if hint else [])]

    async def open(self, row: Row) -> None:
        self.ui.push(Checks(self.workspace, self.staging, row.id))

    # Deciding

    def cannot_decide(self) -> str | None:
        row = self.current
        decided = row and not self.marked and row.state in (State.ACCEPTED, State.REJECTED)
        return f"this case is already {row.state}" if row and decided else None

    @action(
        "approve",
        "accept",
        "Stage an acceptance, with a reason.",
        why_not=cannot_decide,
        writes=True,
    )
    async def accept(self) -> None:
        await self._decide(Verdict.ACCEPT)

    @action(
        "reject", "reject", "Stage a rejection, with a reason.", why_not=cannot_decide, writes=True
    )
    async def reject(self) -> None:
        await self._decide(Verdict.REJECT)

    @action("revise", "revise", "Stage a request for revision.", why_not=cannot_decide, writes=True)
    async def revise(self) -> None:
        await self._decide(Verdict.REVISE)

    @action(
        "override",
        "override",
        "Accept in spite of failed checks. The override is recorded.",
        why_not=cannot_decide,
        writes=True,
        footer=False,
    )
    async def override(self) -> None:
        if len(self.targets) > 1:
            raise Refused("override one case at a time")
        await self._decide(Verdict.ACCEPT, override=True)

    async def _decide(
        self, verdict: Verdict, *, override: bool = False, rows: Sequence[Row] = ()
    ) -> bool:
        rows = rows or self.targets_sparing(*(one for one in Verdict if one != verdict))
        try:
            looked = await self.ui.work(self._look, rows, verdict, override)
        except Refused:
            self._shown.clear()
            self.reload()
            raise
        shown, found = looked[0]
        ticked = [at in self.staging.ticked(shown) for at in range(len(shown.facts.checklist))]
        checklist = dict(zip(shown.facts.checklist, ticked, strict=True))
        overriding = override and bool(found.blocking)
        subject = one_line(rows[0].title, 48) if len(rows) == 1 else plural(len(rows), "case")
        verb = "Override and accept" if overriding else verdict.capitalize()
        faults = [draw.notice("bad", report.fault(check)) for check in found.blocking[:8]]
        reason = await self.ui.prompt(
            f"{verb} {subject}: why?",
            body=faults if overriding else None,
            draft=f"{verdict}:{rows[0].id}",
            # A private case's reason must not be offered for a public one.
            recent=None if any(row.private for row in rows) else f"bounty-{verdict}",
            suggestions=[] if overriding or rows[1:] else report.reasons(found, verdict, checklist),
        )
        if reason is not None:
            self.stage(
                decisions.step(
                    case,
                    verdict,
                    reason,
                    overridden=[check.name for check in its.blocking] if overriding else (),
                    checked=[case.facts.checklist[at] for at in sorted(self.staging.ticked(case))],
                )
                for case, its in looked
            )
        return reason is not None

    def _look(
        self, rows: Sequence[Row], verdict: Verdict, override: bool
    ) -> list[tuple[Case, Assessment]]:
        """Give each case with its checks, refusing now what writing would refuse later."""
        cases, looked = self.staging.cases, []
        cases.refresh()
        for row in rows:
            case = cases.case(row.id)
            seen = self._shown.get(case.id, case.digest)
            aside = (
                [one.name for one in cases.assess(case, refresh=False).blocking] if override else ()
            )
            decision = replace(decisions.step(case, verdict, "", overridden=aside), seen=seen)
            try:
                looked.append((case, decisions.check(cases, case, decision)))
            except decisions.NeedsOverride as error:
                raise Refused(f"{error} ({self.ui.key('override')})") from None
        return looked

    # Looking, and passing on

    @action("diff", "work", "See the work: its diff, description, logs and artifacts.")
    async def show_work(self) -> None:
        row = self.rows[self.list_state.index]
        if not await self.offer_diff(row):
            return

        async def decide(shown: Case, verdict: Verdict, override: bool) -> bool:
            self._shown[shown.id] = shown.digest
            return await self._decide(verdict, override=override, rows=[row])

        self.ui.push(Work(self.workspace, self.staging, row.id, decide))

    @action("checklist", "checklist", "Work through the template's checklist.")
    def checklist(self) -> None:
        self.ui.push(Checklist(self.workspace, self.staging, self.rows[self.list_state.index].id))

    @action("raw", "raw", "Show the records as they were given.", footer=False)
    async def raw(self) -> None:
        case = await self._case()

        def body(width: int) -> Iterator[Body]:
            for number, record in enumerate(case.records, 1):
                yield draw.heading(f"{number}. {record.kind}", record.origin)
                yield json.dumps(record.body, indent=2, ensure_ascii=False)
            if text := case.facts.body.value:
                yield draw.heading("Artifact text")
                yield text

        await self.ui.view(f"Records of case {case.id}", body)

    @action("report", "report", "Copy a Markdown evidence report for the pull request.")
    async def copy_report(self) -> None:
        case = await self._case()
        found = await self.ui.work(self.staging.cases.assess, case)
        what = "the report of a private case" if case.is_private else "the evidence report"
        self.ui.copy(report.markdown(case.facts, found, case), what)

    @action(
        "propose",
        "finding",
        "File a pending claim that cites this case.",
        writes=True,
        footer=False,
    )
    async def propose(self) -> None:
        case = await self._case()
        warning = "This case is private. If approved, the claim is committed, citing only its id."
        text = await self.ui.prompt(
            "What did this case teach?",
            body=draw.notice("warn", warning) if case.is_private else None,
            draft=f"finding:{case.id}",
        )
        if text is not None:
            proposal = await self.ui.work(report.file_finding, self.staging.cases, case, text)
            self.ui.notice(f"Filed {proposal.id} for review", "ok")
            self.ui.changed()

    @action(
        "import",
        "import",
        "Import records, artifacts or a schema.",
        writes=True,
        needs_row=False,
    )
    async def import_records(self) -> None:
        cases, row = self.staging.cases, self.current
        given = await forms.ask_import(self.ui, row.id if row else None)
        if given is None:
            return

        def work(progress: Progress) -> writing.Imported:
            reading = Reading()
            if given.source:
                reading.add(given.source)
            return writing.import_records(cases, reading, into=given.into, extra=given.details)

        self.ui.job(f"Importing {given.source or 'files'}", work, self._imported)

    async def _imported(self, done: writing.Imported) -> None:
        self.ui.notice(str(done), "warn" if done.problems else "ok")
        self.ui.changed()
        if done.ids:
            self.select(done.ids[0])
        if done.problems:
            await self.ui.view("Not imported", [draw.notice("bad", str(p)) for p in done.problems])
