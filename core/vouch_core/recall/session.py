"""`Recall`: what a new session is told, what it is not told, and what a change would do to that."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import merge
from typing import TYPE_CHECKING, NamedTuple

from vouch_core.kb.config import Config, Viewer
from vouch_core.kb.layout import Kind, Ref
from vouch_core.recall import lines, stores
from vouch_core.recall.candidates import REASON, RECALLED, Candidates, Item, Row, Tool
from vouch_core.recall.digest import Digest, Line, compose
from vouch_core.text import plural

if TYPE_CHECKING:
    from vouch_core.kb.records import Record
    from vouch_core.kb.store import KnowledgeBase

FIRST_FETCH = 200
_FETCH_GROWTH = 16
PENDING = f"kind = 'proposal' AND status = 'pending' AND type IN {RECALLED}"


class Omission(NamedTuple):
    ref: Ref
    reason: str


def pending(kb: "KnowledgeBase") -> list[Omission]:
    """The claims and pages that wait for review, each under the id of its proposal."""
    sql = f"SELECT id FROM records WHERE {PENDING} ORDER BY id"
    return [
        Omission(Ref("proposal", id), "pending")
        for (id,) in kb.index.select(sql, keys=["proposal"])
    ]


def waiting(kb: "KnowledgeBase") -> int:
    """Count the proposals of every kind that wait for review."""
    sql = "SELECT count(*) FROM records WHERE kind = 'proposal' AND status = 'pending'"
    return int(kb.index.select(sql, keys=["proposal"])[0][0])


class Effect(NamedTuple):
    """How one digest differs from another."""

    before: Digest
    after: Digest
    added: list[Line]
    """New or reworded lines, and those that come in because there is room."""
    removed: list[Line]
    """Lines whose record is retired, deleted or reworded."""
    pushed_out: list[Line]
    """Lines whose record is still live, but no longer fits."""
    no_room: list[Ref]
    """Changed records that are live, but are left out both before and after."""

    @classmethod
    def between(
        cls,
        before: Digest,
        after: Digest,
        is_live: Callable[[Ref], bool],
        changed: Iterable[Ref] = (),
    ) -> "Effect":
        old, new = ({line.ref: line.text for line in side.lines} for side in (before, after))
        gone = [line for line in before.lines if new.get(line.ref) != line.text]
        pushed_out = {line.ref for line in gone if line.ref not in new and is_live(line.ref)}
        return cls(
            before,
            after,
            [line for line in after.lines if old.get(line.ref) != line.text],
            [line for line in gone if line.ref not in pushed_out],
            [line for line in gone if line.ref in pushed_out],
            [ref for ref in changed if ref not in new and ref not in old and is_live(ref)],
        )

    @property
    def summary(self) -> str:
        """Such as `+1 line, -1 line · 8,412 of 10,000 chars`."""
        parts = [
            f"+{plural(len(self.added), 'line')}" if self.added else "",
            f"-{plural(len(self.removed), 'line')}" if self.removed else "",
            f"{len(self.pushed_out):,} pushed out" if self.pushed_out else "",
            f"no room for {len(self.no_room):,}" if self.no_room else "",
        ]
        change = ", ".join(filter(None, parts)) or "no change"
        return f"{change} · {self.after.used:,} of {self.after.budget:,} chars"


class _Queue:
    """One kind's live items by priority, fetched only as far as they are read."""

    def __init__(self, candidates: Candidates, tool: Tool, kind: Kind, depth: int) -> None:
        self._candidates, self._tool, self._kind = candidates, tool, kind
        self._fetched = (depth, candidates.first(tool, kind, depth))

    def __iter__(self) -> Iterator[Item]:
        done = 0
        while True:
            depth, items = self._fetched
            yield from items[done:]
            if len(items) < depth:
                return
            done, depth = depth, depth * _FETCH_GROWTH
            self._fetched = (depth, self._candidates.first(self._tool, self._kind, depth))


class _Amended:
    """A queue without the ids `dropped`, and with `added` in their places by priority."""

    def __init__(self, queue: Iterable[Item], dropped: Collection[str], added: list[Item]) -> None:
        self._queue, self._dropped, self._added = queue, dropped, sorted(added)

    def __iter__(self) -> Iterator[Item]:
        return merge((item for item in self._queue if item.id not in self._dropped), self._added)


