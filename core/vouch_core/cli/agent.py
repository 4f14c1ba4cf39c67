"""`capture`, `install-mcp` and `serve`."""

from itertools import groupby
from pathlib import Path

import click

from vouch_core.agent import hooks
from vouch_core.output import note, say
from vouch_core.text import one_line

_HOSTS = ["claude-code"]


@click.group()
def capture() -> None:
    """Capture sessions. Claude Code's hooks run these, so they always exit with 0."""


@capture.command()
def observe() -> None:
    """Add the tool call on standard input to its session's buffer."""
    hooks.dispatch(("capture", "observe"))


@capture.command()
@click.option("--session-id", help="Default: from the hook's input.")
def finalize(session_id: str | None) -> None:
    """File a session's buffer as one pending page."""
    hooks.dispatch(("capture", "finalize"), session_id=session_id)


@capture.command("finalize-all")
@click.option("--session-id", help="The session to spare. Default: from the hook's input.")
@click.option("--max-age-seconds", type=float, help="How long one must be idle. Default: an hour.")
def finalize_all(**options: object) -> None:
    """File the sessions that went quiet without ending."""
    given = {name: value for name, value in options.items() if value is not None}
    hooks.dispatch(("capture", "finalize-all"), **given)


@capture.command()
def banner() -> None:
    """Say how many captured sessions wait for review."""
    hooks.dispatch(("capture", "banner"))


@click.command("install-mcp")
@click.argument("host", type=click.Choice(_HOSTS), required=False)
@click.option(
    "--path",
    "--target",
    "project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The project.",
)
@click.option("--local", is_flag=True, help="For you alone: keep everything out of git.")
@click.option("--dry-run", is_flag=True, help="List the changes, but make none.")
@click.option("--uninstall", is_flag=True, help="Remove our hooks and server. Knowledge stays.")
@click.option("--init/--no-init", default=True, help="Create a knowledge base if there is none.")
@click.option(
    "--approve/--no-approve", help="Register the server in ~/.claude.json too, so none is asked."
)
@click.option("--list", "list_hosts", is_flag=True, help="List the hosts.")
@click.option("--tier", type=click.Choice(["T1", "T2", "T3", "T4"]), default="T4", hidden=True)
def install(
    host: str | None,
    project: Path,
    local: bool,
    dry_run: bool,
    uninstall: bool,
    init: bool,
    approve: bool,
    list_hosts: bool,
    tier: str,
) -> None:
    """Wire capture, recall and the MCP server into Claude Code.

    vouch's own hooks and server in this project are replaced, and all other settings are kept.
    """
    from vouch_core.agent.wiring import Wiring

    if list_hosts:
        say("\n".join(_HOSTS))
        return
    if host is None:
        raise click.UsageError("name the host: vouch-tui install-mcp claude-code")
    wiring = Wiring(project, local=local)
    if uninstall:
        wiring.uninstall()
    else:
        wiring.install(hooks=tier == "T4", init=init, approve=approve)
    if not dry_run:
        wiring.write()
    for file, edits in groupby(sorted(wiring.edits, key=lambda e: e.file), lambda e: e.file):
        say(str(file).removeprefix(f"{wiring.project}/"))
        say("\n".join(f"  {edit.sign} {one_line(edit.what)}" for edit in edits))
    for line in wiring.notes:
        note(f"Warning: {line}")
    if not wiring.edits:
        say("Nothing to change.")
    else:
        note("Dry run: nothing was written." if dry_run else "Restart Claude Code to apply this.")


@click.command()
@click.option("--transport", type=click.Choice(["stdio"]), default="stdio", show_default=True)
def serve(transport: str) -> None:
    """Run the MCP server. An agent can read and propose through it, but never approve."""
    import os
    import sys

    from vouch_core.kb.store import KnowledgeBase

    kb = KnowledgeBase.open(actor=os.environ.get("VOUCH_AGENT") or "unknown-agent")
    if sys.stdin.isatty():
        note("Waiting for an MCP client on standard input; Ctrl+D ends it.")
    from vouch_core.agent.server import build

    build(kb).run()
