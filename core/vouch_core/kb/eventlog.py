"""The whole audit log as a list that can be filtered. Only what was appended is read again."""

import sqlite3
import zlib
from collections.abc import Callable
from typing import TypeVar

from vouch_core import clock
from vouch_core import query as language
from vouch_core.kb import trail
from vouch_core.kb.store import KnowledgeBase
from vouch_core.query import TOKENIZER, Completion, Field, Query, Table, indexable
from vouch_core.storage import audit
from vouch_core.storage.cache import Cache
from vouch_core.storage.files import MIB

T = TypeVar("T")

UNREADABLE = "unreadable"
TABLE = Table(
    "events",
    "words",
    (
        Field("event", help="claim.supersede, proposal.*"),
        Field("by", sql="actor", help="who did it"),
        Field("created", "date", sql="at", help="2026-07-02, >2026-07, <7d"),
        Field("line", "number", sql="events.rowid", help="its line in the log"),
    ),
)
# An event's rowid is its line.
_SCHEMA = f"""
CREATE TABLE events(start INTEGER, size INTEGER, event TEXT, actor TEXT, at REAL);
CREATE TABLE progress(size INTEGER, lines INTEGER, checksum INTEGER);
CREATE VIRTUAL TABLE words USING fts5(text, tokenize='{TOKENIZER}')
"""
_CHUNK = MIB


class EventLog:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._root = kb.root
        self._cache = Cache(kb.root, "events-1", _SCHEMA)

    def refresh(self, progress: Callable[[int, int], object] = lambda done, total: None) -> None:
        def update(db: sqlite3.Connection, changed: list[str], removed: list[str]) -> None:
            self._catch_up(db, progress)

        self._cache.heal(lambda: self._cache.sync("log", self._root, audit.LOG_NAME, update))

    def select(self, query: Query) -> list[int]:
        """The lines that match, newest first."""
        return sorted(self._query(lambda db: TABLE.rowids(db, query)), reverse=True)

    def complete(self, text: str) -> list[Completion]:
        return self._query(lambda db: language.complete(TABLE, db, text))

    def did_you_mean(self, query: Query) -> str | None:
        return self._query(lambda db: language.did_you_mean(TABLE, db, query))

    def raw(self, line: int) -> bytes:
        sql = "SELECT start, size FROM events WHERE rowid = ?"
        start, size = self._query(lambda db: db.execute(sql, (line,)).fetchone()) or (0, 0)
        with trail.mapped(self._root) as data:
            return data[start : start + size]

    def event(self, line: int) -> trail.Event:
        return _event(self.raw(line))

    def _query(self, work: Callable[[sqlite3.Connection], T]) -> T:
        first = self._cache.db

        def attempt() -> T:
            if self._cache.db is not first:
                self.refresh()
            return work(self._cache.db)

        return self._cache.heal(attempt)

    def _catch_up(self, db: sqlite3.Connection, progress: Callable[[int, int], object]) -> None:
        offset, line, checksum = db.execute("SELECT * FROM progress").fetchone() or (0, 0, 0)
        with trail.mapped(self._root) as data:
            found = 0
            for start in range(0, min(offset, len(data)), _CHUNK):
                found = zlib.crc32(data[start : min(start + _CHUNK, offset)], found)
            if found != checksum or offset > len(data):
                offset = line = checksum = 0
            for table in ("events", "words"):
                db.execute(f"DELETE FROM {table} WHERE rowid > ?", (line,))
            while offset < len(data):
                progress(offset, len(data))
                chunk = data[offset : data.find(b"\n", offset + _CHUNK) + 1 or len(data)]
                _insert(db, chunk, offset, line)
                # A last line with no end may still grow, so it is read again next time.
                whole = chunk[: chunk.rfind(b"\n") + 1]
                offset, line = offset + len(whole), line + whole.count(b"\n")
                checksum = zlib.crc32(whole, checksum)
                if whole != chunk:
                    break
        db.execute("DELETE FROM progress")
        db.execute("INSERT INTO progress VALUES (?, ?, ?)", (offset, line, checksum))


def _event(raw: bytes) -> trail.Event:
    parsed = audit.parse_line(raw)
    return trail.Event(UNREADABLE, "", None, (), {}) if parsed is None else trail.Event.of(parsed)


def _insert(db: sqlite3.Connection, chunk: bytes, offset: int, lines_before: int) -> None:
    events, words = [], []
    for line, raw in enumerate(chunk.split(b"\n"), lines_before + 1):
        if raw.strip():
            event = _event(raw)
            at = clock.parse(event.at).timestamp() if event.at else None
            name, actor = (text.encode(errors="replace").decode() for text in event[:2])
            events.append((line, offset, len(raw), name, actor, at))
            words.append(
                (line, indexable(" ".join([name, actor, *event.objects, event.reason or ""])))
            )
        offset += len(raw) + 1
    db.executemany(
        "INSERT INTO events(rowid, start, size, event, actor, at) VALUES (?, ?, ?, ?, ?, ?)", events
    )
    db.executemany("INSERT INTO words(rowid, text) VALUES (?, ?)", words)
