"""Fill the timeline's tables. Only a record whose history has changed is worked out again."""

import json
import math
import os
import sqlite3
from itertools import pairwise

from vouch_core.kb.index import Progress
from vouch_core.kb.layout import Kind, path_of
from vouch_core.kb.store import KnowledgeBase
from vouch_core.query.words import indexable
from vouch_core.recall.history import History, Life
from vouch_core.recall.lives import State, states
from vouch_core.recall.shelf import PROSE, SEARCHED, Row

_CHUNK = 1000
_DOCUMENT_FIELDS = ("evidence", "sources", "body", "description")


def update(db: sqlite3.Connection, kb: KnowledgeBase, progress: Progress | None) -> int:
    """Returns how many events could not be read. The index must have been refreshed."""
    history = History(kb)
    for kind in SEARCHED:
        wanted, gone = history.fingerprints(kind), []
        for record_id, known in db.execute("SELECT id, sum FROM inputs WHERE kind = ?", (kind,)):
            if known and wanted.get(record_id) == known:
                del wanted[record_id]
            else:
                gone.append(record_id)
        _forget(db, kind, gone)
        ids = sorted(wanted)
        for start in range(0, len(ids), _CHUNK):
            if progress:
                progress(kind, start, len(ids))
            rows = _Rows(db, kb, kind)
            for life in history.lives(kind, ids[start : start + _CHUNK]):
                rows.add(life)
            rows.save()
    return history.unreadable


def _forget(db: sqlite3.Connection, kind: Kind, ids: list[str]) -> None:
    named = "kind = ? AND id IN (SELECT value FROM json_each(?))"
    values = (kind, json.dumps(ids))
    owned = f"SELECT first, last FROM inputs WHERE {named}"
    spans = db.execute(owned, values).fetchall()
    for table in ("records", "documents", "search"):
        db.executemany(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", spans)
    db.execute(f"DELETE FROM inputs WHERE {named}", values)


class _Rows:
    def __init__(self, db: sqlite3.Connection, kb: KnowledgeBase, kind: Kind) -> None:
        self._db, self._kb, self._kind = db, kb, kind
        (self._number,) = db.execute("SELECT coalesce(max(number), 0) FROM records").fetchone()
        self._rows: dict[str, list[tuple[object, ...]]] = {
            table: [] for table in ("inputs", "records", "documents", "search")
        }

    def add(self, life: Life) -> None:
        kind, first = self._kind, self._number + 1
        fingerprint: bytes | None = life.fingerprint

        def modified() -> float:
            # The fingerprint does not cover this time, so such a record is never taken as known.
            nonlocal fingerprint
            fingerprint = None
            try:
                return os.stat(self._kb.root / path_of(kind, life.id)).st_mtime
            except OSError:
                return math.inf

        history = [*states(kind, life.now, life.changes, modified), State(math.inf, None)]
        for (since, data), (until, _) in pairwise(history):
            if data and since < until:
                row, number = Row.of(kind, data), self._number + 1
                document = json.dumps({name: data.get(name) for name in _DOCUMENT_FIELDS})
                body = str(data.get(PROSE[kind]) or "") if kind in PROSE else ""
                self._rows["records"].append((number, since, until, *row))
                self._rows["documents"].append((number, document))
                self._rows["search"].append((number, *map(indexable, (row.title, body, row.tags))))
                self._number = number
        self._rows["inputs"].append((kind, life.id, fingerprint, first, self._number))

    def save(self) -> None:
        for table, rows in self._rows.items():
            if rows:
                into = "search(rowid, title, body, tags)" if table == "search" else table
                marks = ", ".join("?" * len(rows[0]))
                self._db.executemany(f"INSERT INTO {into} VALUES ({marks})", rows)
