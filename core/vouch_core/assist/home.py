"""Where the service keeps its files. Light enough for the app to ask at every start."""

import os
import stat
from pathlib import Path

from vouch_core.errors import BadFile
from vouch_core.storage.files import write_atomically

CONFIG_NAME = "vanguarstew.json"
PREFIX = "VANGUARSTEW_"
DATA_DIR = "data"


def service_folder(home: Path, data_dir: str = DATA_DIR) -> Path:
    """All that the service writes. A folder of its own, as `data` may hold other things."""
    return home / os.path.expanduser(data_dir) / "assist"


def is_set_up(home: Path) -> bool:
    """Whether `home` could have drafts, without reading its settings."""
    named = (home / CONFIG_NAME).is_file() or f"{PREFIX}DATA_DIR" in os.environ
    return named or service_folder(home).is_dir()


def make_private(folder: Path) -> None:
    """Readable by its owner alone, and never committed."""
    if folder.is_symlink():
        raise BadFile(folder, "is a link; set data_dir to the real place instead")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if stat.S_IMODE(folder.stat().st_mode) != 0o700:
        folder.chmod(0o700)
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n", private=True)
