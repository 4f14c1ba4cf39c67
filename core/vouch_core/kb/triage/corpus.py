"""All that a proposal is compared with, indexed in a cache that follows the files."""

import json
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from vouch_core.errors import BadFile
from vouch_core.kb.index.schema import Key
from vouch_core.kb.layout import PLACES, Kind, Ref
from vouch_core.kb.store import KnowledgeBase
from vouch_core.kb.triage.ranking import MAX_SCORE, Ranker, head_start
from vouch_core.semantic import model
from vouch_core.semantic.vectors import Vectors
from vouch_core.storage.cache import Cache, stamp_of

_SCHEMA = """
CREATE TABLE texts(
    number INTEGER PRIMARY KEY AUTOINCREMENT, length INTEGER, kind TEXT, id TEXT, shape TEXT,
    text TEXT, audience TEXT, created REAL, proposer TEXT, rejection TEXT, digest TEXT
);
CREATE INDEX texts_by_kind ON texts(kind, length);
CREATE TABLE followed(pool TEXT PRIMARY KEY, summary TEXT);
CREATE TABLE holders(key INTEGER PRIMARY KEY, numbers BLOB);
CREATE TABLE likeness(number INTEGER PRIMARY KEY, signals TEXT, related TEXT, bars TEXT);
CREATE TABLE findings(digest TEXT PRIMARY KEY, signals TEXT, stamps TEXT);
CREATE TABLE state(model TEXT, dead INTEGER)
"""
_LIVE = """
    kind IN (SELECT value FROM json_each(?)) AND retired IS NULL
    AND (kind != 'proposal' OR status = 'pending')
"""
_CHUNK = 5000
# How many of the nearest texts get a close comparison.
_CANDIDATES = {"live": 8, "proposal": 4, "decision": 3}


class Text(NamedTuple):
    kind: Kind
    id: str
    shape: str
    """What it is or would become: `claim`, `page` and so on."""
    text: str
    audience: str
    created: float
    proposer: str | None = None
    rejection: str | None = None
    digest: str = ""

    @property
    def ref(self) -> Ref:
        return Ref(self.kind, self.id)

    @classmethod
    def of_proposal(cls, kind: Kind, data: Mapping[str, Any]) -> "Text":
        from vouch_core import clock
        from vouch_core.kb.records import headline_of

        payload = data["payload"]
        scope = payload.get("scope")
        scope = scope if isinstance(scope, dict) else {"visibility": scope}
        audience = _audience(scope.get("visibility"), scope.get("project"), scope.get("agent"))
        text = _with_body(headline_of(kind, data), payload.get("body"))
        created = clock.parse(data["proposed_at"]).timestamp()
        return cls(kind, data["id"], data["kind"], text, audience, created, data["proposed_by"])

    def keys(self) -> set[int]:
        """Claims are compared by their words; other records only for being the same."""
        from vouch_core.kb.triage.words import identity, keys_of

        return keys_of(self.text) if self.shape == "claim" else {identity(self.text)}


class Reach(NamedTuple):
    """What a comparison depends on."""

    numbers: list[int]
    """The texts that it read."""
    bars: dict[str, int]
    """For each pool, the score at which a new text would have been read too."""


def open_cache(kb: KnowledgeBase) -> Cache:
    return Cache(kb.root, "triage", _SCHEMA)


