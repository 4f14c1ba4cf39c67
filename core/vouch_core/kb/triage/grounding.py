"""Signals from what a proposal cites: unsupported and source-drift."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from vouch_core import secrets
from vouch_core.errors import BadFile, VouchError
from vouch_core.kb.checks import source_checks
from vouch_core.kb.citations import open_citation, read_source
from vouch_core.kb.layout import Ref, content_path, is_safe_id, path_of
from vouch_core.kb.records import Source
from vouch_core.kb.store import KnowledgeBase
from vouch_core.kb.triage import support
from vouch_core.kb.triage.signals import Signal
from vouch_core.kb.triage.sources import MAX_SEARCHED_BYTES, SourceText
from vouch_core.text import one_line

_MAX_CITATIONS = 100
_LINK = re.compile(r"\[([^\[\]]+)\](?:\([^()\s]+\)|\[[^\[\]]*\])")


class _Cited(NamedTuple):
    source_id: str | None
    quote: str | None
    signals: tuple[Signal, ...]
    files: tuple[str, ...]


class Grounding:
    """Checks citations, reading each once."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._cited = lru_cache(maxsize=4096)(self._open)
        self._drift = lru_cache(maxsize=4096)(self._find_drift)
        self._texts: dict[str, SourceText | None] = {}
        self._names: dict[str, tuple[str, str]] = {}
        self._held = 0

    def check(self, kind: str, payload: Mapping[str, Any]) -> tuple[list[Signal], list[str]]:
        """The signals, and the files whose change could change them."""
        listed = payload.get("sources" if kind == "page" else "evidence")
        ids = [str(cited) for cited in listed[:_MAX_CITATIONS]] if isinstance(listed, list) else []
        citations = [self._cited(cited) for cited in ids]
        signals = list(dict.fromkeys(signal for cited in citations for signal in cited.signals))
        if kind == "claim" and not any(signal.kind == "unsupported" for signal in signals):
            text = secrets.mask(str(payload.get("text") or "")).replace(secrets.MASK, "")
            if signal := self._unsupported(text, citations):
                signals.append(signal)
        return signals, [path for cited in citations for path in cited.files]

    def _open(self, cited: str) -> _Cited:
        citation = open_citation(self._kb, cited)
        source, evidence = citation.source, citation.evidence
        source_id = evidence.source_id if evidence else cited
        names = [path_of("evidence", cited)] if is_safe_id(cited) else []
        if is_safe_id(source_id):
            names += [path_of("source", source_id), content_path(source_id)]
        files = [f"{self._kb.root}/{name}" for name in names]
        if source is None:
            detail = (
                f"Cites {one_line(secrets.mask(cited), 24)}, but {one_line(citation.trouble or '')}"
            )
            signal = Signal("unsupported", None, detail, "Its source is missing")
            return _Cited(None, None, (signal,), tuple(files))
        self._names[source.id] = source.locator, source.title or ""
        signals = []
        if citation.receipt == "forged":
            detail = f"Forged receipt: {citation.trouble}"
            signals.append(
                Signal("unsupported", Ref("evidence", cited), detail, "Its receipt is forged")
            )
        if path := source_checks.original(self._kb, source):
            files.append(str(path))
            if change := self._drift(source.id):
                signals.append(_drifted(source, change))
        quote = evidence.quote if evidence and citation.receipt == "verified" else None
        return _Cited(source.id, quote, tuple(signals), tuple(files))

    def _find_drift(self, source_id: str) -> str | None:
        try:
            source = self._kb.get(Source, source_id)
            drift = source and source_checks.drift_of(self._kb, source)
        except (OSError, VouchError):
            return "cannot be read"
        return {"changed": "has changed", "removed": "is gone"}.get(drift or "")

    def _unsupported(self, text: str, citations: list[_Cited]) -> Signal | None:
        quoted = [(cited.source_id, cited.quote) for cited in citations if cited.quote]
        if any(text in quote for _, quote in quoted):
            return None
        source_ids = list(dict.fromkeys(cited.source_id or "" for cited in citations))
        if not source_ids:
            return Signal("unsupported", None, "Cites no source", "Cites no source")
        related = Ref("source", source_ids[0])
        sources = [source for source in map(self._text, source_ids) if source]
        if len(sources) == len(source_ids) and (lacking := support.lacking(text, sources)):
            words = ", ".join(one_line(word, 40) for word in lacking[:4])
            reason = f"The source does not mention {words}"
            return Signal("unsupported", related, f"The source lacks {words}", reason)
        if len(citations) == len(quoted) == 1:
            # A claim may open with the heading that its quote stands under.
            heading, _, rest = text.partition(": ")
            stated = rest if rest and heading in self._names[source_ids[0]][1] else text
            is_prose = not any(source.is_settings for source in sources)
            quote = secrets.mask(quoted[0][1])
            if "://" not in stated:
                quote = _LINK.sub(r"\1", quote)
            if is_prose and (how := support.departure(stated, quote)):
                detail = f"Departs from its own quote: {one_line(how, 120)}"
                return Signal("unsupported", related, detail, "The quote says something else")
        elif len(sources) == len(source_ids) and (other := support.opposing(text, sources)):
            detail = f"The source says “{one_line(secrets.mask(other), 160)}”"
            return Signal("unsupported", related, detail, "The source says something else")
        return None

    def _text(self, source_id: str) -> SourceText | None:
        """None for a source that is binary, too long or not kept: it may say anything."""
        if source_id not in self._texts:
            if self._held > 4 * MAX_SEARCHED_BYTES:
                self._texts, self._held = {}, 0
            try:
                content = read_source(self._kb, source_id, MAX_SEARCHED_BYTES + 1)
            except (BadFile, OSError):
                content = None
            self._texts[source_id] = None
            if (
                content
                and len(content) <= MAX_SEARCHED_BYTES
                and b"\0" not in content
                and not content.startswith(b"%PDF")
            ):
                self._texts[source_id] = SourceText(content, *self._names[source_id])
                self._held += len(content)
        return self._texts[source_id]


def _drifted(source: Source, change: str) -> Signal:
    name = one_line(os.path.basename(source.locator), 80)
    detail = f"{name} {change} since it was cited"
    return Signal("source-drift", source.ref, detail, f"Its source is out of date: {name} {change}")
