"""The screen: one list and one detail, which show whichever view is current."""

from functools import partial
from typing import Any, cast

from textual.app import ComposeResult
from textual.containers import Container
from textual.events import Key
from textual.screen import Screen
from textual.timer import Timer

from vouch_core.errors import explain
from vouch_core.text import one_line
from vouch_tui.shell import draw
from vouch_tui.shell.base_app import BaseApp
from vouch_tui.shell.draw import Detail
from vouch_tui.shell.frame import frame_of
from vouch_tui.shell.list_state import ListState
from vouch_tui.shell.refs import Link
from vouch_tui.shell.view import View
from vouch_tui.widgets import bars
from vouch_tui.widgets.filterbar import FilterBar
from vouch_tui.widgets.lines import Lines
from vouch_tui.widgets.reader import Reader
from vouch_tui.widgets.rows import RowList

NARROW = 100
_TITLE_FRAME = 9


class MainScreen(Screen[None]):
    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__()
        app = frame_of(self)
        self.maximised = False
        self.rows = RowList(self._row_clicked, app.redraw, id="rows", framed=True)
        self.detail = Reader(self._detail_clicked, self._detail_changed, id="detail", framed=True)
        self.filter_bar = FilterBar()
        self._panes = Container(self.rows, self.detail, id="panes")
        self._tabs = Lines(partial(bars.tabs, app), self._perform, least=1, id="tabs")
        self._views = Lines(partial(bars.views, app), self._view_clicked, id="views")
        self._header = Lines(self._header_body, most=6, id="header")
        self._status = Lines(partial(bars.status, app), self._perform, least=1, most=3, id="status")
        self._footer = Lines(self._footer_body, self._footer_clicked, least=1, id="footer")
        self._list_bias = 0.0
        self._subject: tuple[View[Any] | None, str | None] | None = None
        self._revision = -1
        self._ticker: Timer | None = None

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self._views, self._header, self._panes)
        yield from (self._status, self.filter_bar, self._footer)

    def on_resize(self) -> None:
        self.redraw()

    def resize_list(self, change: float) -> None:
        self._list_bias = max(-0.3, min(0.3, self._list_bias + change))

    def turn_panes(self) -> None:
        layout = "beside" if self._stacked else "above"
        frame_of(self).saved_state.put("panes", self._size_class, layout)

    @property
    def _size_class(self) -> str:
        return "narrow" if self.app.size.width < NARROW else "wide"

    @property
    def _stacked(self) -> bool:
        chosen = frame_of(self).saved_state.get("panes").get(self._size_class)
        return chosen == "above" if chosen else self._size_class == "narrow"

    def redraw(self) -> None:
        """Bring every widget in line with the navigator's state."""
        navigator = frame_of(self).navigator
        view = navigator.view
        self.filter_bar.close_unless_on(view)
        width = self._arrange(view)
        self._draw_detail(view)
        if view:
            self.rows.heading = _list_title(view, width)
            self.rows.note = view.list_state.listing.note
            self.rows.show(view.list_state, view.row, navigator.revision)
        self.detail.repaint()
        self._revision = navigator.revision
        for bar in (self._tabs, self._views, self._header, self._status, self._footer):
            bar.update()

    def draw_status(self) -> None:
        self._status.update()
        self._footer.update()

    def _arrange(self, view: View[Any] | None) -> int:
        """Share the screen between the panes, and give the list's width."""
        listed = bool(view and view.rows)
        reading = not listed or bool(view and view.list_state.reading)
        narrow = self._stacked
        self.rows.display = listed and not (self.maximised and reading)
        self.detail.display = reading or not self.maximised
        self._status.display = not self.filter_bar.is_open
        self.rows.active, self.detail.active = not reading, reading
        self._panes.set_class(narrow, "stacked")
        share = view.list_share if view else 0
        if narrow:  # Lines are scarce, so most go to the detail, and more while it is being read.
            share = min(share / 2, 0.25) if reading else min(share, 0.4)
        share = max(0.15, min(0.85, share + self._list_bias))
        width: int | str = "1fr"
        height: int | str = "1fr"
        if view and self.detail.display and narrow:
            height = max(3, min(len(view.rows) + 2, round((self.app.size.height - 4) * share)))
        elif self.detail.display:
            width = round(self.app.size.width * share)
        self.rows.styles.width, self.rows.styles.height = width, height
        return width if isinstance(width, int) else self.app.size.width

    def _draw_detail(self, view: View[Any] | None) -> None:
        navigator = frame_of(self).navigator
        subject = view, view.list_state.current_key if view else None
        moved = subject != self._subject
        if not moved and self._revision == navigator.revision:
            return
        if self._subject is None or view is not self._subject[0]:
            self._keep_time(view)
        self._subject = subject
        wanted = view.list_state.detail_top if view else 0
        top = wanted if moved or wanted != self.detail.top else None
        if view and view.rows:
            self.detail.show(partial(view.detail, view.current), top)
        elif view and navigator.has_loaded:
            self.detail.show(partial(_nothing_listed, view, frame_of(self).ui.key("back")), top)
        else:
            heading = view.title if view else navigator.tab.title
            self.detail.show(lambda width: Detail(heading, draw.text(("Loading…", "muted"))), top)

    def _keep_time(self, view: View[Any] | None) -> None:
        if self._ticker:
            self._ticker.stop()
        self._ticker = self.set_interval(view.tick, view.repaint) if view and view.tick else None

    def _detail_changed(self) -> None:
        detail, view = self.detail, frame_of(self).navigator.view
        if view and self._subject == (view, view.list_state.current_key):
            view.list_state.detail_top = detail.top
        self._footer.update()

    def _header_body(self, width: int) -> draw.Body:
        navigator = frame_of(self).navigator
        if navigator.view is None or not navigator.has_loaded or navigator.has_failed:
            return None
        return navigator.view.header(width)

    def _footer_body(self, width: int) -> draw.Body:
        if self.filter_bar.is_open:
            return self.filter_bar.footer(width)
        return bars.footer(frame_of(self), width, self.detail, self.maximised)

    async def _perform(self, action_id: str) -> None:
        self.filter_bar.close()
        if self.is_active:
            await frame_of(self).keyboard.perform(action_id)

    async def _footer_clicked(self, target: str) -> None:
        if self.filter_bar.is_open:
            await self.filter_bar.receive(Key(target, None))
        else:
            await self._perform(target)

    async def _view_clicked(self, target: str) -> None:
        self.filter_bar.close()
        if target.isdigit():
            frame_of(self).navigator.show_view(int(target))
        else:
            await frame_of(self).navigator.back()

    async def _row_clicked(self, double: bool) -> None:
        self.filter_bar.close()
        if double:
            await self._perform("open")

    async def _detail_clicked(self, ref: Link | None) -> None:
        navigator = frame_of(self).navigator
        self.filter_bar.close()
        if ref:
            await navigator.follow(ref)
        elif navigator.view and navigator.view.rows:
            navigator.view.list_state.reading = True


