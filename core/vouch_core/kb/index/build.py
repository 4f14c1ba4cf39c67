"""Turn changed files into rows of the index."""

import json
import os
import sqlite3
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple

from vouch_core import clock
from vouch_core.errors import BadFile
from vouch_core.kb.codec import InvalidRecord, Parsed, Reader
from vouch_core.kb.index import approvals
from vouch_core.kb.layout import PLACES, Kind, span_of
from vouch_core.kb.records import STORED_FIELDS, TYPES, headline_of, links_of
from vouch_core.kb.visibility import retirement
from vouch_core.query.fields import keywords
from vouch_core.query.words import indexable
from vouch_core.storage.folder_index import Difference
from vouch_core.text import same_text_checksum

_CHUNK = 500
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class _Columns(NamedTuple):
    """The columns of `records` that are read differently from a record and from a proposal."""

    type: str | None
    status: str | None
    retired: str | None
    proposer: str | None
    approver: str | None
    auto_approved: bool
    session: str | None
    confidence: float | None
    created: float | None
    updated: float | None
    confirmed: float | None
    visibility: str | None
    project: str | None
    agent: str | None


_NAMES = (
    *("rowid", "kind", "id", "title", *_Columns._fields),
    *("tags", "people", "subject", "digest", "forgiven", "same_text"),
)
_INSERT = (
    f"INSERT OR IGNORE INTO records({', '.join(_NAMES)}) VALUES (?{', ?' * (len(_NAMES) - 1)})"
)


def reindex(db: sqlite3.Connection, root: Path, kind: Kind, difference: Difference) -> None:
    changed = difference.changed
    _forget(db, kind, changed + difference.removed)
    reader = Reader(root, kind)
    # The names come sorted, so rows lie as `records_by_id` visits them.
    for start in range(0, len(changed), _CHUNK):
        difference.progress(start, len(changed))
        parsed = []
        for name in changed[start : start + _CHUNK]:
            try:
                parsed.append(reader.parse(name))
            except BadFile as error:
                if kind == "source" and _is_empty(Path(error.path).parent):
                    continue  # A write that was killed before its commit leaves only the folder.
                cause = error.cause.encode(errors="backslashreplace").decode()
                problem = kind, os.fsencode(name), cause, isinstance(error, InvalidRecord)
                db.execute("INSERT INTO problems VALUES (?, ?, ?, ?)", problem)
        _insert(db, kind, parsed)
        if kind in approvals.KINDS:
            approvals.judge(db, kind, [one.data["id"] for one in parsed])
    if kind == "decision":
        approvals.judge_doubted(db)


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and os.access(folder, os.R_OK) and not os.listdir(folder)


def _forget(db: sqlite3.Connection, kind: Kind, names: list[str]) -> None:
    ending = PLACES[kind][1]
    if db.execute("SELECT 1 FROM problems WHERE kind = ?", (kind,)).fetchone():
        problems = [(kind, os.fsencode(name)) for name in names]
        db.executemany("DELETE FROM problems WHERE kind = ? AND name = ?", problems)
    if not db.execute("SELECT 1 FROM records WHERE kind = ?", (kind,)).fetchone():
        return
    ids = [name.removesuffix(ending) for name in names if name.isprintable()]
    ids += [unicodedata.normalize("NFC", found) for found in ids if not found.isascii()]
    rows = db.execute(
        "SELECT rowid FROM records WHERE kind = ? AND id IN (SELECT value FROM json_each(?))",
        (kind, json.dumps(ids)),
    ).fetchall()
    for table in ("records", "documents", "search"):
        db.executemany(f"DELETE FROM {table} WHERE rowid = ?", rows)
    db.executemany("DELETE FROM links WHERE record = ?", rows)


def _insert(db: sqlite3.Connection, kind: Kind, batch: list[Parsed]) -> None:
    free = "SELECT coalesce(max(rowid) + 1, :low) FROM records"
    free += " WHERE rowid BETWEEN :low AND :high"
    low, high = span_of([kind])
    (first,) = db.execute(free, {"low": low, "high": high}).fetchone()
    records, documents, texts, links = [], [], [], []
    for rowid, (data, digest, forgiven) in enumerate(batch, first):
        is_proposal = kind in ("proposal", "decision")
        content = data["payload"] if is_proposal else data
        title, tags = headline_of(kind, data), _words(content.get("tags"))
        columns = _proposal_columns(data) if is_proposal else _record_columns(kind, data)
        records.append(
            (
                rowid,
                kind,
                data["id"],
                title,
                *columns,
                keywords(tags),
                keywords(filter(None, (columns.proposer, columns.approver))),
                _text(content.get("id")) if is_proposal else None,
                digest,
                forgiven,
                same_text_checksum(title) if "claim" in (kind, columns.type) else None,
            )
        )
        documents.append((rowid, _encode(data)))
        texts.append((rowid, *map(indexable, (title, _body(data, content), " ".join(tags)))))
        links += [(rowid, field, target) for field, target in links_of(kind, data)]
    db.executemany(_INSERT, records)
    db.executemany("REPLACE INTO documents VALUES (?, ?)", documents)
    db.executemany("REPLACE INTO search(rowid, title, body, tags) VALUES (?, ?, ?, ?)", texts)
    db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", links)


def _record_columns(kind: Kind, data: dict[str, Any]) -> _Columns:
    # An unknown key may share its name with another kind's field, and it is unchecked.
    own = STORED_FIELDS[TYPES[kind]]
    known = data if len(data) == len(own) else {name: data[name] for name in own}
    created = known.get("created_at") or known["started_at"]
    scope = known.get("scope") or {}
    return _Columns(
        known.get("type") or known.get("relation"),
        known.get("status"),
        retirement(known.get("status"), known.get("superseded_by")),
        known.get("proposed_by") or known.get("agent"),
        known.get("approved_by"),
        known.get("auto_approved", False),
        data["id"] if kind == "session" else None,
        known.get("confidence"),
        _epoch(created),
        _epoch(known.get("updated_at") or created),
        _epoch(known.get("last_confirmed_at")),
        scope.get("visibility"),
        scope.get("project"),
        scope.get("agent"),
    )


def _proposal_columns(data: dict[str, Any]) -> _Columns:
    confidence, scope = data["payload"].get("confidence"), data["payload"].get("scope")
    scope = scope if isinstance(scope, dict) else {"visibility": scope}
    return _Columns(
        data["kind"],
        data["status"],
        None,
        data["proposed_by"],
        data["decided_by"],
        data["status"] == "approved" and data["decided_by"] == data["proposed_by"],
        data["session_id"],
        confidence if isinstance(confidence, float) or confidence in (0, 1) else None,
        _epoch(data["proposed_at"]),
        _epoch(data["decided_at"] or data["proposed_at"]),
        None,
        _text(scope.get("visibility")) or "project",
        _text(scope.get("project")),
        _text(scope.get("agent")),
    )


def _body(data: dict[str, Any], content: dict[str, Any]) -> str:
    parts = [content.get(name) for name in ("body", "description", "locator", "note")]
    parts += [data.get("rationale"), data.get("decision_reason"), *_words(content.get("aliases"))]
    return "\n".join(part for part in parts if isinstance(part, str))


def _epoch(stamp: str | None) -> float | None:
    return clock.parse(stamp).timestamp() if stamp else None


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _words(value: object) -> list[str]:
    return [word for word in value if isinstance(word, str)] if isinstance(value, list) else []
