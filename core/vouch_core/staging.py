"""Decisions that a person has made but not yet written. They survive a crash or a quit."""

import json
import os
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from vouch_core import userdirs
from vouch_core.errors import BadFile, VouchWarning
from vouch_core.secrets import mask
from vouch_core.storage import jsonio
from vouch_core.storage.files import MIB, write_atomically

_VERSION = 1


@dataclass(frozen=True)
class Step:
    """One decision: `verb` on the record `target`.

    `seen` is the digest of the record as it was shown. A step whose record has another digest by
    the time of writing is refused, so that nobody decides on text that they did not see.
    """

    verb: str
    target: str
    args: Mapping[str, Any] = field(default_factory=dict)
    seen: str | None = None


class Stage:
    """One person's staged steps for one store, grouped by the key press that made them."""

    def __init__(self, store: Path, desk: str, actor: str) -> None:
        self.path = userdirs.state_dir() / f"{userdirs.key_for(store / actor)}-{desk}.json"
        self._groups: list[list[Step]] = []
        self._by_target: dict[str, Step] = {}
        self._drafts: dict[str, str] = {}
        self._load()

    def __len__(self) -> int:
        return len(self._by_target)

    @property
    def steps(self) -> list[Step]:
        """The latest step for each target, in the order they were made."""
        return list(self._by_target.values())

    def step_for(self, target: str) -> Step | None:
        return self._by_target.get(target)

    def add(self, steps: Iterable[Step]) -> None:
        """Stage `steps` as one undoable group. Each hides any earlier step on its target."""
        masked = cache(mask)
        self._groups.append(
            [
                replace(step, args={**step.args, "reason": masked(reason)})
                if isinstance(reason := step.args.get("reason"), str)
                else step
                for step in steps
            ]
        )
        self._save()

    def undo(self) -> list[Step]:
        """Take back the latest group, and return it."""
        undone = self._groups.pop() if self._groups else []
        self._save()
        return undone

    def drop(self, targets: Collection[str]) -> None:
        """Forget every step on `targets`: they were written, withdrawn or overtaken."""
        gone = set(targets)
        self._groups = [[s for s in group if s.target not in gone] for group in self._groups]
        self._save()

    def draft(self, key: str) -> str:
        """Text that was half typed under `key`."""
        return self._drafts.get(key, "")

    def keep_draft(self, key: str, text: str) -> None:
        self._drafts.pop(key, None)
        if text:
            self._drafts[key] = mask(text)
        self._save()

    def _index(self) -> None:
        self._groups = [group for group in self._groups if group]
        self._by_target = {}
        for group in self._groups:
            for step in group:
                self._by_target.pop(step.target, None)
                self._by_target[step.target] = step

    def _save(self) -> None:
        self._index()
        groups = [[vars(step) for step in group] for group in self._groups]
        document = {"version": _VERSION, "groups": groups, "drafts": self._drafts}
        try:
            write_atomically(self.path, json.dumps(document).encode(), private=True)
        except OSError as error:
            message = f"staged decisions will not survive a quit: {self.path}: {error.strerror}"
            warnings.warn(message, VouchWarning, stacklevel=2)

    def _load(self) -> None:
        if not self.path.exists():
            return
        try:
            document = jsonio.read(self.path, 256 * MIB)
            if document["version"] != _VERSION:
                raise BadFile(self.path, "written by a newer vouch-tui")
            groups = [[Step(**step) for step in group] for group in document["groups"]]
            self._groups, self._drafts = groups, dict(document["drafts"])
        except (BadFile, KeyError, TypeError, ValueError) as error:
            aside = self.path.with_suffix(f".{os.urandom(3).hex()}.unreadable")
            self.path.replace(aside)
            message = f"staged decisions could not be read ({error}); the file is now {aside}"
            warnings.warn(message, VouchWarning, stacklevel=2)
        self._index()