class Corpus:
    """The texts as they were when it was made. `pending` maps proposals' digests to numbers."""

    def __init__(self, kb: KnowledgeBase, cache: Cache) -> None:
        self._kb, self._cache = kb, cache
        self.has_model = model.is_ready()
        self._forget_if_outdated()
        shapes = kb.index.select(
            "SELECT DISTINCT type FROM records WHERE kind = 'proposal'", keys=["proposal"]
        )
        kinds: list[Kind] = [
            "claim",
            *(shape for (shape,) in shapes if shape in PLACES and shape != "claim"),
        ]
        kb.refresh(*kinds)
        kb.index.refresh(["rejected"])
        with cache.writing() as db:
            self._follow(db, "decision", ["rejected"])
            self._follow(db, "live", kinds)
            self._follow(db, "proposal", ["proposal"])
            self._generation = self._latest()
            self.pending: dict[str, int] = dict(
                db.execute("SELECT digest, number FROM texts WHERE kind = 'proposal'")
            )

    def text(self, number: int) -> Text | None:
        return self._texts([number]).get(number)

    def nearest(self, text: Text, own_number: int = 0) -> tuple[list[Text], Reach]:
        """The live records, proposals and rejections that share most words with `text`."""
        ranker, pools = self._ranking
        keys = text.keys()
        scores, reach = ranker.scores(keys), Reach([], {})
        for name, count in _CANDIDATES.items():
            # The closest live claims are always shown; any other text must be close to matter.
            least = 0 if name == "live" else head_start(0) + len(keys) * 3 // 2
            pool = ranker.without(pools[name], own_number)
            numbers, reach.bars[name] = scores.best(pool, count, least)
            reach.numbers.extend(numbers)
        return list(self._texts(reach.numbers).values()), reach

    def meanings(self, text: Text, others: Sequence[Text]) -> Sequence[float | None]:
        """How alike in meaning `text` is to each of `others`, or None for each with no model."""
        if not (self.has_model and others):
            return [None] * len(others)
        from vouch_core.kb import meaning

        keyed = [(other.digest if other.kind == "claim" else None, other.text) for other in others]
        return meaning.compare(self._vectors, text.text, keyed) or [None] * len(others)

    @cached_property
    def _vectors(self) -> Vectors:
        return Vectors(self._kb.root)

    def is_current(self) -> bool:
        """False once another process has added or removed a text."""
        return self._latest() == self._generation

    def _texts(self, numbers: list[int]) -> dict[int, Text]:
        columns, marks = ", ".join(Text._fields), ", ".join("?" * len(numbers))
        listed = f"SELECT number, {columns} FROM texts WHERE number IN ({marks})"
        return {number: Text(*text) for number, *text in self._cache.db.execute(listed, numbers)}

    def _latest(self) -> object:
        query = "SELECT (SELECT seq FROM sqlite_sequence), (SELECT dead FROM state)"
        return self._cache.db.execute(query).fetchone()

    @cached_property
    def _ranking(self) -> tuple[Ranker, dict[str, int]]:
        pools: defaultdict[str, list[int]] = defaultdict(list)
        by_start: defaultdict[int, list[int]] = defaultdict(list)
        listing = "SELECT kind, length, json_group_array(number) FROM texts GROUP BY 1, 2"
        for kind, length, listed in self._cache.db.execute(listing):
            pools[_pool(kind)] += (numbers := json.loads(listed))
            by_start[head_start(length)] += numbers
        ranker = Ranker(by_start, self._holders)
        return ranker, {name: ranker.bitset(pools[name]) for name in _CANDIDATES}

    def _holders(self, key: int) -> Iterable[int]:
        row = self._cache.db.execute("SELECT numbers FROM holders WHERE key = ?", (key,)).fetchone()
        return array("I", row[0]) if row else ()

    def _forget_if_outdated(self) -> None:
        """Start again if the model came or went, or most of the index is of texts now gone."""
        used = str(self.has_model and stamp_of(model.folder()))
        with self._cache.writing() as db:
            query = (
                "SELECT 1 FROM state WHERE model = ? AND dead < 5000 + (SELECT count(*) FROM texts)"
            )
            if not db.execute(query, (used,)).fetchone():
                for table in (
                    "texts",
                    "holders",
                    "likeness",
                    "findings",
                    "state",
                    "followed",
                    "sqlite_sequence",
                ):
                    db.execute(f"DELETE FROM {table}")
                db.execute("INSERT INTO state VALUES (?, 0)", (used,))

    def _follow(self, db: sqlite3.Connection, pool: str, keys: Sequence[Key]) -> None:
        """Give one pool the texts that the index has under `keys`, unless those are unchanged."""
        index, kinds = self._kb.index, json.dumps(keys)
        state = pool, json.dumps([keys, index.summaries(keys)])
        if db.execute("SELECT 1 FROM followed WHERE (pool, summary) = (?, ?)", state).fetchone():
            return
        held = json.dumps([kind for kind in PLACES if _pool(kind) == pool])
        texts = "SELECT digest, number FROM texts WHERE kind IN (SELECT value FROM json_each(?))"
        known = dict(db.execute(texts, (held,)))
        if pool == "decision":
            rows = index.select("SELECT id, digest FROM rejected ORDER BY id")
        else:
            rows = index.select(f"SELECT rowid, digest FROM records WHERE {_LIVE}", (kinds,))
        new = [found for found, digest in rows if known.pop(digest, None) is None]
        self._remove(db, list(known.values()))
        added = self._read_rejected(new) if pool == "decision" else self._read_live(new, kinds)
        self._add(db, added)
        db.execute("REPLACE INTO followed VALUES (?, ?)", state)

    def _read_live(self, rowids: list[int], kinds: str) -> Iterator[tuple[str, Text]]:
        query = f"""
            SELECT digest, kind, id, iif(kind = 'proposal', type, kind), title, created,
                proposer, visibility, project, agent,
                CASE WHEN 'page' IN (kind, type) THEN (
                    SELECT json_extract(data, iif(kind = 'page', '$.body', '$.payload.body'))
                    FROM documents WHERE documents.rowid = records.rowid
                ) END
            FROM records NOT INDEXED
            WHERE rowid IN (SELECT value FROM json_each(?)) AND {_LIVE}
        """
        for start in range(0, len(rowids), _CHUNK):
            chunk = json.dumps(rowids[start : start + _CHUNK])
            rows = self._kb.index.select(query, (chunk, kinds))
            for digest, kind, record_id, shape, title, created, by, *scope, body in rows:
                text = _with_body(title, body)
                yield digest, Text(kind, record_id, shape, text, _audience(*scope), created, by)

    def _read_rejected(self, ids: list[str]) -> Iterator[tuple[str, Text]]:
        from vouch_core.kb.codec import Reader

        reader = Reader(self._kb.root, "decision")
        for found in ids:
            with suppress(BadFile):  # It has just changed, and the index will report it.
                data, digest, _ = reader.parse(found + PLACES["decision"][1])
                rejection = json.dumps([data["decided_by"], data["decision_reason"]])
                yield digest, Text.of_proposal("decision", data)._replace(rejection=rejection)

    def _remove(self, db: sqlite3.Connection, numbers: list[int]) -> None:
        if not numbers:
            return
        gone, listed = (json.dumps(numbers),), "(SELECT value FROM json_each(?1))"
        db.execute(
            "DELETE FROM findings WHERE digest IN"
            f" (SELECT digest FROM texts WHERE number IN {listed})",
            gone,
        )
        db.execute(f"DELETE FROM texts WHERE number IN {listed}", gone)
        db.execute(
            f"DELETE FROM likeness WHERE number IN {listed} OR"
            f" EXISTS (SELECT 1 FROM json_each(related) AS other WHERE other.value IN {listed})",
            gone,
        )
        db.execute("UPDATE state SET dead = dead + ?", (len(numbers),))

    def _add(self, db: sqlite3.Connection, texts: Iterable[tuple[str, Text]]) -> None:
        assessed = db.execute("SELECT count(*) FROM likeness").fetchone()[0]
        holders: defaultdict[int, array[int]] = defaultdict(lambda: array("I"))
        added: list[tuple[str, set[int]]] = []
        for digest, text in texts:
            keys = text.keys()
            row = (len(keys), *text._replace(digest=digest))
            number = db.execute(
                "INSERT INTO texts VALUES (NULL, ?,?,?,?,?,?,?,?,?,?)", row
            ).lastrowid
            for key in keys:
                holders[key].append(number or 0)
            if len(added) <= assessed:
                added.append((_pool(text.kind), keys))
        for key, numbers in holders.items():
            numbers[:0] = array("I", self._holders(key))
        db.executemany("REPLACE INTO holders VALUES (?, ?)", sorted(holders.items()))
        if len(added) > assessed:
            db.execute("DELETE FROM likeness")
        elif added:
            self._reopen_near(db, added)

    def _reopen_near(self, db: sqlite3.Connection, added: list[tuple[str, set[int]]]) -> None:
        """Drop each cached result that would have read one of the new texts."""
        for name in {pool for pool, _ in added}:
            bars = "SELECT json_extract(bars, ?), json_group_array(number) FROM likeness GROUP BY 1"
            rows = db.execute(bars, (f"$.{name}",))
            by_start = {MAX_SCORE - bar: json.loads(numbers) for bar, numbers in rows}
            ranker = Ranker(by_start, self._holders)
            assessed = untouched = sum(map(ranker.bitset, by_start.values()))
            for keys in (keys for pool, keys in added if pool == name):
                least = MAX_SCORE - head_start(len(keys))
                untouched ^= ranker.scores(keys).reaching(untouched, least)
            near = ranker.members(assessed ^ untouched)
            db.executemany("DELETE FROM likeness WHERE number = ?", zip(near))


def _pool(kind: str) -> str:
    return kind if kind in _CANDIDATES else "live"


def _with_body(headline: str, body: object) -> str:
    return f"{headline}\n{body}" if body else headline


def _audience(visibility: object, project: object, agent: object) -> str:
    """Empty for what everyone sees."""
    if visibility == "private":
        return f"agent {agent}"
    return f"project {project}" if project and visibility not in ("team", "public") else ""
