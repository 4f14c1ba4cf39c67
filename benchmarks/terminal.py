"""A program in a pseudo-terminal, and the screen that it has drawn."""

import codecs
import os
import pty
import re
import select
import signal
import subprocess
import termios
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.timing import NotDone, cpu_of

COLUMNS, LINES = 160, 48

_PATIENCE = 300
# Textual draws with cursor moves, styles and text alone. A whole emulator would take more time
# for a frame than the app does.
_MOVE = re.compile(r"\x1b\[(\d+);(\d+)H")
_UNPRINTED = re.compile(r"\x1b\][^\a\x1b]*(?:\a|\x1b\\|$)|\x1b(?:\[[ -?]*(?:[@-~]|$)|$)|[\r\n]")
_END_OF_FRAME = 0.0005
_QUIET_SECONDS, _QUIET_SHARE = 0.25, 0.05
# Often enough to catch a short-lived child, such as git.
_LOOKS = 5


class Terminal:
    def __init__(self, command: Sequence[str | Path], folder: Path) -> None:
        self.lines = [" " * COLUMNS] * LINES
        self.peak_bytes = 0
        self._unfinished = ""
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (LINES, COLUMNS))
        self.started = self._drawn = time.perf_counter()
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def press(self, keys: str) -> float:
        """Returns when they were sent."""
        sent = time.perf_counter()
        os.write(self._master, keys.encode())
        return sent

    def paste(self, text: str) -> float:
        return self.press(f"\x1b[200~{text}\x1b[201~")

    def until(self, shown: Callable[[], object], what: str, patience: float = _PATIENCE) -> float:
        """Returns when the last byte came of the frame that made `shown` true."""
        deadline = time.perf_counter() + patience
        while not shown():
            if not self._read(deadline - time.perf_counter()):
                raise NotDone(f"{what} never came; the screen was:\n{self.text}")
        return self._drawn

    def wait(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while self._read(deadline - time.perf_counter()):
            pass

    def cpu_share(self, seconds: float) -> float:
        """How much of a core it uses in the next `seconds`."""
        before = cpu_of(self._process.pid)
        self.wait(seconds)
        return (cpu_of(self._process.pid) - before) / seconds

    def settle(self) -> None:
        """Wait for its background work to end."""
        deadline, quiet = time.perf_counter() + _PATIENCE, 0
        while time.perf_counter() < deadline:
            busy = self.cpu_share(_QUIET_SECONDS / _LOOKS) > _QUIET_SHARE
            quiet = 0 if self.note_memory() or busy else quiet + 1
            if quiet == _LOOKS:
                return
        raise NotDone(f"it never came to rest; the screen was:\n{self.text}")

    def note_memory(self) -> bool:
        """Note its own peak, and what it holds with its children. True if a child is working."""
        pid = self._process.pid
        total, working = _memory(pid, "VmRSS"), False
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):
                for child in map(int, children.read_text().split()):
                    total += _memory(child, "VmRSS")
                    working |= "\tS " not in Path(f"/proc/{child}/status").read_text()
        self.peak_bytes = max(self.peak_bytes, total, _memory(pid, "VmHWM"))
        return working

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._master)

    def _read(self, patience: float) -> bool:
        """Take in one frame. False if none came."""
        if patience <= 0:
            return False
        data = b""
        while select.select([self._master], [], [], _END_OF_FRAME if data else patience)[0]:
            try:
                data += os.read(self._master, 1 << 16)
            except OSError:
                raise NotDone(f"the program ended: {data[-2000:]!r}") from None
            self._drawn = time.perf_counter()
        self._draw(self._unfinished + self._decode(data))
        return bool(data)

    def _draw(self, output: str) -> None:
        _, *parts = _MOVE.split(output)
        self._unfinished = output
        for line, column, styled in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            y, x, text = int(line) - 1, int(column) - 1, _UNPRINTED.sub("", styled)
            self.lines[y] = (self.lines[y][:x] + text + self.lines[y][x + len(text) :])[:COLUMNS]
            # The last piece may be cut short, so it is drawn again with whatever follows.
            self._unfinished = f"\x1b[{line};{column}H{styled}"


def _memory(pid: int, measure: str) -> int:
    found = re.search(rf"{measure}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0
