"""A session's buffer, `captures/SESSION.jsonl`, and the hooks that append to it."""

import fcntl
import json
import os
import re
import stat
import time
import warnings

from vouch_core.agent.checkout import reflog_of
from vouch_core.agent.event import ASK_FOR_FINDINGS, PROPOSE, Call, HookEvent, text_of
from vouch_core.agent.observation import ANSWER, ASKED, PROMPT, REPORT, START, Observation
from vouch_core.errors import BadFile, VouchError, VouchWarning, explain
from vouch_core.storage.safe_folder import safe_folder

FOLDER = "captures"
ENDING = ".jsonl"
IDLE_SECONDS = 3600.0

_LOCK_WAIT_SECONDS = 2
# Repeats are looked for only this far back, so a call costs the same however long the session.
_TAIL_BYTES = 32 * 1024
_MEMO = ".tui/capture.json"
_MEMO_VERSION = 1
_CALLS_BEFORE_ASKING = 3
_PROPOSAL_ID = r"proposal_id\W+(\d{8}-\d{6}-[0-9a-f]+)"


def observe(event: HookEvent) -> str:
    """Note a tool call, whether it worked or failed."""
    if call := event.call:
        root = event.store()
        here = Call(call.tool, call.subject, tuple(event.files(root)), call.error, call.id)
        here.memory = call.memory
        observation = Observation.of(here, time.time())
        if call.tool == PROPOSE:
            found = re.search(_PROPOSAL_ID, str(event.fields.get("tool_response")))
            observation.text = found[1] if found else ""
        _record(event, root, observation)
    return ""


def note_start(event: HookEvent) -> str:
    """Note when the session starts, so that only its own changes are counted as its work."""
    if event.session:
        _record(event, event.store(), Observation.note(START, time.time()))
    return ""


def note_prompt(event: HookEvent) -> str:
    """Note what the person asked. Codex also reports what one agent tells another."""
    if event.prompt and event.session and not event.text("agent_id"):
        _record(event, event.store(), Observation.note(PROMPT, time.time(), event.prompt))
    return ""


def note_answer(event: HookEvent) -> str:
    """Note the final answer of the agent or of a subagent."""
    if event.answer.strip():
        kind = REPORT if event.name == "SubagentStop" else ANSWER
        _record(event, event.store(), Observation.note(kind, time.time(), event.answer))
    return ""


def ask_for_findings(event: HookEvent) -> str:
    """Give the request for findings, once, to a session that did some work and proposed nothing."""
    if event.name == "SubagentStop" or event.fields.get("stop_hook_active") is True:
        return ""
    root = event.store()
    lines = _small_file(path_of(root, name_of(event.session))).encode().splitlines()
    seen = list(filter(None, map(Observation.of_line, map(parse, lines))))
    if sum(one.is_call for one in seen) < _CALLS_BEFORE_ASKING:
        return ""
    if any(one.tool == ASKED or (one.tool == PROPOSE and one.text) for one in seen):
        return ""
    return ASK_FOR_FINDINGS if _record(event, root, Observation.note(ASKED, time.time())) else ""


def folder_of(root: str) -> str:
    return safe_folder(root, FOLDER)


def path_of(root: str, name: str) -> str:
    """The buffer `name`. Raises `BadFile` if a link would lead elsewhere."""
    path = f"{folder_of(root)}/{name}{ENDING}"
    if os.path.islink(path):
        raise BadFile(path, "a link is not followed here; remove it")
    return path


def last_written(root: str) -> dict[str, float]:
    """Give the name of each buffer, and when it was last added to."""
    folder, found = folder_of(root), {}
    for name in os.listdir(folder):
        try:
            if name.endswith(ENDING):
                found[name.removesuffix(ENDING)] = os.lstat(f"{folder}/{name}").st_mtime
        except FileNotFoundError:
            continue  # It was filed meanwhile.
    return found


def running_session(root: str) -> str | None:
    """Guess which session is at work: the one whose hooks fired last, if that was lately."""
    written = last_written(root)
    latest = max(written, key=written.__getitem__, default=None)
    return latest if latest and time.time() - written[latest] < IDLE_SECONDS else None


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
    path = path_of(root, name)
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


def _record(event: HookEvent, root: str, new: Observation) -> bool:
    """Append to the session's buffer, and say whether capture is switched on."""
    enabled, window = _settings(root)
    if not enabled:
        return False
    if not event.session:
        raise VouchError("the hook's input has no session_id, so nothing is captured")
    try:
        _append(event, root, new, window)
    except OSError as error:
        raise BadFile(f"{root}/{FOLDER}", f"{error.strerror}; nothing is captured") from error
    return True


def _append(event: HookEvent, root: str, new: Observation, window: float) -> None:
    checkout = event.checkout(root)
    worktree = "" if checkout == os.path.dirname(root) else checkout
    with open(lock(root, name_of(event.session)), "ab") as file:
        size = os.fstat(file.fileno()).st_size
        tail = os.pread(file.fileno(), _TAIL_BYTES, max(0, size - _TAIL_BYTES))
        if not tail:
            reflog = reflog_of(checkout)
            # The transcript is for a session that never gets to say that it has ended.
            line = new.to_line(
                worktree=worktree,
                transcript_path=event.text("transcript_path")[:4096],
                reflog_size=os.path.getsize(reflog) if os.path.isfile(reflog) else 0,
            )
            file.write(line)
        elif not _is_repeat(new, tail, window):
            # After a torn line, start a new one.
            file.write(b"\n" * (not tail.endswith(b"\n")) + new.to_line(worktree=worktree))


def _is_repeat(new: Observation, tail: bytes, window: float) -> bool:
    """The same call delivered twice, or made again with no command or edit in between."""
    if new.tool_use_id and f'"tool_use_id": {json.dumps(new.tool_use_id)}'.encode() in tail:
        return True
    for line in reversed(tail.splitlines()):
        if (old := Observation.of_line(parse(line))) is None or new.ts - old.ts >= window:
            return False
        if new.repeats(old):
            return window > 0
        if old.acts or not old.is_call:
            return False
    return False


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
    from vouch_core.kb.store import KnowledgeBase
    from vouch_core.storage.files import private_folder, write_atomically

    # If the file cannot be read, it may be one that switches capture off: the error stops the hook.
    kb = KnowledgeBase(root, read_only=True)
    settings = kb.config
    window = float(settings.dedup_window_seconds)
    memo = {"config": config, "enabled": settings.capture_enabled, "window": window}
    try:
        if _small_file(f"{root}/config.yaml") == config:  # Unless it changed as it was parsed.
            private_folder(kb.root)
            data = json.dumps(memo | {"version": _MEMO_VERSION}).encode()
            write_atomically(kb.root / _MEMO, data)
    except (BadFile, OSError) as error:
        warnings.warn(explain(error), VouchWarning, stacklevel=2)
    return settings.capture_enabled, settings.dedup_window_seconds


def _small_file(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return file.read(1 << 22).decode(errors="replace")
