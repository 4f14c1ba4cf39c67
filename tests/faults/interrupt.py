"""Run a command of ours in a forked child that dies, or finds the disk full, at a chosen write."""

import errno
import os
import signal
import sys
import warnings

from vouch_tui.cli import root

_WRITES = {"os.rename", "os.remove", "os.mkdir", "os.truncate", "sqlite3.connect"}


def _is_write(event, arguments, store):
    opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    return (opens_to_write or event in _WRITES) and str(arguments[0]).startswith(str(store))


def fork(command, prepare=lambda: None):
    """Start `vouch-tui COMMAND`. Forking spares hundreds of interpreter starts."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child:
        return child
    status = 99
    try:
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
        prepare()
        root(list(command))
    except SystemExit as done:
        status = done.code or 0
    finally:
        os._exit(status)


def wait(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def run_until(command, store, step, fault):
    """The exit status, with `fault` ("kill" or "full") striking at write number `step`."""
    writes = 0

    def count():
        nonlocal writes
        writes += 1
        if writes == step and fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if writes == step:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def prepare():
        flush = os.fsync
        os.fsync = lambda descriptor: (count(), flush(descriptor))
        sys.addaudithook(lambda event, args: _is_write(event, args, store) and count())

    return wait(fork(command, prepare))
