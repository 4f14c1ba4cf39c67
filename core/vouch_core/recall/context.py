"""The context pack: the whole claims and page passages that bear on a prompt, with citations."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from vouch_core import clock
from vouch_core.kb.config import Config, Viewer
from vouch_core.kb.layout import Kind, Ref
from vouch_core.query.words import stems
from vouch_core.recall import lines
from vouch_core.recall.candidates import Candidates
from vouch_core.recall.ranking import Match, Scores, best_first, terms_of
from vouch_core.recall.relevance import is_relevant
from vouch_core.recall.usage import PERSONAL

if TYPE_CHECKING:
    from vouch_core.kb.store import KnowledgeBase

HOOK_LIMIT = 8
HOOK_CHARS = 2000

_PERSONAL_LIMIT = 3
_FEWEST_WORDS = 5
_CITATIONS_SHOWN = 3
# A source's whole id would cost more tokens than most claims.
_DIGEST = r"^([0-9a-f]{12})[0-9a-f]{52}$"
_INTRODUCTION = (
    "# approved KB knowledge that may bear on this prompt, best match first. "
    "rely on what applies and name its [id]; ignore the rest."
)


class Hit(NamedTuple):
    kind: Kind
    id: str
    text: str
    """A claim's whole text, a page's title, or an entity's name and description."""
    citations: tuple[str, ...]
    score: float
    words: tuple[str, ...] = ()
    """The prompt's words that it holds."""
    status: str | None = None
    body: str = ""
    """A page's body. Only its `passage` is injected."""
    backend: str = "fts5"
    passage: str = ""
    """The part of a page's body that matches best."""
    outdated: bool = False

    @property
    def ref(self) -> Ref:
        return Ref(self.kind, self.id)

    @property
    def line(self) -> str:
        notes = [] if self.kind == "claim" else [str(self.kind)]
        if self.status in ("contested", "stale"):
            notes.append(self.status)
        if self.citations:
            cited = (re.sub(_DIGEST, r"\1", one) for one in self.citations[:_CITATIONS_SHOWN])
            notes.append(f"cites {', '.join(cited)}")
        text = f"{self.text}: {self.passage}" if self.passage else self.text
        text = f"{text}  ({'; '.join(notes)})" if notes else text
        return lines.entry(self.id, text, outdated=self.outdated)

    @property
    def size(self) -> int:
        return len(self.text) + len(self.passage)


class Pack(NamedTuple):
    query: str
    viewer: Viewer
    hits: list[Hit]
    left_out: list[Hit]
    """Hits within the limit for which `max_chars` left no room."""
    backend: str = "fts5"
    recency: bool = False
    clipped: int = 0

    @property
    def text(self) -> str:
        """The pack as it goes into a prompt, within the host's cap. Empty if nothing matched."""
        entries = [hit.line for hit in self.hits]
        entries += [
            lines.entry(hit.id, f"({hit.kind} too long to include; read it by its id)")
            for hit in self.left_out
        ]
        kept, room = [], lines.HOST_CAP - len(f"{lines.OPEN}\n{_INTRODUCTION}\n{lines.CLOSE}\n")
        for entry in entries:
            if (cost := lines.size(entry) + 1) <= room:
                kept.append(entry)
                room -= cost
        return "\n".join([lines.OPEN, _INTRODUCTION, *kept, lines.CLOSE]) if kept else ""

    def to_json(self, *, min_items: int = 0, require_citations: bool = False) -> dict[str, Any]:
        """In the shape of vouch's context pack."""
        uncited = [hit.id for hit in self.hits if hit.kind == "claim" and not hit.citations]
        faults = {}
        if len(self.hits) < min_items:
            faults["min_items"] = f"only {len(self.hits)} items, minimum {min_items}"
        if require_citations and uncited:
            faults["require_citations"] = f"uncited claims: {', '.join(uncited)}"
        return {
            "backend": self.backend if self.hits or self.left_out else "none",
            "generated_at": str(clock.now()),
            "items": [
                {
                    "backend": hit.backend,
                    "citations": list(hit.citations),
                    "freshness": "unknown",
                    "id": hit.id,
                    "score": hit.score,
                    "summary": hit.text,
                    "type": hit.kind,
                }
                | ({"passage": hit.passage} if hit.passage else {})
                | ({"outdated": True} if hit.outdated else {})
                for hit in self.hits
            ],
            "quality": {
                "budget_clipped_items": self.clipped,
                "budget_omitted_items": len(self.left_out),
                "budget_truncated": bool(self.left_out or self.clipped),
                "fail_on_warnings": False,
                "failed": list(faults),
                "items": len(self.hits),
                "minimum_items": min_items,
                "ok": not faults,
                "require_citations": require_citations,
                "uncited_items": uncited if require_citations else [],
                "warnings": len(faults),
            },
            "query": self.query,
            "retrieval": {
                "configured": self.backend,
                "degraded": False,
                "recency": self.recency,
                "semantic_available": self.backend == "hybrid",
                "used": self.backend,
            },
            "viewer": self.viewer._asdict(),
            "warnings": list(faults.values()),
        }