def _list_title(view: View[Any], width: int) -> str:
    """A long title gives way to the position and the filter."""
    place: ListState[Any] = view.list_state
    parts = [f"{place.index + 1:,} of {len(place.rows):,}"]
    if place.marked:
        parts.append(f"{len(place.marked):,} marked{'…' if place.anchor is not None else ''}")
    if view.query:
        parts.append(f"/{view.query}")
    if len(view.sorts) > 1:
        parts.append(f"by {view.sort}")
    state = " · ".join(parts)
    return f"{one_line(view.title, max(16, width - len(state) - _TITLE_FRAME))} · {state}"


def _nothing_listed(view: View[Any], back_key: str, width: int) -> Detail:
    listing = view.list_state.listing
    body: list[draw.Body] = [" "]
    if view.query not in ("", view.initial_query):
        body += [
            listing.empty or draw.text("Nothing matches ", (view.query, "code"), "."),
            draw.text((listing.note, "info")) if listing.note else None,
            draw.text((back_key, "key"), (f" clears the {view.filter_label.lower()}.", "muted")),
        ]
    else:
        body.append(listing.empty or "There is nothing here yet.")
    if listing.problems:
        body.append(draw.heading("Unreadable files"))
        body += [draw.notice("bad", explain(problem)) for problem in listing.problems]
    return Detail(f"{view.title} · /{view.query}" if view.query else view.title, body)


def main_of(app: BaseApp) -> MainScreen:
    return cast(MainScreen, app.screen_stack[0])
