"""What the audit log says about some records."""

import json
import mmap
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from vouch_core import clock
from vouch_core.kb.layout import Ref
from vouch_core.storage import audit
from vouch_core.storage.files import inside

_DECISIONS = {"approve": "approved", "reject": "rejected", "expire": "rejected"}


class Event(NamedTuple):
    name: str
    actor: str
    at: str | None
    objects: tuple[str, ...]
    data: Mapping[str, Any]

    @classmethod
    def of(cls, raw: audit.Event) -> "Event":
        """Whatever shape a line has, it is shown rather than trusted."""
        ids, data, at = raw.get("object_ids"), raw.get("data"), str(raw.get("created_at"))
        try:
            stamp = clock.stamp(clock.parse(at))
        except (ValueError, OverflowError):
            stamp = None
        objects = tuple(map(str, ids)) if isinstance(ids, list) else ()
        details = data if isinstance(data, dict) else {}
        return cls(str(raw.get("event")), str(raw.get("actor")), stamp, objects, details)

    @property
    def decision(self) -> str | None:
        """`approved` or `rejected`, if this event decides a proposal."""
        return decision_in(self.name)

    @property
    def reason(self) -> str | None:
        return str(self.data["reason"]) if self.data.get("reason") else None


def decision_in(name: str) -> str | None:
    return _DECISIONS.get(name.rpartition(".")[2]) if name.startswith("proposal.") else None


@contextmanager
def mapped(root: Path) -> Iterator[mmap.mmap | bytes]:
    """The log's bytes, without reading them into memory."""
    path = inside(root, audit.LOG_NAME)
    if not path.is_file() or not path.stat().st_size:
        yield b""
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def containing(root: Path, needles: Iterable[bytes]) -> dict[int, bytes]:
    """The lines that hold any of `needles`, by offset and in order."""
    found = {}
    with mapped(root) as data:
        for needle in needles:
            end = 0
            while (at := data.find(needle, end)) >= 0:
                start = data.rfind(b"\n", 0, at) + 1
                end = data.find(b"\n", at) + 1 or len(data)
                found[start] = data[start:end]
    return dict(sorted(found.items()))


def about(root: Path, ids: Collection[str]) -> list[Event]:
    """The events that name any of `ids`, oldest first."""
    events = _events(root, [json.dumps(one).encode() for one in ids])
    named = [event for event in events if any(one in ids for one in event.objects)]
    # A merge leaves one branch's events after the other's.
    return sorted(named, key=lambda event: clock.parse(event.at).timestamp() if event.at else 0)


def named(root: Path, *names: str) -> list[Event]:
    """The events with any of `names`, in the log's order."""
    events = _events(root, [f'"{name}"'.encode() for name in names])
    return [event for event in events if event.name in names]


def status_before_archiving(root: Path, ref: Ref, unwritten: Iterable[audit.Event]) -> str | None:
    """As far as the log knows: vouch does not record it."""
    events = [e for e in (*about(root, [ref.id]), *map(Event.of, unwritten)) if ref.id in e.objects]
    if any(event.name == f"{ref.kind}.redact" for event in events):
        return "redacted"
    archived = [event for event in events if event.name == f"{ref.kind}.archive"]
    return str(archived[-1].data.get("was")) if archived else None


def _events(root: Path, needles: list[bytes]) -> list[Event]:
    lines = containing(root, needles).values()
    return [Event.of(raw) for line in lines if (raw := audit.parse_line(line))]
