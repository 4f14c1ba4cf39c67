"""What the hooks give the model. Each text is logged, and holds nothing that was given before.

Each function warns of any file that it had to skip.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from functools import lru_cache

from vouch_core.agent.event import HookEvent
from vouch_core.agent.hosts import CLAUDE_CODE, Host
from vouch_core.errors import BadFile, NoKnowledgeBase, VouchWarning
from vouch_core.kb.config import Viewer
from vouch_core.kb.layout import Kind, Ref
from vouch_core.kb.store import KnowledgeBase
from vouch_core.recall import file_index, lines, stores, usage
from vouch_core.recall.candidates import RECALLED, SEARCHED, Candidates
from vouch_core.recall.usage import PERSONAL, SessionLog

FILE_LIMIT = 8
FILE_CHARS = 2000


def recall(event: HookEvent) -> str:
    """The `recall` command, which a hook, a script or a person may run."""
    try:
        is_hook = event.name == "SessionStart"
    except BadFile:
        is_hook = False
    text = at_start(event, CLAUDE_CODE) if is_hook else _digest(store_for(event), CLAUDE_CODE)
    return text and f"{text}\n"


def at_start(event: HookEvent, host: Host) -> str:
    """Give the digest; to a resumed conversation, only the lines that it lacks."""
    kb, source = store_for(event), event.text("source")
    stores.remember(kb)
    with (log := _log(kb, event, host)):
        if log.given and not (source == "resume" and host.resume_keeps_context):
            log.add(usage.RESET, detail=source)
    return _digest(kb, host, log, usage.START, source)


def for_subagent(event: HookEvent, host: Host, agent_id: str = "", agent_type: str = "") -> str:
    """Give the digest to the subagent that the event names, or else the arguments."""
    kb = store_for(event)
    if not kb.config.recall_subagents:
        return ""
    log = SessionLog(str(kb.root), event.session, host.name, agent_id or event.text("agent_id"))
    return _digest(kb, host, log, usage.SUBAGENT, agent_type or event.text("agent_type"))


def forget(event: HookEvent, host: Host) -> str:
    """Let each record be given again, since the host is about to compact the conversation."""
    with _log(store_for(event), event, host) as log:
        log.add(usage.RESET, detail="compact")
    return ""


def for_prompt(event: HookEvent, host: Host) -> str:
    if not event.prompt:
        return ""
    from vouch_core.recall.context import Addition

    kb = store_for(event)
    config = kb.config
    candidates = Candidates.of(kb, Viewer.resolve(config, None, None))
    personal = stores.beside(kb, candidates.viewer.agent)
    found = Addition.of(candidates, personal, config, event.prompt)
    _after_reading(kb, *SEARCHED)
    if not found.hits:
        return ""
    with _log(kb, event, host) as log:
        new = found.without(log.given, candidates)
        own, left_out, others = new.pack.hits, new.pack.left_out, new.personal
        if text := new.text:
            # Plain words only, so that no piece of a credential is logged.
            matched = (word for hit in own + others for word in hit.words)
            words = dict.fromkeys(word for word in matched if word.isalpha() and len(word) < 20)
            refs = [hit.ref for hit in own + left_out], [hit.ref for hit in others]
            _note(log, usage.PROMPT, " ".join(words), text, *refs)
    return text


def for_files(root: str, log: SessionLog, paths: Sequence[str]) -> str:
    """Give the claims about each of `paths`, within one limit for them all."""
    from vouch_core.recall import file_claims
    from vouch_core.recall.digest import Line, line_of

    kb = KnowledgeBase(root)
    if not kb.config.recall_enabled:
        return ""
    about = file_claims.about(kb, paths)
    parts: list[str] = []
    room = FILE_CHARS
    with log:
        for path in (path for path, items in about.items() if items and path not in log.files):
            taken: list[Line] = []
            for line in (line_of(item) for item in about[path] if str(item.ref) not in log.given):
                if len(taken) < FILE_LIMIT and len(line.text) <= room:
                    taken.append(line)
                    room -= len(line.text)
            heading = f"# Reviewed knowledge about {lines.contained(path[-200:])}"
            part = [heading, *(line.text for line in taken)] if taken else []
            size = len("\n".join(part) if parts else lines.block(*part)) if taken else 0
            log.add(usage.FILE, [str(line.ref) for line in taken], size, path)
            parts += part
    return lines.block(*parts) if parts else ""


def _digest(
    kb: KnowledgeBase, host: Host, log: SessionLog | None = None, why: str = "", detail: str = ""
) -> str:
    from vouch_core.recall.session import FIRST_FETCH, Recall

    size = lines.size_in_bytes if host.counts_bytes else lines.size
    digest = Recall.of(kb, depth=FIRST_FETCH, size=size).digest
    _after_reading(kb, *RECALLED)
    if log is None:
        return digest.text
    with log:
        digest = digest.without(
            {line.ref for line in digest.lines if str(line.ref) in log.given},
            {line.ref for line in digest.personal if f"{PERSONAL}{line.ref}" in log.given},
        )
        refs = [line.ref for line in digest.lines], [line.ref for line in digest.personal]
        _note(log, why, detail, digest.text, *refs)
    return digest.text


def _note(
    log: SessionLog, why: str, detail: str, text: str, own: Sequence[Ref], personal: Sequence[Ref]
) -> None:
    """The personal store's claims go in its own log too, which is where their uses are counted."""
    log.add(why, [*map(str, own), *(f"{PERSONAL}{ref}" for ref in personal)], len(text), detail)
    if personal:
        with log.in_store(stores.personal_root()) as other:
            other.add(why, map(str, personal), detail=detail)


@lru_cache(maxsize=1)
def store_for(event: HookEvent, actor: str | None = None) -> KnowledgeBase:
    """Open the project's store. Where there is none, a session can still read the personal one."""
    try:
        return KnowledgeBase(event.store(), actor=actor)
    except NoKnowledgeBase:
        if os.environ.get("VOUCH_KB_PATH") or not os.path.isdir(stores.personal_root()):
            raise
        return KnowledgeBase(stores.personal_root(), actor=actor, read_only=True)


def _log(kb: KnowledgeBase, event: HookEvent, host: Host) -> SessionLog:
    return SessionLog(str(kb.root), event.session, host.name, event.text("agent_id"))


def _after_reading(kb: KnowledgeBase, *kinds: Kind) -> None:
    file_index.drop_unless(str(kb.root), kb.index.summaries(["claim"]))
    for problem in kb.problems(*kinds, check=False):
        warnings.warn(f"skipped {problem}", VouchWarning, stacklevel=2)
