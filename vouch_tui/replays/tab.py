"""The tab's count and palette entries."""

from collections.abc import Iterator
from contextlib import suppress

from vouch_core.errors import VouchError
from vouch_tui.replays.draft_files import DraftFiles
from vouch_tui.shell.refs import Link, PaletteEntry, Reminder
from vouch_tui.shell.session import Session


def waiting(session: Session) -> int:
    return len(_drafts(session))


def reminders(session: Session) -> Iterator[Reminder]:
    """Say which view the tab's count is of."""
    if count := waiting(session):
        yield Reminder("", "Drafts", count)


def entries(session: Session, text: str, limit: int) -> Iterator[PaletteEntry]:
    from vouch_core.replay.results.model import shown
    from vouch_tui.replays.result_files import ResultFiles

    runs, _ = session.shared(ResultFiles).summaries()
    known = [
        PaletteEntry(Link("run", run.path), f"{run.name}  {shown(run.composite)}") for run in runs
    ]
    words = text.lower().split()
    return (e for e in (*_drafts(session), *known) if all(w in e.label.lower() for w in words))


def _drafts(session: Session) -> list[PaletteEntry]:
    # Wrong settings are reported in the Drafts view, and should not nag in every other.
    with suppress(VouchError):
        drafts = session.shared(DraftFiles).waiting()
        return [PaletteEntry(Link("draft", d.id), f"#{d.number} {d.title}") for d in drafts]
    return []
