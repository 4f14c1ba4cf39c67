"""`vouch-tui bounty`: the operator's commands."""

import click

from vouch_core.cli.bounty import cases, checking, deciding


@click.group()
def bounty() -> None:
    """Judge the evidence for bounty submissions. No command moves money."""


for command in (*cases.COMMANDS, *checking.COMMANDS, *deciding.COMMANDS):
    bounty.add_command(command)
