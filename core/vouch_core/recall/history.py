"""What the audit log and `decided/` say has happened to each claim, page and entity."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from vouch_core import clock
from vouch_core.kb.index import Progress
from vouch_core.kb.layout import Kind, Ref
from vouch_core.kb.store import KnowledgeBase
from vouch_core.recall.lives import Change, Data
from vouch_core.recall.shelf import SEARCHED
from vouch_core.storage import audit
from vouch_core.storage.files import inside

_Entry = tuple[str, str, Any]
"""A time, a verb, and the id of an approved proposal or else the event's own data."""

_CHUNK = 1000
_APPROVED = f"kind = 'decision' AND status = 'approved' AND type IN {SEARCHED}"
_AMONG = "id IN (SELECT value FROM json_each(?))"
_EVENT = re.compile(r"(?:proposal\.(?=\w+\.approve$))?(claim|page|entity)\.(\w+)")
_MAY_MATTER = re.compile(rb'"event"\s*:\s*"(?:claim\.|page\.|entity\.|proposal\.\w+\.approve")')


class History:
    """Each record's changes: the log gives their times, and `decided/` the text approved."""

    def __init__(self, kb: KnowledgeBase) -> None:
        """The index must have been refreshed."""
        self._kb = kb
        self.unreadable = 0
        self._changes: dict[Ref, list[_Entry]] = defaultdict(list)
        self._renamed: dict[Ref, Ref] = {}
        self._subjects = dict(self._select(f"SELECT id, subject FROM records WHERE {_APPROVED}"))
        unlogged = self._subjects.keys() - set(self._read_log())
        self._subjects.clear()
        for proposal_id, kind, subject, decided in self._select(
            f"SELECT id, type, subject, updated FROM records WHERE {_APPROVED} AND {_AMONG}"
            " AND subject IS NOT NULL",
            json.dumps(list(unlogged)),
        ):
            stamp = clock.stamp(datetime.fromtimestamp(decided, UTC))
            self._changes[Ref(kind, subject)].append((stamp, "approve", proposal_id))

    def of(
        self, kind: Kind, progress: Progress | None
    ) -> Iterator[tuple[str, Data | None, list[Change]]]:
        """Each id of `kind` that ever existed, with its file's content and its changes."""
        stored = {id for (id,) in self._select("SELECT id FROM records WHERE kind = ?", kind)}
        ids = sorted(stored | {ref.id for ref in self._changes if ref.kind == kind})
        for start in range(0, len(ids), _CHUNK):
            if progress:
                progress(kind, start, len(ids))
            chunk = ids[start : start + _CHUNK]
            entries = {id: self._changes.pop(Ref(kind, id), []) for id in chunk}
            documents = self._documents(kind, entries)
            approvals = (one[2] for some in entries.values() for one in some if one[1] == "approve")
            decisions = self._documents("decision", approvals)
            for record_id, some in entries.items():
                changes = sorted((_change(e, decisions) for e in some), key=lambda c: c.moment)
                yield record_id, documents.get(record_id), changes

    def _select(self, sql: str, *values: str) -> list[Any]:
        return self._kb.select(sql, values, kinds=())

    def _documents(self, kind: Kind, ids: Iterable[str]) -> dict[str, Data]:
        sql = "SELECT id, data FROM records JOIN documents USING (rowid)"
        sql += f" WHERE kind = ? AND {_AMONG}"
        return {id: json.loads(data) for id, data in self._select(sql, kind, json.dumps(list(ids)))}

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
            record_id = self._subjects.get(proposal_id) or logged_id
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


def _change(entry: _Entry, decisions: Mapping[str, Data]) -> Change:
    stamp, verb, detail = entry
    moment = clock.parse(stamp).timestamp()
    if verb == "approve" and (decision := decisions.get(detail)):
        by_proposer = decision["decided_by"] == decision["proposed_by"]
        return Change(moment, stamp, verb, decision["payload"], by_proposer)
    return Change(moment, stamp, verb, detail if isinstance(detail, dict) else None)
