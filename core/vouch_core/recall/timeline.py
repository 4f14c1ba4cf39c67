"""What was approved and live at any past moment. Read once, then asked for many moments."""

import json
import math
import os
import sqlite3
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from typing import TypeVar

from vouch_core.kb.config import Viewer
from vouch_core.kb.index import Progress
from vouch_core.kb.layout import Kind, path_of
from vouch_core.kb.store import KnowledgeBase
from vouch_core.query.words import TOKENIZER, indexable
from vouch_core.recall.context import Pack, pack
from vouch_core.recall.history import History
from vouch_core.recall.lives import State, states
from vouch_core.recall.session import Recall
from vouch_core.recall.shelf import PROSE, RECALLED, SEARCHED, Item, Row, Shelf, Tool
from vouch_core.text import plural

T = TypeVar("T")

_SCHEMA = f"""
CREATE TABLE records(number INTEGER PRIMARY KEY, since, until, {", ".join(Row._fields)});
CREATE INDEX records_by_id ON records(kind, id);
CREATE TABLE documents(rowid INTEGER PRIMARY KEY, data TEXT);
CREATE VIRTUAL TABLE search USING fts5(title, body, tags, content='', tokenize='{TOKENIZER}');
"""
_AT = "SELECT * FROM records WHERE since <= :moment AND :moment < until"
_DOCUMENT_FIELDS = ("evidence", "sources", "body", "description")


class Timeline:
    """Every state of every claim, page and entity. Safe to share between threads."""

    def __init__(
        self, kb: KnowledgeBase, viewer: Viewer | None = None, progress: Progress | None = None
    ) -> None:
        self.config = kb.config
        self.viewer = viewer or kb.viewer()
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.executescript(_SCHEMA)
        kb.refresh(*SEARCHED, "decision", progress=progress)
        self.problems = kb.problems(*SEARCHED, "decision")
        history = History(kb)
        self.caveat = ""
        """What the reader must be told if the history could not all be read."""
        if history.unreadable:
            events = plural(history.unreadable, "audit event")
            self.caveat = f"{events} could not be read; run `vouch-tui doctor`"
        for kind in SEARCHED:
            for record_id, now, changes in history.of(kind, progress):
                modified = partial(_modified, kb, kind, record_id)
                self._add(kind, list(states(kind, now, changes, modified)))

    @property
    def first_approval(self) -> datetime | None:
        """No knowledge is older than this."""
        [(earliest,)] = self._run(
            lambda db: db.execute("SELECT min(since) FROM records").fetchall()
        )
        return None if earliest is None else datetime.fromtimestamp(earliest, UTC)

    def at(self, moment: datetime, viewer: Viewer | None = None) -> Shelf:
        return Shelf(self._run, viewer or self.viewer, _AT, moment=moment.timestamp())

    def recall(
        self, moment: datetime, tool: Tool = "vouch-tui", viewer: Viewer | None = None
    ) -> Recall:
        """What a session started at `moment` would have been told, under today's settings."""
        return Recall(self.at(moment, viewer), self.config, tool)

    def live_at(self, moment: datetime) -> list[Item]:
        """The claims, then the pages, that were live at `moment`, each as it read then."""
        shelf = self.at(moment)
        return [item for kind in RECALLED for item in shelf.first("vouch-tui", kind)]

    def context(
        self, moment: datetime, query: str, *, limit: int = 8, max_chars: int | None = None
    ) -> Pack:
        """The best matches at `moment`. Nothing that happened later affects them or their order."""
        return pack(self.at(moment), self.config, query, limit=limit, max_chars=max_chars)

    def _add(self, kind: Kind, history: list[State]) -> None:
        for (since, data), (until, _) in pairwise([*history, State(math.inf, None)]):
            if data and since < until:
                row = Row.of(kind, data)
                values = (since, until, *row)
                sql = f"INSERT INTO records VALUES (NULL{', ?' * len(values)})"
                number = self._db.execute(sql, values).lastrowid
                document = json.dumps({name: data.get(name) for name in _DOCUMENT_FIELDS})
                self._db.execute("INSERT INTO documents VALUES (?, ?)", (number, document))
                body = str(data.get(PROSE[kind]) or "") if kind in PROSE else ""
                self._db.execute(
                    "INSERT INTO search(rowid, title, body, tags) VALUES (?, ?, ?, ?)",
                    (number, *map(indexable, (row.title, body, row.tags))),
                )

    def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with self._lock:
            return work(self._db)


def _modified(kb: KnowledgeBase, kind: Kind, record_id: str) -> float:
    try:
        return os.stat(kb.root / path_of(kind, record_id)).st_mtime
    except OSError:
        return math.inf
