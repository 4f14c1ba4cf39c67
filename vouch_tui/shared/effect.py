"""A digest's size and a change to it, drawn the same in Recall and in Review."""

import re
from collections.abc import Iterator, Sequence

from rich.text import Text

from vouch_core.recall.digest import Digest, Line
from vouch_core.recall.lines import HOST_CAP
from vouch_core.recall.session import Effect
from vouch_core.text import plural
from vouch_tui.shell import draw
from vouch_tui.shell.draw import Body


def budget_bar(digest: Digest, width: int) -> Text:
    """The characters used of the budget, with a tick at the host's cap if that is lower."""
    style = "bad" if digest.over_cap else "warn" if len(digest.lines) < digest.live else "ok"
    capped = digest.budget > HOST_CAP
    legend = draw.text(
        (f" {digest.used:,}", style),
        (f" of {digest.budget:,} chars", "muted"),
        (f"  ┃ the host's cap, {HOST_CAP:,}" * capped, "muted"),
    )
    scale, room = max(1, digest.budget), max(8, min(60, width - legend.cell_len))
    gauge = draw.bar(digest.used / scale, room, style, [HOST_CAP / scale] * capped)
    return draw.line(gauge, legend)


def exact_text(text: str) -> Iterator[Body]:
    """Every character that an agent is given, with the entries set off from their frame."""
    for line in text.split("\n"):
        if entry := re.match(r"- (\[[^\]]+\])(.*)", line, re.DOTALL):
            said = draw.text((entry[1], "muted"), draw.said(entry[2]))
            yield draw.hanging(draw.text(("- ", "muted")), said)
        else:
            yield line, "muted" * line.startswith(("#", "<", "["))


def listed(sign: str, style: str, lines: Sequence[Line], most: int | None = None) -> Iterator[Body]:
    """Entries behind a sign, each leading to its record."""
    for line in lines[:most]:
        ref, said = line.ref, " ".join(line.said.split())
        entry = draw.text((said, style), " ", draw.link(ref.kind, ref.id, f"[{ref.kind}]"))
        yield draw.hanging(draw.text((f"{sign} ", style)), entry)
    if most is not None and len(lines) > most:
        yield (f"  and {len(lines) - most:,} more", "muted")


def effect_body(effect: Effect, width: int, most: int | None = None) -> Body:
    """`most` limits the lines shown of each sort."""
    body: list[Body] = [budget_bar(effect.after, width)]
    body += listed("+", "added", effect.added, most)
    body += listed("-", "removed", effect.removed, most)
    if effect.pushed_out:
        body.append(draw.state("warn", "Still approved, but pushed out by the budget:"))
        body += listed("↓", "warn", effect.pushed_out, most)
    if effect.no_room:
        records = plural(len(effect.no_room), "record")
        body.append(draw.notice("warn", f"The budget has no room for {records}."))
    return body
