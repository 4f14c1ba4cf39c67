"""The conditions of a run: a user of its own, compiled bytecode, and the hardware."""

import os
import platform
import re
import sqlite3
import subprocess
import sys
import tempfile
from datetime import date
from importlib.metadata import version
from pathlib import Path

from benchmarks.timing import PEER, REPO

_OUTSIDE = ("VOUCH_", "VANGUARSTEW_", "XDG_", "GIT_", "GH_", "GITHUB_", "CLAUDE_", "TEXTUAL")
_UNSET = ("PYTHONDONTWRITEBYTECODE", "NO_COLOR", "COLUMNS", "LINES")


def isolate(folder: Path) -> None:
    """From here on, nothing that is started reads or writes the real user's files or settings."""
    for name in list(os.environ):
        if name.startswith(_OUTSIDE) or name in _UNSET:
            del os.environ[name]
    for name in ("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        (folder / name.lower()).mkdir()
        os.environ[name] = str(folder / name.lower())
    tempfile.tempdir = os.environ["TMPDIR"]
    os.environ["VOUCH_USER"] = "reviewer-example"


def compile_bytecode(with_peer: bool) -> None:
    """pip compiles what it installs, but not an editable checkout."""
    own = [sys.executable, "-m", "compileall", "-q", REPO / "core", REPO / "vouch_tui"]
    subprocess.run(own, check=True)
    if with_peer:
        (package,) = PEER.parents[1].glob("lib/python*/site-packages/vouch")
        subprocess.run([PEER.with_name("python"), "-m", "compileall", "-q", package], check=True)


def describe(folder: Path, with_peer: bool) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    peer = f", beside {_output(PEER, '--version').replace(', version', '')}" if with_peer else ""
    return (
        f"Measured on {date.today()}{peer}: {model[1] if model else platform.machine()},"
        f" {len(os.sched_getaffinity(0))} cores, {memory / 2**30:.0f} GiB,"
        f" {_output('df', '--output=fstype', folder).split()[-1]},"
        f" {platform.system()} {platform.release()}, Python {platform.python_version()},"
        f" SQLite {sqlite3.sqlite_version}, Textual {version('textual')}."
        f" The load average at the start was {os.getloadavg()[0]:.1f}."
    )


def _output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()
