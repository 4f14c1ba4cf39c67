"""Tables that follow some folders of files, and fill themselves again if they are lost."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from vouch_core.storage.cache import Cache, Stamp, settled, stamp_of

T = TypeVar("T")
Key = TypeVar("Key", bound=str)
Progress = Callable[[int, int], object]
"""Called with how much is done, and how much there is to do."""


class Difference(NamedTuple):
    """The names of one folder's files that differ from the tables."""

    changed: list[str]
    removed: list[str]
    progress: Progress


class FolderIndex(Cache, Generic[Key]):
    """A subclass says where each key's files are, and how they become rows."""

    def __init__(self, owner: Path, name: str, schema: str) -> None:
        super().__init__(owner, name, schema)
        self._checked: set[Key] = set()

    def locate(self, key: Key) -> tuple[Path, str]:
        """Give the folder of `key`, and the ending of its files."""
        raise NotImplementedError

    def update(self, db: sqlite3.Connection, key: Key, difference: Difference) -> None:
        raise NotImplementedError

    def refresh(self, keys: Iterable[Key], progress: Progress | None = None) -> bool:
        """Bring `keys` up to date with the files, and say whether anything had changed."""
        wanted = tuple(keys)
        return any(self.heal(lambda: [self.follow(key, progress) for key in wanted]))

    def query(self, work: Callable[[sqlite3.Connection], T], keys: Iterable[Key] = ()) -> T:
        """Run `work` on the tables: `keys` as they are on disk now, others as last checked."""
        wanted = tuple(keys)

        def attempt() -> T:
            # A database that was damaged or deleted since starts empty.
            lost = self._checked - self.synced_keys()
            for key in (*wanted, *lost.difference(wanted)):
                self.follow(key, None)
            return work(self.db)

        return self.heal(attempt)

    def select(self, sql: str, parameters: Any = (), keys: Iterable[Key] = ()) -> list[Any]:
        return self.query(lambda db: db.execute(sql, parameters).fetchall(), keys)

    @contextmanager
    def scanning_once(self) -> Iterator[None]:
        """Let the steps of one short job, in this thread, share their scans.

        A folder is scanned again only if a file in it has been added, replaced or removed.
        """
        self._local.scanned = {}
        try:
            yield
        finally:
            self._local.scanned = None

    def follow(self, key: Key, progress: Progress | None) -> bool:
        """Bring one key up to date. Unlike `refresh`, this does not heal a damaged database."""

        def update(db: sqlite3.Connection, changed: list[str], removed: list[str]) -> None:
            if changed or removed:
                self.update(db, key, Difference(changed, removed, progress or (lambda *_: None)))

        folder, ending = self.locate(key)
        scanned: dict[Key, Stamp] | None = getattr(self._local, "scanned", None)
        started, stamp = time.time_ns(), stamp_of(folder)
        if scanned and stamp and scanned.get(key) == stamp and self.summary(key):
            return False
        changed = self.sync(key, folder, ending, update)
        if scanned is not None and stamp and settled(stamp, started):
            scanned[key] = stamp
        self._checked = self._checked | {key}
        return changed
