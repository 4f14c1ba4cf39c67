"""Tells the app when files change under it."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from vouch_core.errors import VouchWarning

# Locks, databases and scratch files change when a store is merely read.
_NOISE = (".lock", ".tmp", ".db", "-wal", "-shm", "-journal", ".swp", "~")
# Session buffers change at every step that an agent takes, and no workspace shows them.
_UNWATCHED = ("/.git", "/.vouch/captures")
_MOST_ENTRIES = 200
_MOST_FOLDERS = 1000
_STEP_MS = 100
_RECHECK_MS = 2000


class Watcher:
    """Watches files and folders, which may vanish, come back, or not exist yet."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._paths: frozenset[Path] = frozenset()
        self._seen_until = time.time()
        self._stopping = False
        self._interrupt = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def watch(self, paths: Iterable[Path]) -> None:
        if (wanted := frozenset(paths)) != self._paths and not self._stopping:
            self._paths = wanted
            self._interrupt.set()
            if self._thread.ident is None:
                self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._interrupt.set()
        if self._thread.is_alive():
            self._thread.join(timeout=1)

    def _run(self) -> None:
        while not self._stopping:
            self._interrupt.clear()
            try:
                self._follow(self._paths)
            except FileNotFoundError:
                self._tell()
                self._interrupt.wait(_STEP_MS / 1000)
            except (OSError, RuntimeError) as error:
                message = f"changes on disk will not show until you reload: {error}"
                warnings.warn(message, VouchWarning, stacklevel=1)
                self._interrupt.wait()

    def _follow(self, paths: frozenset[Path]) -> None:
        """Report changes until there are other folders to watch."""
        from watchfiles import watch

        roots, places = _identities(paths), _with_folders_below(paths)
        if not places:
            self._interrupt.wait(_RECHECK_MS / 1000)
        else:
            # To watch recursively, watchfiles visits every file without letting another thread
            # run: four seconds for a store of 100,000 claims.
            batches = watch(
                *places,
                recursive=False,
                watch_filter=lambda _, path: not path.endswith(_NOISE),
                debounce=800,
                step=_STEP_MS,
                stop_event=self._interrupt,
                rust_timeout=_RECHECK_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            for number, changes in enumerate(batches):
                if changes or (number == 0 and self._missed_something(places)):
                    self._tell()
                    if _with_folders_below(paths) != places:
                        return
                if _identities(paths) != roots:
                    break
        if _identities(paths) != roots:
            self._tell()

    def _missed_something(self, places: Iterable[Path]) -> bool:
        """Whether a file was added or removed before the watch began."""
        return any(place.stat().st_mtime > self._seen_until for place in places)

    def _tell(self) -> None:
        self._seen_until = time.time()
        self._changed()


def _with_folders_below(paths: Iterable[Path]) -> dict[Path, int]:
    """A folder of many entries holds records, so folders inside it are not looked for."""
    places = sorted(paths)
    for place in places:
        with suppress(OSError), os.scandir(place) as listing:
            entries = list(islice(listing, _MOST_ENTRIES))
            if len(entries) < _MOST_ENTRIES and len(places) < _MOST_FOLDERS:
                places += sorted(
                    Path(entry)
                    for entry in entries
                    if entry.is_dir(follow_symlinks=False) and not entry.path.endswith(_UNWATCHED)
                )
    return _identities(places)


def _identities(paths: Iterable[Path]) -> dict[Path, int]:
    found = {}
    for path in paths:
        with suppress(OSError):
            found[path] = path.stat().st_ino
    return found
