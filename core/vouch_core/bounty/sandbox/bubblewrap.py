"""A rehearsal: the policy's command under bubblewrap, with this machine's programs for an image."""

import math
import os
import resource
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Event

from vouch_core.bounty.sandbox.policy import Policy
from vouch_core.bounty.sandbox.process import Execution, watch
from vouch_core.text import one_line

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_PATH = "/usr/local/bin:/usr/bin:/bin:/run/bin"


def available() -> bool:
    return shutil.which("bwrap") is not None


def execute(policy: Policy, source: Path, benchmark: Path, cancel: Event) -> Execution:
    with tempfile.TemporaryFile() as status:
        command = _command(policy, source, benchmark, status.fileno())
        execution = watch(
            command,
            policy,
            cancel,
            environment={},
            pass_fds=[status.fileno()],
            excess=lambda pid: _excess(pid, policy),
        )
        status.seek(0)
        # bwrap exits 1 when it cannot build the sandbox, just as a failing test does.
        if execution.trouble or b'"exit-code"' in status.read():
            return execution
    said = one_line(execution.stderr.decode(errors="replace"), 200)
    return replace(execution, trouble=f"the sandbox did not start: {said}")


def _command(policy: Policy, source: Path, benchmark: Path, status_fd: int) -> list[str]:
    cores = sorted(os.sched_getaffinity(0))[: math.ceil(policy.cpu_millis / 1000)]
    cpu_seconds = math.ceil(policy.timeout_seconds * policy.cpu_millis / 1000)
    cpu_seconds = _allowed(resource.RLIMIT_CPU, cpu_seconds)
    # Only a backstop, far above what `_excess` allows: a refused fork looks like a failure.
    processes = _allowed(resource.RLIMIT_NPROC, policy.pids_limit + 1000)
    environment = policy.environment | {"PATH": _PATH}
    return [
        *(shutil.which("bwrap") or "bwrap", "--json-status-fd", str(status_fd)),
        *("--unshare-all", "--unshare-user", "--disable-userns", "--hostname", "sandbox"),
        *("--uid", "65532", "--gid", "65532", "--cap-drop", "ALL"),
        *("--die-with-parent", "--new-session", "--clearenv"),
        *(part for pair in environment.items() for part in ("--setenv", *pair)),
        *(part for path in _SYSTEM for part in ("--ro-bind-try", path, path)),
        # Images have `python`; Debian has only `python3`.
        *("--symlink", "/usr/bin/python3", "/run/bin/python"),
        *("--ro-bind", str(source), "/workspace", "--ro-bind", str(benchmark), "/benchmark"),
        *("--proc", "/proc", "--dev", "/dev"),
        *("--size", str(policy.tmpfs_bytes), "--tmpfs", "/tmp", "--dir", "/tmp/home"),
        *("--size", str(64 * 1024 * 1024), "--tmpfs", "/dev/shm"),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", policy.workdir, "--"),
        *("taskset", "--cpu-list", ",".join(map(str, cores))),
        *("prlimit", f"--cpu={cpu_seconds}", f"--nproc={processes}", "--core=0", "--"),
        *policy.command,
    ]


def _allowed(kind: int, wanted: int) -> int:
    """Asked for more than this machine allows, prlimit exits 1, just as a failing test does."""
    most = resource.getrlimit(kind)[1]
    return wanted if most == resource.RLIM_INFINITY else min(wanted, most)


def _excess(root: int, policy: Policy) -> str | None:
    """Without a cgroup, memory and processes are added up over the sandbox's process tree."""
    waiting, tasks, memory = [root], -2, 0  # Two of the processes are bwrap's own.
    unnamed: dict[int, int] = {}
    while waiting:
        pid = waiting.pop()
        with suppress(OSError):
            for task in os.listdir(f"/proc/{pid}/task"):
                tasks += 1
                waiting += map(int, Path(f"/proc/{pid}/task/{task}/children").read_bytes().split())
            lines = Path(f"/proc/{pid}/status").read_bytes().splitlines()
            own = (line for line in lines if line.startswith((b"RssAnon", b"RssShmem", b"VmSwap")))
            memory += sum(int(line.split()[1]) * 1024 for line in own)
            unnamed |= _memory_files(pid)
    if tasks > policy.pids_limit:
        return f"passed the limit of {policy.pids_limit} processes"
    if memory + sum(unnamed.values()) > policy.memory_bytes:
        return f"passed the limit of {policy.memory_bytes:,} bytes of memory"
    return None


def _memory_files(pid: int) -> dict[int, int]:
    """The sizes, by inode, of a process's memfd files, which no other count includes."""
    sizes = {}
    for name in os.listdir(f"/proc/{pid}/fd"):
        with suppress(OSError):
            if os.readlink(path := f"/proc/{pid}/fd/{name}").startswith("/memfd:"):
                status = os.stat(path)
                sizes[status.st_ino] = status.st_blocks * 512
    return sizes
