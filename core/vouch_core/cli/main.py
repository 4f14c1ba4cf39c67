"""The root command. Each command's module is imported only when that command runs."""

import warnings
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

from vouch_core.cli.commands import COMMANDS
from vouch_core.errors import VouchError, VouchWarning, explain
from vouch_core.output import note, show_warning


class Root(click.Group):
    """Loads commands from a table of `name: "module:attribute"`, and prints errors as one line."""

    def __init__(self, *args: Any, extra: Mapping[str, str] = {}, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.table = {name: f"vouch_core.cli.{at}" for name, at in COMMANDS.items()} | dict(extra)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self.table)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.table:
            return None
        module, attribute = self.table[cmd_name].split(":")
        command: click.Command = getattr(import_module(module), attribute)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("default", VouchWarning)
            warnings.showwarning = show_warning
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise
            except (VouchError, OSError) as error:
                note(f"Error: {explain(error)}")
                ctx.exit(error.exit_code if isinstance(error, VouchError) else 1)
