"""`hook`, `capture`, `install-mcp` and `serve`."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vouch_core.agent import hooks
from vouch_core.agent.hosts import HOSTS, found
from vouch_core.output import note, say, say_json
from vouch_core.text import one_line

if TYPE_CHECKING:
    from vouch_core.agent.wiring import Wiring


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
    """Say how many proposals wait for review."""
    hooks.dispatch(("capture", "banner"))


@click.command()
@click.argument("host", type=click.Choice(list(HOSTS)))
@click.option("--ask", is_flag=True, help="At a stop, ask the agent once for its findings.")
@click.option("--without", default="", metavar="JOBS", help="Leave out: recall,context,capture.")
def hook(host: str, ask: bool, without: str) -> None:
    """Answer the hook event on standard input: recall, context and capture in one process.

    `install-mcp` has the host run this. It always exits with 0.
    """
    hooks.answer(HOSTS[host], ask=ask, without=without.split(","))


@click.command("install-mcp")
@click.argument("host", required=False)
@click.option(
    "--path",
    "--target",
    "project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The project.",
)
@click.option("--local", is_flag=True, help="For you alone: keep everything out of git.")
@click.option(
    "--global", "everywhere", is_flag=True, help="For all your projects, with a personal store."
)
@click.option(
    "--ask/--no-ask", default=None, help="Have the agent asked once for findings before it stops."
)
@click.option("--dry-run", is_flag=True, help="List the changes, but make none.")
@click.option("--uninstall", is_flag=True, help="Restore the host's settings. Knowledge stays.")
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
    everywhere: bool,
    ask: bool | None,
    dry_run: bool,
    uninstall: bool,
    init: bool,
    approve: bool,
    list_hosts: bool,
    tier: str,
) -> None:
    """Wire capture, recall and the MCP server into HOST: claude-code, codex or gemini.

    vouch's own hooks and server are replaced, and all other settings are kept. For any other
    MCP client, print the server's settings. With --global and no HOST, wire each one that is found.
    """
    from vouch_core.agent.wiring import Wiring

    if list_hosts:
        say("\n".join(HOSTS))
        return
    if local and everywhere:
        raise click.UsageError("give --local or --global, not both")
    host = host and host.lower()
    if host and host not in HOSTS:
        _print_settings(host, None if everywhere else project, uninstall)
        return
    if not (chosen := [HOSTS[host]] if host else found() if everywhere else []):
        raise click.UsageError(f"name the host: vouch-tui install-mcp {'|'.join(HOSTS)}")
    for one in chosen:
        wiring = Wiring(project, one, local=local, everywhere=everywhere)
        if uninstall:
            wiring.uninstall()
        else:
            wiring.install(hooks=tier == "T4", init=init, approve=approve, ask=ask)
        if not dry_run:
            wiring.write()
        _report(wiring, dry_run)


def _report(wiring: "Wiring", dry_run: bool) -> None:
    for file, edits in groupby(sorted(wiring.edits, key=lambda e: e.file), lambda e: e.file):
        say(str(file).removeprefix(f"{wiring.project}/"))
        say("\n".join(f"  {edit.sign} {one_line(edit.what)}" for edit in edits))
    for line in wiring.notes:
        note(f"Warning: {line}")
    if not wiring.edits:
        say("Nothing to change.")
    elif dry_run:
        note("Dry run: nothing was written.")
    else:
        note(wiring.next_step or f"Restart {wiring.host.title} to apply this.")


def _print_settings(client: str, project: Path | None, uninstall: bool) -> None:
    """A client may start the server in any folder, so the settings name the project."""
    from difflib import get_close_matches

    from vouch_core.agent.wiring import program_for_this_person, server_entry

    if close := get_close_matches(client, HOSTS, n=1, cutoff=0.7):
        raise click.UsageError(f"there is no host {client}; did you mean {close[0]}?")
    if uninstall:
        raise click.UsageError(f"remove the server `vouch` from {client}'s settings by hand")
    where = {"VOUCH_PROJECT_DIR": str(project.resolve())} if project else {}
    entry = server_entry(program_for_this_person(), client, where)
    say_json({"mcpServers": {"vouch": entry}}, sort_keys=False)
    note(f"Add this to {client}'s MCP settings. Only {', '.join(HOSTS)} get hooks as well.")


@click.command()
@click.option("--transport", type=click.Choice(["stdio"]), default="stdio", show_default=True)
def serve(transport: str) -> None:
    """Run the MCP server. An agent can read and propose through it, but never approve.

    In a project with no knowledge base, it serves the personal store, for reading only.
    """
    import gc
    import os
    import sys

    from vouch_core.agent.event import HookEvent
    from vouch_core.agent.injection import store_for

    actor = os.environ.get("VOUCH_AGENT") or "unknown-agent"
    kb = store_for(HookEvent(b""), actor)
    if sys.stdin.isatty():
        note("Waiting for an MCP client on standard input; Ctrl+D ends it.")
    # The SDK's import makes many objects and no garbage. Not searching them saves a tenth.
    gc.disable()
    from vouch_core.agent.server import build

    server = build(kb)
    gc.freeze()
    gc.enable()
    server.run()
