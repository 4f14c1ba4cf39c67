"""The records of one kind as a list that a filter narrows at every key press."""

from vouch_core.kb import search
from vouch_core.kb.layout import Kind
from vouch_core.kb.store import KnowledgeBase
from vouch_core.query import Query

MAX_RANKED = 3000
"""Scoring more matches than this takes longer than a key press may; they come newest first."""


class Catalogue:
    """As of the last refresh before it was made. It sorts once, so a filter need not."""

    def __init__(self, kb: KnowledgeBase, kind: Kind, order: str) -> None:
        self._kb, self._kind, self.order = kb, kind, order
        sorting = search.ORDERS[order].replace("relevance DESC, ", "")
        sql = f"SELECT rowid, id FROM records WHERE +kind = ? ORDER BY {sorting}"
        rows = kb.select(sql, (kind,), kinds=())
        self.ids: list[str] = [found for _, found in rows]
        self._positions = {rowid: position for position, (rowid, _) in enumerate(rows)}

    def select(self, query: Query) -> list[str]:
        if query.tree is None:
            return self.ids
        rowids = self._kb.index.query(lambda db: search.TABLE.rowids(db, query))
        if self.order == "relevance" and query.words and len(rowids) <= MAX_RANKED:
            return search.ranked(self._kb, self._kind, query)
        positions = self._positions
        return [self.ids[at] for at in sorted([positions[r] for r in rowids if r in positions])]
