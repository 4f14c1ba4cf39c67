"""The service's folder: readable by its owner alone, and never committed."""

import stat
from pathlib import Path

from vouch_core.errors import BadFile
from vouch_core.storage.files import write_atomically


def make_private(folder: Path) -> None:
    if folder.is_symlink():
        raise BadFile(folder, "is a link; set data_dir to the real place instead")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if stat.S_IMODE(folder.stat().st_mode) != 0o700:
        folder.chmod(0o700)
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n", private=True)
