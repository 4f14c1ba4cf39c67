"""Change files and append to the audit log as one step that survives a kill at any instant.

New contents go to scratch files, and a journal lists where they belong. Appending the events is
the commit point; the scratch files are then renamed into place. Whoever finds a journal finishes
it if its events reached the log, and otherwise drops it.
"""

import errno
import fcntl
import json
import os
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from vouch_core.errors import BadFile, NewerFormat, VouchError, VouchWarning, explain
from vouch_core.storage import audit, jsonio, linking
from vouch_core.storage.cache import stamp_of
from vouch_core.storage.files import (
    MIB,
    PRIVATE_FOLDER,
    private_folder,
    sync_to_disk,
    unlinked,
    write_atomically,
)

_JOURNAL = f"{PRIVATE_FOLDER}/journal.json"
_SCRATCH = f"{PRIVATE_FOLDER}/scratch"
_VERSION = 1
# A journal's modification time. git gives a file the time of its checkout, so a journal that was
# committed, and would have a mere `status` write whatever it lists, cannot have this one.
MARK = 1_000_000_000


class _Entry(NamedTuple):
    path: str
    remove: bool
    was: list[int] | None


class Transaction:
    """What to write. Paths are relative to the store, and nothing happens before the commit."""

    def __init__(self) -> None:
        self.files: dict[str, bytes | None] = {}
        self.private: set[str] = set()
        self.events: list[audit.RawEvent] = []

    def write(self, path: str, data: bytes, *, private: bool = False) -> None:
        self.files[path] = data
        if private:
            self.private.add(path)

    def remove(self, path: str) -> None:
        self.files[path] = None

    def log(self, event: audit.RawEvent) -> None:
        self.events.append(event)


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Hold our lock and vouch's, with any interrupted write settled first. Not re-entrant."""
    unlinked(root, PRIVATE_FOLDER)
    try:
        lock = os.open(unlinked(root, audit.LOCK_NAME), os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise VouchError(f"cannot lock {explain(error)}") from error
    try:
        with linking.locked(root):
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (root / _JOURNAL).exists():
                _recover(root)
            yield
    finally:
        os.close(lock)


@contextmanager
def transaction(root: Path) -> Iterator[Transaction]:
    """Lock the store, let the block read it and say what to write, then write all or nothing."""
    with locked(root):
        changes = Transaction()
        yield changes
        commit(root, changes)


def commit(root: Path, changes: Transaction) -> None:
    """Write `changes`. The caller holds the lock."""
    if not changes.files and not changes.events:
        return
    log = unlinked(root, audit.LOG_NAME)
    try:
        files = _write_scratch(root, changes)
        offset = log.stat().st_size if log.exists() else 0
        lines = _next_lines(root, changes.events)
        _write_journal(root, offset, lines, files)
        try:
            _append(log, lines)
        except OSError:
            if log.exists():
                os.truncate(log, offset)
            raise
    except OSError as error:
        _drop_journal(root)
        raise VouchError(f"nothing was written to {root}: {explain(error)}") from error
    try:
        _finish(root, files)
    except OSError as error:
        cause = explain(error)
        raise VouchError(
            f"{cause}; once that is fixed, the next command finishes the write"
        ) from error


def _write_scratch(root: Path, changes: Transaction) -> list[_Entry]:
    private_folder(root)
    scratch = unlinked(root, _SCRATCH)
    scratch.mkdir(exist_ok=True)
    _drop_journal(root)
    for folder in {os.path.dirname(path) for path in changes.files} - {""}:
        unlinked(root, folder).mkdir(parents=True, exist_ok=True)
        if not os.access(root / folder, os.W_OK):
            raise PermissionError(f"{root / folder} is read-only")
    files = []
    for number, (path, data) in enumerate(changes.files.items()):
        if data is not None:
            mode = 0o600 if path in changes.private else 0o666
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with open(os.open(f"{scratch}/{number}", flags, mode), "wb") as file:
                file.write(data)
                if path not in changes.private and os.path.isfile(root / path):
                    os.fchmod(file.fileno(), (root / path).stat().st_mode & 0o777)
        files.append(_Entry(path, data is None, _version(f"{root}/{path}")))
    # After all the writes, so that the file system can flush them together.
    for name in os.listdir(scratch):
        sync_to_disk(f"{scratch}/{name}")
    sync_to_disk(scratch)
    return files


def _write_journal(root: Path, offset: int, lines: bytes, files: list[_Entry]) -> None:
    entries = [entry._asdict() for entry in files]
    journal = {"version": _VERSION, "offset": offset, "lines": lines.decode(), "files": entries}
    write_atomically(root / _JOURNAL, json.dumps(journal).encode(), modified=MARK)
    sync_to_disk(root / PRIVATE_FOLDER, barrier=True)


def _version(path: str) -> list[int] | None:
    """Modification time and size, which also survive a move or a faithful copy of the store."""
    stamp = stamp_of(path)
    return None if stamp is None else list(stamp[1:3])


def _next_lines(root: Path, events: list[audit.RawEvent]) -> bytes:
    log = root / audit.LOG_NAME
    lines = audit.chained(events, audit.last_hash(root))
    if not lines or not log.exists() or not log.stat().st_size:
        return lines
    with log.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        if file.read() == b"\n":
            return lines
    if audit.parse_line(next(audit.lines_backwards(root), b"{}")) is None:
        message = f"{log}: the last line is torn; it is kept, and the chain goes on after it"
        warnings.warn(message, VouchWarning, stacklevel=2)
    return b"\n" + lines


def _append(log: Path, lines: bytes) -> None:
    with log.open("ab") as file:
        file.write(lines)
    sync_to_disk(log, barrier=True)


def _finish(root: Path, files: list[_Entry]) -> None:
    for number, entry in enumerate(files):
        target, scratch = f"{root}/{entry.path}", f"{root}/{_SCRATCH}/{number}"
        if not os.path.lexists(target if entry.remove else scratch):
            continue
        if _version(target) != entry.was:
            _keep_newer(root, target, None if entry.remove else scratch)
        elif entry.remove:
            os.unlink(target)
        else:
            _place(scratch, target)
    for folder in {os.path.dirname(entry.path) for entry in files}:
        sync_to_disk(root / folder)
    _drop_journal(root)


def _place(scratch: str, target: str) -> None:
    try:
        os.replace(scratch, target)
    except OSError as error:
        # A worktree may be on another file system than git's folder.
        if error.errno != errno.EXDEV:
            raise
        private = not os.stat(scratch).st_mode & 0o077
        write_atomically(Path(target), Path(scratch).read_bytes(), private=private)
        os.unlink(scratch)


def _keep_newer(root: Path, target: str, scratch: str | None) -> None:
    message = f"{target} changed during an interrupted write and is left as it is"
    if scratch:
        aside = root / PRIVATE_FOLDER / f"unwritten-{os.urandom(4).hex()}-{Path(target).name[-99:]}"
        os.replace(scratch, aside)
        message += f"; what was to be written is in {aside}"
    warnings.warn(message, VouchWarning, stacklevel=2)


def _drop_journal(root: Path) -> None:
    (root / _JOURNAL).unlink(missing_ok=True)
    for leftover in unlinked(root, _SCRATCH).glob("*"):
        if stat.S_ISDIR(leftover.lstat().st_mode):
            import shutil

            shutil.rmtree(leftover)
        else:
            leftover.unlink()


def _recover(root: Path) -> None:
    offset, lines, files = _read_journal(root)
    log = unlinked(root, audit.LOG_NAME)
    tail = b""
    if log.exists():
        with log.open("rb") as file:
            file.seek(offset)
            tail = file.read()
    logged = {event.get("id") for line in tail.splitlines() if (event := audit.parse_line(line))}
    events = [event for line in lines.splitlines() if (event := audit.parse_line(line))]
    missing = [event for event in events if event.get("id") not in logged]
    if tail and tail != lines and lines.startswith(tail):
        os.truncate(log, offset)
        _drop_journal(root)
    elif events and len(missing) == len(events):
        _drop_journal(root)
    else:
        # Events are missing only if vouch appended after ours were cut short.
        _append(log, _next_lines(root, missing))
        for entry in files:
            (root / entry.path).parent.mkdir(parents=True, exist_ok=True)
        _finish(root, files)


def _read_journal(root: Path) -> tuple[int, bytes, list[_Entry]]:
    path = unlinked(root, _JOURNAL)
    if path.stat().st_mtime != MARK:
        repair = "delete it, then run `vouch-tui fsck`"
        raise BadFile(path, f"this write did not begin in this folder; {repair}")
    journal = jsonio.read(path, 1024 * MIB)
    try:
        if journal["version"] != _VERSION:
            raise NewerFormat(path)
        offset, files = int(journal["offset"]), [_Entry(**entry) for entry in journal["files"]]
        if offset < 0 or not all(_is_plain(root, *entry) for entry in enumerate(files)):
            raise ValueError
        return offset, journal["lines"].encode(), files
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise BadFile(path, "not a journal of ours; delete it") from error


def _is_plain(root: Path, number: int, entry: _Entry) -> bool:
    """An archive can bring a journal with any time, so what it names is checked too."""
    if {"", ".", "..", ".git"} & set(entry.path.lower().split("/")):
        return False
    if folder := os.path.dirname(entry.path):
        unlinked(root, folder)
    scratch = unlinked(root, f"{_SCRATCH}/{number}")
    return "\0" not in entry.path and not scratch.is_dir()
