import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from vouch_core import diff
from vouch_core.kb.records import Page, Scope
from vouch_tui.shared import diff as drawn
from vouch_tui.shell import draw


def plain(body, width):
    lines = Console(width=width).render_lines(draw.Flow(body))
    return ["".join(segment.text for segment in line).rstrip() for line in lines]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Run 'make test' now", "Run 'make check' now", "Run 'make [-test-]{+check+}' now"),
        ("Go 1.20.", "Go 1.22.", "Go [-1.20-]{+1.22+}."),
        ("a red fox ran", "a big dog ran", "a [-red fox-]{+big dog+} ran"),
        ("do retry", "don't retry", "[-do-]{+don't+} retry"),
        ("接続は九十秒で閉じる", "接続は六十秒で閉じる", "接続は[-九-]{+六+}十秒で閉じる"),
        ("ok 👩‍💻👍🏽", "ok 👩‍🔬👍🏽", "ok [-👩‍💻-]{+👩‍🔬+}👍🏽"),
        ("👍🏽", "👍🏻", "[-👍🏽-]{+👍🏻+}"),
        ("🇫🇷🇫🇮", "🇫🇷🇫🇯", "🇫🇷[-🇫🇮-]{+🇫🇯+}"),
        ("cafe\u0301 x", "cafe x", "[-cafe\u0301-]{+cafe+} x"),
    ],
)
def test_words(old, new, expected):
    assert "".join(map(diff.marked, diff.words(old, new))) == expected


TEXTS = st.lists(st.sampled_from(["a", "b c", " ", "\n", "\n", "語", "👩‍💻", "."])).map("".join)


def without(pieces, change):
    return "".join(piece.text for piece in pieces if piece.change != change)


@given(TEXTS | st.text(), TEXTS | st.text())
def test_a_word_diff_spells_both_texts(old, new):
    pieces = diff.words(old, new)
    assert (without(pieces, "added"), without(pieces, "removed")) == (old, new)


@given(TEXTS, TEXTS)
def test_a_line_diff_holds_every_line_of_both_in_order(old, new):
    rows = diff.lines(old + "\nx", new + "\ny", context=1000)
    olds = [(row.old_number, without(row.pieces, "added")) for row in rows if row.old_number]
    news = [(row.new_number, without(row.pieces, "removed")) for row in rows if row.new_number]
    assert olds == list(enumerate((old + "\nx").split("\n"), 1))
    assert news == list(enumerate((new + "\ny").split("\n"), 1))


def test_line_endings_are_no_change():
    assert diff.lines("a\r\nb\r\n", "a\nb") == []


def page(ending, at, **fields):
    body = "".join(f"line {n}\n" for n in range(6)) + ending
    return Page(id=at, title="Pool", body=body, created_at=at, updated_at=at, **fields)


OLD = page("接続 closes after 90 seconds\ngone\n", "then", sources=("kept", "dropped"))
NEW = page(
    "接続 closes after 60 seconds\n[/x]\x1b\n",
    "now",
    sources=("new", "kept"),
    scope=Scope(visibility="private"),
)


def test_inline_reads_without_colour():
    assert plain(drawn.records(OLD, NEW, split=False), 60) == [
        "Pool",
        "",
        "⋮   3 unchanged lines",
        "4   line 3",
        "5   line 4",
        "6   line 5",
        "7 - 接続 closes after [-90-] seconds",
        "7 + 接続 closes after {+60+} seconds",
        "8 - gone",
        "8 + [/x]<U+001B>",
        "",
        "sources           - dropped",
        "                  + new",
        "scope.visibility  project → private",
    ]


def test_side_by_side_keeps_its_rule_straight_past_wide_characters():
    rows = [line.split(" │ ") for line in plain(drawn.records(OLD, NEW, split=True), 83)]
    pairs = [row for row in rows if len(row) == 2]
    assert {cell_len(left) for left, _ in pairs} == {40}
    assert [side.strip() for side in pairs[-1]] == ["8 - gone", "8 + [/x]<U+001B>"]
