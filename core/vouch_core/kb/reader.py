"""Read a `.vouch` folder. The rules need only this half of `KnowledgeBase`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from vouch_core import ids
from vouch_core.errors import BadFile, NoKnowledgeBase, NotFound
from vouch_core.kb import discovery
from vouch_core.kb.config import Config, Viewer
from vouch_core.kb.index.schema import Index, UnreadableRecord
from vouch_core.kb.layout import (
    HANDLE_LENGTH,
    KINDS,
    PLACES,
    SCHEMA_VERSION,
    Kind,
    Ref,
    handle,
    is_safe_id,
    path_of,
    shared_path,
)
from vouch_core.storage import local
from vouch_core.storage.folder_index import Progress

# Warm reads are a few SQL queries, so whatever parses or writes records is imported on use.
if TYPE_CHECKING:
    from vouch_core.kb.records import Proposal, Record

    R = TypeVar("R", bound=Record)

# Documents that are parsed together share their keys.
_PARSED_AT_ONCE = 100


class StoreReader:
    """Every method answers from the files as they are now. Safe to share between threads."""

    def __init__(
        self, root: str | os.PathLike[str], *, actor: str | None = None, read_only: bool = False
    ) -> None:
        self.root = Path(discovery.resolved(root))
        if not self.root.is_dir():
            raise NoKnowledgeBase(f"{root} is not a folder; run `vouch-tui init`")
        self._actor = actor
        self.read_only = read_only
        self.index = Index(self.root)

    @property
    def actor(self) -> str:
        return self._actor or discovery.current_actor()

    @property
    def by_agent(self) -> bool:
        """Whether this process runs in an agent's shell, so that no person decides in it."""
        return not self._actor and discovery.agent_shell() is not None

    @property
    def keeps_local_files(self) -> bool:
        """Whether it has a folder inside git's for what no person has approved."""
        return os.path.islink(f"{self.root}/{local.LINK}") and local.is_linked(str(self.root))

    @property
    def folders(self) -> list[Path]:
        """The folders to watch for changes. Links inside them need not be followed."""
        linked = (self.root / name for name in ("proposed", "bounties/private"))
        return [self.root.resolve(), *(one.resolve() for one in linked if one.is_symlink())]

    @property
    def project_dir(self) -> Path:
        return self.root.parent

    @property
    def name(self) -> str:
        return self.project_dir.name

    @property
    def identity(self) -> str:
        """What stays the same when the project is renamed."""
        with suppress(BadFile):
            if kb_id := self.config.kb_id:
                return kb_id
        return str(self.root.stat().st_ino)

    @property
    def config(self) -> Config:
        return self.index.config()

    @property
    def write_obstacle(self) -> str | None:
        """Why nothing can be written here, if so."""
        if self.read_only:
            return "the knowledge base was opened read-only"
        if not self.root.is_dir():
            return f"{self.root} is gone"
        if (version := self._newer_version()) is not None:
            return f"{self.root} has format {version!r}, from a newer vouch; upgrade to write to it"
        return None if os.access(self.root, os.W_OK) else f"{self.root} is read-only"

    def _newer_version(self) -> str | None:
        if not os.path.isfile(path := f"{self.root}/schema_version"):
            return None
        version = local.first_line(path).lstrip("\ufeff")[:20]
        parts = [int(part) for part in version.split(".") if part.isdecimal()]
        return version if parts > list(SCHEMA_VERSION) else None

    def viewer(self, project: str | None = None, agent: str | None = None) -> Viewer:
        return Viewer.resolve(self.config, project, agent)

    def refresh(self, *kinds: Kind, progress: Progress | None = None) -> bool:
        """Bring the index up to date for `kinds` (default: all). True if anything had changed."""
        return self.index.refresh(kinds or KINDS, progress)

    def problems(self, *kinds: Kind, check: bool = True) -> list[UnreadableRecord]:
        """List the unreadable files of `kinds` (default: all); without `check`, as last seen."""
        if check:
            self.refresh(*kinds)
        return self.index.problems(kinds or KINDS)

    def exists(self, kind: Kind, record_id: str) -> bool:
        return is_safe_id(record_id) and os.path.lexists(f"{self.root}/{path_of(kind, record_id)}")

    def is_shared(self, proposal_id: str) -> bool:
        """Tell whether the proposal is in the folder that git carries to other clones."""
        return os.path.lexists(f"{self.root}/{shared_path(proposal_id)}")

    def read(self, ref: Ref) -> Record | None:
        """One record, straight from its file. Raises `BadFile` if that is unreadable."""
        from vouch_core.kb import codec

        if not self.exists(*ref):
            return None
        parsed = codec.Reader(self.root, ref.kind).parse(ref.id + PLACES[ref.kind][1])
        return codec.to_record(ref.kind, parsed)

    def get(self, shape: type[R], record_id: str) -> R | None:
        """`read`, typed: `kb.get(Claim, "merge-bar")`."""
        record = self.read(Ref(shape.KIND, record_id))
        return record if isinstance(record, shape) else None

    def records(self, shape: type[R], *, tagged: str = "") -> Iterator[R]:
        """Every readable record of one type, by id; or only those with a tag that starts so."""
        from vouch_core.kb.records import from_dict

        sql = "SELECT data, digest FROM records JOIN documents USING (rowid)"
        sql += " WHERE kind = ? AND instr(tags, char(10) || ?) ORDER BY id"
        rows = self.index.select(sql, (shape.KIND, tagged), keys=[shape.KIND])
        rows.reverse()
        while some := [rows.pop() for _ in range(min(len(rows), _PARSED_AT_ONCE))]:
            documents = json.loads(f"[{','.join(data for data, _ in some)}]")
            for data, (_, digest) in zip(documents, some, strict=True):
                yield from_dict(shape, data, digest)

    def pending(self) -> list[Proposal]:
        from vouch_core.kb.records import Proposal

        return [proposal for proposal in self.records(Proposal) if proposal.status == "pending"]

    def resolve(self, typed: str, *kinds: Kind) -> Ref:
        """The one record whose id is, or starts with, `typed`. Raises `NotFound`.

        `page/ID` picks the page where a claim has the same id. A proposal also answers to the
        start of the hex digits that end its id, and a claim, page or entity to its handle.
        """
        if typed[:1] + typed[-1:] == "[]":
            typed = typed[1:-1]
        if named := [kind for kind in kinds if typed.startswith(f"{kind}/")]:
            typed, kinds = typed.partition("/")[2], tuple(named)
        for kind in kinds:
            if self.exists(kind, typed):
                return Ref(kind, typed)
        for kind in kinds:
            if found := ids.only_match(typed, self._abbreviated(kind, typed)):
                return Ref(kind, found)
        names = [kind for kind in kinds if kind != "decision" or "proposal" not in kinds]
        raise NotFound(f"{' or '.join(names)} {typed} not found")

    def _abbreviated(self, kind: Kind, typed: str) -> list[str]:
        folder, ending = PLACES[kind]
        names = os.listdir(self.root / folder) if (self.root / folder).is_dir() else []
        names = [name for name in names if name[0] != "."]
        known = (
            names if kind == "source" else [n[: -len(ending)] for n in names if n.endswith(ending)]
        )
        by_tail = kind in ("proposal", "decision")
        by_handle = len(typed) == HANDLE_LENGTH and kind in ("claim", "page", "entity")
        return [
            found
            for found in known
            if found.startswith(typed)
            or (by_tail and found.rpartition("-")[2].startswith(typed))
            or (by_handle and handle(found) == typed)
        ]
