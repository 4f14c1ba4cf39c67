"""Settings of the process that keep keys quick and memory low."""

import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# From glibc's malloc.h.
_M_ARENA_MAX = -8


@contextmanager
def importing_the_app() -> Iterator[None]:
    # Textual reads this as it is imported. At its usual 60, a key can wait a frame to be painted.
    os.environ.setdefault("TEXTUAL_FPS", "120")
    # A worker that holds the interpreter for the usual 5 ms at a time makes keys feel slow.
    sys.setswitchinterval(0.0005)
    # glibc gives each worker a heap of its own, so that one cannot use what another has freed.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
    # By default, the collector scans a large list again and again while it is being built.
    gc.set_threshold(100_000, 20, 50)
    gc.disable()
    yield
    # What was imported stays to the end, so no collection need ever look at it.
    gc.freeze()
    gc.enable()
