"""The result files that a session can see."""

import os
import threading
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from vouch_core.errors import BadFile
from vouch_core.replay.results.catalog import Summary, result_files, summarise
from vouch_core.replay.results.model import Run
from vouch_core.replay.results.read import read_run
from vouch_core.replay.scoring.blend import Weights
from vouch_core.storage.cache import Stamp, stamp_of
from vouch_core.storage.folder_index import Progress
from vouch_tui.shell.session import Session


class ResultFiles:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._reading = threading.Lock()
        self.weights: Weights | None = None
        """What the user is re-blending with, if anything."""
        self.last_form: Mapping[str, str] = {}

    @property
    def home(self) -> Path:
        """Where new runs are saved."""
        folders = (p for p in self._session.paths if p.is_dir() and not (p / ".git").exists())
        return next(folders, self._session.folder / "replays")

    def summaries(
        self, progress: Progress = lambda done, total: None
    ) -> tuple[list[Summary], list[BadFile]]:
        own = [self.home] if self.home.is_dir() else []
        found = summarise(result_files([*self._session.paths, *own]), progress, self.run)
        runs = [entry for entry in found if not isinstance(entry, BadFile)]
        if weights := self.weights:
            runs = [run.reblended(weights) for run in runs]
        return runs, [entry for entry in found if isinstance(entry, BadFile)]

    def run(self, path: str | Path) -> Run:
        """The whole of one result, parsed again only if its file has changed."""
        with self._reading:
            return _read(os.fspath(path), stamp_of(path))


def agent_name(file: Path) -> str:
    """vanguarstew's agents are all called agent.py, and only their folders tell them apart."""
    return file.parent.name if file.stem == "agent" and file.parent.name else file.stem


@lru_cache(maxsize=3)
def _read(path: str, stamp: Stamp | None) -> Run:
    return read_run(path)
