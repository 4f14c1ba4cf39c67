"""A claim that a session suggests, before it is filed."""

from typing import Literal, NamedTuple

Origin = Literal["correction", "command", "finding", "saved correction", "saved finding"]


class Lesson(NamedTuple):
    text: str
    quote: str
    """The words of `passage` that it rests on."""
    passage: str
    """All of the session that is published if the claim is approved."""
    origin: Origin

    @property
    def type(self) -> str:
        """The type of the claim."""
        if self.origin.endswith("correction"):
            return "preference"
        return "workflow" if self.origin == "command" else "observation"
