"""What a workspace is made of. These are plain objects: the frame owns the widgets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from rich.text import Text

from vouch_core.errors import NotFound, Refused
from vouch_core.kb.store import KnowledgeBase
from vouch_core.operations import Operation
from vouch_core.query import Field, ListIndex, Query
from vouch_core.query.source import Source
from vouch_core.text import plural
from vouch_tui.shell.draw import Body, Detail, Sentence
from vouch_tui.shell.list_state import Listing, ListState
from vouch_tui.shell.refs import Link
from vouch_tui.shell.session import Session
from vouch_tui.shell.staging import Staging
from vouch_tui.shell.ui import Ui

R = TypeVar("R")


class View(Generic[R]):
    """A filterable list of rows, and a detail of the row under the cursor."""

    title: str = ""
    kinds: Sequence[str] = ()
    """The kinds of reference that name a row of this view by its key."""
    sorts: Sequence[str] = ()
    fields: Sequence[Field] = ()
    """What can be typed before a colon, for rows that have no `source`."""
    filters: Mapping[str, str] = {}
    filter_label: str = "Filter"
    filter_hint: str = ""
    initial_query: str = ""
    list_share: float = 0.45
    live: bool = True
    """Whether to reload when files change."""
    tick: float | None = None
    """Seconds between repaints, for rows that show a countdown."""

    def __init__(self, workspace: "Workspace") -> None:
        self.workspace = workspace
        self.session = workspace.session
        self.ui = workspace.ui
        self.query = self.initial_query
        self.sort = self.sorts[0] if self.sorts else ""
        self.list_state: ListState[R] = ListState(self.key)
        self.parsed = Query("", None)
        """The filter of the latest load, for highlighting."""
        self.opened_by: Link | None = None
        """The link that this view was opened to show."""
        self._read: Listing[R] = Listing()
        self._source: Source[R] = ListIndex((), self.words)

    # What a view provides

    def read(self) -> Listing[R]:
        """Read every row. Runs in a worker when files or `sort` change, but not for a filter."""
        raise NotImplementedError

    def words(self, row: R) -> str:
        """Give the text that a filter searches, for rows that have no `source`."""
        return self.key(row)

    def arrange(self, rows: Sequence[R]) -> Sequence[R]:
        """Put the matching rows in the order `sort`. Runs in a worker."""
        return rows

    def row(self, row: R, width: int) -> Text | Sentence:
        """One row of the list. Called for visible rows only."""
        raise NotImplementedError

    def detail(self, row: R, width: int) -> Detail:
        """Runs in a worker."""
        raise NotImplementedError

    def key(self, row: R) -> str:
        return str(row)

    def header(self, width: int) -> Body:
        """A strip above both panes."""
        return None

    def suggested(self) -> Sequence[str]:
        """Name the actions that the cursor's row calls for. A narrow footer keeps those."""
        return ()

    def loaded(self) -> None:
        """Called when new rows have been shown."""

    async def open(self, row: R) -> None:
        self.list_state.reading = True

    def copy_text(self, row: R) -> str:
        return self.key(row)

    def record(self, row: R) -> tuple[str, str] | None:
        """Name the kind and id that a row's decisions are staged under."""
        return (self.kinds[0], self.key(row)) if self.kinds else None

    # What the shell calls, in a worker

    def load(self, query: str, *, reread: bool) -> Listing[R]:
        """Give the rows that match `query`, with a note if it is not understood."""
        if reread:
            before, self._read = self._read, self.read()
            if self._read.source is not None:
                self._source = self._read.source
            elif self._read.rows != before.rows:
                self._source = ListIndex(self._read.rows, self.words, self.fields)
        read, found = self._read, self._source.filter(query)
        self.parsed = found.query
        empty = read.empty if query in ("", self.initial_query) else read.no_match
        return replace(
            read, rows=self.arrange(found.rows), empty=empty, note=found.note or read.note
        )

    def complete(self, text: str) -> list[str]:
        return self._source.complete(text)

    # What a view can use

    @property
    def rows(self) -> Sequence[R]:
        return self.list_state.rows

    @property
    def current(self) -> R | None:
        return self.list_state.current

    @property
    def marked(self) -> list[R]:
        return self.list_state.marked

    @property
    def targets(self) -> list[R]:
        """What an action applies to: the marked rows, or else the cursor's."""
        return self.marked or ([self.rows[self.list_state.index]] if self.rows else [])

    def targets_sparing(self, *verbs: str) -> list[R]:
        """The targets, less those on which one of `verbs` is staged, unless that is all of them.

        So rejecting a few rows and then approving all of them keeps the rejections.
        """
        targets = self.targets
        rest = [row for row in targets if getattr(self.step_for(row), "verb", "") not in verbs]
        if rest and (spared := len(targets) - len(rest)):
            self.ui.notice(f"Kept {plural(spared, 'decision')} that you had already staged")
        return rest or targets

    def staged_on(self, row: R) -> list[Operation]:
        record, staging = self.record(row), self.workspace.staging
        return staging.current.on(*record) if record and staging else []

    def step_for(self, row: R) -> Operation | None:
        """Give the latest decision that is staged on the row."""
        return next(reversed(self.staged_on(row)), None)

    def reload(self) -> None:
        self.ui.navigator.load(self)

    def repaint(self) -> None:
        self.ui.navigator.repaint()

    def set_query(self, query: str) -> None:
        if query != self.query:
            self.query = query
            self.ui.navigator.load(self, reread=False)

    def select(self, key: str) -> None:
        """Move the cursor to `key`, now or as soon as the rows have loaded."""
        self.list_state.wanted = key
        self.ui.navigator.seek(self)

    def mark(self, keys: Iterable[str]) -> None:
        self.list_state.mark(keys)

    def clear_marks(self) -> None:
        self.list_state.clear_marks()

    async def stage_passing(
        self,
        operations: Sequence[Operation],
        advance: bool = True,
        bases: Sequence[KnowledgeBase] = (),
    ) -> None:
        """Stage those of `operations` that would change something, and say why not the rest."""
        outcomes = await self.ui.work(self._required_staging.check, operations, bases)
        causes = [
            one.error or (None if one.effect.changed else Refused(one.effect.summary))
            for one in cast(list[Any], outcomes)
        ]
        passed = [one for one, cause in zip(operations, causes, strict=True) if not cause]
        first = next(filter(None, causes), None)
        if first and not passed:
            raise first
        self.stage(passed, advance, [kb for kb, no in zip(bases, causes, strict=False) if not no])
        if first:
            self.ui.notice(f"{len(operations) - len(passed):,} left as they are: {first}", "warn")

    @property
    def _required_staging(self) -> Staging[Any]:
        if self.workspace.staging is None:
            raise Refused("nothing can be staged here")
        return self.workspace.staging

    def stage(
        self,
        operations: Iterable[Operation],
        advance: bool = True,
        bases: Sequence[KnowledgeBase] = (),
    ) -> None:
        """Stage `operations` as one undoable group, and move on to the row after their targets."""
        place = self.list_state
        last = place.find(self.key(self.marked[-1])) if self.marked else place.index
        self._required_staging.add(list(operations), bases)
        place.clear_marks()
        if advance and last is not None:
            place.move_to(last + 1)
        self.repaint()


