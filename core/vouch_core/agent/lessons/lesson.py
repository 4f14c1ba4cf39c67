"""A claim that a session suggests, before it is filed."""

from typing import Literal, NamedTuple

Origin = Literal["correction", "command", "finding"]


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
        return {"correction": "preference", "command": "workflow"}.get(self.origin, "observation")
