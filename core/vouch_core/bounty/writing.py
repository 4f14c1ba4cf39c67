"""Changing cases. Each change and its audit event are written as one step."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from vouch_core import git, secrets
from vouch_core.bounty import matching
from vouch_core.bounty.case import MAX_CASE_BYTES, Case
from vouch_core.bounty.desk import BountyDesk, now
from vouch_core.bounty.folders import FOLDERS
from vouch_core.bounty.reading import Reading
from vouch_core.bounty.records import Kind, Record
from vouch_core.errors import BadFile, NotFound, Refused, VouchError, VouchWarning
from vouch_core.storage import audit, jsonio, transaction
from vouch_core.storage.files import inside, write_atomically


def _path(case_id: str, private: bool) -> str:
    return f"{FOLDERS[private]}/{case_id}.json"


class Changes:
    def __init__(self, desk: BountyDesk, pending: transaction.Transaction) -> None:
        self._desk, self._pending = desk, pending
        self._root = desk.kb.root
        self._harmless: set[str] = set()

    def put(self, case: Case) -> Case:
        """Write a case: out of git if any record asks for that, or holds a credential."""
        private = case.is_private
        if not case.private and case.facts.holds_private_work:
            _warn(f"case {case.id} holds work that is not known to be public, so it is private")
        if not private and (kind := self._credential_in(case)):
            private = True
            _warn(f"case {case.id} holds what looks like a credential ({kind}), so it is private")
        case = replace(case, private=private) if private != case.private else case
        data = case.encode()
        if len(data) > MAX_CASE_BYTES:
            raise Refused(f"case {case.id} would pass the limit of {MAX_CASE_BYTES:,} bytes")
        if private:
            ignore = inside(self._root, f"{FOLDERS[True]}/.gitignore")
            if not (self._desk.kb.keeps_local_files or ignore.exists()):
                write_atomically(ignore, b"*\n", private=True)
            if os.path.lexists(f"{self._root}/{_path(case.id, False)}"):
                self._pending.remove(_path(case.id, False))
                tracked = git.output(self._root, "ls-files", "--", _path(case.id, False))
                kept = "; git's history keeps any committed copy" if tracked else ""
                _warn(f"case {case.id} is now private{kept}")
        self._pending.write(_path(case.id, private), data, private=private)
        return case

    def _credential_in(self, case: Case) -> str | None:
        """Masking would break a record's hashes, so such a case is kept out of git instead."""
        # Cases repeat most of each other's fields, and searching is the dearest part of an import.
        fields = [text for record in case.records for text in _fields("", record.body)]
        binary = (one for one in case.facts.artifacts if one.text is None and not one.is_picture)
        fields += (one.data.decode(errors="replace") for one in binary)
        fresh = [text for text in dict.fromkeys(fields) if text not in self._harmless]
        if found := secrets.find("\n\n".join(fresh)):
            return found[0].kind
        self._harmless.update(fresh)
        return None

    def remove(self, case_id: str) -> None:
        for private in FOLDERS:
            self._pending.remove(_path(case_id, private))

    def log(self, name: str, ids: Iterable[str], data: dict[str, Any] | None = None) -> None:
        kb = self._desk.kb
        event = audit.new_event(
            f"bounty.{name}", kb.actor, ids, data, kb_id=kb.config.kb_id, reversible=False
        )
        self._pending.log(event)


@contextmanager
def changing(desk: BountyDesk, *, indexed: bool = True) -> Iterator[Changes]:
    """Lock the store, and write all of the block's changes or none.

    Bringing the index up to date looks at every case, so a block that does not read the index
    passes `indexed=False`.
    """
    if obstacle := desk.kb.write_obstacle:
        raise Refused(f"nothing was written: {obstacle}")
    desk.kb.settle()
    if indexed:
        desk.refresh()  # Outside the lock, so that a cold index makes nobody else wait.
    with transaction.transaction(desk.kb.root) as pending:
        if indexed:
            desk.index.refresh(FOLDERS.values())
        yield Changes(desk, pending)


