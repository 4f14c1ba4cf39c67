"""The hooks at a session's start and end. Most starts have nothing to file, so this is light."""

import json
import os
import time
import warnings

from vouch_core.agent import buffer
from vouch_core.agent.event import HookEvent
from vouch_core.errors import VouchError, VouchWarning, explain
from vouch_core.kb.store import KnowledgeBase


def start(event: HookEvent) -> None:
    """Note that a session starts, and file the others that went quiet without ending."""
    finalize_all(event)


def finalize(event: HookEvent, session_id: str | None = None) -> str:
    """The SessionEnd hook. A `session_id` stands in for the hook's input."""
    from vouch_core.agent.filing import close

    event = HookEvent(b"") if session_id else event
    kb = KnowledgeBase(event.store())
    if not (session_id := session_id or event.session):
        raise VouchError("no session is named; pass --session-id, or a hook's JSON as input")
    with kb.index.scanning_once():
        closed = close(kb, buffer.name_of(session_id), event.text("transcript_path"))
    filed = closed.proposal_id
    answer = {
        "captured": closed.captured,
        "claim_proposal_ids": closed.claim_ids,
        "mode": "mechanical" if filed else "skipped",
        "proposal_id": filed,
        "session_id": session_id,
        "summarized": bool(filed),
        "summary_proposal_id": filed,
        "summary_proposal_ids": [filed] if filed else [],
    }
    return json.dumps(answer if filed else answer | {"skipped": closed.skipped}, indent=2) + "\n"


def finalize_all(
    event: HookEvent, session_id: str | None = None, max_age_seconds: float = buffer.IDLE_SECONDS
) -> str:
    """`start`, with vouch's account of what was filed."""
    event = HookEvent(b"") if session_id else event
    root = event.store()
    current = session_id or event.session or os.environ.get("VOUCH_SESSION_ID", "")
    groups: dict[str, list[str]] = {"finalized": [], "skipped_current": [], "skipped_recent": []}
    for name, written in sorted(buffer.last_written(root).items()):
        if name == buffer.name_of(current):
            groups["skipped_current"].append(name)
        elif time.time() - written < max_age_seconds:
            groups["skipped_recent"].append(name)
        elif _file_idle(root, name, written):
            groups["finalized"].append(name)
    buffer.note_start(event)
    return json.dumps({"auto_approved": 0, **groups}, indent=2) + "\n"


def _file_idle(root: str, name: str, written: float) -> bool:
    from vouch_core.agent.filing import close

    try:
        return close(KnowledgeBase(root), name, ended=written).skipped != "capture-disabled"
    except FileNotFoundError:
        pass  # Another session's start got there first.
    except (VouchError, OSError) as error:
        warnings.warn(f"not filed: {explain(error)}", VouchWarning, stacklevel=2)
    return False
