"""What triage says about a proposal."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from vouch_core.kb.layout import Ref


class SignalKind(NamedTuple):
    glyph: str
    meaning: str


# Most urgent first.
SIGNALS = {
    "secret": SignalKind("⚠", "Holds a credential"),
    "instruction": SignalKind("!", "Addresses the agent instead of stating knowledge"),
    "hidden-text": SignalKind("¤", "Holds text that a reader would not see"),
    "conflict": SignalKind("≠", "Says the opposite of a claim or another proposal"),
    "unsupported": SignalKind("∅", "Its source does not bear it out"),
    "rejected-before": SignalKind("⊘", "Like one that was rejected"),
    "update": SignalKind("↻", "Likely replaces a claim"),
    "source-drift": SignalKind("Δ", "The cited file has changed since"),
    "duplicate": SignalKind("=", "Says what a claim or an earlier proposal says"),
    "fragment": SignalKind("…", "A question, hedge or cut-off sentence"),
}
# Each kind outweighs all the lesser ones together.
_ATTENTION = {kind: 1 << place for place, kind in enumerate(reversed(SIGNALS))}


class Signal(NamedTuple):
    kind: str
    related: Ref | None
    detail: str
    """One line for the reviewer. It quotes stored text, but never a credential."""
    reason: str
    """A reason to offer if the reviewer rejects the proposal."""

    def to_row(self) -> list[Any]:
        return [self.kind, self.related and list(self.related), self.detail, self.reason]

    @classmethod
    def from_row(cls, row: list[Any]) -> "Signal":
        kind, related, detail, reason = row
        return cls(kind, related and Ref(*related), detail, reason)


class Assessment(NamedTuple):
    id: str
    digest: str
    signals: tuple[Signal, ...]

    @classmethod
    def of(cls, proposal_id: str, digest: str, signals: Iterable[Signal]) -> "Assessment":
        ordered = sorted(signals, key=lambda signal: -_ATTENTION[signal.kind])
        return cls(proposal_id, digest, tuple(ordered))

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(signal.kind for signal in self.signals))

    @property
    def attention(self) -> int:
        """Higher needs a closer look; 0 is clean."""
        return sum(_ATTENTION[kind] for kind in self.kinds)

    @property
    def reason(self) -> str:
        return self.signals[0].reason if self.signals else ""

    @property
    def replaces(self) -> str | None:
        """The live claim that this proposal would supersede, if it updates or reverses one."""
        for wanted in ("update", "conflict"):
            for kind, related, _, _ in self.signals:
                if kind == wanted and related and related.kind == "claim":
                    return related.id
        return None


class Batch(NamedTuple):
    assessments: list[Assessment]
    done: int
    total: int
