"""What the rows of several lists share."""

from rich.text import Text

from vouch_core import clock
from vouch_core.kb.store import KnowledgeBase
from vouch_tui.shell import draw
from vouch_tui.shell.session import Session

SENTENCE_SHARE = 0.55
"""The list's share of the width where a row is a sentence."""


def repository(session: Session, kb: KnowledgeBase, width: int) -> Text:
    """A column that names the row's repository, if several are open."""
    if len(session.bases) < 2:
        return Text()
    longest = max(len(base.name) for base in session.bases)
    return draw.cell((kb.name, "info"), min(longest, 14, width // 5)) + " "


def age(epoch: float) -> tuple[str, str]:
    """A column without seconds: rows are drawn at different moments, so those would disagree."""
    is_new = clock.now().timestamp() - epoch < 60
    return f"{'now' if is_new else clock.age(epoch):>4}", "muted"


def session_topic(title: str, kb: KnowledgeBase) -> str:
    """A captured page's title, without the words that every such title in `kb` has."""
    return title.removeprefix("session: ").removesuffix(f" [{kb.name}]")
