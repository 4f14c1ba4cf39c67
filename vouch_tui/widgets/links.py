"""An id that a record names, as a link to whatever has that id."""

from rich.text import Text

from vouch_core.errors import BadFile
from vouch_core.kb.layout import NODE_KINDS, Kind, Ref
from vouch_core.kb.records import Evidence, Record, Source
from vouch_core.kb.store import KnowledgeBase
from vouch_core.text import one_line
from vouch_tui.shell import draw

FIELD_KINDS: dict[str, tuple[Kind, ...]] = {
    "evidence": ("evidence", "source"),
    "entities": ("entity",),
    "supersedes": ("claim",),
    "superseded_by": ("claim",),
    "contradicts": ("claim",),
    "claims": ("claim",),
    "sources": ("source",),
    "source_id": ("source",),
    "page": ("page",),
    "source": NODE_KINDS,
    "target": NODE_KINDS,
}


def named(kb: KnowledgeBase, field: str, record_id: str) -> Text:
    """The value `record_id` of `field`."""
    kind = next((kind for kind in FIELD_KINDS[field] if kb.exists(kind, record_id)), None)
    if kind is None:
        return draw.text(record_id, " ", draw.state("bad", "missing"))
    return linked(kb, Ref(kind, record_id))


def linked(kb: KnowledgeBase, ref: Ref) -> Text:
    """A link that reads as what the record says, since most ids are hashes or cut short."""
    try:
        record = kb.read(ref)
        label = _label(kb, record) if record else ref.id
    except BadFile:
        return draw.text(ref.id, " ", draw.state("bad", "unreadable"))
    link = draw.link(ref.kind, ref.id, label or ref.id, str(kb.project_dir))
    status = getattr(record, "status", None)
    marked = status in ("superseded", "archived", "redacted", "contested")
    return draw.text(link, (f" ({status})" if marked else "", "muted"))


def _label(kb: KnowledgeBase, record: Record) -> str:
    headline = one_line(record.headline[:1000], 160)
    if isinstance(record, Evidence) and (source := kb.get(Source, record.source_id)):
        return f"{one_line(source.headline, 60)}: “{headline}”"
    return f"{headline} ({record.id[:7]})" if isinstance(record, Source) else headline
