"""Which knowledge base serves a folder, and who is acting. Hooks import this, so it stays light."""

import os

from vouch_core.errors import NoKnowledgeBase

FOLDER = ".vouch"


def discover(hook_cwd: str | None = None) -> str:
    """The `.vouch` folder that vouch would use in this environment."""
    if named := os.environ.get("VOUCH_KB_PATH"):
        named = os.path.abspath(os.path.expanduser(named))
        if os.path.basename(named) != FOLDER or not os.path.isdir(named):
            raise NoKnowledgeBase(f"VOUCH_KB_PATH={named} is not a folder named {FOLDER}")
        return real_store(named)
    project = os.environ.get("VOUCH_PROJECT_DIR", "")
    try:
        start = project if os.path.isdir(project) else hook_cwd or os.getcwd()
    except FileNotFoundError:
        raise NoKnowledgeBase("the working folder no longer exists; `cd` to the project") from None
    if found := find_above(start):
        return found
    raise NoKnowledgeBase(f"no {FOLDER} folder at or above {start}; run `vouch-tui init` there")


def find_above(start: str | os.PathLike[str]) -> str | None:
    """The nearest `.vouch` folder at or above `start`, whatever the environment says."""
    home = os.path.realpath(os.path.expanduser("~"))
    folder = origin = os.path.realpath(start)
    while True:
        store = os.path.join(folder, FOLDER)
        if os.path.isdir(store):
            serves = folder != home or origin == home or _serves_below_home(store)
            return real_store(store) if serves else None
        if (main := main_worktree(folder)) and os.path.isdir(os.path.join(main, FOLDER)):
            return real_store(os.path.join(main, FOLDER))
        if folder in (home, os.path.dirname(folder)):
            return None
        folder = os.path.dirname(folder)


def real_store(store: str | os.PathLike[str]) -> str:
    """Where a `.vouch` folder is. A link in a clone must not make a store of just any folder."""
    real = os.path.realpath(store)
    if os.path.basename(real) != FOLDER and not os.path.isfile(f"{real}/audit.log.jsonl"):
        raise NoKnowledgeBase(f"{store} is a link to {real}, which holds no knowledge base")
    return real


def current_actor() -> str:
    if named := os.environ.get("VOUCH_AGENT") or os.environ.get("VOUCH_USER"):
        return named
    import getpass

    return getpass.getuser()


def _serves_below_home(store: str) -> bool:
    from pathlib import Path

    from vouch_core.kb.config import read_settings

    return bool(read_settings(Path(store)).get("allow_home_kb"))


def main_worktree(folder: str) -> str | None:
    """The main checkout, if `folder` is the top of a linked git worktree."""
    pointer = os.path.join(folder, ".git")
    if not os.path.isfile(pointer):
        return None
    try:
        own = os.path.join(folder, _first_line(pointer).removeprefix("gitdir: "))
        common = os.path.join(own, _first_line(os.path.join(own, "commondir")))
    except (OSError, ValueError):
        return None
    return os.path.dirname(os.path.realpath(common))


def _first_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline(4096)).strip()
