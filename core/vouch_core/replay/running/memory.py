"""A knowledge base as an agent's memory: only what was approved and live at each freeze."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vouch_core.errors import Refused
from vouch_core.replay.situation import Recalled, Situation


@dataclass(frozen=True)
class Recollection:
    items: tuple[Recalled, ...]
    commitment: dict[str, Any]
    """Digests that pin down what was recalled without revealing it."""


class Memory:
    def __init__(self, store: Path, project: str = "") -> None:
        raise Refused("memory needs a knowledge base with a timeline")

    def at(self, situation: Situation) -> Recollection:
        raise NotImplementedError
