"""Which commits to freeze at, and which commits each freeze reveals."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from vouch_core.replay.situation import Commit, Horizon

_DAY = 86_400


@dataclass(frozen=True)
class Window:
    """Where in a history the freezes may fall."""

    min_history: int = 10
    after: date | None = None
    before: date | None = None
    recent_bias: bool = False
    rotation_seed: int | None = None

    def admits(self, commit: Commit) -> bool:
        return (self.after or date.min) <= commit.date.date() <= (self.before or date.max)


@dataclass(frozen=True)
class Task:
    number: int
    freeze: int
    revealed: range


def choose_tasks(
    line: Sequence[Commit], count: int, horizon: Horizon, window: Window
) -> list[Task]:
    """At most `count` tasks, oldest first, as indexes into the first-parent `line`."""
    pool = [i for i in range(window.min_history, len(line) - 1) if window.admits(line[i])]
    times = [commit.date.timestamp() for commit in line]
    if horizon.days:
        span = horizon.days * _DAY
        pool = [i for i in pool if times[i + 1] <= times[i] + span <= times[-1]]
    else:
        pool = [i for i in pool if i + horizon.commits < len(line)]
    if window.recent_bias:
        pool = pool[-3 * count :]
    if not pool:
        return []
    if horizon.days:
        picks = _spaced_in_time(pool, times, count, horizon.days, window.rotation_seed)
    elif window.rotation_seed is None:
        picks = pool[:: max(1, len(pool) // count)][:count]
    else:
        picks = sorted(random.Random(window.rotation_seed).sample(pool, min(count, len(pool))))
    return [Task(n, i, _revealed(i, times, horizon)) for n, i in enumerate(picks)]


def _spaced_in_time(
    pool: list[int], times: list[float], count: int, days: int, seed: int | None
) -> list[int]:
    """Freezes whose windows do not overlap."""
    start = times[pool[0]]
    stride = max(days + 1, (times[pool[-1]] - start) / _DAY / count) * _DAY
    offset = 0 if seed is None else random.Random(seed).random() * stride
    picks: list[int] = []
    for index in pool:
        due = times[index] >= start + offset + len(picks) * stride
        clear = not picks or times[index] - times[picks[-1]] > days * _DAY
        if due and clear and len(picks) < count:
            picks.append(index)
    return picks


def _revealed(freeze: int, times: list[float], horizon: Horizon) -> range:
    if not horizon.days:
        return range(freeze + 1, freeze + 1 + horizon.commits)
    end = times[freeze] + horizon.days * _DAY
    later = (i for i in range(freeze + 1, len(times)) if times[i] > end)
    return range(freeze + 1, next(later, len(times)))
