"""List the proposals that a person rejected, without the cost of indexing every decision."""

import os
import sqlite3
import warnings
from pathlib import Path

from vouch_core.errors import BadFile, VouchWarning
from vouch_core.kb.codec import MAX_RECORD_BYTES, Reader
from vouch_core.kb.layout import PLACES
from vouch_core.kb.records import EXPIRER, headline_of
from vouch_core.storage.files import read_bytes
from vouch_core.text import same_text_checksum


def update(db: sqlite3.Connection, root: Path, changed: list[str], removed: list[str]) -> None:
    """The rows hold no text, so a redaction leaves nothing behind in them."""
    folder, reader = root / PLACES["decision"][0], Reader(root, "decision")
    db.executemany("DELETE FROM rejected WHERE name = ?", zip(map(os.fsencode, changed + removed)))
    for name in changed:
        try:
            # Most decisions are approvals, which need no parsing.
            raw = read_bytes(f"{folder}/{name}", MAX_RECORD_BYTES)
            if b"rejected" not in raw.replace(b"\0", b"").lower():
                continue
            data, digest, _ = reader.parse(name)
        except BadFile as error:
            warnings.warn(f"skipped {error}", VouchWarning, stacklevel=1)
            continue
        if data["status"] == "rejected" and data["decided_by"] != EXPIRER:
            same_text = same_text_checksum(headline_of("decision", data))
            row = os.fsencode(name), data["id"], digest, same_text
            db.execute("INSERT INTO rejected VALUES (?, ?, ?, ?)", row)
