"""Saving an export under a name that the user gives."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vouch_core.errors import Refused
from vouch_core.replay.output import check_output, write_output
from vouch_tui.shell.api import View


async def save_csv(view: View[Any], suggestion: Path, text: Callable[[], str]) -> None:
    await save_as(view, "CSV", suggestion, lambda out: write_output(out, text()))


async def save_as(
    view: View[Any], what: str, suggestion: Path, write: Callable[[Path], object]
) -> None:
    """Ask where to `write`, and never replace a file."""
    if name := await view.ui.prompt(f"Save the {what} as", str(suggestion)):
        out = view.session.folder / os.path.expanduser(name.strip())
        if out.exists():
            raise Refused(f"{out} exists already; choose another name")
        check_output(out)
        await view.ui.work(write, out)
        view.ui.notice(f"Saved {out.resolve()}", "ok")
