"""Keep the local files in step with what git, vouch and other worktrees have done."""

import json
import os
import warnings
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from vouch_core.errors import BadFile, VouchWarning, explain
from vouch_core.kb.layout import PLACES, SHARED, files_of, is_safe_id
from vouch_core.kb.reader import StoreReader
from vouch_core.storage import local

MAX_COPIED_BYTES = 64 * 1024 * 1024

_MEMO = ".tui/linked"
_WATCHED = (
    *(f"{local.LINK}/{name}" for name in ("proposed", *local.MIXED)),
    *local.MIXED,
    SHARED,
    local.STASH,
)
_CITED_BY_PENDING = """
SELECT DISTINCT cited.value FROM records JOIN documents USING (rowid), json_each(data, ?) AS cited
WHERE kind = 'proposal' AND cited.type = 'text'
"""
_CITED_BY_APPROVED = """
SELECT DISTINCT target FROM links JOIN records ON records.rowid = record
WHERE target IN (SELECT value FROM json_each(?)) AND +kind IN ('claim', 'page', 'relation')
"""


def settle(kb: StoreReader, *, to_write: bool = False) -> None:
    """Restore the links, and act on changes by others. It costs a few `stat`s if there are none."""
    root = str(kb.root)
    if (linked := local.is_linked(root)) and _read_memo(root) == _state(root):
        return
    if not os.access(root, os.W_OK) or (not to_write and _is_unused(root)):
        return
    from vouch_core.storage import linking

    try:
        if not linked:
            linking.attach(root)
        # Whoever holds the lock is writing, and a reader must not wait for that.
        with suppress(BlockingIOError), linking.locked(root, wait=not linked):
            _catch_up(kb, just_moved=not linked)
    except (BadFile, OSError) as error:
        message = f"the queue is not safe from git yet: {explain(error)}"
        warnings.warn(message, VouchWarning, stacklevel=2)


def after_write(kb: StoreReader, cited: Collection[str]) -> None:
    """Copy what new proposals have `cited`, and renew the links. The caller holds the lock."""
    from vouch_core.storage import linking
    from vouch_core.storage.files import private_folder

    if kb.keeps_local_files:
        _keep_copies(kb, _files_cited(kb, cited))
        with os.scandir(kb.root / local.LINK / "proposed") as queue:
            if next(queue, None) is None:
                linking.drop_copies(kb.root)
        linking.link_files(kb.root)
    memo = private_folder(kb.root) / os.path.basename(_MEMO)
    memo.unlink(missing_ok=True)
    memo.write_text(_state(str(kb.root)))


def _is_unused(root: str) -> bool:
    """Tell whether nothing waits, as in a fresh clone, which reading leaves as it is."""
    folder = local.folder_of(root)
    if any(_names(Path(root, name)) for name in (*local.FOLDERS, SHARED)):
        return False
    if folder is None or os.path.isdir(folder) or os.path.islink(f"{root}/{local.LINK}"):
        return folder is None and local.is_linked(root)
    from vouch_core.storage import linking

    return not linking.is_excluded(root)


def _files_cited(kb: StoreReader, ids: Collection[str]) -> list[str]:
    if not ids:
        return []
    from vouch_core.kb.changeset import ChangeSet

    return ChangeSet(kb).files_cited(ids)


def _catch_up(kb: StoreReader, *, just_moved: bool) -> None:
    from vouch_core.storage import linking

    # git keeps no empty folder, and vouch fails in mid-approval without one.
    for folder, _ in PLACES.values():
        if not os.path.lexists(kb.root / folder):
            (kb.root / folder).mkdir(exist_ok=True)
    _receive_shared(kb)
    if kb.keeps_local_files:
        linking.link_files(kb.root)
        _publish_approved(kb)
        kb.index.refresh(["proposal"])
        cited: list[str] = []
        for field in ("$.payload.evidence", "$.payload.sources"):
            cited += [one for (one,) in kb.index.select(_CITED_BY_PENDING, (field,))]
        _keep_copies(kb, files := _files_cited(kb, cited))
        if just_moved:
            _withhold_unapproved(kb, files)
    after_write(kb, ())


