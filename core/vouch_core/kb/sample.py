"""The first reading of a large store: a few records at once, and the index in a child process."""

import os
from contextlib import suppress
from itertools import islice

from vouch_core import clock
from vouch_core.errors import BadFile
from vouch_core.kb.child import child_command
from vouch_core.kb.layout import PLACES, Kind, Ref
from vouch_core.kb.reader import StoreReader
from vouch_core.kb.search import Line
from vouch_core.storage.folder_index import Progress

LARGE = 3000
SIZE = 100


def first_lines(kb: StoreReader, kind: Kind) -> list[Line]:
    """Give any `SIZE` records, straight from their files, the newest of them first."""
    lines = []
    for name in _names(kb, kind, SIZE):
        with suppress(BadFile):  # Indexing reports it.
            if record := kb.read(Ref(kind, name.removesuffix(PLACES[kind][1]))):
                changed = getattr(record, "updated_at", None) or getattr(record, "created_at", None)
                lines.append(
                    Line(
                        kind=kind,
                        id=record.id,
                        title=record.headline,
                        type=getattr(record, "type", None),
                        status=getattr(record, "status", None),
                        updated=clock.parse(changed).timestamp() if changed else 0,
                        digest=record.digest,
                        unseen=False,
                    )
                )
    return sorted(lines, key=lambda line: -line.updated)


def is_large(kb: StoreReader, kind: Kind) -> bool:
    """Tell whether there are too many records of `kind` to wait for."""
    return len(_names(kb, kind, LARGE)) == LARGE


def is_indexed(kb: StoreReader, kind: Kind) -> bool:
    """Tell whether the index held any record of `kind` as of the last refresh."""
    return bool(kb.index.select("SELECT 1 FROM records WHERE kind = ? LIMIT 1", (kind,)))


def refresh(kb: StoreReader, *kinds: Kind, progress: Progress | None = None) -> None:
    """Like `kb.refresh`, but a long first reading leaves this process's interpreter to a screen."""
    for kind in kinds:
        if not is_indexed(kb, kind) and is_large(kb, kind):
            _index_in_child(kb, kind, progress)
    # If the child failed, this does its work or meets the same error.
    kb.refresh(*kinds, progress=progress)


def serve(root: str, kind: Kind) -> None:
    """The child's side: index `kind`, and print how much is done of how much."""
    StoreReader(root).refresh(kind, progress=lambda done, total: print(done, total, flush=True))


def _index_in_child(kb: StoreReader, kind: Kind, progress: Progress | None) -> None:
    from subprocess import DEVNULL, PIPE, Popen

    command = child_command(serve, kb.root, kind)
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL) as child:
        try:
            for line in child.stdout or ():
                if progress:
                    progress(*map(int, line.split()))
        finally:
            child.kill()


def _names(kb: StoreReader, kind: Kind, most: int) -> list[str]:
    try:
        with os.scandir(kb.root / PLACES[kind][0]) as entries:
            return [entry.name for entry in islice(entries, most)]
    except OSError:
        return []
