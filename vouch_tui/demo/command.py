"""The `demo` command."""

from contextlib import ExitStack
from pathlib import Path

import click

from vouch_core.errors import Refused
from vouch_core.output import note, say


@click.command()
@click.option(
    "--path",
    type=click.Path(file_okay=False, path_type=Path),
    help="Build it in this new folder and keep it. Default: a temporary folder.",
)
@click.option("--no-open", is_flag=True, help="Only build it, and print its repository's path.")
def demo(path: Path | None, no_open: bool) -> None:
    """Open an invented workspace with something to do in every tab."""
    import tempfile

    from vouch_tui.demo import personal
    from vouch_tui.demo.assist import advised
    from vouch_tui.demo.workspace import build
    from vouch_tui.launch import open_app, require_terminal

    if not no_open:
        require_terminal()
    if path and path.exists() and any(path.iterdir()):
        raise Refused(f"{path} is not empty; name a new folder")
    with ExitStack() as cleanup:
        if path is None and no_open:
            path = Path(tempfile.mkdtemp(prefix="vouch-demo-"))
        path = path or Path(cleanup.enter_context(tempfile.TemporaryDirectory("", "vouch-demo-")))
        note("Building the demo. Its people, projects and data are invented.")
        built = build(path)
        if no_open:
            say(str(built.project))
        else:
            open_app(advised(personal.session_with_it(built)))
