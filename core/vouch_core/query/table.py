"""Run a query over a table and its full-text index."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

from vouch_core.query.fields import Field, Sql, joined
from vouch_core.query.parser import Query, parse
from vouch_core.query.tree import Filter, Group, Node, Not, Words
from vouch_core.query.words import find_words, indexable, prefix_forms

EVERYTHING = Sql("1")


class Table(NamedTuple):
    """The table `name`, and the FTS5 table `fts` that has the same rowids.

    `fts` uses `TOKENIZER` and is filled through `indexable`. `weights` rank its columns.
    Only rows from the first rowid of `span` to its last are looked at.
    """

    name: str
    fts: str
    fields: Sequence[Field]
    weights: Sequence[float] = ()
    span: tuple[int, int] | None = None

    def parse(self, text: str, *, typing: bool = False) -> Query:
        return parse(text, self.fields, typing=typing)

    def select(
        self,
        db: sqlite3.Connection,
        query: Query,
        columns: str,
        *,
        where: Sql = EVERYTHING,
        order: str = "",
        limit: int = -1,
    ) -> list[Any]:
        """`columns` of the matching rows. They and `order` may use `relevance`: more is better."""
        rows = self._rows(query, columns, where, "relevance" in columns + order)
        statement = f"{rows.text} ORDER BY {order} LIMIT ?" if order else f"{rows.text} LIMIT ?"
        return db.execute(statement, (*rows.params, limit)).fetchall()

    def rowids(self, db: sqlite3.Connection, query: Query) -> list[int]:
        """With many matches, this is far faster than `select`."""
        terms = _conjuncts(query.tree)
        unwanted = [term for term in terms if isinstance(term, Not) and _match(term.node)]
        if query.tree is not None and (match := _match(query.tree)):
            rows = Sql(self._searching("rowid"), (match,))
        elif unwanted and not any(map(_match, terms)):
            # Two sorted lists are merged, where NOT IN would first index every match.
            rest = Group("AND", tuple(term for term in terms if term not in unwanted))
            kept = self._rows(query._replace(tree=rest), f"{self.name}.rowid AS rowid")
            match = " OR ".join(_match(term.node) for term in unwanted)
            rows = Sql(
                f"{kept.text} EXCEPT {self._searching('rowid')} ORDER BY 1", (*kept.params, match)
            )
        else:
            rows = self._rows(query, f"{self.name}.rowid AS rowid")
        statement = f"SELECT json_group_array(rowid) FROM ({rows.text})"
        found: list[int] = json.loads(db.execute(statement, rows.params).fetchone()[0])
        return found

    def within(self, table: str) -> str:
        """What a condition on `table` ends with, to keep to the span."""
        return " AND {}.rowid BETWEEN {:d} AND {:d}".format(table, *self.span) if self.span else ""

    def _rows(
        self, query: Query, columns: str, where: Sql = EVERYTHING, ranked: bool = False
    ) -> Sql:
        source, rest = self._from_clause(query, ranked)
        given = Sql(f"({where.text}){self.within(self.name)}", where.params)
        condition = joined("AND", [given, *map(self._where, rest)])
        statement = f"SELECT {columns} FROM {source.text} WHERE {condition.text}"
        return Sql(statement, (*source.params, *condition.params))

    def _searching(self, columns: str) -> str:
        return f"SELECT {columns} FROM {self.fts} WHERE {self.fts} MATCH ?{self.within(self.fts)}"

    def _from_clause(self, query: Query, ranked: bool) -> tuple[Sql, list[Node]]:
        """What to select from, and the terms that are left for the WHERE clause."""
        terms = _conjuncts(query.tree)
        weights = "".join(f", {weight}" for weight in self.weights)
        score = f"-bm25({self.fts}{weights})" if ranked else "0"
        hits = self._searching(f"rowid AS hit, {score} AS relevance")
        textual = [term for term in terms if _match(term.node if isinstance(term, Not) else term)]
        if match := _match(Group("AND", tuple(textual))):
            source = f"({hits}) CROSS JOIN {self.name} ON {self.name}.rowid = hit"
            return Sql(source, (match,)), [term for term in terms if term not in textual]
        if ranked and query.words:
            # The LIMIT makes SQLite search once, not once for each row.
            source = f"{self.name} LEFT JOIN ({hits} LIMIT -1) ON {self.name}.rowid = hit"
            return Sql(source, (_match(Group("OR", tuple(query.words))),)), terms
        return Sql(f"{self.name}, (SELECT 0 AS relevance)" if ranked else self.name), terms

    def _where(self, node: Node) -> Sql:
        if isinstance(node, Filter):
            return Sql(f"({node.sql.text})", node.sql.params)
        if isinstance(node, Not):
            inner = self._where(node.node)
            return Sql(f"{inner.text} IS NOT 1", inner.params)
        if isinstance(node, Group) and not _match(node):
            return joined(node.operator, [self._where(child) for child in node.nodes])
        return Sql(f"({self.name}.rowid IN ({self._searching('rowid')}))", (_match(node),))


def _conjuncts(tree: Node | None) -> list[Node]:
    if isinstance(tree, Group) and tree.operator == "AND":
        return list(tree.nodes)
    return [] if tree is None else [tree]


def _match(node: Node) -> str:
    """`node` in FTS5's own syntax, or nothing if that cannot express it."""
    if isinstance(node, Words):
        phrases = " OR ".join(_phrases(node))
        return f"{node.column}: ({phrases})" if node.column else f"({phrases})"
    if not isinstance(node, Group):
        return ""
    subtracts = node.operator == "AND"
    kept = [_match(child) for child in node.nodes if not (subtracts and isinstance(child, Not))]
    dropped = [_match(child.node) for child in node.nodes if subtracts and isinstance(child, Not)]
    if not kept or not all(kept + dropped):
        return ""
    match = "(" + f" {node.operator} ".join(kept) + ")"
    return f"({match} NOT ({' OR '.join(dropped)}))" if dropped else match


def _phrases(words: Words) -> list[str]:
    found = find_words(words.text) if words.prefix else []
    if not found or not found[-1][0].isalnum():
        return [_quoted(words.text)]
    head = words.text[: found[-1].start()]
    start, whole_words = prefix_forms(found[-1][0])
    return [_quoted(head + start) + "*", *(_quoted(head + word) for word in whole_words)]


def _quoted(text: str) -> str:
    return '"' + indexable(text).replace('"', " ") + '"'
