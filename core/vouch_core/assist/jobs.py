"""The durable queue. One commit of one pull request is one job, however often it is announced."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from vouch_core import clock
from vouch_core.assist.home import make_private
from vouch_core.errors import BadFile, NewerFormat

State = Literal["queued", "running", "succeeded", "deferred", "skipped", "failed"]
Source = Literal["webhook", "poll"]

# A job that was running at this many deaths of the service may be their cause.
MAX_INTERRUPTIONS = 5

_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS jobs(
    id TEXT PRIMARY KEY, repository TEXT, number INTEGER, head TEXT, state TEXT, note TEXT,
    interruptions INTEGER, created_at TEXT, source TEXT
);
CREATE INDEX IF NOT EXISTS jobs_by_state ON jobs(state);
CREATE TABLE IF NOT EXISTS deliveries(key TEXT PRIMARY KEY);
PRAGMA user_version = {_VERSION};
COMMIT
"""


class Job(NamedTuple):
    id: str
    repository: str
    number: int
    head: str
    state: State
    note: str
    interruptions: int
    created_at: str
    source: Source

    @property
    def pull(self) -> str:
        return f"{self.repository}#{self.number}"


def job_id(repository: str, number: int, head: str) -> str:
    return hashlib.sha256(f"{repository.lower()}#{number}@{head}".encode()).hexdigest()[:16]


class Jobs:
    """Each method is one transaction, on disk when it returns. Safe to share between threads."""

    def __init__(self, service_folder: Path) -> None:
        self.path = service_folder / "jobs.db"

    def add(
        self,
        repository: str,
        number: int,
        head: str,
        source: Source,
        deliveries: Iterable[str] = (),
    ) -> bool:
        """Queue a job, unless it or any of `deliveries` is known. A skipped one comes back."""
        key = job_id(repository, number, head)
        with self._writing() as db:
            remember = "INSERT OR IGNORE INTO deliveries VALUES (?)"
            if 0 in [db.execute(remember, (delivery,)).rowcount for delivery in deliveries]:
                return False
            if source == "webhook":
                db.execute("UPDATE jobs SET source = 'webhook' WHERE id = ?", (key,))
            return bool(
                db.execute(
                    "INSERT INTO jobs VALUES (?, ?, ?, ?, 'queued', '', 0, ?, ?) ON CONFLICT (id)"
                    " DO UPDATE SET state = 'queued', note = '' WHERE state = 'skipped'",
                    (key, repository, number, head, clock.stamp(), source),
                ).rowcount
            )

    def claim(self, *, polled_too: bool = True, not_yet: Iterable[str] = ()) -> Job | None:
        """The next queued job, now marked as running: webhooks' first, and the oldest first."""
        with self._writing() as db:
            rows = db.execute(
                "UPDATE jobs SET state = 'running' WHERE rowid = (SELECT rowid FROM jobs"
                " WHERE state = 'queued' AND (source = 'webhook' OR ?)"
                " AND id NOT IN (SELECT value FROM json_each(?))"
                " ORDER BY source = 'poll', rowid LIMIT 1) RETURNING *",
                (polled_too, json.dumps(list(not_yet))),
            ).fetchall()
        return Job(*rows[0]) if rows else None

    def came_later(self, job: Job, head: str) -> bool:
        """Tell whether a webhook announced `head` of the same pull request after `job`."""
        with self._writing() as db:
            query = (
                "SELECT 1 FROM jobs WHERE id = ? AND source = 'webhook'"
                " AND rowid > (SELECT rowid FROM jobs WHERE id = ?)"
            )
            other = job_id(job.repository, job.number, head)
            return bool(db.execute(query, (other, job.id)).fetchall())

    def finish(self, job: Job, state: State, note: str = "") -> None:
        with self._writing() as db:
            db.execute("UPDATE jobs SET state = ?, note = ? WHERE id = ?", (state, note, job.id))

    def move(self, old: State, new: State, note: str = "") -> int:
        """Give every job in one state another, and say how many there were."""
        with self._writing() as db:
            query = "UPDATE jobs SET state = ?, note = ?, interruptions = 0 WHERE state = ?"
            return db.execute(query, (new, note, old)).rowcount

    def recover(self) -> None:
        """Queue what was running when the service last died. Only a starting service may ask."""
        with self._writing() as db:
            db.execute(
                "UPDATE jobs SET interruptions = interruptions + 1,"
                " state = iif(interruptions + 1 < :most, 'queued', 'failed'),"
                " note = iif(interruptions + 1 < :most, '', 'the service kept dying in it')"
                " WHERE state = 'running'",
                {"most": MAX_INTERRUPTIONS},
            )

    def all(self) -> list[Job]:
        """Newest first. Nothing is created by looking."""
        if not self.path.exists():
            return []
        with self._writing() as db:
            return [Job(*row) for row in db.execute("SELECT * FROM jobs ORDER BY rowid DESC")]

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        if not self.path.exists():
            make_private(self.path.parent)
            self.path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(self.path, timeout=8, isolation_level=None)) as db:
                version = db.execute("PRAGMA user_version").fetchone()[0]
                if version > _VERSION:
                    raise NewerFormat(self.path)
                if not version:
                    db.executescript(_SCHEMA)
                db.execute("BEGIN IMMEDIATE")
                with db:
                    yield db
        except sqlite3.OperationalError as error:
            raise BadFile(self.path, str(error)) from None
        except sqlite3.DatabaseError as error:
            raise BadFile(self.path, f"{error}; move it away to start an empty queue") from None