def _publish_approved(kb: StoreReader) -> None:
    """vouch approves a record without knowing that its sources are only links."""
    from vouch_core.storage import linking

    linked = [
        one
        for kind, name in (("source", "sources"), ("evidence", "evidence"))
        for file in _names(kb.root / local.LINK / name)
        if is_safe_id(one := file.removesuffix(".yaml"))
        and linking.is_link(kb.root, files_of(kind, one)[0])
    ]
    if not linked:
        return
    rows = kb.index.select(_CITED_BY_APPROVED, (json.dumps(linked),), ("claim", "page", "relation"))
    for path in _files_cited(kb, [one for (one,) in rows]):
        if linking.is_link(kb.root, path):
            linking.replace_file(kb.root, path, (kb.root / path).read_bytes())


def _withhold_unapproved(kb: StoreReader, files: Collection[str]) -> None:
    """Take out of git's sight the new files that vouch or 0.1.0 added for pending proposals."""
    from vouch_core import git
    from vouch_core.kb.index import queries
    from vouch_core.storage import linking

    if all(linking.is_link(kb.root, path) for path in files):
        return
    listing = ("ls-files", "-z", "--others", "--exclude-standard", "sources", "evidence")
    new = os.fsdecode(git.output(kb.root, *listing) or b"").split("\0")
    if not (waiting := set(new).intersection(files)):
        return
    # A source may be cited through any of its receipts.
    ids = {path.split("/")[1].removesuffix(".yaml") for path in waiting}
    kb.index.refresh(["evidence", "claim", "page", "relation"])
    ids |= {ref.id for one in ids for ref, _ in queries.referrers(kb, one)}
    wanted = [one for (one,) in kb.index.select(_CITED_BY_APPROVED, (json.dumps(list(ids)),))]
    for shared in (one for one in kb.pending() if one.shared):
        wanted += [*shared.payload.get("evidence", ()), *shared.payload.get("sources", ())]
    for path in waiting.difference(_files_cited(kb, list(map(str, wanted)))):
        copy = kb.root / local.LINK / path
        if copy.is_file() and copy.read_bytes() == (kb.root / path).read_bytes():
            linking.replace_file(kb.root, path, None)


def _keep_copies(kb: StoreReader, files: Collection[str]) -> None:
    """A proposal must find its sources on every branch, and after `git clean`."""
    from vouch_core.storage.files import inside, read_bytes, write_atomically

    for path in files:
        if not os.path.lexists(copy := kb.root / local.LINK / path):
            with suppress(BadFile):
                write_atomically(copy, read_bytes(inside(kb.root, path), MAX_COPIED_BYTES))


def _receive_shared(kb: StoreReader) -> None:
    """Queue the proposals that git has brought, and drop those whose decision it has brought."""
    from vouch_core.storage.files import MIB, inside, read_bytes, unlinked, write_atomically

    queued, decided = _names(kb.root / "proposed"), kb.root / "decided"
    for name in set(_names(kb.root / SHARED)).difference(queued):
        if name.endswith(".yaml") and not os.path.lexists(decided / name):
            try:
                data = read_bytes(inside(kb.root, f"{SHARED}/{name}"), 4 * MIB)
                write_atomically(unlinked(kb.root, "proposed") / name, data)
            except BadFile as error:
                warnings.warn(f"not queued: {error}", VouchWarning, stacklevel=2)
    for name in queued:
        if os.path.lexists(f"{decided}/{name}"):
            from vouch_core.kb.records import Proposal

            with suppress(BadFile):
                if getattr(kb.get(Proposal, name.removesuffix(".yaml")), "shared", False):
                    (unlinked(kb.root, "proposed") / name).unlink()


def _names(folder: Path) -> list[str]:
    return os.listdir(folder) if folder.is_dir() else []


def _state(root: str) -> str:
    """Give a text that changes when a file is added to or removed from a watched folder."""
    stamps = []
    for name in _WATCHED:
        with suppress(OSError):
            status = os.stat(f"{root}/{name}")
            stamps.append(f"{name} {status.st_ino} {status.st_ctime_ns}\n")
    return "".join(stamps)


def _read_memo(root: str) -> str | None:
    if not os.path.isfile(memo := f"{root}/{_MEMO}"):
        return None
    with open(memo, encoding="ascii", errors="replace") as file:
        return file.read(4096)
