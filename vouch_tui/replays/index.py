"""What the palette knows of runs, without loading the workspace."""

from collections.abc import Iterable

from vouch_core.replay.results.model import shown
from vouch_tui.replays.shelf import Shelf
from vouch_tui.shell.refs import Entry, Ref
from vouch_tui.shell.session import Session


def entries(session: Session, text: str, limit: int) -> Iterable[Entry]:
    runs, _ = session.shared(Shelf).summaries()
    words = text.lower().split()
    found = [run for run in runs if all(word in run.name.lower() for word in words)]
    return [Entry(Ref("run", r.path), f"{r.name}  {shown(r.composite)}") for r in found[:limit]]
