"""The knowledge base as SQLite tables. Only files that changed are ever parsed again."""

import json
import os
import sqlite3
import warnings
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from vouch_core.errors import BadFile, VouchWarning
from vouch_core.kb.config import CONFIG_NAME, Config, read_settings
from vouch_core.kb.layout import PLACES, Kind
from vouch_core.storage.folder_index import Difference, FolderIndex, Progress

Key = Literal[Kind, "rejected"]
"""A kind of record, or the table of the decisions that reject."""

# Whole documents have their own table, so that a scan of `records` stays narrow.
_SCHEMA = """
CREATE TABLE records(
    rowid INTEGER PRIMARY KEY, kind TEXT, id TEXT, title TEXT, type TEXT, status TEXT,
    retired TEXT, proposer TEXT, approver TEXT, auto_approved INTEGER, session TEXT,
    confidence REAL, created REAL, updated REAL, confirmed REAL, visibility TEXT, project TEXT,
    agent TEXT, tags TEXT, people TEXT, subject TEXT, digest TEXT, forgiven INTEGER, doubt TEXT,
    same_text INTEGER
);
CREATE UNIQUE INDEX records_by_id ON records(kind, id);
CREATE INDEX records_by_subject ON records(subject) WHERE subject IS NOT NULL;
CREATE INDEX records_by_session ON records(session COLLATE NOCASE) WHERE session IS NOT NULL;
CREATE INDEX records_in_doubt ON records(kind) WHERE doubt IS NOT NULL;
CREATE INDEX records_by_text ON records(same_text) WHERE same_text IS NOT NULL;
CREATE TABLE rejected(name BLOB PRIMARY KEY, id TEXT, digest TEXT, same_text INTEGER);
CREATE TABLE approvals(
    record INTEGER, proposal TEXT, wording TEXT, PRIMARY KEY(record, proposal, wording)
) WITHOUT ROWID;
CREATE TABLE rejections(proposal TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE log_read(rowid INTEGER PRIMARY KEY, size INTEGER, checksum INTEGER);
CREATE TABLE judged AS SELECT 0 AS times;
CREATE TABLE documents(rowid INTEGER PRIMARY KEY, data TEXT);
CREATE TABLE links(record INTEGER, field TEXT, target TEXT, PRIMARY KEY(record, field, target))
    WITHOUT ROWID;
CREATE INDEX links_by_target ON links(target);
CREATE TABLE problems(kind TEXT, name BLOB, cause TEXT, invalid INTEGER, PRIMARY KEY(kind, name));
CREATE TABLE settings(data TEXT);
CREATE VIRTUAL TABLE search USING fts5(
    title, body, tags, tokenize='porter unicode61 remove_diacritics 2', prefix='1'
)
"""


class UnreadableRecord(BadFile):
    def __init__(self, root: Path, kind: Kind, name: str, cause: str, invalid: bool) -> None:
        folder, ending = PLACES[kind]
        super().__init__(f"{root}/{folder}/{name}", cause)
        self.kind = kind
        self.id = name.removesuffix(ending)
        self.invalid = invalid
        """True if the file parses, but a field is wrong."""


class Index(FolderIndex[Key]):
    def __init__(self, root: Path) -> None:
        super().__init__(root, "kb", _SCHEMA)
        self._root = root

    def locate(self, key: Key) -> tuple[Path, str]:
        if not self._root.is_dir():
            raise BadFile(self._root, "the knowledge base is gone")
        folder, ending = PLACES["decision" if key == "rejected" else key]
        return self._root / folder, ending

    def update(self, db: sqlite3.Connection, key: Key, difference: Difference) -> None:
        from vouch_core.kb.index import build, rejected

        if key == "rejected":
            rejected.update(db, self._root, difference.changed, difference.removed)
        else:
            build.reindex(db, self._root, key, difference)

    def follow(self, key: Key, progress: Progress | None) -> bool:
        """A recalled record's row also depends on the record of its approval."""
        if key not in ("claim", "page", "entity"):
            return super().follow(key, progress)
        before = self._times_judged()
        self.sync("log", self._root, "audit.log.jsonl", self._read_log)
        changed = super().follow(key, progress)
        if self.db.execute("SELECT 1 FROM records WHERE doubt IS NOT NULL LIMIT 1").fetchone():
            super().follow("decision", progress)
        return changed or self._times_judged() != before

    def _read_log(self, db: sqlite3.Connection, changed: list[str], removed: list[str]) -> None:
        from vouch_core.kb.index.approvals import read_log

        with suppress(BadFile):  # A log that leads out of the store records nothing.
            read_log(db, self._root)

    def _times_judged(self) -> int:
        return int(self.db.execute("SELECT times FROM judged").fetchone()[0])

    def problems(self, kinds: Collection[Kind]) -> list[UnreadableRecord]:
        """List the unreadable files, as of the last refresh."""
        rows = self.select("SELECT kind, name, cause, invalid FROM problems ORDER BY 1, 2")
        return [
            UnreadableRecord(self._root, kind, os.fsdecode(name), cause, bool(invalid))
            for kind, name, cause, invalid in rows
            if kind in kinds
        ]

    def summaries(self, kinds: Iterable[Key]) -> list[str | None]:
        """These stay the same until a refresh finds a change in one of `kinds`."""
        return self.query(lambda _: [*map(self.summary, kinds), str(self._times_judged())])

    def config(self) -> Config:
        """Cached like the records, because importing the YAML parser is slow for a hook."""

        def update(db: sqlite3.Connection, changed: list[str], removed: list[str]) -> None:
            db.execute("DELETE FROM settings")
            db.execute("INSERT INTO settings VALUES (?)", (json.dumps(read_settings(self._root)),))

        def load() -> Config:
            self.sync("config", self._root, CONFIG_NAME, update)
            row = self.db.execute("SELECT data FROM settings").fetchone()
            return Config(**json.loads(row[0])) if row else Config()

        config = self.heal(load)
        for mistake in config.mistakes:
            warnings.warn(f"{self._root / CONFIG_NAME}: {mistake}", VouchWarning, stacklevel=1)
        return config
