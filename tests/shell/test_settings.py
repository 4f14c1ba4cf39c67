"""Themes and the config file."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.color import ColorSystem

from tests.conftest import REPO
from tests.shell.notes import NOTE_TABS
from vouch_core.errors import BadFile
from vouch_core.storage import yamlio
from vouch_tui.shell import config, themes

LEAST_CONTRAST = {"dark": 4.5, "light": 4.5, "colour-blind": 4.5, "high-contrast": 7}


def contrast(*colours):
    """The ratio of WCAG 2."""

    def luminance(colour):
        channels = colour.triplet.normalized
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return sum(c * w for c, w in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("name", LEAST_CONTRAST)
def test_every_text_colour_reads_on_every_ground(name):
    palette = themes.load(name)
    colours, styles = palette.colours, palette.styles()
    ratios = {
        (ink, ground): contrast(colours[ink], colours[ground])
        for ink in themes.INKS
        for ground in themes.GROUNDS
    } | {n: contrast(styles[n].color, styles[n].bgcolor) for n in ("added_word", "removed_word")}
    assert {pair: r for pair, r in ratios.items() if r < LEAST_CONTRAST[name]} == {}


@pytest.mark.parametrize("name", LEAST_CONTRAST)
def test_the_cursor_shows_on_a_terminal_of_256_colours(name):
    colours = themes.load(name).colours
    grounds = [colours[n].downgrade(ColorSystem.EIGHT_BIT) for n in ("selection", "background")]
    assert grounds[0].number != grounds[1].number


def test_the_terminal_theme_fixes_no_colour():
    assert set(themes.shipped()) == {*LEAST_CONTRAST, "terminal"}
    assert not any(colour.triplet for colour in themes.load("terminal").colours.values())


async def test_a_chosen_theme_is_remembered_until_the_config_changes(notes, user_file):
    user_file("themes/Mine.yaml", 'dark: false\ncolors:\n  accent: "#8a3ffc"\n')
    user_file("themes/broken.yaml", "colors:\n  accent: #8a3ffc\n")
    async with notes() as app:
        await app.press("T", "down", "escape")
        assert app.app.theme == "dark"
        assert "broken.yaml: line 2: accent is not a colour" in app.notices[0]
        await app.press("T", *"mine", "enter")
    async with notes() as app:
        assert "#8a3ffc" in app.svg() and "#fbfaf7" in app.svg()
    user_file("config.yaml", "theme: Terminal\n")
    async with notes() as app:
        assert app.app.theme == "terminal"


async def test_without_colour_cursor_marks_and_decisions_still_read(notes, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with notes() as app:
        await app.press("a", "space")
        assert all(row in app.text for row in ("  ✓ note-00", " ●  note-01", "▸   note-02"))
        cursor = app.app.screen.get_style_at(10, 5)
        assert cursor.reverse and cursor.color.is_default and cursor.bgcolor.is_default


async def test_keys_are_remapped_and_unbound_and_a_mistake_names_its_line(notes, user_file):
    user_file(
        "config.yaml",
        "keys:\n  approve: y\n  aprove: x\n  quit: none\n  shout: Ctrl+O\n"
        "filters:\n  review:\n    Seven: note-07\n",
    )
    async with notes() as app:
        assert app.notices[0].endswith("line 3: there is no action 'aprove'; did you mean approve?")
        await app.press("q", "a", "y")
        assert "1 staged  y approve" in app.text and app.app.clipboard == ""
        await app.press("F", *"seven", "enter", "ctrl+o")
        assert "─ The text of note 7. ─" in app.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("theme: dark\nkeyz: {}\n", "line 2: there is no setting 'keyz'; did you mean keys?"),
        ("\ntheme: neon\n", "line 2: there is no theme 'neon'"),
        ("keys:\n  approve: a\n  reject: a\n", "line 3: a is already given to approve"),
        ("keys:\n  approve: hyper-a\n", "line 2: 'hyper-a' is not a key"),
        ("keys:\n  approve: ctrl+c\n", "line 2: ctrl+c always quits"),
        ("keys: [a]\n", "line 1: keys must hold"),
        ("keys:\n  approve: [a\n", "line 3: not valid YAML"),
        ("filters:\n  review:\n    Mine: {by: me}\n", "line 3: the filter 'Mine' must be text"),
        ("version: 2\n", "line 1: this vouch-tui reads version 1 only"),
    ],
)
def test_mistakes(user_file, text, cause):
    user_file("config.yaml", text)
    [mistake] = config.load(NOTE_TABS).mistakes
    assert mistake.cause.startswith(cause)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_documented_examples_load_however_they_are_saved(user_file, encoding):
    settings, theme = re.findall(r"```yaml\n(.*?)```", (REPO / "docs/config.md").read_text(), re.S)
    user_file("config.yaml", settings.replace("\n", "\r\n").encode(encoding))
    user_file("themes/mine.yaml", theme.replace("\n", "\r\n").encode(encoding))
    loaded = config.load(NOTE_TABS)
    assert (loaded.theme, loaded.mistakes) == ("light", [])
    assert loaded.keys == {"approve": ["y"], "copy": ["ctrl+y", "f5"], "quit": []}
    assert themes.load("mine").colours["accent"].name == "#8a3ffc"


def test_no_shape_of_file_crashes_the_readers(user_file):
    names = st.sampled_from(["keys", "theme", "filters", "review", "approve", "colors", "ok", ""])
    scalars = st.none() | st.booleans() | st.integers() | st.text(max_size=5)
    shapes = st.recursive(scalars, lambda s: st.lists(s) | st.dictionaries(names, s), max_leaves=8)

    @given(st.dictionaries(names, shapes) | shapes)
    def check(document):
        for name in ("config.yaml", "themes/odd.yaml"):
            user_file(name, yamlio.dump(document))
        mistakes = config.load(NOTE_TABS).mistakes
        try:
            themes.load("odd")
        except BadFile as error:
            mistakes.append(error)
        assert all(mistake.cause.startswith("line ") for mistake in mistakes)

    check()
