"""An action is declared once. Keys, footer, help, palette and the key reference derive from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

Method = TypeVar("Method", bound=Callable[..., Any])
_DECLARED = "declared_action"


@dataclass(frozen=True)
class Action:
    id: str
    label: str
    explanation: str
    method: str
    keys: str | None
    why_not: Callable[[Any], str | None] | None
    writes: bool
    needs_row: bool
    footer: bool


@dataclass(frozen=True)
class Offer:
    """An action together with the object that performs it, and the name of its scope."""

    action: Action
    owner: object
    scope: str

    def perform(self) -> object:
        return getattr(self.owner, self.action.method)()


def action(
    id: str,
    label: str,
    explanation: str,
    *,
    keys: str | None = None,
    why_not: Callable[[Any], str | None] | None = None,
    writes: bool = False,
    needs_row: bool = True,
    footer: bool = True,
) -> Callable[[Method], Method]:
    """Declare a method, plain or async, as an action. Its scope is the class that holds it.

    `id` selects the keys from the vocabulary; `keys` serves an id that is not in it. `why_not`
    is given the method's object and returns the reason that the action is unavailable, if any.
    """

    def declare(method: Method) -> Method:
        declared = Action(
            id, label, explanation, method.__name__, keys, why_not, writes, needs_row, footer
        )
        setattr(method, _DECLARED, declared)
        return method

    return declare


@cache
def actions_of(owner: type) -> tuple[Action, ...]:
    """The actions of a class, its own before those that it inherits."""
    found: dict[str, Action] = {}
    for ancestor in owner.__mro__:
        for member in vars(ancestor).values():
            if declared := getattr(member, _DECLARED, None):
                found.setdefault(declared.id, declared)
    return tuple(found.values())


def offers_of(owner: object, scope: str) -> list[Offer]:
    kind: type = type(owner)
    return [Offer(declared, owner, scope) for declared in actions_of(kind)]