class Recall:
    """One tool's recall of one set of candidates. Make a new one when the files change."""

    def __init__(
        self,
        candidates: Candidates,
        config: Config,
        tool: Tool = "vouch-tui",
        *,
        depth: int = FIRST_FETCH,
        strays: Collection[Item] = (),
        personal: Sequence[Item] = (),
        size: lines.Measure = lines.size,
    ) -> None:
        """`depth` items of each kind are fetched now, and more whenever those run out."""
        self.candidates, self.config, self.tool = candidates, config, tool
        self._personal, self._size = personal, size
        self.stray_files = {item.file_name for item in strays}
        self._queues: dict[Kind, Iterable[Item]] = {}
        self._counts: dict[Kind, int] = {}
        for kind in RECALLED:
            extra = [item for item in strays if item.kind == kind]
            last = candidates.among(self.outdated) if kind == "claim" and self.outdated else []
            queue = _Queue(candidates, tool, kind, depth)
            self._queues[kind] = _Amended(queue, {item.id for item in last}, extra + last)
            self._counts[kind] = candidates.count(tool, kind) + len(extra)

    @classmethod
    def of(
        cls,
        kb: "KnowledgeBase",
        tool: Tool = "vouch-tui",
        viewer: Viewer | None = None,
        *,
        check: bool = True,
        depth: int = 2000,
        size: lines.Measure = lines.size,
    ) -> "Recall":
        """The recall of `kb` as it is. Without `check`, the caller has just refreshed it."""
        config = kb.config
        viewer = viewer or Viewer.resolve(config, None, None)
        candidates = Candidates.of(kb, viewer, check=RECALLED if check else ())
        if tool == "vouch":
            from vouch_core.recall.vouch_digest import misnamed

            return cls(candidates, config, tool, depth=depth, strays=misnamed(kb, candidates))
        other = stores.beside(kb, viewer.agent)
        personal = other.first(tool, "claim") if other else []
        if personal:  # A claim that was copied to the personal store is said once.
            said = {item.text for item in candidates.among([item.id for item in personal])}
            personal = [item for item in personal if item.text not in said]
        return cls(candidates, config, tool, depth=depth, personal=personal, size=size)

    @property
    def outdated(self) -> frozenset[str]:
        """The claims that are marked as outdated and ranked last. vouch marks none."""
        return self.candidates.outdated if self.tool == "vouch-tui" else frozenset()

    @cached_property
    def digest(self) -> Digest:
        return self._compose(self._queues, self._counts)

    @property
    def cut_reason(self) -> str:
        """Why a live record is not in the digest."""
        return "budget" if self.config.recall_enabled else "disabled"

    def reason_for(self, ref: Ref) -> str | None:
        """Why the digest does not hold a claim or page, or None if it does."""
        if any(line.ref == ref for line in self.digest.lines):
            return None
        sql = f"SELECT {REASON[self.tool]} FROM candidates WHERE kind = :kind AND id = :id"
        rows = self.candidates.select(sql, kind=ref.kind, id=ref.id)
        return str(rows[0][0] or self.cut_reason) if rows else "absent"

    def omitted(self) -> list[Omission]:
        """Every claim and page that the digest does not hold whole, with the reason."""
        included = {line.ref for line in self.digest.lines}
        rows = self.candidates.select(
            f"SELECT kind, id, {REASON[self.tool]} FROM candidates"
            " WHERE kind IN ('claim', 'page') ORDER BY kind, id"
        )
        return [
            Omission(Ref(kind, record_id), reason or self.cut_reason)
            for kind, record_id, reason in rows
            if (kind, record_id) not in included
        ]

    def effect(self, changed: "Mapping[Ref, Record | None]") -> "Effect":
        """What writing `changed`, the field of a `Plan`, would do to the digest."""
        from vouch_core.kb.records import to_dict

        written = self.candidates.holding(
            Row.of(ref.kind, to_dict(record))
            for ref, record in changed.items()
            if record and ref.kind in RECALLED
        )
        queues, counts, live = dict(self._queues), dict(self._counts), []
        for kind in RECALLED:
            if ids := {ref.id for ref in changed if ref.kind == kind}:
                added = written.first(self.tool, kind)
                if self.outdated:
                    added = self.candidates.demoted(added)
                queues[kind] = _Amended(queues[kind], ids, added)
                counts[kind] += len(added) - self.candidates.count(self.tool, kind, ids)
                live += [item.ref for item in added]
        retired = changed.keys() - live
        after = self._compose(queues, counts)
        return Effect.between(self.digest, after, lambda ref: ref not in retired, live)

    def since(self, earlier: "Recall") -> "Effect":
        """How the digest differs from that of `earlier`."""
        return Effect.between(
            earlier.digest,
            self.digest,
            lambda ref: bool(self.candidates.count(self.tool, ref.kind, [ref.id])),
        )

    def _compose(self, queues: Mapping[Kind, Iterable[Item]], counts: Mapping[Kind, int]) -> Digest:
        if self.tool == "vouch":
            from vouch_core.recall import vouch_digest

            digest = vouch_digest.compose(queues, counts, self.config.max_chars)
        else:
            digest = compose(queues, counts, self.config.max_chars, self._personal, self._size)
        return digest if self.config.recall_enabled else Digest("", [], digest.live, digest.budget)
