"""Themes: small YAML files that give a colour to each meaning."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rich.color import Color, ColorParseError, ColorType, blend_rgb
from rich.console import Console
from rich.style import Style
from textual.theme import Theme

from vouch_core import userdirs
from vouch_core.errors import BadFile, NotFound
from vouch_core.user_settings import UserFile

DEFAULT = "dark"
GROUNDS = ("background", "surface", "selection")
INKS = (
    "foreground", "muted", "accent", "ok", "warn", "bad", "info", "link", "code", "added",
    "removed",
)  # fmt: skip
COLOURS = (*GROUNDS, "border", *INKS)
_ANSI = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")


@dataclass(frozen=True)
class Palette:
    name: str
    dark: bool
    colours: Mapping[str, Color]

    @property
    def uses_terminal_colours(self) -> bool:
        return self.colours["background"].type != ColorType.TRUECOLOR

    def styles(self) -> dict[str, Style]:
        """The styles that rows and details name. Each must still read with no colour at all."""
        colours = self.colours
        styles = {name: Style(color=colours[name]) for name in (*INKS, "border")}
        for name in ("muted", "border"):
            if colours[name].is_default:
                styles[name] = Style(dim=True)
        bold, underline = Style(bold=True), Style(underline=True)
        reverse = colours["selection"].is_default
        return styles | {
            "heading": styles["accent"] + bold,
            "ground": Style(color=colours["foreground"], bgcolor=colours["background"]),
            "key": styles["accent"] + bold,
            "unavailable": styles["muted"] + Style(italic=True),
            "link": styles["link"] + underline,
            "match": styles["warn"] + bold + underline,
            "quoted": styles["warn"] + Style(bold=colours["warn"].is_default),
            "added_word": styles["added"] + self._tint("added") + bold,
            "removed_word": styles["removed"] + self._tint("removed") + bold,
            "chosen": styles["accent"] + bold + Style(reverse=True),
            "cursor": Style(color="default", dim=False, reverse=True)
            if reverse
            else Style(bgcolor=colours["selection"]),
        }

    def _tint(self, name: str) -> Style:
        ground, ink = self.colours["background"].triplet, self.colours[name].triplet
        if ground is None or ink is None:
            return Style(underline=True)
        return Style(bgcolor=Color.from_triplet(blend_rgb(ground, ink, 0.14)))

    def for_textual(self) -> Theme:
        css = {name: _css(colour) for name, colour in self.colours.items()}
        return Theme(
            name=self.name,
            dark=self.dark,
            ansi=self.uses_terminal_colours,
            primary=css["accent"],
            accent=css["accent"],
            foreground=css["foreground"],
            background=css["background"],
            surface=css["surface"],
            panel=css["surface"],
            variables={
                "border": css["accent"],
                "quiet": css["muted"],
                "ansi-background": "ansi_default",
                "ansi-foreground": "ansi_default",
            },
        )


COLOURLESS = Palette("no-color", True, dict.fromkeys(COLOURS, Color.default()))


def _css(colour: Color) -> str:
    if colour.is_default:
        return "ansi_default"
    if colour.type == ColorType.STANDARD and colour.number is not None:
        return f"ansi_{'bright_' * (colour.number // 8)}{_ANSI[colour.number % 8]}"
    return colour.get_truecolor().hex


def _files_in(folder: Path) -> dict[str, Path]:
    found = sorted(folder.glob("*"))
    return {path.stem.lower(): path for path in found if path.suffix.lower() in (".yaml", ".yml")}


def shipped() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    # The wheel holds the themes inside the package; a checkout holds them beside it.
    return _files_in(package / "themes") or _files_in(package.parent / "themes")


def available() -> dict[str, Path]:
    return shipped() | _files_in(userdirs.config_dir() / "themes")


def load(name: str) -> Palette:
    """The theme of that name. Raises `NotFound` or `BadFile`."""
    files = available()
    if name not in files:
        raise NotFound(f"there is no theme {name!r}; choose from {', '.join(files)}")
    return _read(name, files[name])


def fallback() -> Palette:
    return _read(DEFAULT, shipped()[DEFAULT])


def suited_to_terminal() -> str:
    """With only sixteen colours, the cursor of a fixed theme would be lost in its background."""
    return "terminal" if Console().color_system == "standard" else DEFAULT


def colour_is_off() -> bool:
    return "NO_COLOR" in os.environ


def _read(name: str, path: Path) -> Palette:
    file = UserFile(path, ("extends", "dark", "colors"))
    if file.mistakes:
        raise file.mistakes[0]
    dark, colours = True, {}
    if path not in shipped().values():
        like = "light" if file.values.get("dark") is False else DEFAULT
        parent = str(file.values.get("extends", name if name in shipped() else like)).lower()
        if parent not in shipped():
            raise file.mistake(f"extends must be one of {', '.join(shipped())}", "extends")
        inherited = _read(parent, shipped()[parent])
        dark, colours = inherited.dark, dict(inherited.colours)
    dark = file.values.get("dark", dark)
    if not isinstance(dark, bool):
        raise file.mistake("dark must be true or false", "dark")
    for meaning, value in file.section("colors").items():
        colours[meaning] = _colour(file, meaning, value)
    if file.mistakes:
        raise file.mistakes[0]
    if missing := [meaning for meaning in COLOURS if meaning not in colours]:
        raise BadFile(path, f"colors lacks {', '.join(missing)}")
    return Palette(name, dark, colours)


def _colour(file: UserFile, meaning: str, value: object) -> Color:
    if meaning not in COLOURS:
        raise file.unknown("colour", meaning, COLOURS, "colors")
    try:
        return Color.parse(str(value))
    except ColorParseError:
        advice = 'write "#rrggbb" in quotes, or a name such as red or default'
        raise file.mistake(f"{meaning} is not a colour; {advice}", "colors", meaning) from None
