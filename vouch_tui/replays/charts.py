"""Scores as pictures made of text."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from vouch_core.replay.results.model import Row, shown
from vouch_core.replay.scoring.blend import mean
from vouch_tui.shell import draw

OUTCOMES = {"win": ("W", "ok"), "loss": ("L", "bad"), "tie": ("T", "muted"), "error": ("!", "warn")}
_BLOCKS = " ▁▂▃▄▅▆▇█"
_LABEL = 14
_AXIS = 4


def outcome(row: Row) -> tuple[str, str]:
    return row.outcome, OUTCOMES[row.outcome][1]


def gauge(label: str, value: float | None, note: str, width: int) -> Text:
    length = max(6, min(32, width - _LABEL - 24))
    score = (f" {shown(value):>5}", "muted" if value is None else "bold")
    picture = draw.bar(value, length)
    return draw.line(draw.cell(label, _LABEL), picture, score, ("  " + note, "muted"))


def labelled(label: str, text: Text) -> draw.Body:
    """Text that lines up with the gauges."""
    return draw.hanging(draw.cell((label, "bold"), _LABEL), text)


def change(delta: float | None) -> tuple[str, str]:
    """A signed difference with an arrow, always 8 columns wide."""
    if delta is None:
        return f"{'n/a':>8}", "muted"
    arrow, style = ("▲", "ok") if delta > 0 else ("▼", "bad") if delta < 0 else ("=", "muted")
    return f"{arrow} {delta:+.3f}", style


def whisker(value: float | None, interval: tuple[float, float] | None, width: int) -> Text:
    """A score and its interval on a scale from 0 to 1."""

    def place(fraction: float) -> int:
        return round(min(max(fraction, 0), 1) * (width - 1))

    cells = [("·", "muted")] * width
    if interval:
        low, high = map(place, interval)
        cells[low : high + 1] = [("─", "accent")] * (high - low + 1)
        cells[low], cells[high] = ("├", "accent"), ("┤", "accent")
    if value is not None:
        cells[place(value)] = ("●", "bold")
    return draw.text(*cells)


def columns(
    values: Sequence[float | None], width: int, under: Sequence[tuple[str, str]] = ()
) -> Iterator[Text]:
    """A column chart from 0 to 1. With more values than room, neighbours are averaged."""
    room, count, height = max(1, width - _AXIS), len(values), 4
    if count > room:
        values = [mean(values[n * count // room : (n + 1) * count // room]) for n in range(room)]
    step = min(4, room // max(1, len(values)))
    thick = max(1, step - 1)
    for level in reversed(range(height)):
        cells = []
        for value in values:
            eighths = round((value or 0) * height * 8) - level * 8
            block = _BLOCKS[min(8, max(eighths, 0 if level else 1))]
            cells.append(((block if value is not None or level else "·") * thick).ljust(step))
        axis = "1 ┤" if level == height - 1 else "  │" if level else "0 ┤"
        yield draw.line((axis.ljust(_AXIS), "muted"), ("".join(cells), "accent"))
    if count > room:
        yield draw.line((" " * _AXIS + f"each column is about {count / room:.2g} of them", "muted"))
    elif under:
        marks = ((glyph.center(thick).ljust(step), style) for glyph, style in under)
        yield draw.line(" " * _AXIS, *marks)


def task_chart(rows: Sequence[Row], width: int) -> Iterator[Text]:
    return columns([row.composite for row in rows], width, [OUTCOMES[row.outcome] for row in rows])
