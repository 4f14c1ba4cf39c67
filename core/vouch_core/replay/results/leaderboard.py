"""Runs in order of score, and over time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from vouch_core.replay.results.catalog import Summary
from vouch_core.replay.results.caveats import Conditions
from vouch_core.replay.scoring.blend import AXES, difference


class Place(NamedTuple):
    rank: int
    label: str
    run: Summary
    behind: float | None
    reasons: list[str]
    """Why this run cannot be compared with the best. Empty if it can."""

    def as_json(self) -> dict[str, Any]:
        run = self.run
        interval = run.interval and {"lower": run.interval[0], "upper": run.interval[1]}
        return {
            "rank": self.rank,
            "label": self.label,
            "composite_mean": run.composite,
            "delta_from_best": self.behind,
            "judge_mean": run.judge_mean,
            "objective_mean": run.objective_mean,
            **{axis.mean_key: run.rate(axis) for axis in AXES},
            "interval": interval,
            "tasks": run.tasks,
            "blanket": run.blanket,
            "comparable_with_best": not self.reasons,
            "reasons": self.reasons,
        }


@dataclass(frozen=True)
class Leaderboard:
    ranking: list[Place]
    unscored: list[str]

    @classmethod
    def of(cls, runs: Sequence[tuple[str, Summary]]) -> "Leaderboard":
        """Ties share a rank and keep the order given."""
        scored = [entry for entry in runs if entry[1].composite is not None]
        scored.sort(key=lambda entry: -(entry[1].composite or 0))
        ranking: list[Place] = []
        for position, (label, run) in enumerate(scored, 1):
            best = scored[0][1]
            tied = ranking and ranking[-1].run.composite == run.composite
            reasons = run.conditions.differences(best.conditions) if ranking else []
            behind = difference(run.composite, best.composite)
            ranking.append(
                Place(ranking[-1].rank if tied else position, label, run, behind, reasons)
            )
        return cls(ranking, [label for label, run in runs if run.composite is None])

    @property
    def headline(self) -> str:
        if not self.ranking:
            return "no scored artifacts"
        best, others = self.ranking[0], len(self.ranking) - 1
        text = f"{best.label} leads at {best.run.composite} over {others} other(s)"
        return text + (f"; {len(self.unscored)} unscored" if self.unscored else "")

    def as_json(self) -> dict[str, Any]:
        best = self.ranking[0] if self.ranking else None
        return {
            "ranking": [place.as_json() for place in self.ranking],
            "best": best and {"label": best.label, "composite_mean": best.run.composite},
            "unscored": self.unscored,
            "scored": len(self.ranking),
            "total": len(self.ranking) + len(self.unscored),
        }


def trends(runs: Iterable[Summary]) -> list[list[Summary]]:
    """Series of comparable runs, each oldest first; the longest series comes first."""
    series: dict[Conditions, list[Summary]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.time):
        if run.composite is not None:
            series[run.conditions].append(run)
    return sorted(series.values(), key=lambda members: (-len(members), -members[-1].time))
