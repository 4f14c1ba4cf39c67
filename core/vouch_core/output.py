"""Data goes to standard output; progress and errors go to standard error."""

import json
import sys

from vouch_core.text import one_line, visible


def say(text: str = "", *, end: str = "\n") -> None:
    """Print data: made safe for a terminal, and exact for a pipe."""
    sys.stdout.write((visible(text) if sys.stdout.isatty() else text) + end)


def say_json(value: object, *, sort_keys: bool = True) -> None:
    sys.stdout.write(json.dumps(value, indent=2, sort_keys=sort_keys) + "\n")


def note(text: str) -> None:
    """Print one line that is not data."""
    sys.stderr.write(one_line(text) + "\n")


def show_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: str | None = None,
) -> None:
    """A `warnings.showwarning` that speaks to users rather than programmers."""
    note(f"Warning: {message}")