def _fields(key: str, given: object) -> Iterator[str]:
    """Each value beside its key, since the name often gives a credential away."""
    if key == "base64":
        return
    if isinstance(given, str):
        yield f'"{key}": "{given}"'
    elif isinstance(given, dict):
        yield key
        for inner, part in given.items():
            yield from _fields(inner, part)
    elif isinstance(given, list) and all(isinstance(part, dict) for part in given):
        yield key
        for part in given:
            yield from _fields(key, part)
    elif given not in (None, True, False):
        yield f'"{key}": {json.dumps(given)}'


def _warn(message: str) -> None:
    warnings.warn(message, VouchWarning, stacklevel=3)


@dataclass
class Imported:
    """Case ids by what the import did to them, and the records that it could not place."""

    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    problems: list[VouchError] = field(default_factory=list)

    @property
    def ids(self) -> list[str]:
        return [*self.created, *self.updated, *self.unchanged]

    def __str__(self) -> str:
        counts = {"new": self.created, "updated": self.updated, "unchanged": self.unchanged}
        parts = [f"{len(ids):,} {word}" for word, ids in counts.items() if ids]
        return f"Cases: {', '.join(parts)}" if parts else "No cases found"


def import_records(
    desk: BountyDesk, reading: Reading, *, into: str | None = None, extra: Sequence[Record] = ()
) -> Imported:
    """Join what was read to its cases, or all to the case `into`. `extra` goes with each."""
    result = Imported(problems=list(reading.problems))
    with changing(desk) as changes:
        joiner = matching.Joiner(desk.index.holders, desk.read, desk.host, now())
        touched: dict[str, None] = {}
        if into is not None:
            case = desk.case(into)
            joiner.place_in(case, [*reading.records, *extra])
            touched[case.id] = None
        for place, group in reading.groups.items() if into is None else ():
            for bundle in matching.bundles([*group, *extra], desk.host):
                try:
                    touched |= dict.fromkeys(joiner.place(bundle, guarded=place in reading.guarded))
                except (Refused, BadFile) as error:
                    result.problems.append(BadFile(bundle[0].origin, str(error)))
        known = desk.index.ids()
        for case_id, changed in joiner.changed.items():
            if changed is None:
                changes.remove(case_id)
            else:
                changes.put(changed)
                (result.updated if case_id in known else result.created).append(case_id)
        result.unchanged = [case_id for case_id in touched if case_id not in joiner.changed]
        if joiner.changed:
            merged = [i for i, changed in joiner.changed.items() if changed is None and i in known]
            data = {
                "created": len(result.created),
                "updated": len(result.updated),
                "merged": merged,
            }
            changes.log("import", result.created + result.updated, data)
    return result


def attach(desk: BountyDesk, case_id: str, records: Sequence[Record], event: str) -> Case:
    """Add what GitHub, a model or a sandbox answered."""
    with changing(desk, indexed=False) as changes:
        case = desk.case(case_id)
        if (changed := case.with_records(*records)) is not case:
            changes.log(event, [case.id], {"digest": jsonio.digest([r.digest for r in records])})
            return changes.put(changed)
        return case


def detach(desk: BountyDesk, case_id: str, number: int) -> Record:
    """Take out a record, counted from 1, that was imported by mistake."""
    with changing(desk, indexed=False) as changes:
        case = desk.case(case_id)
        if not 1 <= number <= len(case.records):
            raise NotFound(f"case {case.id} has records 1 to {len(case.records)}")
        record = case.records[number - 1]
        if case.decisions or record.kind is Kind.INQUIRY:
            raise Refused("what was decided on, or asked and answered, stays on record")
        rest = tuple(kept for kept in case.records if kept is not record)
        if rest:
            changes.put(replace(case, records=rest))
        else:
            changes.remove(case.id)
        changes.log("detach", [case.id], {"kind": record.kind, "digest": record.digest})
        return record