class Addition(NamedTuple):
    """What the hook adds to a prompt: the project's pack, and claims of the personal store."""

    pack: Pack
    personal: list[Hit]

    @classmethod
    def of(
        cls, candidates: Candidates, personal: Candidates | None, config: Config, prompt: str
    ) -> "Addition":
        own = pack(candidates, config, prompt, limit=HOOK_LIMIT, max_chars=HOOK_CHARS)
        if personal is None:
            return cls(own, [])
        more = pack(personal, config, prompt, limit=_PERSONAL_LIMIT, max_chars=HOOK_CHARS)
        said = {hit.text for hit in own.hits}
        return cls(own, [hit for hit in more.hits if hit.kind == "claim" and hit.text not in said])

    @property
    def hits(self) -> list[Hit]:
        return [*self.pack.hits, *self.personal, *self.pack.left_out]

    @property
    def text(self) -> str:
        return self.pack._replace(hits=self.pack.hits + self.personal).text

    def without(self, given: Collection[str], candidates: Candidates) -> "Addition":
        """Leave out what a conversation has already. `given` names records as its log does."""
        own, left_out, personal = (
            [hit for hit in hits if str(hit.ref) not in given]
            for hits in (self.pack.hits, self.pack.left_out, self.personal)
        )
        own = _without_known_passages(candidates, own, given)
        personal = [hit for hit in personal if f"{PERSONAL}{hit.ref}" not in given]
        return Addition(self.pack._replace(hits=own, left_out=left_out), personal)


def context(
    kb: "KnowledgeBase",
    query: str,
    *,
    limit: int = 10,
    max_chars: int | None = None,
    viewer: Viewer | None = None,
    insist: bool = False,
) -> Pack:
    """The pack for `query`, from the files as they are now."""
    config = kb.config
    candidates = Candidates.of(kb, viewer or Viewer.resolve(config, None, None))
    return pack(candidates, config, query, limit=limit, max_chars=max_chars, insist=insist)


def pack(
    candidates: Candidates,
    config: Config,
    query: str,
    *,
    limit: int = 10,
    max_chars: int | None = None,
    insist: bool = False,
) -> Pack:
    """The best matches; none if they seem to be chance, unless the caller must `insist`.

    `max_chars` bounds the sum of the hits' texts and passages. No claim is ever cut.
    """
    now = clock.now().timestamp() if candidates.moment is None else candidates.moment
    scores = Scores(candidates, query, meaning=True)
    backend = "hybrid" if scores.cosines else "fts5"
    matches = best_first(scores, now, config.half_life_days if config.recency_enabled else None)
    first = next(matches, None)
    hits = []
    if first and (insist or is_relevant(query, scores, first)):
        for hit in islice(_distinct(candidates, chain([first], matches)), limit):
            hits.append(hit._replace(backend=backend, passage=_passage(hit, scores)))
    hits.sort(key=lambda hit: hit.outdated)
    return Pack(query, candidates.viewer, *fit(hits, max_chars), backend, config.recency_enabled)


def _passage(hit: Hit, scores: Scores) -> str:
    if not (hit.body and hit.words):
        return ""
    from vouch_core.recall.passages import matching_passage

    return matching_passage(hit.body, {word: scores.rarity(word) for word in hit.words})


def _without_known_passages(
    candidates: Candidates, hits: list[Hit], given: Collection[str]
) -> list[Hit]:
    """A session's page holds the sentences that became its claims. Those are said once."""
    if not any(hit.passage for hit in hits):
        return hits
    ids = [record.removeprefix("claim/") for record in given if record.startswith("claim/")]
    known = [item.text for item in candidates.among(ids)]
    known += [hit.text for hit in hits if hit.kind == "claim"]
    kept = []
    for hit in hits:
        rest = whole = " ".join(hit.passage.split())
        for text in known:
            rest = rest.replace(" ".join(text.split()), "…")
        if rest == whole:
            kept.append(hit)
        elif _still_matches(rest.replace("…", ""), hit.words):
            kept.append(hit._replace(passage=rest))
    return kept


def _still_matches(rest: str, words: Sequence[str]) -> bool:
    shared = set(stems(terms_of(rest))) & set(stems(list(words)))
    return bool(shared) and len(rest.split()) >= _FEWEST_WORDS


def fit(hits: Sequence[Hit], max_chars: int | None) -> tuple[list[Hit], list[Hit]]:
    """The hits that fit, best first, and those that do not."""
    kept: list[Hit] = []
    left_out, spent = [], 0
    for hit in hits:
        if max_chars is None or spent + hit.size <= max_chars:
            kept.append(hit)
            spent += hit.size
        else:
            left_out.append(hit)
    return kept, left_out


def fetch(candidates: Candidates, match: Match) -> Hit | None:
    """None if the record has changed since it was ranked."""
    kind, record_id = match.ref
    for text, status, document in candidates.select(
        "SELECT title, status, data FROM candidates JOIN documents ON documents.rowid = number"
        " WHERE number = :number AND id = :id",
        number=match.number,
        id=record_id,
    ):
        data = json.loads(document)
        if kind == "entity" and data.get("description"):
            text = f"{text}: {data['description']}"
        cited = {"claim": data.get("evidence"), "page": data.get("sources")}.get(kind) or ()
        body = data.get("body", "") if kind == "page" else ""
        hit = Hit(kind, record_id, text, tuple(cited), match.score, match.words, status, body)
        return hit._replace(outdated=kind == "claim" and candidates.is_outdated(record_id))
    return None


def _distinct(candidates: Candidates, matches: Iterable[Match]) -> Iterator[Hit]:
    """Only the same wording is a copy: claims one word apart may say opposite things."""
    said = set()
    for match in matches:
        if hit := fetch(candidates, match):
            wording = (hit.kind, *hit.text.rstrip(". \n").lower().split(), hit.body)
            if wording not in said:
                said.add(wording)
                yield hit
