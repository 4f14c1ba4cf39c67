"""What the audit log and `decided/` say has happened to each claim, page and entity."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from vouch_core import clock
from vouch_core.kb.layout import Kind, Ref
from vouch_core.kb.store import KnowledgeBase
from vouch_core.recall.lives import Change, Data
from vouch_core.recall.shelf import SEARCHED
from vouch_core.storage import audit
from vouch_core.storage.files import inside

_Entry = tuple[str, str, Any]
"""A time, a verb, and the id of an approved proposal or else the event's own data."""

# A time that a file lacks is taken from the file system, so the digest alone is not enough.
_VERSION = "digest || created || updated"
_APPROVED = f"kind = 'decision' AND status = 'approved' AND type IN {SEARCHED}"
_AMONG = "id IN (SELECT value FROM json_each(?))"
_EVENT = re.compile(r"(?:proposal\.(?=\w+\.approve$))?(claim|page|entity)\.(\w+)")
_MAY_MATTER = re.compile(rb'"event"\s*:\s*"(?:claim\.|page\.|entity\.|proposal\.\w+\.approve")')


class Life(NamedTuple):
    id: str
    now: Data | None
    """What its file holds."""
    changes: list[Change]
    fingerprint: bytes
    """Differs if any of the rest does."""


class History:
    """Each record's changes: the log gives their times, and `decided/` the text approved."""

    def __init__(self, kb: KnowledgeBase) -> None:
        """The index must have been refreshed."""
        self._kb = kb
        self.unreadable = 0
        self._changes: dict[Kind, dict[str, list[_Entry]]] = {
            kind: defaultdict(list) for kind in SEARCHED
        }
        self._renamed: dict[Ref, Ref] = {}
        self._subjects = dict(self._select(f"SELECT id, subject FROM records WHERE {_APPROVED}"))
        unlogged = self._subjects.keys() - set(self._read_log())
        self._subjects.clear()
        self._digests = dict(self._select("SELECT id, digest FROM records WHERE kind = 'decision'"))
        for proposal_id, kind, subject, decided in self._select(
            f"SELECT id, type, subject, updated FROM records WHERE {_APPROVED} AND {_AMONG}"
            " AND subject IS NOT NULL",
            json.dumps(list(unlogged)),
        ):
            stamp = clock.stamp(datetime.fromtimestamp(decided, UTC))
            self._changes[kind][subject].append((stamp, "approve", proposal_id))

    def fingerprints(self, kind: Kind) -> dict[str, bytes]:
        """For each id of `kind` that ever existed, what its `Life` would have."""
        versions = dict(self._select(f"SELECT id, {_VERSION} FROM records WHERE kind = ?", kind))
        changes = self._changes[kind]
        return {
            id: _fingerprint(versions.get(id), changes.get(id, []), self._digests)
            for id in versions.keys() | changes.keys()
        }

    def lives(self, kind: Kind, ids: Sequence[str]) -> Iterator[Life]:
        entries = {id: self._changes[kind].get(id, []) for id in ids}
        documents, versions = self._documents(kind, ids, _VERSION)
        approvals = [one[2] for some in entries.values() for one in some if one[1] == "approve"]
        decisions, digests = self._documents("decision", approvals, "digest")
        for id, some in entries.items():
            changes = sorted((_change(e, decisions) for e in some), key=lambda c: c.moment)
            yield Life(
                id, documents.get(id), changes, _fingerprint(versions.get(id), some, digests)
            )

    def _select(self, sql: str, *values: str) -> list[Any]:
        return self._kb.select(sql, values, kinds=())

    def _documents(
        self, kind: Kind, ids: Sequence[str], version: str
    ) -> tuple[dict[str, Data], dict[str, str]]:
        sql = f"SELECT id, data, {version} FROM records JOIN documents USING (rowid)"
        rows = self._select(f"{sql} WHERE kind = ? AND {_AMONG}", kind, json.dumps(ids))
        return {id: json.loads(data) for id, data, _ in rows}, {id: one for id, _, one in rows}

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
            self._changes[kind][record_id].append((stamp, verb, proposal_id))
            yield proposal_id
            return
        if verb == "relink":
            verb = "supersede" if data.get("by") else "touch"
        # The second claim of a pair is only touched; a third id is the relation between them.
        verbs = [verb, "touch"] if verb in ("supersede", "contradict") else [verb] * len(ids)
        for record_id, done in zip(ids, verbs, strict=False):
            ref = Ref(kind, record_id)
            detail = data["snapshot"] if verb == "delete" else data if verb == "unarchive" else None
            self._changes[kind][self._renamed.get(ref, ref).id].append((stamp, done, detail))


def _fingerprint(version: str | None, entries: list[_Entry], digests: Mapping[str, str]) -> bytes:
    decisions = [digests.get(detail) for _, verb, detail in entries if verb == "approve"]
    return hashlib.blake2b(ascii((version, entries, decisions)).encode(), digest_size=12).digest()


def _change(entry: _Entry, decisions: Mapping[str, Data]) -> Change:
    stamp, verb, detail = entry
    moment = clock.parse(stamp).timestamp()
    if verb == "approve" and (decision := decisions.get(detail)):
        by_proposer = decision["decided_by"] == decision["proposed_by"]
        return Change(moment, stamp, verb, decision["payload"], by_proposer)
    return Change(moment, stamp, verb, detail if isinstance(detail, dict) else None)
