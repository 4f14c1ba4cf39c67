"""The command that runs one of our functions on a store, in a Python process of its own."""

import sys
from collections.abc import Callable
from pathlib import Path


def child_command(function: Callable[..., None], root: Path, *words: str) -> list[str]:
    """Give the command that calls `function`, a module's own, with `root` and `words`."""
    script = (
        "import sys; sys.path.append(sys.argv[1]);"
        f"from {function.__module__} import {function.__name__} as run; run(*sys.argv[2:])"
    )
    # -P, so that no module is imported from the project under review.
    return [sys.executable, "-P", "-c", script, str(Path(__file__).parents[2]), str(root), *words]
