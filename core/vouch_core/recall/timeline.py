"""What was approved and live at any past moment. Read once, then asked for many moments."""

import json
import math
import os
import re
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

from vouch_core import clock
from vouch_core.kb.config import Viewer
from vouch_core.kb.index import Progress
from vouch_core.kb.layout import Kind, Ref, path_of
from vouch_core.kb.store import KnowledgeBase
from vouch_core.query.words import TOKENIZER, indexable
from vouch_core.recall.context import Pack, pack
from vouch_core.recall.lives import Change, Data, State, states
from vouch_core.recall.session import Recall
from vouch_core.recall.shelf import PROSE, RECALLED, SEARCHED, Item, Row, Shelf, Tool
from vouch_core.storage import audit
from vouch_core.storage.files import inside
from vouch_core.text import plural

T = TypeVar("T")

_SCHEMA = f"""
CREATE TABLE records(number INTEGER PRIMARY KEY, since, until, {", ".join(Row._fields)});
CREATE INDEX records_by_id ON records(kind, id);
CREATE TABLE documents(rowid INTEGER PRIMARY KEY, data TEXT);
CREATE VIRTUAL TABLE search USING fts5(title, body, tags, content='', tokenize='{TOKENIZER}');
"""
_AT = "SELECT * FROM records WHERE since <= :moment AND :moment < until"
_DOCUMENT_FIELDS = ("evidence", "sources", "body", "description")
_EVENT = re.compile(r"(?:proposal\.(?=\w+\.approve$))?(claim|page|entity)\.(\w+)")
_MAY_MATTER = re.compile(rb'"event"\s*:\s*"(?:claim\.|page\.|entity\.|proposal\.\w+\.approve")')


class Timeline:
    """Every state of every claim, page and entity. Safe to share between threads."""

    def __init__(
        self, kb: KnowledgeBase, viewer: Viewer | None = None, progress: Progress | None = None
    ) -> None:
        self.config = kb.config
        self.viewer = viewer or kb.viewer()
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.executescript(_SCHEMA)
        kb.refresh(*SEARCHED, "decision", progress=progress)
        self.problems = kb.problems(*SEARCHED, "decision")
        history = _History(kb)
        self.caveat = ""
        """What the reader must be told if the history could not all be read."""
        if history.unreadable:
            events = plural(history.unreadable, "audit event")
            self.caveat = f"{events} could not be read; run `vouch-tui doctor`"
        for kind in SEARCHED:
            for record_id, now, changes in history.of(kind, progress):
                modified = partial(_modified, kb, kind, record_id)
                self._add(kind, list(states(kind, now, changes, modified)))

    @property
    def first_approval(self) -> datetime | None:
        """No knowledge is older than this."""
        [(earliest,)] = self._run(
            lambda db: db.execute("SELECT min(since) FROM records").fetchall()
        )
        return None if earliest is None else datetime.fromtimestamp(earliest, UTC)

    def at(self, moment: datetime, viewer: Viewer | None = None) -> Shelf:
        return Shelf(self._run, viewer or self.viewer, _AT, moment=moment.timestamp())

    def recall(
        self, moment: datetime, tool: Tool = "vouch-tui", viewer: Viewer | None = None
    ) -> Recall:
        """What a session started at `moment` would have been told, under today's settings."""
        return Recall(self.at(moment, viewer), self.config, tool)

    def live_at(self, moment: datetime) -> list[Item]:
        """The claims, then the pages, that were live at `moment`, each as it read then."""
        shelf = self.at(moment)
        return [item for kind in RECALLED for item in shelf.first("vouch-tui", kind)]

    def context(
        self, moment: datetime, query: str, *, limit: int = 8, max_chars: int | None = None
    ) -> Pack:
        """The best matches at `moment`. Nothing that happened later affects them or their order."""
        return pack(self.at(moment), self.config, query, limit=limit, max_chars=max_chars)

    def _add(self, kind: Kind, history: list[State]) -> None:
        for (since, data), (until, _) in pairwise([*history, State(math.inf, None)]):
            if data and since < until:
                row = Row.of(kind, data)
                values = (since, until, *row)
                sql = f"INSERT INTO records VALUES (NULL{', ?' * len(values)})"
                number = self._db.execute(sql, values).lastrowid
                document = json.dumps({name: data.get(name) for name in _DOCUMENT_FIELDS})
                self._db.execute("INSERT INTO documents VALUES (?, ?)", (number, document))
                body = str(data.get(PROSE[kind]) or "") if kind in PROSE else ""
                self._db.execute(
                    "INSERT INTO search(rowid, title, body, tags) VALUES (?, ?, ?, ?)",
                    (number, *map(indexable, (row.title, body, row.tags))),
                )

    def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with self._lock:
            return work(self._db)


