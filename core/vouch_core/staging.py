"""Decisions that a person has made but not yet written. They survive a crash or a quit."""

import fcntl
import json
import os
import threading
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from vouch_core import userdirs
from vouch_core.errors import BadFile, NewerFormat, NotFound, VouchError, VouchWarning, explain
from vouch_core.operations import Batch, Operation, Outcome, Overtaken, Step
from vouch_core.secrets import mask
from vouch_core.storage import jsonio
from vouch_core.storage.cache import Stamp, stamp_of
from vouch_core.storage.files import MIB, write_atomically

B_co = TypeVar("B_co", bound=Batch[Any], covariant=True)

_VERSION = 2
_MAX_BYTES = 256 * MIB


class Store(Protocol[B_co]):
    """What staged operations are written to: a knowledge base, or its bounty cases."""

    @property
    def root(self) -> Path: ...
    @property
    def actor(self) -> str: ...
    @property
    def identity(self) -> str:
        """What stays the same when `root` is renamed."""

    def parse(self, step: Step) -> Operation: ...
    def rivals(self, ids: Collection[str]) -> Collection[str]:
        """The ids of other records whose decision can clash with a decision on `ids`."""

    def preview(self, steps: Sequence[Any]) -> B_co: ...
    def apply(self, steps: Sequence[Any]) -> B_co: ...


class _Group(NamedTuple):
    """The operations of one key press. Their JSON is kept, since every save writes all groups."""

    operations: list[Operation]
    encoded: str

    @classmethod
    def of(cls, operations: list[Operation]) -> "_Group":
        return cls(operations, json.dumps([vars(one.to_step()) for one in operations]))


