"""The approved knowledge that one viewer could be given, now or at some past moment."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from vouch_core.kb.config import Viewer
from vouch_core.kb.layout import STARTERS, Kind, Ref
from vouch_core.kb.visibility import PIN_TAG, RETIRED, hidden_sql, retirement

if TYPE_CHECKING:
    from vouch_core.kb.store import KnowledgeBase

T = TypeVar("T")
Tool = Literal["vouch-tui", "vouch"]
Run = Callable[[Callable[[sqlite3.Connection], Any]], Any]
"""Calls a function with the database."""

RECALLED: tuple[Kind, ...] = ("claim", "page")
SEARCHED: tuple[Kind, ...] = ("claim", "page", "entity")
PROSE: dict[Kind, str] = {"page": "body", "entity": "description"}
"""The field that is searched besides the title."""
TIERS = ("pinned", "reviewed by a person", "not seen by a person", "outdated")
OUTDATED_TIER = 3

# An agent chooses its own tags, so a pin counts only on what a person has approved or confirmed.
TIER = (
    "CASE WHEN auto_approved AND confirmed IS NULL THEN 2"
    f" WHEN instr(tags, char(10) || '{PIN_TAG}' || char(10)) THEN 0 ELSE 1 END"
)
NAME = "id || CASE kind WHEN 'page' THEN '.md' ELSE '.yaml' END"
HIDDEN = hidden_sql(":project", ":agent")

# What the two tools' `init` write tells an agent nothing about the project, and neither does the
# title of a captured session. A pin brings either in, and a prompt finds a session's passages.
_UNPINNED = TIER.replace("(tags,", "(candidates.tags,")  # The full-text table has `tags` too.
_UNUSABLE = (
    f"coalesce(retired, CASE WHEN {HIDDEN} THEN 'scope'"
    f" WHEN id IN {STARTERS} AND {_UNPINNED} THEN 'starter' END)"
)
_BARE_TITLE = f"CASE WHEN kind = 'page' AND type = 'session' AND {_UNPINNED} THEN 'session' END"

# Why each tool leaves a record out whatever the budget, or NULL. vouch's `contradict` makes a
# superseded claim contested, and so brings it back.
REASON: dict[Tool, str] = {
    "vouch-tui": f"coalesce({_UNUSABLE}, {_BARE_TITLE})",
    "vouch": (
        f"CASE WHEN forgiven THEN 'unreadable' WHEN kind = 'claim' AND status IN {RETIRED}"
        f" THEN status WHEN {HIDDEN} THEN 'scope' END"
    ),
}
SEARCHABLE = f"+kind IN {SEARCHED} AND {_UNUSABLE} IS NULL"
# Each tool's priority, as the first three fields of an `Item`.
PRIORITY: dict[Tool, str] = {"vouch-tui": f"{TIER}, -updated, {NAME}", "vouch": f"1.0, 0.0, {NAME}"}

# With this, neither the head of the queue nor its length needs a pass over the table. Only a
# query that repeats its condition can use it, so it changes no other plan.
_INDEXED = f"kind IN {SEARCHED}"
_INDEX = (
    f"CREATE INDEX IF NOT EXISTS records_by_priority ON records(kind, {TIER}, -updated,"
    " retired, visibility, project, agent, type, id, tags, auto_approved, confirmed)"
    f" WHERE {_INDEXED}"
)
_SCAN: dict[Tool, str] = {"vouch-tui": _INDEXED, "vouch": "1"}
_NOW = "SELECT rowid AS number, * FROM records"


class Item(NamedTuple):
    """A live claim or page. Items sort by priority, highest first."""

    tier: int
    staleness: float
    file_name: str
    kind: Kind
    id: str
    text: str

    @property
    def ref(self) -> Ref:
        return Ref(self.kind, self.id)


class Facts(NamedTuple):
    """What decides a record's place. It is fetched only for the records on screen."""

    text: str
    tier: int
    updated: float
    visibility: str | None
    project: str | None
    agent: str | None
    digest: str | None

    @property
    def pinned(self) -> bool:
        return self.tier == 0

    @property
    def auto(self) -> bool:
        return self.tier == 2


class Row(NamedTuple):
    """What the rules need to know of a record that is not, or no longer, in the index."""

    kind: Kind
    id: str
    title: str
    status: str | None
    retired: str | None
    tags: str
    auto_approved: bool
    confirmed: float | None
    updated: float
    visibility: str | None
    project: str | None
    agent: str | None
    type: str | None
    forgiven: bool = False

    @classmethod
    def of(cls, kind: Kind, data: Mapping[str, Any]) -> "Row":
        """From a validated claim, page or entity in its stored form."""
        from vouch_core import clock
        from vouch_core.kb.records import headline_of
        from vouch_core.query.fields import keywords

        claim = data if kind == "claim" else {}
        scoped = {"scope": {}} if kind == "entity" else data
        confirmed = claim.get("last_confirmed_at")
        return cls(
            kind,
            data["id"],
            headline_of(kind, data),
            scoped.get("status"),
            retirement(scoped.get("status"), claim.get("superseded_by")),
            keywords(scoped.get("tags", ())),
            claim.get("auto_approved", False),
            clock.parse(confirmed).timestamp() if confirmed else None,
            clock.parse(data["updated_at"]).timestamp(),
            scoped["scope"].get("visibility"),
            scoped["scope"].get("project"),
            scoped["scope"].get("agent"),
            data.get("type"),
        )


