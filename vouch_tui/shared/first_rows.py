"""Rows to look at while a large store is indexed."""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from typing import TypeVar

from vouch_core.kb import sample
from vouch_core.kb.layout import Kind
from vouch_core.kb.search import Line
from vouch_tui.shell.api import Listing, View
from vouch_tui.shell.tasks import start_thread

R = TypeVar("R")

# Seconds. An index that is only being checked against the files is usually ready by then.
_PATIENCE = 0.8


class FirstRows(View[R]):
    """Lists a few records of `kind` straight from their files, until `index` is done."""

    kind: Kind
    _indexing: Future[object] | None = None
    _sample: Sequence[Line] = ()

    def index(self) -> object:
        """Do the slow part of `read`. Runs in a thread of its own."""
        raise NotImplementedError

    def sample_rows(self, lines: Sequence[Line]) -> Sequence[R]:
        raise NotImplementedError

    def load(self, query: str, *, reread: bool) -> Listing[R]:
        if not (query or self.opened_by) and self._is_indexing():
            return Listing(self.sample_rows(self._sample), note="a few, while the rest are read")
        reread, self._sample = reread or bool(self._sample), ()
        return super().load(query, reread=reread)

    def loaded(self) -> None:
        if self._sample and (indexing := self._indexing):
            self.ui.job("Reading", lambda _: wait([indexing]), self._indexed)

    def _is_indexing(self) -> bool:
        kb = self.session.base
        if self._indexing is None and sample.is_large(kb, self.kind):
            is_indexed = sample.is_indexed(kb, self.kind)
            self._indexing = start_thread(self.index)
            if wait([self._indexing], _PATIENCE if is_indexed else 0).not_done:
                self._sample = sample.first_lines(kb, self.kind)
        return bool(self._sample and self._indexing and not self._indexing.done())

    def _indexed(self, _: object) -> None:
        if self._sample and self.list_state.index == 0:
            self.list_state.starts_over = True
        self.reload()
