"""An agent's memory: only what was approved and live at each freeze."""

import warnings
from datetime import datetime
from itertools import chain, islice
from pathlib import Path

from vouch_core import secrets
from vouch_core.errors import NoKnowledgeBase, VouchWarning
from vouch_core.kb import discovery
from vouch_core.kb.index import queries
from vouch_core.kb.layout import STARTERS
from vouch_core.kb.store import KnowledgeBase
from vouch_core.recall.candidates import Candidates, Item
from vouch_core.recall.ranking import rank
from vouch_core.recall.timeline import Timeline
from vouch_core.replay.running.play import Game
from vouch_core.replay.running.vanguarstew_memory import VanguarstewStore
from vouch_core.replay.situation import Recalled, Recollection
from vouch_core.storage import jsonio

MOST_ITEMS = 50
_ITEM_CHARACTERS = 1200
_QUERY_COMMITS = 20


class Memory:
    def __init__(self, store: Path, project: str = "") -> None:
        """`store` is a knowledge base, or the file of vanguarstew's memory."""
        self._store = VanguarstewStore(store, project) if store.is_file() else _Base(store, project)

    def before(self, game: Game) -> Recollection:
        end = game.task.freeze + 1
        recent = game.history.line[max(0, end - _QUERY_COMMITS) : end]
        query = "\n".join(" ".join((commit.subject, *commit.modules)) for commit in recent)
        found, snapshot = self._store.recall(game.known_until, query, MOST_ITEMS)
        # It may go to a model on another host.
        items = tuple(Recalled(i.id, secrets.mask(i.text)[:_ITEM_CHARACTERS]) for i in found)
        commitment = {
            "memory_schema_version": 1,
            "memory_policy_version": "vouch-tui-memory-v1",
            "snapshot_root": jsonio.digest(snapshot),
            "query_digest": jsonio.digest(query),
            "memory_view_digest": jsonio.digest([(item.id, item.text) for item in items]),
        }
        return Recollection(items, commitment, self._store.repository_id)


class _Base:
    def __init__(self, store: Path, project: str) -> None:
        """`store` is a project or its `.vouch` folder, never one found somewhere above it."""
        root = store if store.resolve().name == discovery.FOLDER else store / discovery.FOLDER
        if not root.is_dir():
            kinds = "a project with a .vouch folder nor vanguarstew's memory.sqlite"
            raise NoKnowledgeBase(f"--memory-store {store} is neither {kinds}")
        kb = KnowledgeBase(root, read_only=True)
        self.repository_id = project or kb.config.project or root.resolve().parent.name
        # A base with no project name scopes its claims to its own id. They stay its memory under
        # any name, unless it holds records for a project that really has that name.
        if project and not (kb.config.project or queries.has_project(kb, project)):
            project = ""
        self._timeline = Timeline(kb, kb.viewer(project or None))
        for problem in self._timeline.problems:
            warnings.warn(f"left out of the memory: {problem}", VouchWarning, stacklevel=2)
        if self._timeline.caveat:
            warnings.warn(f"in the memory, {self._timeline.caveat}", VouchWarning, stacklevel=2)

    def recall(self, moment: datetime, query: str, most: int) -> tuple[list[Recalled], object]:
        """The `most` relevant of what was live, and all of that."""
        candidates = self._timeline.at(moment)
        live = {i.ref: i for i in self._timeline.live_at(moment) if i.id not in STARTERS}
        matches = rank(candidates, query, moment.timestamp(), None) if len(live) > most else ()
        relevant = islice((match.ref for match in matches if match.ref in live), most)
        chosen = islice(dict.fromkeys(chain(relevant, live)), most)
        items = [Recalled(ref.id, _text_of(live[ref], candidates)) for ref in chosen]
        return items, sorted((item.kind, item.id, item.text) for item in live.values())


def _text_of(item: Item, candidates: Candidates) -> str:
    body = candidates.page_body(item.id) if item.kind == "page" else None
    return "\n\n".join(filter(None, [item.text, body]))
