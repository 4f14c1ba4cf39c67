"""The queue, and what each key does to it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from vouch_core.errors import Refused
from vouch_core.kb.audit import latest
from vouch_core.kb.operations import Approve, Reject, Share
from vouch_core.kb.review.gate import HoldsSecret, PageExists
from vouch_core.kb.review.queue import ORDERS, Item, Queue
from vouch_core.kb.store import KnowledgeBase
from vouch_core.kb.triage import SIGNALS, Background
from vouch_core.operations import Operation
from vouch_core.recall.session import Recall
from vouch_core.text import one_line, plural
from vouch_tui.review import dialogs, sessions, signals
from vouch_tui.review.detail import ProposalDetail
from vouch_tui.review.model_advice import AsksModel
from vouch_tui.shared import rows
from vouch_tui.shared.staging import KnowledgeStaging, next_recall
from vouch_tui.shell import draw
from vouch_tui.shell.api import Body, Detail, Listing, Progress, Workspace, action


class QueueView(AsksModel):
    title = "Queue"
    kinds = ("proposal",)
    sorts = ORDERS
    filter_hint = "words, signal:none, kind:claim, by:, session:, created:<2d"
    filters = {
        "Clean": "signal:none",
        "Flagged": "signal:any",
        "Not yet decided": "staged:no",
        **{about.meaning: f"signal:{kind}" for kind, about in SIGNALS.items()},
    }
    tick = 60
    list_share = rows.SENTENCE_SHARE

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.queue = Queue(self.session.bases, self.staged_on)
        self._checked: int | None = None
        self._triage_due = False
        self._triaging: Background | None = None
        self._recalls: dict[KnowledgeBase, Recall] = {}
        self._obstacles: dict[str, str] = {}
        self._branches: dict[str, str] = {}
        self._stores: set[KnowledgeBase] = set()
        # The digest of each proposal as the reviewer first saw it on their latest visit.
        self._seen: dict[str, str] = {}
        self._visiting: str | None = None

    @property
    def staging(self) -> KnowledgeStaging:
        return self.session.shared(KnowledgeStaging)

    def read(self) -> Listing[Item]:
        if not self.session.bases:
            from vouch_tui.shared.learning import invitation

            return Listing(empty=invitation(self.session, self.ui))
        name, key = self.session.base.name, self.ui.key
        # A new order stats no file, unless some have changed since the last look.
        if self._checked != (changes := self.session.changes):
            if self.queue.refresh(partial(self.ui.report, "Reading")):
                self._drop_outdated()
            # Signals also depend on claims and sources, so any change may alter them.
            self._checked, self._triage_due = changes, True
        empty: Body = [
            draw.state("ok", f"Nothing waits for review in {name}."),
            "",
            "New proposals appear here as agents file them.",
            "",
            draw.text((key("learn"), "key"), " learns from the repository, or wires an agent in."),
            draw.text((key("propose"), "key"), " writes a claim of your own."),
            draw.text((key("knowledge"), "key"), " shows what is already known."),
            draw.text((key("recall"), "key"), " shows what the next session will be told."),
        ]
        return Listing(problems=self.queue.problems, empty=empty, source=self.queue)

    def arrange(self, rows: Sequence[Item]) -> Sequence[Item]:
        ordered, branches = self.queue.ordered(rows, self.sort), dict[str, str]()
        if self.sort in ("age", "session"):
            ordered, branches = sessions.grouped(ordered)
        self._branches, self._stores = branches, {item.kb for item in self.queue.items}
        return ordered

    def loaded(self) -> None:
        if self._triage_due and self.queue.items:
            self._triage_due = False
            self.ui.job("Triage", self._triage, lambda _: self._show_signals())

    def key(self, row: Item) -> str:
        return row.key

    def staged_on(self, row: Item) -> list[Operation]:
        return self.staging.areas[row.kb].on("proposal", row.waiting.id)

    def step_for(self, row: Item) -> Operation | None:
        """A decision matters more than a share that was staged after it."""
        return min(self.staged_on(row), key=lambda one: isinstance(one, Share), default=None)

    def approval(self, item: Item) -> Approve:
        """Give the approval that is staged for `item`, or else a plain one."""
        staged = self.step_for(item)
        plain = staged if isinstance(staged, Approve) else Approve(item.waiting.id)
        return replace(plain, seen=item.waiting.digest)

    def row(self, row: Item, width: int) -> draw.Sentence:
        waiting, step = row.waiting, self.step_for(row)
        edit = (step.edit if isinstance(step, Approve) else None) or {}
        headline = edit.get("text", waiting.headline)
        kind = "session" if sessions.is_page(row) else waiting.kind
        if kind == "session":
            headline = rows.session_topic(headline, row.kb)
        elif kind == "delete":
            headline = headline.removeprefix("delete ")
        rejected = step is not None and step.verb == "reject"
        margin = draw.line(
            draw.staged(step),
            " ",
            ""
            if self._stores == {self.session.base}
            else rows.repository(self.session, row.kb, width),
            (self._branches.get(row.key, ""), "muted"),
            ("" if kind == "claim" else f"{kind} ", "accent"),
        )
        age = rows.age(waiting.proposed_at)
        badge = signals.badge(self.queue.assessment(row), width)
        said = draw.said(headline[:1000], "muted" * rejected)
        return draw.Sentence(margin, said, draw.text(badge, age))

    def detail(self, row: Item, width: int) -> Detail:
        shown = ProposalDetail(self, row, self._group(row))
        if self._visiting != row.key:
            self._visiting = row.key
            self._seen[row.key] = shown.proposal.digest
        obstacle = shown.examination.obstacle
        final = obstacle and not isinstance(obstacle, PageExists | HoldsSecret)
        self._obstacles = {row.key: str(obstacle)} if final else {}
        body = shown.body(self.queue.assessment(row), self._recalls.get(row.kb))
        return Detail(shown.title(), list(body))

    def suggested(self) -> Sequence[str]:
        if self.current and sessions.is_page(self.current):
            return "propose", "mark_group"
        # Triage cannot tell whether a similar claim repeats or contradicts.
        assessment = self.queue.assessment(self.current) if self.current else None
        return ("supersede", "ask_model") if assessment and "similar" in assessment.kinds else ()

    def _group(self, item: Item) -> list[Item]:
        """Give the others of its session: the page for a claim, and the claims for a page."""
        others = self.queue.same_session(item) if item.waiting.session_id else ()
        return [one for one in others if sessions.is_page(one) != sessions.is_page(item)]

    # Deciding

    def cannot_approve(self) -> str | None:
        return None if self.marked or not self.current else self._obstacles.get(self.current.key)

    @action(
        "approve", "approve", "Stage an approval and move on.", why_not=cannot_approve, writes=True
    )
    async def approve(self) -> None:
        items = self._as_seen(self.targets_sparing("reject"))
        await self._approve([(item, self.approval(item)) for item in items])

    @action("reject", "reject", "Stage a rejection, with a reason, and move on.", writes=True)
    async def reject(self) -> None:
        items = self._as_seen(self.targets_sparing("approve"))
        kinds = [term.value.lower() for term in self.parsed.filters if term.field.name == "signal"]
        assessments = map(self.queue.assessment, items)
        reasons = [one.reason_for(kinds) if one else "" for one in assessments]
        recent = await self.ui.work(latest.rejection_reasons, items[0].kb)
        each_its_own = all(reasons) and len(set(reasons)) > 1
        offered = dialogs.OWN_REASONS if each_its_own else reasons[0] if all(reasons) else ""
        what = f"“{one_line(items[0].waiting.headline, 50)}”" if len(items) == 1 else len(items)
        answer = await self.ui.prompt(
            f"Reject {what}: why?",
            offered,
            draft=f"reject:{items[0].key}",
            recent="reject",
            suggestions=recent,
        )
        if answer is not None:
            given = reasons if answer == dialogs.OWN_REASONS else [answer] * len(items)
            pairs = zip(items, given, strict=True)
            self.stage(
                (
                    Reject(item.waiting.id, seen=item.waiting.digest, reason=why)
                    for item, why in pairs
                ),
                bases=[item.kb for item in items],
            )

    def cannot_supersede(self) -> str | None:
        claims = all(item.waiting.kind == "claim" for item in self.targets)
        return self.cannot_approve() if claims else "only a claim can supersede another"

    @action(
        "supersede", "supersede",
        "Stage an approval that also retires the claim it replaces, or else the closest one.",
        why_not=cannot_supersede, writes=True,
    )  # fmt: skip
    async def supersede(self) -> None:
        items = self._as_seen(self.targets_sparing("reject"))
        chosen, unsure = [], []
        for item in items:
            assessment = self.queue.assessment(item)
            # Mere closeness is enough only where the reviewer has it before their eyes.
            old = await self.ui.work(dialogs.likely_replaced, item, assessment, not self.marked)
            if old is None and len(items) == 1:
                old = await dialogs.which_claim(self.ui, item, "Supersede")
            if old:
                approval = await self.ui.work(dialogs.superseding, item, self.approval(item), old)
                chosen.append((item, approval))
            else:
                unsure.append(item)
        await self._approve(chosen)
        if len(chosen) == 1 and self.step_for(chosen[0][0]) == chosen[0][1]:
            undo, choose = self.ui.key("undo"), self.ui.key("override")
            retired = one_line(chosen[0][1].supersedes or "", 60)
            self.ui.notice(f"Retires {retired} · {undo} undoes, {choose} chooses another")
        if unsure and len(items) > 1:
            self._leave_marked(unsure, "no claim is known that they replace")

    @action("edit", "edit", "Amend the proposal, then stage its approval.", writes=True)
    async def edit(self) -> None:
        await self._amend(in_editor=False)

    @action(
        "editor", "edit in $EDITOR", "Amend it in your editor, then stage its approval.",
        writes=True, footer=False,
    )  # fmt: skip
    async def editor(self) -> None:
        await self._amend(in_editor=True)

    @action(
        "override", "approve with…",
        "Approve with a reason, in place of or beside a claim, or despite a credential.",
        writes=True, footer=False,
    )  # fmt: skip
    async def override(self) -> None:
        (item,) = self._as_seen([self.rows[self.list_state.index]])
        if choice := await dialogs.how_to_approve(self.ui, item, self.approval(item)):
            await self._approve([(item, choice)])

    def no_session(self) -> str | None:
        belongs = self.current and self.current.waiting.session_id
        return None if belongs else "this proposal belongs to no session"

    @action(
        "mark_group", "mark session", "Mark every proposal from this one's agent session.",
        why_not=no_session,
    )  # fmt: skip
    def mark_session(self) -> None:
        item = self.rows[self.list_state.index]
        self.mark(other.key for other in self.queue.same_session(item))

    @action(
        "share",
        "share",
        "Stage sending it, through git, to reviewers in other clones.",
        writes=True,
    )
    async def share(self) -> None:
        items = self._as_seen(self.targets)
        operations = [Share(item.waiting.id, seen=item.waiting.digest) for item in items]
        await self.stage_passing(operations, bases=[item.kb for item in items])

    def no_store(self) -> str | None:
        return None if self.session.bases else "there is no knowledge base yet"

    @action(
        "propose", "new claim", "Write a claim; on a session, make one of any of its lines.",
        why_not=no_store, writes=True, needs_row=False,
    )  # fmt: skip
    async def propose(self) -> None:
        item = self.current
        if not (item and sessions.is_page(item)):
            from vouch_tui.shared import authoring

            await authoring.write_claim(self, item.kb if item else self.session.base)
        elif filed := await sessions.claim_a_line(self.ui, item):
            self.ui.changed()
            self.select(filed.id)
            self.ui.notice(f"Filed; {self.ui.key('edit')} rewords it before approval", "ok")

    # Looking closer

    @action("diff", "diff", "Compare it with the record that it replaces or resembles.")
    async def diff(self) -> None:
        item = self.rows[self.list_state.index]
        assessment = self.queue.assessment(item)
        other = await self.ui.work(signals.counterpart, item, assessment)
        other = other or next(iter(assessment.closest if assessment else ()), None)
        if other is None:
            raise Refused(f"nothing resembles it; {self.ui.key('diff_with')} chooses a claim")
        await dialogs.show_diff(self.ui, item, other)

    @action("diff_with", "diff with…", "Compare it with a claim that you choose.", footer=False)
    async def diff_with(self) -> None:
        item = self.rows[self.list_state.index]
        if other := await dialogs.which_claim(self.ui, item, "Compare with"):
            await dialogs.show_diff(self.ui, item, other)

    @action("raw", "raw record", "Show the proposal's file.", footer=False)
    async def raw(self) -> None:
        await dialogs.show_raw(self.ui, self.rows[self.list_state.index])

    def _as_seen(self, items: Sequence[Item]) -> Sequence[Item]:
        """Refuse, once, a decision on text that changed under the reviewer's eyes."""
        swapped = [i for i in items if self._seen.get(i.key, i.waiting.digest) != i.waiting.digest]
        self._seen.update({item.key: item.waiting.digest for item in swapped})
        if swapped:
            self.ui.changed()
            raise Refused(f"{swapped[0].key} changed on disk after it was shown; read it again")
        return items

    async def _amend(self, *, in_editor: bool) -> None:
        (item,) = self._as_seen([self.rows[self.list_state.index]])
        ask = dialogs.edit_in_editor if in_editor else dialogs.edit_in_form
        if edited := await ask(self.ui, item, self.approval(item)):
            await self._approve([(item, edited)])

    async def _approve(self, chosen: Sequence[tuple[Item, Approve]]) -> None:
        """Stage those approvals that the gate would pass, and say why not of the rest."""
        items, approvals = [item for item, _ in chosen], [approval for _, approval in chosen]
        outcomes = await self.ui.work(self.staging.check, approvals, [item.kb for item in items])
        errors = [outcome.error for outcome in outcomes]
        refused = [(item, error) for item, error in zip(items, errors, strict=True) if error]
        if passed := [pair for pair, error in zip(chosen, errors, strict=True) if not error]:
            self.stage((one for _, one in passed), bases=[item.kb for item, _ in passed])
        if refused and all(isinstance(error, PageExists) for _, error in refused):
            pages = [pair for pair, error in zip(chosen, errors, strict=True) if error]
            if again := await dialogs.page_choice(self.ui, pages):
                return await self._approve(again)
        elif refused and len(items) == 1:
            if isinstance(error := refused[0][1], HoldsSecret):
                edit, anyway = self.ui.key("edit"), self.ui.key("override")
                raise Refused(f"it holds a credential: {edit} edits that out, {anyway} overrides")
            raise error
        if refused and len(items) > 1:
            self._leave_marked([item for item, _ in refused], str(refused[0][1]))
        return None

    def _leave_marked(self, items: Sequence[Item], why: str) -> None:
        self.mark(item.key for item in items)
        self.select(items[0].key)
        self.ui.notice(f"{len(items)} cannot be approved and stay marked: {why}", "warn")

    def _drop_outdated(self) -> None:
        for kb, area in self.staging.areas.items():
            if dropped := self.queue.outdated(kb, area.operations):
                area.drop(dropped)
                pending = kb.exists("proposal", dropped[0].target)
                what = "changed on disk" if pending else "is no longer pending"
                count = plural(len(dropped), "staged decision")
                self.ui.notice(f"Dropped {count}: {dropped[0].target} {what}", "warn")

    def _triage(self, progress: Progress) -> None:
        for kb in {item.kb: None for item in self.queue.items}:
            earlier, self._triaging = self._triaging, Background(kb)
            if earlier:
                earlier.cancel()
            for number, (assessments, done, total) in enumerate(self._triaging):
                self.queue.note(kb, assessments)
                progress(done, total)
                if number == 0:
                    # By now triage's process has indexed the claims, off this one's interpreter.
                    self._recalls[kb] = next_recall(kb)
        self.queue.index.prepare()

    def _show_signals(self) -> None:
        if self.sort == "attention" or "signal:" in self.query.lower():
            self.reload()
        self.repaint()
