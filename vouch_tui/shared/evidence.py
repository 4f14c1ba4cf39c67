"""A citation, opened at the lines that it quotes."""

from rich.text import Text

from vouch_core.kb import project_files, triage
from vouch_core.kb.citations import Citation, Excerpt, open_citation
from vouch_core.kb.records import Source
from vouch_core.kb.store import KnowledgeBase
from vouch_tui.shell import draw
from vouch_tui.shell.draw import Body

_RECEIPTS = {
    "verified": ("ok", "quote verified"),
    "forged": ("bad", "receipt forged"),
    "absent": ("info", "no receipt"),
}


def citation(kb: KnowledgeBase, cited: str, claim_text: str = "") -> Body:
    """With no receipt, the source's passage closest to `claim_text` is shown instead."""
    opened = open_citation(kb, cited)
    excerpt, remark = opened.excerpt, ""
    if opened.source and excerpt and opened.receipt == "absent" and claim_text:
        closest = triage.closest_passage(kb, opened.source.id, claim_text)
        excerpt = closest or excerpt
        remark = ", closest passage" if closest else ", no passage like it; it starts"
    body: list[Body] = [_caption(kb, opened, excerpt, remark)]
    if opened.trouble:
        body.append(draw.notice("bad" if opened.receipt == "forged" else "warn", opened.trouble))
    if opened.evidence and opened.evidence.quote and opened.receipt != "verified":
        body.append(draw.fields({"It quotes": opened.evidence.quote}))
    return [*body, _lines(opened.source, excerpt) if excerpt and opened.source else None]


def first_line(source: Source) -> int:
    """Give the number that the source's first line has in its file."""
    return source.excerpt_of.line if source.excerpt_of else 1


def is_prose(source: Source) -> bool:
    """Tell whether its lines may be wrapped anew. Those of code may not."""
    return project_files.is_prose(source.excerpt_of.path if source.excerpt_of else source.locator)


def _caption(kb: KnowledgeBase, opened: Citation, excerpt: Excerpt | None, remark: str) -> Text:
    if (source := opened.source) is None:
        return draw.text((opened.id, "muted"))
    quoted = _quoted(source, excerpt) if excerpt else range(0)
    label = source.excerpt_of.path if source.excerpt_of else source.headline
    if quoted and (source.excerpt_of or source.type == "file"):
        label += f":{quoted.start}"
    lines = (quoted.start, quoted.stop - 1)
    place = draw.link("source", source.id, label, str(kb.project_dir), lines)
    if opened.receipt == "absent" and source.excerpt_of:
        return place
    return draw.text(place, "  ", draw.state(*_RECEIPTS[opened.receipt]), (remark, "muted"))


def _quoted(source: Source, excerpt: Excerpt) -> range:
    start = excerpt.quoted_line + first_line(source) - 1
    return range(
        start, start + excerpt.quoted.rstrip("\n").count("\n") + 1 if excerpt.quoted else start
    )


def _lines(source: Source, excerpt: Excerpt) -> Body:
    before, quoted = excerpt.before.lstrip("\n"), _quoted(source, excerpt)
    text = draw.text((before, "muted"), (excerpt.quoted, "quoted"), (excerpt.after, "muted"))
    first = quoted.start - before.count("\n")
    return draw.numbered(list(text.split("\n")), first, quoted, is_prose(source))
