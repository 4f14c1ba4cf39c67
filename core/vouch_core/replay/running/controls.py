"""How a caller follows, steers and stops a run."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from vouch_core.errors import VouchError

if TYPE_CHECKING:
    import httpx


class Interrupted(VouchError):
    """The run was stopped. What had finished is kept."""

    exit_code = 130


@dataclass(frozen=True)
class Controls:
    """How the caller follows and steers a run. None of it changes the result."""

    progress: Callable[[int, int], object] = lambda done, total: None
    cancel: threading.Event = field(default_factory=threading.Event)
    fresh: bool = False
    """Ignore what an interrupted run had finished."""
    quiet: bool = False
    """Discard what the agent prints."""
    github_progress: Callable[[int, int], object] = lambda done, total: None
    waiting: Callable[[str], None] | None = None
    """Given a line now and then while a model is slow to answer."""
    model_transport: "httpx.BaseTransport | None" = None
    """Carries the calls to a model, in place of the network."""
