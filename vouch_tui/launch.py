"""Open the app in the terminal. Textual is imported only here."""

import os
import sys

from vouch_core.errors import VouchError
from vouch_core.output import note
from vouch_core.text import plural
from vouch_tui.shell.session import Session


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        raise VouchError(
            "the app needs a terminal; in a script or pipe use a command, such as"
            " `vouch-tui pending` (`vouch-tui --help` lists them)"
        )


def open_app(session: Session) -> None:
    """Run the app until the user quits."""
    require_terminal()
    # Textual reads this as it is imported. After each frame it paints nothing for up to two
    # periods, which at its usual 60 delays every detail, and a held key, by as much as 33 ms.
    os.environ.setdefault("TEXTUAL_FPS", "240")
    from vouch_tui.app import VouchApp
    from vouch_tui.shell import errors, themes

    app = VouchApp(session, default_theme=themes.suited_to_terminal())
    with errors.survived():
        app.run()
    if staged := app.navigator.staged:
        note(f"{plural(staged, 'staged decision')} not written; kept for next time")
    if app.return_code:
        sys.exit(app.return_code)
