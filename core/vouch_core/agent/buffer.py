"""A session's buffer, `captures/SESSION.jsonl`, and the hook that appends to it."""

import fcntl
import json
import os
import re
import stat
import time
import warnings

from vouch_core.agent.checkout import checkout_of, relative
from vouch_core.agent.event import HookEvent, text_of
from vouch_core.agent.observation import TOOLS, Observation, path_given
from vouch_core.errors import BadFile, VouchError, VouchWarning, explain

FOLDER = "captures"
ENDING = ".jsonl"

_LOCK_WAIT_SECONDS = 2
# Repeats are looked for only this far back, so a call costs the same however long the session.
_TAIL_BYTES = 32 * 1024
_MEMO = ".tui/capture.json"
_MEMO_VERSION = 1


def observe(event: HookEvent) -> str:
    """The PostToolUse and PostToolUseFailure hook."""
    if (tool := event.text("tool_name")) not in TOOLS:
        return ""
    root = event.store()
    enabled, window = _settings(root)
    if not enabled:
        return ""
    if not (session := event.text("session_id")):
        raise VouchError("the hook's input has no session_id, so the call is not captured")
    project, cwd = os.path.dirname(root), event.text("cwd")
    checkout, given = checkout_of(project, cwd), event.fields.get("tool_input")
    if path := path_given(given):
        given = {"file_path": relative(path[:4096], checkout, cwd)}
    failed = event.text("hook_event_name") == "PostToolUseFailure" or bool(event.text("error"))
    error = "Interrupted" if event.fields.get("is_interrupt") is True else event.text("error")
    observation = Observation.of_call(
        tool,
        given,
        time.time(),
        error=error if failed else None,
        tool_use_id=event.text("tool_use_id"),
    )
    # For a session that never gets to say that it has ended.
    whereabouts = {
        "transcript_path": event.text("transcript_path")[:4096],
        "worktree": "" if checkout == project else checkout,
    }
    try:
        _append(root, name_of(session), observation, window, whereabouts)
    except OSError as error:
        raise BadFile(f"{root}/{FOLDER}", f"{error.strerror}; the call is not captured") from error
    return ""


def name_of(session_id: str) -> str:
    """The session's id if it is a plain file name, else one that no other session shares."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}", session_id):
        return session_id
    import hashlib

    return "session-" + hashlib.sha256(session_id.encode(errors="replace")).hexdigest()[:32]


def lock(root: str, name: str) -> int:
    """Open or create the buffer, locked until the descriptor is closed.

    A holder that hangs is not waited for: an append is whole even without the lock.
    """
    folder = f"{root}/{FOLDER}"
    path = f"{folder}/{name}{ENDING}"
    if os.path.islink(folder) or os.path.islink(path):
        raise BadFile(path, "a link is not followed here; remove it")
    flags = os.O_RDWR | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_CREAT
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        descriptor = os.open(path, flags, 0o600)
        while not _try_lock(descriptor) and time.monotonic() < deadline:
            time.sleep(0.005)
        status = os.fstat(descriptor)
        if stat.S_ISREG(status.st_mode) and status.st_nlink:
            return descriptor
        os.close(descriptor)
        if status.st_nlink:
            raise BadFile(path, "not a regular file; remove it")
        # It was filed and removed while we waited, so the session goes on in a new one.


def parse(line: bytes) -> object:
    """A line's JSON value, or None if it is torn."""
    try:
        return json.loads(line.decode("utf-8-sig" if line[:1] == b"\xef" else "utf-8", "replace"))
    except (ValueError, RecursionError):
        return None


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _append(
    root: str, name: str, new: Observation, window: float, whereabouts: dict[str, str]
) -> None:
    os.makedirs(f"{root}/{FOLDER}", exist_ok=True)
    with open(lock(root, name), "ab") as file:
        size = os.fstat(file.fileno()).st_size
        tail = os.pread(file.fileno(), _TAIL_BYTES, max(0, size - _TAIL_BYTES))
        if not tail:
            _keep_out_of_git(root)
            file.write(new.to_line(**whereabouts))
        elif not _is_repeat(new, tail, window):
            # After a torn line, start a new one.
            file.write(b"\n" * (not tail.endswith(b"\n")) + new.to_line())


def _is_repeat(new: Observation, tail: bytes, window: float) -> bool:
    """The same call delivered twice, or made again with no command or edit in between."""
    if new.tool_use_id and f'"tool_use_id": {json.dumps(new.tool_use_id)}'.encode() in tail:
        return True
    for line in reversed(tail.splitlines()):
        if (old := Observation.of_line(parse(line))) is None or new.ts - old.ts >= window:
            return False
        if new.repeats(old):
            return window > 0
        if old.acts:
            return False
    return False


def _keep_out_of_git(root: str) -> None:
    """Knowledge bases from before vouch 1.2.2 do not ignore the folder."""
    own_rule = f"{root}/{FOLDER}/.gitignore"
    if f"{FOLDER}/" not in _small_file(f"{root}/.gitignore").split():
        with open(os.open(own_rule, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666), "w") as file:
            file.write("*\n")


def _settings(root: str) -> tuple[bool, float]:
    """Whether to capture, and the window for repeats.

    Importing the YAML parser, or even the cache, costs more than the rest of the hook. So the two
    values are kept beside the exact text that they were parsed from.
    """
    config = _small_file(f"{root}/config.yaml")
    memo = parse(_small_file(f"{root}/{_MEMO}").encode())
    match memo:
        case {"version": version, "enabled": bool(enabled), "window": float(window)} if (
            version == _MEMO_VERSION and text_of(memo, "config") == config
        ):
            return enabled, window
    return _parse_settings(root, config)


def _parse_settings(root: str, config: str) -> tuple[bool, float]:
    from vouch_core.kb.config import Config
    from vouch_core.kb.store import KnowledgeBase
    from vouch_core.storage.files import write_atomically
    from vouch_core.storage.transaction import private_folder

    kb, settings = KnowledgeBase(root, read_only=True), Config()
    try:
        settings = kb.config
        window = float(settings.dedup_window_seconds)
        memo = {"config": config, "enabled": settings.capture_enabled, "window": window}
        if _small_file(f"{root}/config.yaml") == config:  # Unless it changed as it was parsed.
            private_folder(kb.root)
            write_atomically(
                kb.root / _MEMO, json.dumps(memo | {"version": _MEMO_VERSION}).encode()
            )
    except (BadFile, OSError) as error:
        warnings.warn(explain(error), VouchWarning, stacklevel=2)
    return settings.capture_enabled, settings.dedup_window_seconds


def _small_file(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return file.read(1 << 22).decode(errors="replace")
