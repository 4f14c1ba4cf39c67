"""What the views of one knowledge base share, so that each folder is checked once per change."""

from collections.abc import Mapping
from functools import cached_property

from vouch_core.kb import outdated, sample
from vouch_core.kb.audit.log_index import EventLog
from vouch_core.kb.index import queries
from vouch_core.kb.index.record_list import RecordList
from vouch_core.kb.layout import Kind, Ref
from vouch_core.kb.past.git_log import CommitLog
from vouch_core.kb.store import KnowledgeBase
from vouch_core.kb.visibility import Doubt
from vouch_core.recall.history import History, Use
from vouch_core.storage.folder_index import Progress
from vouch_tui.shell.session import Session

# What a detail shows besides its own record.
_RELATED: tuple[Kind, ...] = ("claim", "page", "entity", "relation", "evidence", "decision")


def _data_by_store(session: Session) -> dict[KnowledgeBase, "KnowledgeData"]:
    return {kb: KnowledgeData(session, kb) for kb in session.bases}


class KnowledgeData:
    def __init__(self, session: Session, kb: KnowledgeBase) -> None:
        self.kb = kb
        self.commit_log = CommitLog(kb)
        self.split: bool | None = None
        """Whether diffs are side by side; None leaves it to the width."""
        self.uses: Mapping[str, Use] = {}
        """How often agents were given each record, once `read_related` has run."""
        self.doubts: Mapping[Ref, Doubt] = {}
        self.outdated: frozenset[str] = frozenset()
        self._session = session
        self._checked: dict[Kind, int] = {}
        self._record_lists: dict[Kind, RecordList] = {}
        self._read_related = -1

    @staticmethod
    def of(session: Session, kb: KnowledgeBase) -> "KnowledgeData":
        return session.shared(_data_by_store)[kb]

    @cached_property
    def log(self) -> EventLog:
        return EventLog(self.kb)

    def check(self, *kinds: Kind, progress: Progress | None = None) -> None:
        for kind in kinds:
            if self._checked.get(kind) != (changes := self._session.changes):
                sample.refresh(self.kb, kind, progress=progress)
                self._record_lists.pop(kind, None)
                self._checked[kind] = changes

    def record_list(self, kind: Kind, order: str) -> RecordList:
        record_list = self._record_lists.get(kind)
        if record_list is None or record_list.order != order:
            record_list = self._record_lists[kind] = RecordList(self.kb, kind, order, self.check)
        return record_list

    def due(self) -> bool:
        """Whether `read_related` should run. Says so once for each change."""
        due, self._read_related = self._read_related != self._session.changes, self._session.changes
        return due

    def read_related(self, progress: Progress) -> None:
        """Read what details need and lists do not: the other records, git and the log."""
        try:
            self.check(*_RELATED, progress=progress)
            self.doubts = queries.doubts(self.kb)
            self.outdated = outdated.claim_ids(self.kb)
            self.commit_log.refresh()
            self.uses = History(self.kb).uses()
            self.log.refresh(["log"], progress)
        except BaseException:
            self._read_related = -1
            raise