class _History:
    """Each record's changes: the log gives their times, and `decided/` the text approved."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self.unreadable = 0
        self._changes: dict[Ref, list[tuple[str, str, Any]]] = defaultdict(list)
        self._renamed: dict[Ref, Ref] = {}
        self._decisions = {
            proposal_id: rest
            for proposal_id, *rest in kb.select(
                "SELECT id, type, subject, auto_approved, json_extract(data, '$.payload'),"
                " coalesce(json_extract(data, '$.decided_at'), json_extract(data, '$.proposed_at'))"
                " FROM records JOIN documents USING (rowid) WHERE kind = 'decision'"
                " AND status = 'approved' AND type IN ('claim', 'page', 'entity')",
                kinds=(),
            )
        }
        logged = set(self._read_log())
        for proposal_id, (kind, subject, _, _, stamp) in self._decisions.items():
            if proposal_id not in logged:
                self._changes[Ref(kind, subject)].append((stamp, "approve", proposal_id))

    def of(
        self, kind: Kind, progress: Progress | None
    ) -> Iterator[tuple[str, Data | None, list[Change]]]:
        """Each id of `kind` that ever existed, with its file's content and its changes."""
        sql = "SELECT id, data FROM records JOIN documents USING (rowid) WHERE kind = ?"
        stored = dict(self._kb.select(sql, (kind,), kinds=()))
        ids = sorted(stored.keys() | {ref.id for ref in self._changes if ref.kind == kind})
        for done, record_id in enumerate(ids):
            if progress and done % 1000 == 0:
                progress(kind, done, len(ids))
            entries = self._changes.pop(Ref(kind, record_id), ())
            changes = sorted((self._change(*entry) for entry in entries), key=lambda c: c.moment)
            document = stored.pop(record_id, None)
            yield record_id, document and json.loads(document), changes

    def _change(self, stamp: str, verb: str, detail: Any) -> Change:
        change = Change(clock.parse(stamp).timestamp(), stamp, verb)
        if verb == "approve" and detail in self._decisions:
            _, _, by_proposer, payload, _ = self._decisions[detail]
            return change._replace(content=json.loads(payload), by_proposer=bool(by_proposer))
        return change._replace(content=detail) if isinstance(detail, dict) else change

    def _read_log(self) -> Iterator[str]:
        """Note the events that change a record, and yield the id of each approved proposal."""
        path = inside(self._kb.root, audit.LOG_NAME)
        if not path.is_file():
            return
        with path.open("rb") as log:
            for line in filter(_MAY_MATTER.search, log):
                try:
                    yield from self._note(audit.parse_line(line) or {})
                except (KeyError, ValueError, TypeError, IndexError, OverflowError):
                    self.unreadable += 1

    def _note(self, event: audit.Event) -> Iterator[str]:
        named, stamp = _EVENT.fullmatch(event["event"]), event["created_at"]
        if not named or event.get("dry_run"):
            return
        stamp = clock.stamp(clock.parse(stamp))
        kind: Any = named[1]
        verb, ids = named[2], [str(one) for one in event["object_ids"]]
        data = dict(event.get("data") or {})
        if verb == "approve":
            proposal_id, logged_id = ids[:2]
            # A redaction renames a record in its decision, but the log keeps the old id.
            record_id = self._decisions.get(proposal_id, [kind, None])[1] or logged_id
            self._renamed.pop(Ref(kind, logged_id), None)
            if record_id != logged_id:
                self._renamed[Ref(kind, logged_id)] = Ref(kind, record_id)
            self._changes[Ref(kind, record_id)].append((stamp, verb, proposal_id))
            yield proposal_id
            return
        if verb == "relink":
            verb = "supersede" if data.get("by") else "touch"
        # The second claim of a pair is only touched; a third id is the relation between them.
        verbs = [verb, "touch"] if verb in ("supersede", "contradict") else [verb] * len(ids)
        for record_id, done in zip(ids, verbs, strict=False):
            ref = Ref(kind, record_id)
            detail = data["snapshot"] if verb == "delete" else data if verb == "unarchive" else None
            self._changes[self._renamed.get(ref, ref)].append((stamp, done, detail))


def _modified(kb: KnowledgeBase, kind: Kind, record_id: str) -> float:
    try:
        return os.stat(kb.root / path_of(kind, record_id)).st_mtime
    except OSError:
        return math.inf
