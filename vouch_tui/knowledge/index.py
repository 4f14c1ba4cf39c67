"""Palette entries."""

from collections.abc import Iterator

from vouch_core.kb import search
from vouch_tui.knowledge.library import Library
from vouch_tui.shell.refs import Entry, Ref
from vouch_tui.shell.session import Session


def entries(session: Session, text: str, limit: int) -> Iterator[Entry]:
    for kb in session.bases:
        Library.of(session, kb).check(*search.SEARCHED, "source")
        for kind, record_id, title in search.lookup(kb, text, limit):
            yield Entry(Ref(kind, record_id, str(kb.project_dir)), title)
