"""The queue: a cache of case summaries, checked against the files on every use."""

import sqlite3
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from vouch_core import clock
from vouch_core.bounty.money import Money
from vouch_core.bounty.states import Next, State
from vouch_core.errors import BadFile, NotFound
from vouch_core.query.fields import Field
from vouch_core.query.suggest import did_you_mean
from vouch_core.query.table import Table
from vouch_core.query.words import TOKENIZER
from vouch_core.storage.cache import Cache
from vouch_core.storage.files import inside

T = TypeVar("T")

FOLDERS = {False: "bounties/cases", True: "bounties/private"}
SORTS = {
    "deadline": "",
    "amount": "currency, CAST(amount AS REAL) DESC,",
    "newest": "created DESC,",
    "template": "template,",
}
Progress = Callable[[int, int], None]

_SCHEMA = f"""
CREATE TABLE cases(
    file TEXT UNIQUE, id, private, title, template, verifier, amount TEXT, currency, deadline,
    expires, lapses, state, standing, failures, action, submitter, created,
    signal, signal_amount TEXT, signal_currency
);
CREATE INDEX cases_by_id ON cases(id);
CREATE VIRTUAL TABLE words USING fts5(text, tokenize='{TOKENIZER}');
CREATE TABLE keys(key, record, PRIMARY KEY(key, record)) WITHOUT ROWID;
CREATE INDEX keys_by_record ON keys(record);
CREATE TABLE uses(text, record, abbreviated, PRIMARY KEY(text, record)) WITHOUT ROWID;
CREATE INDEX uses_by_record ON uses(record);
CREATE INDEX short_uses ON uses(text) WHERE abbreviated;
CREATE TABLE reused(record INTEGER PRIMARY KEY);
CREATE TABLE problems(file TEXT PRIMARY KEY, cause)
"""
_REUSED = "cases.rowid IN reused"


class Row(NamedTuple):
    """A case as the queue shows it. `standing` is None unless the case is open."""

    id: str
    title: str
    template: str
    verifier: str
    minor_units: str | None
    currency: str | None
    deadline: int | None
    submitter: str | None
    private: int
    reused: int
    state: str
    standing: str | None
    action: str

    @property
    def amount(self) -> Money | None:
        return Money(int(self.minor_units), self.currency or "") if self.minor_units else None

    def countdown(self, now: float) -> str:
        """The time left to decide: `1h 52m`, `3d`, `late`."""
        if self.deadline is None or self.state not in (State.OPEN, State.REVISION):
            return ""
        left = int(self.deadline - now)
        if 3600 <= left < 36_000:
            return f"{left // 3600}h {left % 3600 // 60:02}m"
        return "late" if left < 0 else clock.span(left)

    def to_json(self) -> dict[str, Any]:
        amount = self.amount
        shown = self._asdict() | {"private": bool(self.private), "reused": bool(self.reused)}
        del shown["minor_units"], shown["currency"]
        shown["next_action"] = shown.pop("action")
        return shown | {"amount": amount and amount._asdict()}


def _live_columns(now: int) -> dict[str, str]:
    """The columns that depend on the time, or on other cases."""
    expired = f"state IN ('open', 'revision') AND expires < {now}"
    unless_over = f"CASE WHEN {expired} THEN {{}} WHEN state != 'open' THEN {{}}"
    lapsed = f"lapses < {now}"
    return {
        "state": f"CASE WHEN {expired} THEN 'expired' ELSE state END",
        "standing": unless_over.format("NULL", "NULL")
        + f" WHEN {lapsed} OR {_REUSED} THEN 'failed' ELSE standing END",
        "action": unless_over.format("''", "action")
        + f" WHEN {lapsed} THEN '{Next.SIGN_AGAIN}'"
        + f" WHEN {_REUSED} AND NOT failures THEN '{Next.SEE_REUSE}' ELSE action END",
    }


def _row_columns(now: int) -> str:
    live = _live_columns(now)
    return (
        "id, title, template, verifier, amount, currency, deadline, submitter, private,"
        f" {_REUSED}, {live['state']} AS now_state, {live['standing']}, {live['action']}"
    )


def table(now: int) -> Table:
    live = _live_columns(now)
    standings = ("failed", "missing", "consistent", "confirmed")
    flags = {"private": "private", "public": "NOT private", "reused": _REUSED}
    value = (
        "CAST(amount AS REAL) / CASE currency WHEN 'usdc' THEN 1e6 WHEN 'usd' THEN 100 ELSE 1 END"
    )
    fields = (
        Field("status", sql=live["state"], values=tuple(State), help="where the case stands"),
        Field("checks", sql=live["standing"], values=standings, help="the worst of its checks"),
        Field("template", help="its template or engine"),
        Field("verifier", help="what judges it"),
        Field("by", sql="submitter", help="who submitted it"),
        Field("amount", "number", sql=f"({value})", help="in whole USD or USDC"),
        Field("currency"),
        Field("deadline", "date"),
        Field("imported", "date", sql="created"),
        Field("id"),
        Field("is", where=flags),
    )
    return Table("cases", "words", fields)


