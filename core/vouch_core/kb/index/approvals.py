"""Mark the recalled records whose present wording nobody is on record as having approved.

The audit log is the record. Only where it leaves a doubt is `decided/` read as well.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from vouch_core import clock
from vouch_core.kb.audit.log_reader import Event
from vouch_core.kb.layout import STARTERS
from vouch_core.kb.records import EXPIRER
from vouch_core.kb.visibility import Doubt, retirement
from vouch_core.storage import audit
from vouch_core.text import encodable

_WORDS = {"claim": ("text",), "page": ("title", "body"), "entity": ("name", "description")}
KINDS = tuple(_WORDS)

_APPROVING = {
    **{f"proposal.{kind}.approve": kind for kind in KINDS},
    **{f"{kind}.pin": kind for kind in KINDS},
    "claim.confirm": "claim",
}
_ENDINGS = (b'.approve"', b'.reject"', b'.confirm"', b'.pin"', b'.redact"')
_RECORDS = """
SELECT records.rowid, records.id, title, doubt, iif(kind = 'claim', NULL, data)
FROM json_each(:ids) AS wanted CROSS JOIN records ON kind = :kind AND records.id = wanted.value
CROSS JOIN documents ON documents.rowid = records.rowid WHERE retired IS NULL OR doubt IS NOT NULL
"""
_LOGGED = "SELECT proposal, wording, proposal IN rejections FROM approvals WHERE record = ?"
_ALL_LOGGED = "SELECT *, proposal IN rejections FROM approvals"
_DOCUMENT = "SELECT data FROM documents WHERE rowid = ?"


def text_of(kind: str, content: Mapping[str, Any]) -> str:
    """Give the words of a record, or of the payload that proposes one."""
    return "\n".join(str(content.get(name) or "") for name in _WORDS[kind])


def wording(text: str) -> str:
    """Give the digest that the log keeps of the words that were approved."""
    import hashlib

    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:24]


def read_log(db: sqlite3.Connection, root: Path) -> None:
    """Note the decisions that were appended, or all if the log was rewritten, and judge anew."""
    offset, checksum = db.execute("SELECT size, checksum FROM log_read").fetchone() or (0, 0)
    before = None
    if _checksum(root, offset) != checksum:
        offset, checksum, before = 0, 0, set(db.execute(_ALL_LOGGED))
        db.execute("DELETE FROM approvals")
        db.execute("DELETE FROM rejections")
    approved: list[tuple[str, ...]] = []
    rejected: list[str] = []
    for chunk in audit.chunks(root, offset):
        for event in _decisions(chunk):
            approved += _approvals_in(event)
            if event.name.startswith("proposal.") and event.name.endswith(".reject"):
                rejected += map(_storable, event.objects[:1])
        # A last line with no end may still grow, so it is read again next time.
        whole = chunk[: chunk.rfind(b"\n") + 1]
        offset, checksum = offset + len(whole), zlib.crc32(whole, checksum)
        if whole != chunk:
            break
    rows = ((_key(kind, found), *rest) for kind, found, *rest in approved)
    db.executemany("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?)", rows)
    db.executemany("INSERT OR IGNORE INTO rejections VALUES (?)", zip(rejected))
    db.execute("REPLACE INTO log_read VALUES (1, ?, ?)", (offset, checksum))
    if before is not None:
        _judge_keys(db, {key for key, *_ in before.symmetric_difference(db.execute(_ALL_LOGGED))})
        return
    for kind in KINDS:
        judge(db, kind, list({found for of_kind, found, _, _ in approved if of_kind == kind}))
    if rejected:
        overruled = db.execute("SELECT record FROM approvals WHERE +proposal IN rejections")
        _judge_keys(db, {key for (key,) in overruled})


def _key(kind: str, record_id: str) -> int:
    """The log keeps the old id of a redacted record, and this cache must not."""
    name = f"{kind}/{record_id}".encode()
    return zlib.crc32(name) << 31 ^ zlib.crc32(name[::-1])


def _judge_keys(db: sqlite3.Connection, keys: set[int]) -> None:
    for kind in KINDS if keys else ():
        ids = db.execute("SELECT id FROM records WHERE kind = ?", (kind,))
        judge(db, kind, [found for (found,) in ids if _key(kind, found) in keys])


def judge_doubted(db: sqlite3.Connection) -> None:
    """Look again at the records that the log leaves in doubt, since `decided/` has changed."""
    doubted = db.execute("SELECT kind, id FROM records WHERE doubt IS NOT NULL").fetchall()
    for kind in KINDS:
        judge(db, kind, [found for of_kind, found in doubted if of_kind == kind])


def judge(db: sqlite3.Connection, kind: str, ids: list[str]) -> None:
    """Set `doubt` for these records, and with it the columns that recall and search act on."""
    if not ids:
        return
    decided, changed = _Decided(db, kind), []
    rows = db.execute(_RECORDS, {"kind": kind, "ids": json.dumps(ids)})
    for rowid, found, title, was, data in rows:
        text = text_of(kind, json.loads(data)) if data else title
        logged = db.execute(_LOGGED, (_key(kind, found),)).fetchall()
        doubt = _doubt(found, text, logged, decided)
        if kind == "entity" and doubt == "unrecorded":
            doubt = None  # An entity has no rank in recall to lose.
        if doubt != was:
            changed.append((rowid, doubt))
    for rowid, doubt in changed:
        _mark(db, kind, rowid, doubt)
    if changed:
        db.execute("UPDATE judged SET times = times + 1")


class _Decided:
    """What `decided/` says, as of the last refresh."""

    def __init__(self, db: sqlite3.Connection, kind: str) -> None:
        self._db, self._kind = db, kind
        self._rejected: set[str] | None = None

    def approves(self, record_id: str, digest: str) -> bool:
        return digest in self._wordings("status = 'approved' AND subject = ?", record_id)

    def rejects(self, digest: str) -> bool:
        if self._rejected is None:
            self._rejected = self._wordings("status = 'rejected' AND approver != ?", EXPIRER)
        return digest in self._rejected

    def _wordings(self, condition: str, *values: str) -> set[str]:
        sql = "SELECT json_extract(data, '$.payload') FROM records JOIN documents USING (rowid)"
        sql += f" WHERE +kind = 'decision' AND type = ? AND {condition}"
        rows = self._db.execute(sql, (self._kind, *values))
        return {wording(text_of(self._kind, json.loads(payload))) for (payload,) in rows}


def _doubt(
    record_id: str, text: str, logged: list[tuple[str, str, bool]], decided: _Decided
) -> Doubt | None:
    digest = wording(text)
    standing = [(proposal, words) for proposal, words, rejected in logged if not rejected]
    if any(words == digest for _, words in standing):
        return None
    if len(standing) < len(logged) and not any(proposal for proposal, _ in standing):
        return "rejected"
    from vouch_core.kb.steering import steers_agent

    steers = steers_agent(text)
    # vouch, and earlier releases of ours, log an approval without its wording.
    if record_id in STARTERS or any(not words for _, words in standing):
        if not steers:
            return None
        return "decided" if decided.approves(record_id, digest) else "withheld"
    if not standing and decided.approves(record_id, digest):
        return "withheld" if steers else "decided"
    return "rejected" if decided.rejects(digest) else "withheld" if steers else "unrecorded"


def _mark(db: sqlite3.Connection, kind: str, rowid: int, doubt: Doubt | None) -> None:
    data = json.loads(db.execute(_DOCUMENT, (rowid,)).fetchone()[0])
    claim, unseen = data if kind == "claim" else {}, doubt not in (None, "decided")
    confirmed = None if unseen else claim.get("last_confirmed_at")
    retired = retirement(data.get("status"), claim.get("superseded_by"))
    db.execute(
        "UPDATE records SET (doubt, auto_approved, confirmed, retired) = (?, ?, ?, ?)"
        " WHERE rowid = ?",
        (
            doubt,
            unseen or claim.get("auto_approved", False),
            confirmed and clock.parse(confirmed).timestamp(),
            retired or (doubt if doubt in ("withheld", "rejected") else None),
            rowid,
        ),
    )


def _checksum(root: Path, size: int) -> int | None:
    """Give the checksum of the log's first `size` bytes, or None if it is shorter."""
    found = 0
    for chunk in audit.chunks(root) if size else ():
        found, size = zlib.crc32(chunk[:size], found), size - len(chunk)
        if size <= 0:
            break
    return found if size <= 0 else None


def _decisions(chunk: bytes) -> Iterator[Event]:
    lines = audit.lines_with(chunk, _ENDINGS)
    return (Event.of(raw) for raw in map(audit.parse_line, lines) if raw and not raw.get("dry_run"))


def _approvals_in(event: Event) -> Iterator[tuple[str, ...]]:
    """Give the kind, id, proposal and wording of each record that the event approves."""
    if (kind := _APPROVING.get(event.name)) and (ids := event.objects):
        proposal = ids[0] if len(ids) > 1 else ""
        yield kind, *map(_storable, (ids[-1], proposal, event.data.get("wording") or ""))
    if event.name.endswith(".redact") and isinstance(reworded := event.data.get("wordings"), dict):
        for ref, digest in reworded.items():
            kind, _, found = _storable(ref).partition("/")
            yield kind, found, "", _storable(digest)


def _storable(value: object) -> str:
    return encodable(str(value))