class Workspace:
    """One tab: some views side by side, and any that were opened on top of them."""

    views: Sequence[type[View[Any]]] = ()
    subviews: Sequence[type[View[Any]]] = ()
    """The views that only `ui.push` opens, for the key reference."""

    def __init__(self, session: Session, ui: Ui) -> None:
        self.session = session
        self.ui = ui
        self.staging: Staging[Any] | None = None
        self.position = 0
        self.pushed: list[View[Any]] = []
        self._built: dict[int, View[Any]] = {}

    @classmethod
    def action_owners(cls) -> list[type]:
        return [cls, *cls.views, *cls.subviews]

    @property
    def view(self) -> View[Any]:
        if self.pushed:
            return self.pushed[-1]
        if self.position not in self._built:
            self._built[self.position] = self.views[self.position](self)
        return self._built[self.position]

    def open_staging(self) -> Staging[Any] | None:
        """Where this workspace's decisions are staged. Runs in a worker, before the first load."""
        return None

    def watched(self) -> Sequence[Path]:
        """Folders to watch, besides the knowledge bases and the session's paths."""
        return ()

    def reveal(self, ref: Link) -> View[Any]:
        """A new view that shows `ref`."""
        for view_class in self.views:
            if ref.kind in view_class.kinds:
                view = view_class(self)
                view.query, view.opened_by = "", ref
                view.select(ref.id)
                return view
        raise NotFound(f"no view shows the {ref.kind} {ref.id}")
