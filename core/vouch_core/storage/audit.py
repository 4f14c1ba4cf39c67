"""vouch's hash-chained audit log: one JSON event a line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vouch_core import clock
from vouch_core.storage.files import MIB, inside
from vouch_core.storage.jsonio import canonical

LOG_NAME = "audit.log.jsonl"
LOCK_NAME = LOG_NAME + ".lock"
GENESIS = "0" * 64
MAX_LINE_BYTES = 64 * MIB

Event = dict[str, Any]


def new_event(
    name: str,
    actor: str,
    object_ids: Iterable[str] = (),
    data: dict[str, Any] | None = None,
    *,
    kb_id: str | None = None,
    reversible: bool = True,
) -> Event:
    """An event that is not yet chained."""
    return {
        "actor": actor,
        "created_at": clock.stamp(),
        "data": data or {},
        "dry_run": False,
        "event": name,
        "id": clock.random_hex(32),
        "kb_id": kb_id,
        "object_ids": list(object_ids),
        "reversible": reversible,
    }


def hash_of(event: Event) -> str:
    import hashlib

    body = canonical({key: value for key, value in event.items() if key != "hash"})
    return hashlib.sha256(f"{event.get('prev_hash')}{body}".encode()).hexdigest()


def chained(events: Iterable[Event], previous: str) -> bytes:
    """The lines that append `events` after the event whose hash is `previous`."""
    lines = []
    for event in events:
        linked = event | {"prev_hash": previous}
        previous = linked["hash"] = hash_of(linked)
        lines.append(canonical(linked) + "\n")
    return "".join(lines).encode()


def parse_line(line: bytes) -> Event | None:
    """The event on a line, or None if the line holds none."""
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return event if isinstance(event, dict) else None


def lines_backwards(root: Path) -> Iterator[bytes]:
    """The log's non-blank lines, newest first, reading no more of the file than is asked for.

    A line past the limit is cut, and so reads as torn.
    """
    import mmap

    path = inside(root, LOG_NAME)
    if not path.is_file() or not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = len(data)
        while end > 0:
            start = data.rfind(b"\n", 0, end) + 1
            if line := data[start : min(end, start + MAX_LINE_BYTES)].strip():
                yield line
            end = start - 1


def last_hash(root: Path) -> str:
    for line in lines_backwards(root):
        if isinstance(found := (parse_line(line) or {}).get("hash"), str):
            return found
    return GENESIS
