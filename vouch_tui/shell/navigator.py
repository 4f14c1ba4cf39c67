"""Which workspace and view are shown, and keeping their rows in step with the files."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from vouch_core.errors import NotFound
from vouch_tui.shell import draw
from vouch_tui.shell.errors import EXPECTED, describe
from vouch_tui.shell.list_state import Listing
from vouch_tui.shell.refs import Link, Reminder
from vouch_tui.shell.session import Session
from vouch_tui.shell.staging import Staging
from vouch_tui.shell.status import Status
from vouch_tui.shell.tabs import Tab
from vouch_tui.shell.tasks import Latest, TaskRunner, in_thread
from vouch_tui.shell.view import View, Workspace

# A knowledge base's position in the session, and a tab.
Spot = tuple[int, Tab]
# Seconds in which new rows are painted, before counting competes for the interpreter.
_LIST_FIRST = 0.04


class _Failure(Listing[Any]):
    """Stands in for the rows of a view that could not load them."""


@dataclass
class _Loading:
    runner: Latest
    asked: tuple[str, str] | None = None
    """The filter and sort of the rows on screen."""
    stale: bool = True
    requested: int = 0
    awaited: int = 0
    """The request that keys wait for. They do not wait for a reload that nobody asked for."""
    shown: int = 0
    origin: Spot | None = None
    """Where the link was that opened this view."""
    reread: bool = True
    """Whether the next load must read the files, or need only filter."""
    unseen: bool = False
    """Whether rows came while the view was not on screen. The work they set off waits for it."""


class Navigator:
    def __init__(
        self,
        session: Session,
        tabs: Sequence[Tab],
        tasks: TaskRunner,
        status: Status,
        build: Callable[[type[Workspace]], Workspace],
        redraw: Callable[[], None],
    ) -> None:
        self.session = session
        self.tabs = tabs
        self.tab = next((tab for tab in tabs if tab.id == session.first_tab), tabs[0])
        self.counts: dict[str, int] = {}
        self.reminders: list[Reminder] = []
        self.revision = 0
        """Goes up whenever rows and details must be drawn afresh."""
        self._tasks = tasks
        self._status = status
        self._build = build
        self._redraw = redraw
        self._workspaces: dict[Spot, Workspace] = {}
        self._loading: WeakKeyDictionary[View[Any], _Loading] = WeakKeyDictionary()
        self._counter = Latest(tasks, _LIST_FIRST)
        # These may read the whole store, so they wait for whatever else is running.
        self._reminder = Latest(tasks, _LIST_FIRST, lambda: not status.jobs)
        self._counted = False

    @property
    def workspace(self) -> Workspace | None:
        return self._workspaces.get(self._spot)

    @property
    def staging(self) -> Staging[Any] | None:
        return self.workspace.staging if self.workspace else None

    @property
    def view(self) -> View[Any] | None:
        return self.workspace.view if self.workspace else None

    @property
    def row_key(self) -> str | None:
        return self.view.list_state.current_key if self.view else None

    @property
    def ready(self) -> bool:
        """Whether the rows on screen answer everything that the user has asked for."""
        state = self._loading.get(self.view) if self.view else None
        return state is not None and state.shown >= max(1, state.awaited)

    @property
    def has_loaded(self) -> bool:
        return self.view is not None and self._state(self.view).shown > 0

    @property
    def has_failed(self) -> bool:
        return self.view is not None and isinstance(self.view.list_state.listing, _Failure)

    @property
    def staged(self) -> int:
        """How many decisions wait in the workspaces that have been opened."""
        opened = {id(w.staging): w.staging for w in self._workspaces.values()}
        return sum(len(staging) for staging in opened.values() if staging)

    def trail(self) -> list[str]:
        """The titles of the views that Esc leads back through, and of the current one."""
        workspace = self.workspace
        if workspace is None or not workspace.pushed:
            return []
        origin = self._state(workspace.pushed[0]).origin
        start = workspace.views[workspace.position].title
        if origin and origin != self._spot:
            start = origin[1].title
        return [start, *(view.title for view in workspace.pushed)]

    def watched(self) -> list[Path]:
        extra = [path for workspace in self._workspaces.values() for path in workspace.watched()]
        return [*self.session.watched, *extra]

    async def show(self, tab: Tab, base: int | None = None) -> None:
        await self._enter(tab, base)
        self._arrive()

    def show_view(self, position: int) -> None:
        if workspace := self.workspace:
            workspace.pushed.clear()
            workspace.position = position % len(workspace.views)
            self._arrive()

    def push(self, view: View[Any]) -> None:
        view.workspace.pushed.append(view)
        self._arrive()

    async def follow(self, ref: Link) -> None:
        tab = next((tab for tab in self.tabs if ref.kind in tab.kinds), None)
        if tab is None:
            raise NotFound(f"no workspace shows the {ref.kind} {ref.id}")
        origin = self._spot
        workspace = await self._enter(tab, self.session.position_of(ref.base))
        try:
            view = workspace.reveal(ref)
        except EXPECTED:
            await self.show(origin[1], origin[0])
            raise
        self._state(view).origin = origin
        self.push(view)

    async def back(self) -> None:
        """Close the view on top, and return to where it was opened from."""
        if self.workspace and self.workspace.pushed:
            base, tab = self._state(self.workspace.pushed.pop()).origin or self._spot
            await self.show(tab, base)

    def load(self, view: View[Any], *, reread: bool = True, awaited: bool = False) -> None:
        state, asked = self._state(view), (view.query, view.sort)
        state.reread = state.reread or reread or state.stale
        state.stale = False
        state.requested += 1
        if awaited or asked != state.asked or view.list_state.wanted is not None:
            state.awaited = state.requested
        state.runner.request(
            partial(_listing, view, view.query, state),
            partial(self._loaded, view, asked, state.requested),
        )

    def changed(self, *, by_user: bool = True) -> None:
        """Files have changed: reload what is shown now, and the rest when it is next shown."""
        self.session.changes += 1
        for view, state in self._loading.items():
            state.stale = state.stale or view.live or by_user
        if self.view and self._state(self.view).stale:
            self.load(self.view, awaited=by_user)
            self._counted = False
        else:
            self._counter.request(self._count, self._show_counts)

    async def start_again(self) -> None:
        """The session has another knowledge base, so build the workspaces anew."""
        self._workspaces.clear()
        self._counted = False
        await self.show(self.tab)

    def repaint(self) -> None:
        self.revision += 1
        self._redraw()

    def seek(self, view: View[Any]) -> None:
        """Move to the row that `view` wants, unless its rows are still to come."""
        place, state = view.list_state, self._state(view)
        if place.wanted is None or state.stale or state.shown < state.requested:
            return
        index = place.find(place.wanted)
        if index is None:
            self._status.tell(f"{place.wanted} is not in {view.title}", "warn")
            if state.origin and state.shown == 1 and view is self.view:
                self._tasks.start(self.back, hold_keys=True)
        else:
            place.move_to(index)
            place.top = max(0, index - 3)
            if state.shown == 1 and view.opened_by and view.opened_by.lines:
                place.reading = True
        place.wanted = None
        self._redraw()

    @property
    def _spot(self) -> Spot:
        return self.session.position, self.tab

    def _state(self, view: View[Any]) -> _Loading:
        if view not in self._loading:
            self._loading[view] = _Loading(Latest(self._tasks))
        return self._loading[view]

    async def _enter(self, tab: Tab, base: int | None) -> Workspace:
        workspace_class = await in_thread(tab.workspace_class)
        self.tab = tab
        if base is not None and base != self.session.position:
            self.session.position, self._counted = base, False
            for state in self._loading.values():
                state.stale = True
        if self._spot not in self._workspaces:
            self._workspaces[self._spot] = self._build(workspace_class)
        return self._workspaces[self._spot]

    def _arrive(self) -> None:
        if self.view and self._state(self.view).stale:
            self.load(self.view, awaited=True)
        self.repaint()
        self._tell_view()

    def _tell_view(self) -> None:
        if self.view and (state := self._state(self.view)).unseen:
            state.unseen = False
            self.view.loaded()

    def _loaded(
        self, view: View[Any], asked: tuple[str, str], request: int, listing: Listing[Any]
    ) -> None:
        state = self._state(view)
        # A new order or a narrower filter starts at the best row; clearing a filter keeps the row.
        cleared = state.asked is not None and state.asked[1] == asked[1] and not asked[0]
        view.list_state.show(listing, from_top=asked != state.asked and not cleared)
        state.asked, state.shown = asked, request
        self._status.loading = None
        self.seek(view)
        self.repaint()
        state.unseen = not isinstance(listing, _Failure)
        self._tell_view()
        if not self._counted:
            self._counted = True
            self._counter.request(self._count, self._show_counts)

    def _count(self) -> dict[str, int]:
        counts = {}
        for tab in self.tabs:
            with suppress(*EXPECTED):  # The workspace itself says what is wrong.
                counts[tab.id] = tab.waiting(self.session)
        return counts

    def _show_counts(self, counts: dict[str, int]) -> None:
        self.counts = counts
        self._redraw()
        self._reminder.request(self._find_reminders, self._show_reminders)

    def _find_reminders(self) -> list[Reminder]:
        found = []
        for tab in self.tabs:
            with suppress(*EXPECTED):
                found += tab.reminders(self.session)
        return found

    def _show_reminders(self, reminders: list[Reminder]) -> None:
        self.reminders = reminders
        self._redraw()


def _listing(view: View[Any], query: str, state: _Loading) -> Listing[Any]:
    reread, state.reread = state.reread, False
    try:
        workspace = view.workspace
        if workspace.staging is None:
            workspace.staging = workspace.open_staging()
        if reread and workspace.staging is not None:
            for area in workspace.staging.areas.values():
                area.refresh()
        return view.load(query, reread=reread)
    except Exception as error:
        state.reread = True
        return _Failure((), empty=draw.notice("warn", describe(error)))
