"""Run a command that Claude Code calls, so that it can never break the agent.

`capture observe` runs after every tool call. It and all that it imports (this module, `event`,
`observation` and `buffer`) do without click, pathlib and the cache, which would double its cost.
"""

import os
import sys
import warnings
from collections.abc import Callable
from importlib import import_module

from vouch_core.agent.event import HookEvent
from vouch_core.errors import NoKnowledgeBase, VouchError, VouchWarning, explain
from vouch_core.output import note, say, show_warning

# Each command line that a hook runs, and its `fn(event) -> output` under `vouch_core`.
HOOKS = {
    ("capture", "observe"): "agent.buffer:observe",
    ("capture", "finalize"): "agent.capture:finalize",
    ("capture", "finalize-all"): "agent.capture:finalize_all",
    ("capture", "banner"): "agent.banner:banner",
    ("recall",): "agent.injection:recall",
    ("context-hook",): "agent.injection:context",
}
DEADLINE_SECONDS = 10
# These can meet the store's lock. What they leave undone is done at a later session's start.
_DEFERRABLE = ("finalize", "finalize-all", "banner")


def dispatch(words: tuple[str, ...], **options: object) -> None:
    """Run one of `HOOKS`."""
    module, name = HOOKS[words].split(":")

    def handle() -> str:
        handler = getattr(import_module(f"vouch_core.{module}"), name)
        return str(handler(HookEvent(), **options))

    run(_with_deadline(handle) if words[-1] in _DEFERRABLE else handle)


def run(handle: Callable[[], str]) -> None:
    """Print what `handle` returns. Whatever goes wrong becomes a line on standard error."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", VouchWarning)
        warnings.showwarning = show_warning
        try:
            if output := handle():
                say(output, end="")
                sys.stdout.flush()
        except BrokenPipeError:
            # Or the interpreter would try the same write again as it exits, and fail.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except NoKnowledgeBase as error:
            # Hooks that are installed for every project meet many that have no knowledge base.
            if sys.stderr.isatty() or os.environ.get("VOUCH_KB_PATH"):
                note(f"Error: {error}")
        except (VouchError, OSError) as error:
            note(f"Error: {explain(error)}")
        except Exception as error:  # Even a fault of ours must not stop the agent.
            note(f"Error: unexpected {type(error).__name__}: {error}")


def _with_deadline(handle: Callable[[], str]) -> Callable[[], str]:
    """Every write survives a kill, so ending the process is a safe way out of any wait."""
    from threading import Timer

    def give_up() -> None:
        note(f"Warning: stopped after {DEADLINE_SECONDS} s; a later session's start does the rest")
        os._exit(0)

    def limited() -> str:
        timer = Timer(DEADLINE_SECONDS, give_up)
        timer.start()
        try:
            return handle()
        finally:
            timer.cancel()

    return limited
