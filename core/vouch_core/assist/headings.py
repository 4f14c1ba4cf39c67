"""What a list shows of each draft, cached so that listing need not parse them all."""

import marshal
import os
import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vouch_core.errors import BadFile
from vouch_core.storage.cache import Cache

# The heading of a file that could not be read is NULL.
_SCHEMA = "CREATE TABLE headings(name BLOB PRIMARY KEY, heading BLOB) WITHOUT ROWID"


class Heading(NamedTuple):
    """The fields are in the order that sorts drafts from oldest to newest."""

    created: float
    id: str
    repository: str
    number: int
    title: str
    action: str
    dismissed: bool

    @property
    def pull(self) -> str:
        return f"{self.repository}#{self.number}"


Reader = Callable[[str], Heading]
"""Reads a file, given its name. Raises `BadFile`."""


def read_all(folder: Path, read: Reader) -> tuple[list[Heading], list[BadFile]]:
    """Newest first, and the files that could not be read."""
    if not folder.exists():
        return [], []
    cache = Cache(folder, "drafts", _SCHEMA)

    def rows() -> list[tuple[bytes, bytes | None]]:
        cache.sync("drafts", folder, ".json", partial(_update, read))
        return cache.db.execute("SELECT name, heading FROM headings").fetchall()

    headings, problems = [], []
    for name, packed in cache.heal(rows):
        try:
            # A failure is tried again, since its cause may lie outside the file.
            headings.append(Heading(*marshal.loads(packed)) if packed else read(os.fsdecode(name)))
        except BadFile as error:
            problems.append(error)
    return sorted(headings, reverse=True), problems


def _update(read: Reader, db: sqlite3.Connection, changed: list[str], removed: list[str]) -> None:
    db.executemany("DELETE FROM headings WHERE name = ?", ((os.fsencode(n),) for n in removed))
    for name in changed:
        try:
            packed = marshal.dumps(tuple(read(name)))
        except BadFile:
            packed = None
        db.execute("REPLACE INTO headings VALUES (?, ?)", (os.fsencode(name), packed))
