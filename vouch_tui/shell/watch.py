"""Tells the app when files change under it."""

import threading
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

from vouch_core.errors import VouchWarning

# Locks, databases and scratch files change when a store is merely read. Session buffers change
# at every step that an agent takes, and no workspace shows them.
_NOISE = (".lock", ".tmp", ".db", "-wal", "-shm", "-journal", ".swp", "~")
_UNSEEN = ("/.git/", "/.vouch/captures/")
_STEP_MS = 100
_RECHECK_MS = 2000


class Watcher:
    """Watches files and folders, which may vanish, come back, or not exist yet."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._paths: frozenset[Path] = frozenset()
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
                self._changed()
            except (OSError, RuntimeError) as error:
                message = f"changes on disk will not show until you reload: {error}"
                warnings.warn(message, VouchWarning, stacklevel=1)
                self._interrupt.wait()

    def _follow(self, paths: frozenset[Path]) -> None:
        """Report changes until one of `paths` appears, goes or is replaced."""
        from watchfiles import watch

        present = _identities(paths)
        if not present:
            self._interrupt.wait(_RECHECK_MS / 1000)
        else:
            for changes in watch(
                *present,
                watch_filter=lambda _, path: _matters(path),
                debounce=800,
                step=_STEP_MS,
                stop_event=self._interrupt,
                rust_timeout=_RECHECK_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                if self._stopping or _identities(paths) != present:
                    break
                if changes:
                    self._changed()
        if _identities(paths) != present:
            self._changed()


def _matters(path: str) -> bool:
    return not path.endswith(_NOISE) and not any(part in path for part in _UNSEEN)


def _identities(paths: Iterable[Path]) -> dict[Path, int]:
    found = {}
    for path in paths:
        try:
            found[path] = path.stat().st_ino
        except OSError:
            continue
    return found
