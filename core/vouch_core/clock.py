"""The time, read in one place so that the demo and tests can set it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

_fixed: list[datetime] = []


def now() -> datetime:
    return _fixed[-1] if _fixed else datetime.now(UTC)


@contextmanager
def fixed_at(moment: datetime) -> Iterator[None]:
    """Make `now` return `moment`, in every thread, until the block ends."""
    _fixed.append(moment)
    try:
        yield
    finally:
        _fixed.pop()


def stamp(moment: datetime | None = None) -> str:
    """A time as vouch writes it: `2026-07-02T06:56:48.123456Z`."""
    return (moment or now()).astimezone(UTC).isoformat().replace("+00:00", "Z")


def parse(text: str) -> datetime:
    """An ISO 8601 time. One without a zone is UTC. Raises `ValueError`."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def span(seconds: float) -> str:
    """A length of time in its largest whole unit: `45s`, `2h`, `3mo`."""
    for unit, size in (("y", 31_536_000), ("mo", 2_592_000), ("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def age(epoch: float) -> str:
    return span(now().timestamp() - epoch)
