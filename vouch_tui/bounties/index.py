"""The tab's count and palette entries."""

from collections.abc import Iterator

from vouch_core.bounty.desk import BountyDesk, now
from vouch_tui.shell.refs import Entry, Ref
from vouch_tui.shell.session import Session


def waiting(session: Session) -> int:
    if not session.bases:
        return 0
    desk = BountyDesk(session.base)
    desk.refresh()
    return desk.index.count_open(now())


def entries(session: Session, text: str, limit: int) -> Iterator[Entry]:
    if session.bases:
        index = BountyDesk(session.base).index
        for row in index.rows(text, "deadline", now(), typing=True, limit=limit):
            yield Entry(Ref("case", row.id), row.title)
