"""A citation, opened at the lines that it quotes."""

from rich.text import Text

from vouch_core.kb import triage
from vouch_core.kb.citations import Citation, Excerpt, open_citation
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
    return [*body, excerpt and _lines(excerpt)]


def _caption(kb: KnowledgeBase, opened: Citation, excerpt: Excerpt | None, remark: str) -> Text:
    if opened.source is None:
        return draw.text((opened.id, "muted"))
    line = f":{excerpt.quoted_line}" if excerpt and excerpt.quoted else ""
    place = draw.link(
        "source", opened.source.id, opened.source.headline + line, str(kb.project_dir)
    )
    standing = draw.state(*_RECEIPTS[opened.receipt])
    return draw.text(place, "  ", standing, (remark, "muted"))


def _lines(excerpt: Excerpt) -> Body:
    before = excerpt.before.lstrip("\n")
    first = excerpt.quoted_line - before.count("\n")
    text = draw.text((before, "muted"), (excerpt.quoted, "match"), (excerpt.after, "muted"))
    last = excerpt.quoted_line + excerpt.quoted.rstrip("\n").count("\n")
    quoted = range(excerpt.quoted_line, last + 1) if excerpt.quoted else range(0)
    return draw.numbered(list(text.split("\n")), first, quoted)
