"""A disposable SQLite cache of parsed files, checked against the files on every use."""

import atexit
import os
import sqlite3
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from vouch_core import userdirs
from vouch_core.errors import VouchError

T = TypeVar("T")
Stamp = tuple[int, int, int, int]

OLDEST_SQLITE = (3, 36)

# Raise this when any cache's schema, or what fills it, changes. Earlier caches are then deleted.
_VERSION = 10
_SCHEMA = f"""
PRAGMA user_version = {_VERSION};
CREATE TABLE owner(path TEXT);
CREATE TABLE folders(key TEXT PRIMARY KEY, summary TEXT);
CREATE TABLE files(key TEXT, name BLOB, mark INTEGER, PRIMARY KEY(key, name)) WITHOUT ROWID;
"""
_READING_KIB, _WRITING_KIB = 2000, 10_000
# An entry that cannot be stamped still goes to the reader, which says why.
_UNSTAMPED: Stamp = (1, 0, 0, 0)
# No hash is ever this.
_UNSETTLED = -1
# A file can change again within one tick of the file system's clock and keep its stamp.
_FINE_TICK_NS = 25_000_000
_COARSE_TICK_NS = 2_000_000_000


def stamp_of(path: str | Path, dir_fd: int | None = None) -> Stamp | None:
    """What changes whenever a file does, even if its modification time is set back."""
    try:
        status = os.stat(path, dir_fd=dir_fd)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def scan(folder: Path, suffix: str) -> dict[str, Stamp]:
    """Stamps by name, for names ending in `suffix`. A suffix like `/meta.yaml` looks in folders."""
    with _listing(folder, suffix) as (descriptor, names):
        return {name: stamp_of(name, descriptor) or _UNSTAMPED for name in names}


def _survey(folder: Path, suffix: str) -> tuple[list[str], list[int]]:
    """`scan` in a third of the memory: the names, and each stamp's hash or else `_UNSETTLED`."""
    started, stat = time.time_ns(), os.stat
    long_ago = started - _COARSE_TICK_NS

    def mark(stamp: Stamp) -> int:
        return hash(stamp) if settled(stamp, started) else _UNSETTLED

    with _listing(folder, suffix) as (descriptor, names):
        try:
            # Inline, because this loop is most of a warm command's time.
            return names, [
                hash(stamp) if stamp[0] < long_ago else mark(stamp)
                for name in names
                for s in [stat(name, dir_fd=descriptor)]
                for stamp in [(s.st_ctime_ns, s.st_mtime_ns, s.st_size, s.st_ino)]
            ]
        except OSError:
            return names, [mark(stamp_of(name, descriptor) or _UNSTAMPED) for name in names]


@contextmanager
def _listing(folder: Path, suffix: str) -> Iterator[tuple[int | None, list[str]]]:
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        yield None, []
        return
    try:
        names = os.listdir(descriptor)
        if suffix.startswith("/"):
            yield descriptor, [name + suffix for name in names if name[0] != "."]
        else:
            yield descriptor, [name for name in names if name.endswith(suffix)]
    finally:
        os.close(descriptor)


def settled(stamp: Stamp, scanned_ns: int) -> bool:
    """Whether any later change to the file is sure to change its stamp."""
    tick = _FINE_TICK_NS if stamp[0] % 1_000_000_000 else _COARSE_TICK_NS
    return abs(scanned_ns - stamp[0]) > tick


class OwnedConnection:
    """Closes its connection when dropped, without waiting for the garbage collector."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def __del__(self, exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        # An abandoned thread may be waiting for the write lock, and closing would wait with it.
        if not exiting():
            _of_main_thread.discard(self.db)
            self.db.close()


_of_main_thread: set[sqlite3.Connection] = set()


@atexit.register
def _close_connections() -> None:
    """Closing empties SQLite's log, which every later process would otherwise read again."""
    for db in list(_of_main_thread):
        db.close()