class StagingArea(Generic[B_co]):
    """One person's staged operations for one store. All of their windows share it."""

    def __init__(self, store: Store[B_co], name: str) -> None:
        self.store = store
        self.path = (
            userdirs.state_dir() / f"{userdirs.key_for(store.root / store.actor)}-{name}.json"
        )
        self._owner = {"identity": store.identity, "actor": store.actor}
        self._groups: list[_Group] = []
        self._drafts: dict[str, str] = {}
        self._by_record: dict[tuple[str, str], dict[str, Operation]] = {}
        self._stamp: Stamp | None = None
        self._lock = threading.RLock()
        self.operations: list[Operation] = []
        """The latest operation for each record and topic, in the order they were staged."""
        self.refresh()
        for path in self.path.parent.glob(f"*-{name}.json"):
            self._adopt_if_moved(path)

    def __len__(self) -> int:
        return len(self.operations)

    def on(self, kind: str, record_id: str) -> list[Operation]:
        """List what is staged on one record, oldest first."""
        return list(self._by_record.get((kind, record_id), {}).values())

    def refresh(self) -> None:
        """Read what another window has staged or written since."""
        with self._lock:
            if (stamp := stamp_of(self.path)) != self._stamp:
                self._groups, self._drafts = self._read(self.path) if stamp else ([], {})
                self._stamp = stamp if self.path.exists() else None
                self._index()

    def check(self, operations: Sequence[Operation]) -> list[Outcome[Any]]:
        """Preview `operations` after the staged ones that they may clash with.

        Only those are tried again, so that a key costs the same however much is staged.
        """
        replaced = set(map(_key, operations))
        ids = set().union(*(one.involved for one in operations))
        ids.update(self.store.rivals(ids))
        earlier = [one for one in self.operations if one.involved & ids]
        earlier = [one for one in earlier if _key(one) not in replaced]
        return self.store.preview([*earlier, *operations]).outcomes[len(earlier) :]

    def add(self, operations: Iterable[Operation]) -> None:
        """Stage `operations` as one group, which `undo` takes back whole."""
        masked = cache(mask)
        group = _Group.of([_with_reason_masked(one, masked) for one in operations])
        with self._changing():
            self._groups.append(group)

    def undo(self) -> list[Operation]:
        """Take back the latest group, and return it."""
        with self._changing():
            return self._groups.pop().operations if self._groups else []

    def drop(self, operations: Iterable[Step | Operation]) -> None:
        """Unstage `operations`, with those that they replaced. One staged again since stays."""
        with self._changing():
            gone = {
                _key(one)
                for one in operations
                if isinstance(one, Operation) and one in self.on(one.kind, one.target)
            }
            for position, group in enumerate(self._groups):
                kept = [one for one in group.operations if _key(one) not in gone]
                if len(kept) < len(group.operations):
                    self._groups[position] = _Group.of(kept)

    def preview(self) -> B_co:
        """Say what writing would do. This unstages nothing."""
        self.refresh()
        return self.store.preview(self.operations)

    def write(self, shown: Batch[Any]) -> None:
        """Write exactly the operations that passed the preview `shown`, or none.

        Those that it showed as outdated are unstaged, and the other refused ones stay.
        """
        if shown.passed:
            self.store.apply([outcome.step for outcome in shown.passed])
        self.drop(one.step for one in shown.outcomes if not one.error or is_outdated(one))

    def draft(self, key: str) -> str:
        """Give the text that was half typed under `key`."""
        return self._drafts.get(key, "")

    def keep_draft(self, key: str, text: str) -> None:
        with self._changing():
            self._drafts.pop(key, None)
            if text:
                self._drafts[key] = mask(text)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Lock out other windows, read their changes, and save after the block."""
        with self._lock, ExitStack() as stack:
            with suppress(OSError):  # Saving then fails too, and says why.
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                lock = stack.enter_context(self.path.with_name("staging.lock").open("a"))
                fcntl.flock(lock, fcntl.LOCK_EX)
            self.refresh()
            yield
            self._index()
            self._save()

    def _index(self) -> None:
        self._groups = [group for group in self._groups if group.operations]
        latest: dict[tuple[str, str, str], Operation] = {}
        for group in self._groups:
            for operation in group.operations:
                latest.pop(key := _key(operation), None)
                latest[key] = operation
        by_record: dict[tuple[str, str], dict[str, Operation]] = {}
        for (kind, target, topic), operation in latest.items():
            by_record.setdefault((kind, target), {})[topic] = operation
        self.operations, self._by_record = list(latest.values()), by_record

    def _save(self) -> None:
        about = {"version": _VERSION, "store": str(self.store.root), **self._owner}
        head = json.dumps(about | {"drafts": self._drafts}).removesuffix("}")
        groups = ", ".join(group.encoded for group in self._groups)
        try:
            write_atomically(self.path, f'{head}, "groups": [{groups}]}}'.encode(), private=True)
            self._stamp = stamp_of(self.path)
        except OSError as error:
            _warn(f"staged decisions will not survive a quit: {explain(error)}")

    def _read(self, path: Path) -> tuple[list[_Group], dict[str, str]]:
        try:
            document = jsonio.read(path, _MAX_BYTES)
            if document["version"] not in (1, _VERSION):
                raise NewerFormat(path)
            groups = [_Group.of(list(map(self._parse, group))) for group in document["groups"]]
            return groups, dict(document["drafts"])
        except (VouchError, KeyError, TypeError, ValueError, AttributeError) as error:
            aside = path.with_suffix(f".{os.urandom(3).hex()}.unreadable")
            path.replace(aside)
            _warn(f"staged decisions could not be read ({error}); the file is now {aside}")
            return [], {}

    def _parse(self, stored: dict[str, Any]) -> Operation:
        stored["args"].pop("base", None)  # Version 1 named the store in each step.
        return self.store.parse(Step(**stored))

    def _adopt_if_moved(self, path: Path) -> None:
        """Take over what was staged for this store at a path that no longer exists."""
        with suppress(BadFile, KeyError, TypeError, OSError):  # It is another store's to report.
            found = jsonio.read(path, _MAX_BYTES) if path != self.path else {}
            ours = all(found[key] == value for key, value in self._owner.items())
            if ours and not os.path.exists(found["store"]):
                with self._changing():
                    groups, drafts = self._read(path)
                    self._groups, self._drafts = groups + self._groups, drafts | self._drafts
                if self._stamp:
                    path.unlink()


def is_outdated(outcome: Outcome[Any]) -> bool:
    """Tell whether a step was refused because its own record has changed or is gone."""
    error = outcome.error
    return isinstance(error, Overtaken) or (
        isinstance(error, NotFound) and error.record_id == outcome.step.target
    )


def _key(operation: Operation) -> tuple[str, str, str]:
    return operation.kind, operation.target, operation.topic


def _with_reason_masked(operation: Any, masked: Callable[[str], str]) -> Any:
    reason = getattr(operation, "reason", None)
    return replace(operation, reason=masked(reason)) if reason else operation


def _warn(message: str) -> None:
    warnings.warn(message, VouchWarning, stacklevel=3)