class Index:
    def __init__(self, root: Path, host: str) -> None:
        self.root, self.host = root, host
        self.cache = Cache(root, f"bounties-{zlib.crc32(host.encode()):x}", _SCHEMA)

    def refresh(self, progress: Progress | None = None) -> None:
        for private, folder in FOLDERS.items():
            update = partial(self._update, private, progress)
            place = inside(self.root, folder)
            self.cache.heal(partial(self.cache.sync, folder, place, ".json", update))

    def select(self, sql: str, *parameters: object) -> list[Any]:
        """Query the index as it was at the last `refresh`."""
        return self._healing(lambda: self.cache.db.execute(sql, parameters).fetchall())

    def rows(
        self, query: str, sort: str, now: int, *, typing: bool = False, limit: int = -1
    ) -> list[Row]:
        cases = table(now)
        columns = _row_columns(now)
        ranks = " ".join(f"WHEN '{state}' THEN {min(n, 3)}" for n, state in enumerate(State))
        # Live cases by the nearest deadline, then the rest, newest first.
        order = (
            f"{SORTS[sort]} CASE now_state {ranks} END,"
            " CASE WHEN now_state IN ('open', 'revision') THEN ifnull(deadline, 1e12 + created)"
            " ELSE -created END, id"
        )
        parsed = cases.parse(query, typing=typing)
        found = self._healing(
            lambda: cases.select(self.cache.db, parsed, columns, order=order, limit=limit)
        )
        return list(map(Row._make, found))

    def advice(self, query: str, now: int, *, found: bool) -> str:
        """What in `query` was not understood or, if it found nothing, what may have been meant."""
        cases = table(now)
        parsed = cases.parse(query)
        if parsed.notes or found or parsed.tree is None:
            return "; ".join(parsed.notes)
        meant = self._healing(lambda: did_you_mean(cases, self.cache.db, parsed))
        return f"did you mean {meant}?" if meant else ""

    def row(self, case_id: str, now: int) -> Row:
        found = self.select(
            f"SELECT {_row_columns(now)} FROM cases WHERE id = ?", storable(case_id)
        )
        if not found:
            raise NotFound(f"case {case_id} is gone")
        return Row._make(found[0])

    def has(self, case_id: str) -> bool:
        return bool(self.select("SELECT 1 FROM cases WHERE id = ?", storable(case_id)))

    def count_open(self, now: int) -> int:
        state = _live_columns(now)["state"]
        return int(self.select(f"SELECT count(*) FROM cases WHERE {state} = 'open'")[0][0])

    def problems(self) -> list[BadFile]:
        rows = self.select("SELECT file, cause FROM problems ORDER BY 1")
        twice = self.select("SELECT min(file) FROM cases GROUP BY id HAVING count(*) > 1")
        rows += [
            (file, "this case is also in the private folder; delete this copy") for (file,) in twice
        ]
        return [BadFile(self.root / file, cause) for file, cause in rows]

    def holders(self, key: str) -> list[str]:
        sql = "SELECT id FROM keys JOIN cases ON cases.rowid = record WHERE key = ?"
        return [case_id for (case_id,) in self.select(sql, storable(key))]

    def users(self, kind: str, text: str) -> list[str]:
        """The cases that use something. A commit also matches its abbreviations, both ways."""
        whole = f"{kind}:{storable(text)}"
        shorter = [whole[:-cut] for cut in range(1, len(text) - 6)] if kind == "commit" else []
        rows = self.select(
            "SELECT id FROM cases WHERE rowid IN (SELECT record FROM uses"
            f" WHERE text BETWEEN ? AND ? OR text IN ({', '.join('?' * len(shorter))}))"
            " ORDER BY created, id",
            *(whole, whole + "g" if kind == "commit" else whole, *shorter),
        )
        return [case_id for (case_id,) in rows]

    def _healing(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except sqlite3.DatabaseError:
            self.cache.discard()
            self.refresh()
            return work()

    def _update(
        self,
        private: bool,
        progress: Progress | None,
        db: sqlite3.Connection,
        changed: Sequence[str],
        removed: Sequence[str],
    ) -> None:
        if changed or removed:
            from vouch_core.bounty.indexing import update

            update(self, db, private, changed, removed, progress)


def storable(text: str) -> str:
    """SQLite takes no lone surrogates, which JSON allows."""
    return text if text.isascii() else text.encode(errors="replace").decode()
