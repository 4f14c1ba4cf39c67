"""The time and fresh ids, read in one place so that the demo and tests can fix them."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

_fixed: list[datetime] = []
_seeded: list[Callable[[int], bytes]] = []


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


def random_hex(digits: int) -> str:
    """For ids only: under `seeded_ids` it is predictable."""
    return (_seeded[-1] if _seeded else os.urandom)(digits // 2).hex()


@contextmanager
def seeded_ids(seed: int) -> Iterator[None]:
    """Make `random_hex` repeatable until the block ends."""
    import random

    _seeded.append(random.Random(seed).randbytes)
    try:
        yield
    finally:
        _seeded.pop()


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