class Candidates:
    """Queries over a table `candidates`, which has a `number` and the columns of `Row`.

    It is a selection from `records`. That, `search` (full text) and `documents` (JSON) all have
    `number` as their rowid, which lies in the index's span for the searched kinds or proposals.
    """

    def __init__(
        self,
        run: Run,
        viewer: Viewer,
        source: str = _NOW,
        kb: "KnowledgeBase | None" = None,
        **values: Any,
    ) -> None:
        self.viewer, self.kb = viewer, kb
        """The store, if these are its records as they are now."""
        self.moment: float | None = values.get("moment")
        self.run, self._source = run, source
        self._values = viewer._asdict() | values

    @classmethod
    def of(
        cls, kb: "KnowledgeBase", viewer: Viewer | None = None, *, check: Iterable[Kind] = SEARCHED
    ) -> "Candidates":
        """The knowledge base as it is. `check` names the kinds to compare with the files first."""
        if kinds := tuple(check):
            kb.refresh(*kinds)
        kb.index.query(lambda db: db.execute(_INDEX))
        return cls(kb.index.query, viewer or kb.viewer(), _NOW, kb)

    @cached_property
    def outdated(self) -> frozenset[str]:
        """The ids of the claims whose quoted lines are gone. At a past moment there are none."""
        from vouch_core.kb import outdated

        return outdated.claim_ids(self.kb, check=False) if self.kb else frozenset()

    def is_outdated(self, claim_id: str) -> bool:
        """For a few claims this is quicker than `outdated`, which may have to ask git."""
        return claim_id in self._suspects and claim_id in self.outdated

    @cached_property
    def _suspects(self) -> frozenset[str]:
        from vouch_core.kb import outdated

        return outdated.suspects(self.kb, check=False) if self.kb else frozenset()

    def holding(self, rows: Iterable[Row]) -> "Candidates":
        """A set of candidates of just `rows`, under the same rules."""
        columns = (
            f"json_extract(value, '$[{at}]') AS {name}" for at, name in enumerate(Row._fields)
        )
        source = f"SELECT key AS number, {', '.join(columns)} FROM json_each(:rows)"
        return Candidates(self.run, self.viewer, source, rows=json.dumps(list(rows)))

    def demoted(self, items: Iterable[Item]) -> list[Item]:
        """Sort `items` by priority, with the outdated claims last."""
        return sorted(
            item._replace(tier=OUTDATED_TIER)
            if item.kind == "claim" and self.is_outdated(item.id)
            else item
            for item in items
        )

    def among(self, ids: Collection[str]) -> list[Item]:
        """The live claims of these ids, by priority."""
        rows = self.select(
            f"SELECT {PRIORITY['vouch-tui']}, kind, id, title FROM candidates WHERE kind = 'claim'"
            f" AND id IN (SELECT value FROM json_each(:ids)) AND {_UNUSABLE} IS NULL",
            ids=json.dumps(list(ids)),
        )
        return self.demoted(map(Item._make, rows))

    def select(self, sql: str, **values: Any) -> list[Any]:
        return self.read(list, sql, **values)

    def read(self, take: Callable[[Iterable[Any]], T], sql: str, **values: Any) -> T:
        """What `take` makes of the rows, which need not all be held at once."""
        query = f"WITH candidates AS NOT MATERIALIZED ({self._source}) {sql}"
        taken: T = self.run(lambda db: take(db.execute(query, self._values | values)))
        return taken

    def standings(self, tool: Tool, kind: Kind, take: Callable[[Iterable[Any]], T]) -> T:
        """Give `take` the id, reason and number of every record of `kind`, by priority."""
        sql = f"SELECT id, {REASON[tool]}, number FROM candidates WHERE kind = :kind"
        return self.read(take, f"{sql} ORDER BY {PRIORITY[tool]}", kind=kind)

    def count(self, tool: Tool, kind: Kind, among: Iterable[str] | None = None) -> int:
        """How many records of `kind` are live, of all or of the ids `among`."""
        sql = f"SELECT count(*) FROM candidates WHERE kind = :kind AND {REASON[tool]} IS NULL"
        if among is None:
            return int(self.select(f"{sql} AND {_SCAN[tool]}", kind=kind)[0][0])
        sql += " AND id IN (SELECT value FROM json_each(:ids))"
        return int(self.select(sql, kind=kind, ids=json.dumps(list(among)))[0][0])

    def first(self, tool: Tool, kind: Kind, limit: int = -1) -> list[Item]:
        """The live records of `kind`, by priority."""
        rows = self.select(
            f"SELECT {PRIORITY[tool]}, kind, id, title FROM candidates"
            f" WHERE kind = :kind AND {_SCAN[tool]} AND {REASON[tool]} IS NULL"
            " ORDER BY 1, 2, 3 LIMIT :limit",
            kind=kind,
            limit=limit,
        )
        return list(map(Item._make, rows))

    def page_body(self, page_id: str) -> str | None:
        sql = (
            "SELECT json_extract(data, '$.body') FROM candidates"
            " JOIN documents ON documents.rowid = number WHERE kind = 'page' AND id = :id"
        )
        return next((body for (body,) in self.select(sql, id=page_id)), None)

    def facts(self, ref: Ref) -> Facts | None:
        digest = "digest" if self.moment is None else "NULL"
        rows = self.select(
            f"SELECT title, {TIER}, updated, visibility, project, agent, {digest} FROM candidates"
            " WHERE kind = :kind AND id = :id",
            kind=ref.kind,
            id=ref.id,
        )
        return Facts._make(rows[0]) if rows else None

    @cached_property
    def total(self) -> int:
        """How many records a search can find."""
        sql = f"SELECT count(*) FROM candidates WHERE {_INDEXED} AND {_UNUSABLE} IS NULL"
        return int(self.select(sql)[0][0])
