"""A parsed query."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from vouch_core.query.fields import Field, Sql


class Words(NamedTuple):
    """A word or phrase, in any full-text column or in `column`. `prefix` leaves its end open."""

    text: str
    prefix: bool = False
    column: str = ""


class Filter(NamedTuple):
    field: Field
    value: str
    sql: Sql


class Not(NamedTuple):
    node: "Node"


class Group(NamedTuple):
    operator: Literal["AND", "OR"]
    nodes: tuple["Node", ...]


Node = Words | Filter | Not | Group


def group(operator: Literal["AND", "OR"], nodes: list[Node | None]) -> Node | None:
    """The simplest node that joins `nodes`, leaving out those that ask for nothing."""
    flat: list[Node] = []
    for node in nodes:
        if isinstance(node, Group) and node.operator == operator:
            flat += node.nodes
        elif node is not None:
            flat.append(node)
    return Group(operator, tuple(flat)) if len(flat) > 1 else next(iter(flat), None)


def negated(node: Node | None) -> Node | None:
    if node is None:
        return None
    return node.node if isinstance(node, Not) else Not(node)


def wanted(node: Node | None) -> Iterator[Words | Filter]:
    """The terms that a match may hold, as opposed to those that it must lack."""
    if isinstance(node, Group):
        for child in node.nodes:
            yield from wanted(child)
    elif isinstance(node, Words | Filter):
        yield node
