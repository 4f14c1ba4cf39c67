"""What the views of one knowledge base share, so that each folder is checked once per change."""

from collections.abc import Callable
from functools import cached_property

from vouch_core.kb.catalogue import Catalogue
from vouch_core.kb.index import Progress
from vouch_core.kb.layout import Kind
from vouch_core.kb.past.eventlog import EventLog
from vouch_core.kb.past.history import Ledger
from vouch_core.kb.store import KnowledgeBase
from vouch_tui.shell.session import Session

# What a detail shows besides its own record.
_RELATED: tuple[Kind, ...] = ("claim", "page", "entity", "relation", "evidence", "decision")


def _libraries(session: Session) -> dict[KnowledgeBase, "Library"]:
    return {kb: Library(session, kb) for kb in session.bases}


class Library:
    def __init__(self, session: Session, kb: KnowledgeBase) -> None:
        self.kb = kb
        self.ledger = Ledger(kb)
        self.split: bool | None = None
        """Whether diffs are side by side; None leaves it to the width."""
        self._session = session
        self._checked: dict[Kind, int] = {}
        self._catalogues: dict[Kind, Catalogue] = {}
        self._read_around = -1

    @staticmethod
    def of(session: Session, kb: KnowledgeBase) -> "Library":
        return session.shared(_libraries)[kb]

    @cached_property
    def log(self) -> EventLog:
        return EventLog(self.kb)

    def check(self, *kinds: Kind, progress: Progress | None = None) -> None:
        for kind in kinds:
            if self._checked.get(kind) != (changes := self._session.changes):
                self.kb.refresh(kind, progress=progress)
                self._catalogues.pop(kind, None)
                self._checked[kind] = changes

    def catalogue(self, kind: Kind, order: str) -> Catalogue:
        catalogue = self._catalogues.get(kind)
        if catalogue is None or catalogue.order != order:
            catalogue = self._catalogues[kind] = Catalogue(self.kb, kind, order)
        return catalogue

    def due(self) -> bool:
        """Whether `read_around` should run. Says so once for each change."""
        due, self._read_around = self._read_around != self._session.changes, self._session.changes
        return due

    def read_around(self, progress: Callable[[int, int], None]) -> None:
        """Read what details need and lists do not: the other records, git and the log."""
        try:
            self.check(*_RELATED, progress=lambda _, done, total: progress(done, total))
            self.ledger.refresh()
            self.log.refresh(progress)
        except BaseException:
            self._read_around = -1
            raise