class Cache:
    """One database per folder and purpose, in the user's cache directory.

    Each thread gets its own connection, and readers never wait for a writer.
    """

    def __init__(self, owner: Path, name: str, schema: str) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            needed = ".".join(map(str, OLDEST_SQLITE))
            raise VouchError(
                f"SQLite {needed} or newer is needed, and this Python has {sqlite3.sqlite_version};"
                " install with a Python from uv or python.org"
            )
        self._owner = owner
        self._schema = _SCHEMA + schema
        self._local = threading.local()
        self._generation = 0
        self._inode = 0
        self._memory: tuple[str, sqlite3.Connection] | None = None
        self.path = userdirs.cache_dir() / f"{userdirs.key_for(owner)}-{name}.{_VERSION}.db"

    @property
    def db(self) -> sqlite3.Connection:
        if getattr(self._local, "generation", None) != self._generation:
            self._local.held = OwnedConnection(self._open())
            self._local.generation = self._generation
            if threading.current_thread() is threading.main_thread():
                _of_main_thread.add(self._local.held.db)
        connection: sqlite3.Connection = self._local.held.db
        return connection

    def snapshot(self) -> OwnedConnection:
        """A connection for any one thread at a time, that sees no change after its first read."""
        held = OwnedConnection(self._open())
        held.db.execute("BEGIN")
        return held

    def heal(self, work: Callable[[], T]) -> T:
        """Run `work`; if the database proves damaged or full, start a new one and run it again."""
        for in_memory in (False, True):
            try:
                return work()
            except sqlite3.DatabaseError:
                self.discard()
                if in_memory:
                    self._move_to_memory()
        return work()

    def discard(self) -> None:
        _remove(self.path)
        self._inode, self._memory, self._generation = 0, None, self._generation + 1

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        db = self.db
        db.execute("BEGIN IMMEDIATE")
        # With less room, a large update writes the same pages of each index again and again.
        db.execute(f"PRAGMA cache_size=-{_WRITING_KIB}")
        try:
            with db:
                yield db
        finally:
            db.execute(f"PRAGMA cache_size=-{_READING_KIB}")

    def sync(
        self,
        key: str,
        folder: Path,
        suffix: str,
        update: Callable[[sqlite3.Connection, list[str], list[str]], None],
    ) -> bool:
        """Call `update(db, changed, removed)` with the names that differ since the last sync."""
        if self._inode and self._inode != (stamp_of(self.path) or _UNSTAMPED)[3]:
            # The file was deleted or replaced, and every thread must move to the new one.
            self._inode, self._generation = 0, self._generation + 1
        names, marks = _survey(folder, suffix)
        summary, stored = _summarise(names, marks), self.summary(key)
        if summary == stored:
            return False
        with self.writing() as db:
            if self.summary(key) != stored:
                # Another process got here first, perhaps with a later view than ours.
                names, marks = _survey(folder, suffix)
                summary = _summarise(names, marks)
            changed, removed = _note_files(db, key, dict(zip(names, marks, strict=True)))
            del names, marks
            update(db, changed, removed)
            db.execute("REPLACE INTO folders VALUES (?, ?)", (key, summary))
        return bool(changed or removed)

    def synced_keys(self) -> set[str]:
        return {key for (key,) in self.db.execute("SELECT key FROM folders")}

    def summary(self, key: str) -> str | None:
        """A short text that differs after any sync of `key` that found a change."""
        row = self.db.execute("SELECT summary FROM folders WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def _open(self) -> sqlite3.Connection:
        if self._memory:
            return _connect(self._memory[0])
        try:
            if not self.path.exists():
                self._create()
            self._inode = self._inode or self.path.stat().st_ino
            return _connect(self.path.absolute().as_uri())
        except (OSError, sqlite3.OperationalError):
            return _connect(self._move_to_memory())

    def _move_to_memory(self) -> str:
        """With a full disk or no cache directory every command still works, only slower."""
        address = f"file:/{os.urandom(8).hex()}?vfs=memdb"
        # All threads share this database, for as long as one connection holds it open.
        holder = _connect(address)
        holder.executescript(self._schema)
        self._inode, self._memory, self._generation = 0, (address, holder), self._generation + 1
        return address

    def _create(self) -> None:
        """Build the database aside and link it in, so that no process sees it half made."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        remove_caches(lambda owner: not os.path.exists(owner))  # They hold deleted text.
        scratch = self.path.with_suffix(f".{os.urandom(4).hex()}")
        try:
            scratch.touch(mode=0o600)
            db = sqlite3.connect(scratch, isolation_level=None)
            db.executescript(
                f"PRAGMA page_size=16384; PRAGMA synchronous=OFF; BEGIN; {self._schema}; COMMIT;"
            )
            db.execute("INSERT INTO owner VALUES (?)", (os.fsencode(self._owner),))
            db.execute("PRAGMA journal_mode=WAL")
            db.close()
            with suppress(FileExistsError):
                os.link(scratch, self.path)
        finally:
            scratch.unlink(missing_ok=True)


def _connect(address: str) -> sqlite3.Connection:
    db = sqlite3.connect(
        address, uri=True, timeout=300, isolation_level=None, check_same_thread=False
    )
    db.executescript("PRAGMA synchronous=NORMAL; PRAGMA secure_delete=FAST;")
    return db


def _summarise(names: list[str], marks: list[int]) -> str:
    if _UNSETTLED in marks:
        return os.urandom(8).hex()
    return f"{hash(tuple(marks))} {zlib.crc32(os.fsencode('/'.join(names)))}"


def _note_files(
    db: sqlite3.Connection, key: str, marks: dict[str, int]
) -> tuple[list[str], list[str]]:
    """Store `marks`, and return the names that have changed, sorted, and those that are gone."""
    removed = []
    known = "SELECT CAST(name AS BLOB), mark FROM files WHERE key = ?"
    for stored, mark in db.execute(known, (key,)):
        if (name := stored.decode(errors="surrogateescape")) not in marks:
            removed.append(name)
        elif marks[name] == mark != _UNSETTLED:
            del marks[name]
    changed = sorted(marks)
    db.executemany(
        "DELETE FROM files WHERE key = ? AND name = ?",
        ((key, name.encode(errors="surrogateescape")) for name in removed),
    )
    db.executemany(
        "REPLACE INTO files VALUES (?, ?, ?)",
        ((key, name.encode(errors="surrogateescape"), marks[name]) for name in changed),
    )
    return changed, removed


def _remove(path: Path) -> None:
    for ending in ("", "-wal", "-shm"):
        with suppress(OSError):
            os.unlink(f"{path}{ending}")


def remove_caches(is_owner: Callable[[str], bool], keep: Path | None = None) -> None:
    """Remove the caches of the folders that `is_owner` picks, and those of earlier versions."""
    for path in userdirs.cache_dir().glob("*.db"):
        with suppress(sqlite3.Error):
            db = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)
            owners = [os.fsdecode(owner) for (owner,) in db.execute("SELECT path FROM owner")]
            (version,) = db.execute("PRAGMA user_version").fetchone()
            db.close()
            if path != keep and (version < _VERSION or any(map(is_owner, owners))):
                _remove(path)
