"""The records of a knowledge base, with their fields in the order that vouch writes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, NamedTuple, NewType, get_args

from vouch_core.kb.layout import Kind, Ref
from vouch_core.kb.visibility import retirement

# Always in the form of `clock.stamp`.
Time = NewType("Time", str)

ClaimType = Literal[
    "fact", "decision", "preference", "workflow", "observation", "question", "warning"
]
ClaimStatus = Literal[
    "working", "actionable", "stable", "contested", "superseded", "archived", "redacted"
]
SourceType = Literal[
    "file", "url", "transcript", "message", "commit", "issue", "screenshot", "pdf", "audio",
    "video", "folder",
]  # fmt: skip
EntityType = Literal[
    "person", "project", "repo", "company", "concept", "decision", "workflow", "file", "api",
    "incident", "source", "agent", "tool", "team", "system",
]  # fmt: skip
RelationType = Literal[
    "uses", "depends_on", "contradicts", "supersedes", "supports", "caused_by", "owned_by",
    "derived_from", "similar_to", "blocks", "implements", "references", "mentions", "relates_to",
]  # fmt: skip
CLAIM_TYPES: tuple[str, ...] = get_args(ClaimType)


class FileLine(NamedTuple):
    """A path relative to the project, with `/` between its parts, and a line counted from 1."""

    path: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True, kw_only=True)
class Scope:
    visibility: Literal["private", "project", "team", "public"] = "project"
    project: str | None = None
    agent: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, kw_only=True)
class Record:
    """`extra` holds keys that we do not know, so that they survive a rewrite.

    `digest` identifies the file's bytes as they were read; it is empty for a record not yet saved.
    """

    KIND: ClassVar[Kind]
    id: str
    extra: Mapping[str, Any] = field(default_factory=dict)
    digest: str = field(default="", compare=False)

    @property
    def ref(self) -> Ref:
        return Ref(self.KIND, self.id)

    @property
    def headline(self) -> str:
        """What stands for the record in a list. Untrusted text."""
        return headline_of(self.KIND, vars(self))

    @property
    def retirement(self) -> str | None:
        """Why it is no longer live: superseded, archived or redacted."""
        return retirement(getattr(self, "status", None), getattr(self, "superseded_by", None))

    @property
    def retired(self) -> bool:
        return self.retirement is not None


@dataclass(frozen=True, kw_only=True)
class Claim(Record):
    KIND = "claim"
    text: str
    type: ClaimType = "observation"
    status: ClaimStatus = "working"
    confidence: float = 0.7
    evidence: tuple[str, ...]
    entities: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    superseded_by: str | None = None
    contradicts: tuple[str, ...] = ()
    scope: Scope = Scope()
    tags: tuple[str, ...] = ()
    created_at: Time
    updated_at: Time
    last_confirmed_at: Time | None = None
    approved_by: str | None = None
    proposed_by: str | None = None
    auto_approved: bool = False


@dataclass(frozen=True, kw_only=True)
class Page(Record):
    KIND = "page"
    title: str
    body: str = ""
    type: str = "concept"
    status: Literal["draft", "active", "stale", "archived"] = "draft"
    claims: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    scope: Scope = Scope()
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    created_at: Time
    updated_at: Time


@dataclass(frozen=True, kw_only=True)
class Source(Record):
    KIND = "source"
    type: SourceType = "file"
    locator: str
    title: str | None = None
    hash: str | None = None
    immutable: bool = True
    scope: Scope = Scope()
    byte_size: int | None = None
    media_type: str | None = "text/plain"
    created_at: Time
    metadata: Mapping[str, Any] = field(default_factory=dict)
    tags: tuple[str, ...] = ()

    @property
    def excerpt_of(self) -> FileLine | None:
        """Where in the project the content was taken from, if it is a passage of a file."""
        path, line = self.metadata.get("excerpt_of"), self.metadata.get("line")
        return FileLine(path, line) if isinstance(path, str) and type(line) is int else None


@dataclass(frozen=True, kw_only=True)
class Evidence(Record):
    KIND = "evidence"
    source_id: str
    source_type: str | None = None
    locator: str
    quote: str | None = None
    hash: str | None = None
    byte_start: int | None = None
    byte_end: int | None = None
    created_at: Time


@dataclass(frozen=True, kw_only=True)
class Entity(Record):
    KIND = "entity"
    name: str
    type: EntityType
    aliases: tuple[str, ...] = ()
    description: str | None = None
    page: str | None = None
    created_at: Time
    updated_at: Time


@dataclass(frozen=True, kw_only=True)
class Relation(Record):
    KIND = "relation"
    source: str
    relation: RelationType
    target: str
    confidence: float = 0.7
    evidence: tuple[str, ...] = ()
    created_at: Time
    updated_at: Time


@dataclass(frozen=True, kw_only=True)
class Session(Record):
    KIND = "session"
    agent: str
    task: str | None = None
    started_at: Time
    ended_at: Time | None = None
    proposal_ids: tuple[str, ...] = ()
    note: str | None = None


@dataclass(frozen=True, kw_only=True)
class Proposal(Record):
    """A request to change the knowledge base. Its payload is unchecked until it meets the gate."""

    KIND: ClassVar[Kind] = "proposal"
    kind: Literal["claim", "page", "entity", "relation", "delete"]
    proposed_by: str
    session_id: str | None = None
    proposed_at: Time
    payload: Mapping[str, Any]
    rationale: str | None = None
    status: Literal["pending", "approved", "rejected"] = "pending"
    decided_at: Time | None = None
    decided_by: str | None = None
    decision_reason: str | None = None

    @property
    def shared(self) -> bool:
        """Whether a person has put it where git carries it."""
        return self.extra.get("shared") is True

    @property
    def supersedes(self) -> str | None:
        """The claim that the proposer means it to replace.

        It is kept beside the payload, where vouch ignores it: inside, vouch would write one
        half of the link.
        """
        old_id = self.extra.get("supersedes")
        return old_id if self.kind == "claim" and isinstance(old_id, str) else None


EXPIRER = "vouch-expire"
"""Who rejects a proposal that waited too long. That says nothing of its worth."""


class Decision(Proposal):
    """A proposal that has been approved or rejected."""

    KIND = "decision"


TYPES: dict[Kind, type[Record]] = {
    shape.KIND: shape
    for shape in (Claim, Page, Entity, Relation, Source, Evidence, Session, Proposal, Decision)
}

# The fields through which a record names others.
LINK_FIELDS: dict[Kind, tuple[str, ...]] = {
    "claim": ("evidence", "entities", "supersedes", "superseded_by", "contradicts"),
    "page": ("claims", "entities", "sources"),
    "entity": ("page",),
    "relation": ("source", "target", "evidence"),
    "evidence": ("source_id",),
}


_SHAPES: list[type] = [Scope, *TYPES.values()]
STORED_FIELDS: dict[type, tuple[str, ...]] = {
    shape: tuple(item.name for item in fields(shape) if item.name not in ("extra", "digest"))
    for shape in _SHAPES
}


def to_dict(record: Record | Scope) -> dict[str, Any]:
    """Plain data in the stored form, unknown keys last."""
    data = {name: getattr(record, name) for name in STORED_FIELDS[type(record)]}
    for name, value in data.items():
        if isinstance(value, tuple):
            data[name] = list(value)
        elif isinstance(value, Scope):
            data[name] = to_dict(value)
    return data | dict(record.extra)


def from_dict(shape: type[Any], data: Mapping[str, Any], digest: str | None = None) -> Any:
    """The inverse of `to_dict`, for data that has already been validated."""
    extra = dict(data)
    known = {name: extra.pop(name) for name in STORED_FIELDS[shape]}
    for name, value in known.items():
        if type(value) is list:
            known[name] = tuple(value)
    if "scope" in known:
        known["scope"] = from_dict(Scope, known["scope"])
    if digest is not None:
        known["digest"] = digest
    return shape(**known, extra=extra)


def links_of(kind: Kind, data: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Each (field, id) by which the record names another."""
    return [
        (name, target)
        for name in LINK_FIELDS.get(kind, ())
        if (value := data[name])
        for target in ([value] if isinstance(value, str) else value)
    ]


def cited_by(data: Mapping[str, Any]) -> list[str]:
    """The ids that may name a source or evidence, in a record or in an unchecked payload."""
    named = (data.get(name) for name in ("evidence", "sources", "source", "target"))
    lists = (value if isinstance(value, list | tuple) else [value] for value in named)
    return [one for ids in lists for one in ids if isinstance(one, str)]


def headline_of(kind: str, data: Mapping[str, Any]) -> str:
    if kind in ("proposal", "decision"):
        return headline_of(data["kind"], data["payload"])
    if kind == "relation":
        return f"{data.get('source')} {data.get('relation')} {data.get('target')}"
    if kind == "delete":
        return f"delete {data.get('target_kind')} {data.get('id')}"
    return str(next((data[name] for name in _HEADLINES[kind] if data.get(name)), ""))


_HEADLINES = {
    "claim": ("text",),
    "page": ("title",),
    "entity": ("name",),
    "source": ("title", "locator"),
    "evidence": ("quote", "locator"),
    "session": ("task", "agent"),
}
