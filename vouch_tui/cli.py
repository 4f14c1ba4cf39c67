"""The core's commands, plus those that open the app."""

import click

from vouch_core.cli.main import Root


@click.group(cls=Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="vouch-tui")
def root() -> None:
    """Judge what AI agents produce, from the keyboard."""
