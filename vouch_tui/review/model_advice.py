"""Ask the user's model about what waits in the queue. What it says is only advice."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from vouch_core.errors import Refused
from vouch_core.kb.review.queue import Item
from vouch_core.text import plural
from vouch_tui.review import dialogs
from vouch_tui.shell import draw
from vouch_tui.shell.api import Body, Progress, View, action
from vouch_tui.shell.session import Session

# These load the HTTP client, which the queue does without.
if TYPE_CHECKING:
    from vouch_core.assist.condense import Condensed
    from vouch_core.assist.opinion import Opinion
    from vouch_core.net.model_choice import Endpoint


class Opinions:
    """Those given in this window, each for the text that the model saw."""

    def __init__(self, session: Session) -> None:
        self._given: dict[tuple[str, str], Sequence[Opinion]] = {}

    def keep(self, item: Item, opinions: Sequence[Opinion]) -> None:
        self._given[item.key, item.waiting.digest] = opinions

    def section(self, item: Item) -> Iterator[Body]:
        if opinions := self._given.get((item.key, item.waiting.digest)):
            yield draw.heading("A model's opinion", opinions[0].model)
            yield [draw.notice("warn" if one.is_doubt else "info", str(one)) for one in opinions]


class AsksModel(View[Item]):
    @action(
        "ask_model", "ask model",
        "Have your model condense a page into claims, or give a second opinion on a claim.",
        keys="Q",
    )  # fmt: skip
    async def ask_model(self) -> None:
        from vouch_core.assist.opinion import within_limit
        from vouch_core.net.model_choice import choose

        endpoint, items = await self.ui.work(choose), self.targets
        claims, warning = within_limit([item for item in items if item.waiting.kind == "claim"])
        pages = [item for item in items if item.waiting.kind == "page"]
        if not claims and not pages:
            raise Refused("a model is asked only about claims and pages")
        for page in pages:
            if obstacle := page.kb.write_obstacle:
                raise Refused(obstacle)
        if len(items) > 1:
            asked = f"{plural(len(claims), 'claim')} and {plural(len(pages), 'page')} go to"
            body = [f"{asked} {endpoint}.", draw.notice("warn", warning) if warning else None]
            if not await self.ui.confirm("Ask a model?", body, "ask"):
                return
        name = (pages or claims)[0].waiting.id[-8:]
        work = partial(self._ask, endpoint, claims, pages)
        self.ui.job(f"Asking {endpoint.model} about {name}", work, self._answered)

    def _ask(
        self, endpoint: Endpoint, claims: list[Item], pages: list[Item], progress: Progress
    ) -> tuple[list[Opinion], list[Condensed]]:
        from vouch_core.assist.condense import Material, condense
        from vouch_core.assist.opinion import second_opinion
        from vouch_core.kb.triage import assess
        from vouch_core.net.model import ModelClient

        stores = {item.kb for item in claims}
        assessed = {(kb, one.id): one for kb in stores for one in assess(kb)}
        opinions, condensed = [], []
        with ModelClient(endpoint, cancel=progress.cancelled) as model:
            for done, item in enumerate([*claims, *pages]):
                progress(done, len(claims) + len(pages))
                if item.waiting.kind == "page":
                    material = Material.of_page(dialogs.proposal_of(item))
                    condensed.append(condense(item.kb, [material], model))
                elif assessment := assessed.get((item.kb, item.waiting.id)):
                    given = second_opinion(item.kb, assessment, model)
                    self.session.shared(Opinions).keep(item, given)
                    opinions += given
        return opinions, condensed

    def _answered(self, answers: tuple[list[Opinion], list[Condensed]]) -> None:
        opinions, condensed = answers
        said = [line for one in condensed for line in (one.summary, *one.notes)]
        if opinions:
            doubts = plural(sum(one.is_doubt for one in opinions), "doubt")
            said.append(f"The model gave {plural(len(opinions), 'opinion')}, with {doubts}")
        self.ui.notice(" · ".join(said) or "Nothing to ask: no similar claim or readable evidence")
        self.ui.changed()
        self.repaint()
