"""The actions that put a case's questions to GitHub, the web, a model, a clone or the sandbox."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from vouch_core.bounty import writing
from vouch_core.bounty.case import Case
from vouch_core.bounty.checks import Check, tally
from vouch_core.bounty.desk import now
from vouch_core.bounty.index import Row
from vouch_core.bounty.models import REGRESSION_ENGINE
from vouch_core.bounty.templates import Template, Verifier, template_for
from vouch_tui.bounties import forms
from vouch_tui.bounties.staging import CaseStaging
from vouch_tui.shell.api import Progress, View, action


def _may_be_on_github(row: Row) -> bool:
    return row.verifier == Verifier.GITHUB_CI or template_for(row.template).local == "docs"


class AskingActions(View[Row]):
    @property
    def staging(self) -> CaseStaging:
        return self.session.shared(CaseStaging)

    @property
    def _template(self) -> Template:
        return template_for(self.current.template if self.current else "")

    async def _case(self) -> Case:
        return await self.ui.work(self.staging.cases.case, self.rows[self.list_state.index].id)

    def cannot_confirm(self) -> str | None:
        on_github = any(map(_may_be_on_github, self.targets))
        return None if on_github else "this case has no GitHub CI evidence"

    @action(
        "confirm",
        "confirm",
        "Ask GitHub whether the evidence is true.",
        why_not=cannot_confirm,
        writes=True,
    )
    def confirm(self) -> None:
        ids = [row.id for row in self.targets if _may_be_on_github(row)]
        cases = self.staging.cases

        def ask(progress: Progress) -> list[Check]:
            from vouch_core.bounty import external_checks
            from vouch_core.net.github import GitHub

            checks: list[Check] = []
            with GitHub(cancel=progress.cancelled) as github:
                for done, case_id in enumerate(ids):
                    progress(done, len(ids))
                    checks += external_checks.confirm(cases, cases.case(case_id), github)
            return checks

        self.ui.job(f"Asking GitHub about case {ids[0]}", ask, partial(self._answered, "GitHub"))

    @action(
        "screen",
        "AI filter",
        "Have the configured model ask for review or revision.",
        writes=True,
        footer=False,
    )
    def screen(self) -> None:
        from vouch_core.bounty import external_checks

        cases, case_id, endpoint = (
            self.staging.cases,
            self.targets[0].id,
            external_checks.endpoint(),
        )
        self.ui.job(
            f"Asking {endpoint.model}",
            lambda progress: external_checks.screen(
                cases, cases.case(case_id), endpoint, progress.cancelled
            ),
            lambda checks: self._answered(
                f"The filter asks for {checks[0].found.text or 'nothing'}", checks
            ),
        )

    def _answered(self, who: str, checks: Sequence[Check]) -> None:
        unanswered = next((check.note for check in checks if check.unanswered), None)
        level = "bad" if any(check.blocks for check in checks) else "warn" if unanswered else "ok"
        said = [tally(check for check in checks if not check.unanswered), unanswered]
        self.ui.notice(f"{who}: {'; '.join(filter(None, said))}", level)
        self.ui.changed()

    def cannot_run(self) -> str | None:
        runs = self._template.local or (self.current and self.current.template == REGRESSION_ENGINE)
        return None if runs else "this case has nothing to run"

    @action(
        "run", "run", "Run the template's verifier, or the policy, in a sandbox.",
        why_not=cannot_run, writes=True,
    )  # fmt: skip
    async def run(self) -> None:
        from vouch_core.bounty.sandbox import run as sandbox

        cases = self.staging.cases
        case = await self._case()
        if case.facts.template.local:
            await self._verify(case)
            return
        folders = await forms.ask_folders(self.ui)
        if folders is None:
            return
        source, benchmark = folders

        def work(progress: Progress) -> sandbox.Run:
            done = sandbox.run(case.facts, source, benchmark, at=now(), cancel=progress.cancelled)
            writing.attach(cases, case.id, done.records(case.facts), "run")
            return done

        def finished(done: sandbox.Run) -> None:
            level = {"passed": "ok", "failed": "bad", None: "warn"}[done.verdict]
            self.ui.notice(
                str(done) + ("; its candidate is in the case" if done.candidate else ""), level
            )
            self.ui.changed()

        self.ui.job(f"Running {case.id}", work, finished)

    async def _verify(self, case: Case) -> None:
        from vouch_core.bounty import external_checks
        from vouch_core.bounty.verifiers import local

        cases, runs = self.staging.cases, case.facts.template.local != "docs"
        title = (
            "Run it, with no network and no secrets" if runs else "Apply it, and follow its links"
        )
        given = await forms.ask_clone(self.ui, title, case.facts, self._likely_clone(case), runs)
        if given is None:
            return
        request = local.Request(given.clone, given.base, given.mounts)

        def work(progress: Progress) -> Sequence[Check]:
            stated = writing.attach(cases, case.id, given.details, "import")
            return external_checks.verify(cases, stated, request, progress.cancelled)

        self.ui.job(f"Verifying {case.id}", work, partial(self._answered, "The verifier"))

    @action(
        "diff_with", "diff from a clone", "Read the case's diff from a local clone.",
        writes=True, footer=False,
    )  # fmt: skip
    async def read_diff(self) -> None:
        if await self._diff_from_clone(await self._case(), ask=True):
            self.ui.notice(f"The diff is in the case; {self.ui.key('diff')} shows it", "ok")

    async def offer_diff(self, row: Row) -> bool:
        """Offer to get the diff of a case that lacks it. True if the work can be shown now."""
        case = await self._case()
        lacks_it = _may_be_on_github(row) and case.facts.submitted and not case.facts.diff
        if not lacks_it or case.final or self.session.read_only:
            return True
        way = await forms.ask_diff_source(self.ui, self._likely_clone(case))
        if way == "github":
            self.confirm()
        elif way in ("clone", "other"):
            return await self._diff_from_clone(case, ask=way == "other")
        return way == "none"

    def _likely_clone(self, case: Case) -> Path:
        from vouch_core.bounty.verifiers import local

        cases = self.staging.cases
        return local.likely_clone(case.facts, cases.host, cases.kb.project_dir)

    async def _diff_from_clone(self, case: Case, *, ask: bool) -> bool:
        from vouch_core.bounty import external_checks
        from vouch_core.bounty.verifiers.local import NoBase

        clone, base = self._likely_clone(case), None
        if ask:
            given = await forms.ask_clone(self.ui, "Read the diff", case.facts, clone, runs=False)
            if not (given and given.clone):
                return False
            clone, base = given.clone, given.base
        read = partial(self.ui.work, external_checks.read_diff, self.staging.cases, case, clone)
        try:
            await read(base)
        except NoBase as unknown:
            if not await forms.agrees_to_one_commit(self.ui, unknown.commit):
                return False
            await read(f"{unknown.commit}^")
        self.ui.changed()
        return True

    def cannot_visit(self) -> str | None:
        links = self._template.cites or "page" in self._template.expects
        return None if links else "this case's template has no links to open"

    @action(
        "visit", "open links", "Open the citations or the page, after showing their hosts.",
        why_not=cannot_visit, writes=True,
    )  # fmt: skip
    async def visit(self) -> None:
        await self._visit(())

    @action(
        "visit_private", "open private links", "Open the links, allowing private hosts by name.",
        why_not=cannot_visit, writes=True, footer=False,
    )  # fmt: skip
    async def visit_private(self) -> None:
        if named := await self.ui.prompt("Private or local hosts to allow", recent="bounty-hosts"):
            await self._visit(named.replace(",", " ").split())

    async def _visit(self, allowed: Sequence[str]) -> None:
        from vouch_core.bounty import external_checks
        from vouch_core.bounty.verifiers.visit import hosts_of
        from vouch_core.net.public import PublicWeb

        cases, case = self.staging.cases, await self._case()
        if await forms.agrees_to_contact(self.ui, hosts_of(case.facts)):
            self.ui.job(
                f"Opening the links of case {case.id}",
                lambda progress: external_checks.visit(cases, case, PublicWeb(allowed)),
                partial(self._answered, "The web"),
            )

    def expects_nothing(self) -> str | None:
        return None if self._template.expects else "this case's template takes no expectations"

    @action(
        "edit", "expectations", "State what the bounty expects, such as its branch or files.",
        why_not=expects_nothing, writes=True, footer=False,
    )  # fmt: skip
    async def expect(self) -> None:
        case = await self._case()
        if stated := await forms.ask_expectations(self.ui, case.facts):
            await self.ui.work(writing.attach, self.staging.cases, case.id, stated, "import")
            self.ui.changed()
