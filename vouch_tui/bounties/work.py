"""A case's work: what its checks object to, its description, logs, artifacts and diff."""

from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from itertools import zip_longest

from rich.text import Text

from vouch_core.bounty.assess import Assessment
from vouch_core.bounty.case import Case
from vouch_core.bounty.checks import tally
from vouch_core.bounty.states import Verdict
from vouch_core.bounty.verifiers import citations
from vouch_core.bounty.work import Artifact, without_colours
from vouch_core.text import one_line, plural, visible
from vouch_tui.bounties import panel
from vouch_tui.bounties.pictures import Picture
from vouch_tui.bounties.staging import CaseStaging
from vouch_tui.shared.patch import Change, Page, PatchView
from vouch_tui.shared.patch_lines import coloured
from vouch_tui.shell import draw
from vouch_tui.shell.api import Body, Workspace, action
from vouch_tui.widgets.main import NARROW

_BATCH = 200
_ZOOMS = (1, 2, 4, 8)
_TWO_COLUMNS = 130
_TITLE_LENGTH = 100


def source(name: str, text: str, width: int = 0) -> Iterator[Body]:
    """Text in the colours of its kind. Markdown stays source, since rendering hides comments."""
    lines = visible(without_colours(text).removeprefix("\ufeff")).rstrip("\n").split("\n")
    for start in range(0, len(lines), _BATCH):
        for pieces in coloured(lines[start : start + _BATCH], name):
            yield draw.text(*pieces)


class Work(PatchView):
    title = "Work"

    def __init__(
        self,
        workspace: Workspace,
        staging: CaseStaging,
        case_id: str,
        decide: Callable[[Case, Verdict, bool], Awaitable[bool]],
    ) -> None:
        """`decide` is given the case as shown, and says whether it staged a decision."""
        super().__init__(workspace)
        self._staging, self._case_id, self._decide = staging, case_id, decide
        self._zoom = 1
        self._opened = False

    def change(self) -> Change:
        cases = self._staging.cases
        case = self._case = cases.case(self._case_id)
        self.title = one_line(case.facts.title, _TITLE_LENGTH) or Work.title
        found, diff = cases.assess(case), case.facts.diff
        files = diff.files or () if diff else ()
        return Change(files, found.marks, list(self._pages(case, found)))

    def loaded(self) -> None:
        super().loaded()
        if not self._opened:
            self._opened = True
            self.list_state.move_to(1)
            self.repaint()

    def _pages(self, case: Case, found: Assessment) -> Iterator[Page]:
        facts = case.facts
        yield Page("bounty", "The bounty", lambda width: panel.posting(facts))
        if troubled := [check for check in found.checks if not check.holds]:
            troubled.sort(key=lambda check: not check.blocks)
            rows = partial(panel.check_rows, troubled)
            yield Page("attention", "Needs attention", rows, (tally(troubled), "warn"))
        for at, one in enumerate(facts.artifacts):
            if one is not facts.patch or (facts.diff and facts.diff.source != "artifact"):
                yield Page(f"artifact:{at}", one.name, partial(self._artifact, one))
        for key in ("answer", "cli_output", "output", "report", "logs", "log"):
            if isinstance(facts.evidence, dict) and isinstance(
                text := facts.evidence.get(key), str
            ):
                name = "answer.md" if key == "answer" else key
                yield Page(f"evidence:{key}", f"Submitted {key}", partial(source, name, text))
        if facts.template.cites and (cited := citations.cited(facts)):
            yield Page("citations", "Citations", partial(_citations, cited), str(len(cited)))
        for shown in facts.exhibits:
            yield Page(shown.name, shown.title, partial(source, shown.name, shown.text))

    def _artifact(self, one: Artifact, width: int) -> Body:
        if one.text is not None:
            return source(one.name if "." in one.name else "artifact.md", one.text)
        about = f"{plural(len(one.data), 'byte')} · SHA-256 {one.digest}", "muted"
        return [Picture(one.data, self._zoom) if one.is_picture else "It is not text.", about]

    def header(self, width: int) -> Body:
        """The checklist. A low screen shows the items from the first that is not ticked."""
        items, ticked = self._case.facts.checklist, self._staging.ticked(self._case)
        columns = 2 if width >= _TWO_COLUMNS else 1
        lines = [draw.line(panel.tick(at in ticked), item) for at, item in enumerate(items)]
        room = 8 if columns == 2 else 2 if width < NARROW else 4
        if len(lines) > room:
            first = next((at for at in range(len(items)) if at not in ticked), len(items))
            lines = lines[min(first, len(items) - room) :][:room]
            count = f"{len(ticked)} of {len(items)}", "muted"
            lines[-1] = draw.spread(width // columns - 2, lines[-1], count)
        half = -(-len(lines) // columns)
        return [
            draw.line(" ", *(draw.cell(part, width // columns - 1) for part in row[:columns]))
            for row in zip_longest(lines[:half], lines[half:], fillvalue=Text())
        ]

    def is_decided(self) -> str | None:
        return "the case is decided" if self._case.final else None

    @action("tick", "tick", "Tick the checklist's next item.", keys="+", why_not=is_decided)
    def tick_next(self) -> None:
        unticked = set(range(len(self._case.facts.checklist))) - self._staging.ticked(self._case)
        self._staging.toggle(self._case, set(sorted(unticked)[:1]))
        self.repaint()

    @action(
        "untick", "untick", "Take back the last tick.", keys="-", why_not=is_decided, footer=False
    )
    def untick(self) -> None:
        self._staging.toggle(self._case, set(sorted(self._staging.ticked(self._case))[-1:]))
        self.repaint()

    async def _stage(self, verdict: Verdict, override: bool = False) -> None:
        if await self._decide(self._case, verdict, override):
            await self.ui.navigator.back()

    @action("approve", "accept", "Stage an acceptance.", why_not=is_decided, writes=True)
    async def accept(self) -> None:
        await self._stage(Verdict.ACCEPT)

    @action("reject", "reject", "Stage a rejection.", why_not=is_decided, writes=True)
    async def reject(self) -> None:
        await self._stage(Verdict.REJECT)

    @action(
        "revise", "revise", "Stage a request for revision.",
        why_not=is_decided, writes=True, footer=False,
    )  # fmt: skip
    async def revise(self) -> None:
        await self._stage(Verdict.REVISE)

    @action(
        "override", "override", "Accept in spite of failed checks. The override is recorded.",
        why_not=is_decided, writes=True, footer=False,
    )  # fmt: skip
    async def override(self) -> None:
        await self._stage(Verdict.ACCEPT, override=True)

    def no_picture(self) -> str | None:
        has_one = any(one.is_picture for one in self._case.facts.artifacts)
        return None if has_one else "this case has no picture"

    @action("layout", "zoom", "Enlarge pictures, in strips.", why_not=no_picture)
    def zoom(self) -> None:
        self._zoom = _ZOOMS[(_ZOOMS.index(self._zoom) + 1) % len(_ZOOMS)]
        self.repaint()


def _citations(cited: list[citations.Citation], width: int) -> Iterator[Body]:
    for number, (url, quotations) in enumerate(cited, 1):
        yield draw.hanging(draw.text((f"{number}. ", "muted")), [url, *map(draw.quote, quotations)])
