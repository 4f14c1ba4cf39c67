"""Set a repository up, and learn from it or from a document."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from vouch_core.agent import hosts
from vouch_core.agent.wiring import wire_found
from vouch_core.errors import explain
from vouch_core.kb.exchange.importing import import_bundle
from vouch_core.kb.setup import initialise
from vouch_core.kb.store import KnowledgeBase
from vouch_core.learn import Report, learn
from vouch_core.recall import stores
from vouch_core.storage.local import is_local_store
from vouch_core.text import is_url, plural
from vouch_tui.shell import draw
from vouch_tui.shell.api import Body, Choice, Session, Ui

_OWNERS = (
    Choice(True, "Me alone", note="Nothing enters git, so nothing can slip into a PR."),
    Choice(False, "The team", note="You commit .vouch/ and the hosts' settings."),
)
_EVERYWHERE = (
    "For many repositories, `vouch-tui install-mcp HOST --global` wires a host once, and"
    " `vouch-tui --all` gives them one queue."
)
_WAYS = (
    Choice("repository", "This repository", note="Its guides, CI, task runners and history."),
    Choice("document", "A file or URL", note="A document, or a folder of notes or transcripts."),
    Choice("github", "Its GitHub", note="Required checks and declined PRs. Uses the network."),
    Choice("bundle", "A vouch bundle", note="What another knowledge base exported."),
    Choice("hosts", "Agent sessions", note="Wire the agent hosts found on this machine."),
)


def invitation(session: Session, ui: Ui) -> Body:
    """Say what the key will do where there is no knowledge base."""
    found = ", ".join(host.title for host in hosts.found())
    steps = (
        "create a knowledge base in this folder, for you alone or for the team",
        f"wire {found} to recall it and capture sessions"
        if found
        else "wire no agent host, as none was found",
        "read its guides, CI and history, and file what they say for your review",
    )
    return [
        (f"{session.folder.name} has no knowledge base yet.", "bold"),
        "",
        draw.text((ui.key("learn"), "key"), " sets it up. That will:"),
        [draw.hanging(draw.text(("  · ", "muted")), step) for step in steps],
        "",
        ("Nothing uses the network. `vouch-tui demo` shows invented data instead.", "muted"),
    ]


async def set_up(session: Session, ui: Ui) -> None:
    folder = session.folder
    if (folder / ".git").exists():
        local = await ui.pick(f"Set up {folder.name} for whom?", _OWNERS)
    else:
        agreed = await ui.confirm("Set it up?", f"{folder} is not a git repository.", "set up")
        local = False if agreed else None
    if local is None:
        return
    kb, _ = await ui.work(partial(initialise, folder, actor=session.actor, local=local))
    stores.remember(kb)
    session.add(kb)
    await ui.navigator.start_again()
    # Learning comes first, or it would take what wiring writes for part of the repository.
    _tell(ui, await ui.work(learn, kb))
    await _wire(ui, kb)


async def learn_more(kb: KnowledgeBase, ui: Ui) -> None:
    way = await ui.pick("Learn from what?", _WAYS)
    if way == "hosts":
        await _wire(ui, kb)
    elif way == "document":
        if name := await ui.prompt(f"URL, or path from {kb.name}/", recent="learn"):
            _learn(
                ui, kb, [name if is_url(name) else str(kb.project_dir / Path(name).expanduser())]
            )
    elif way == "bundle":
        if name := await ui.prompt(f"Path of the bundle, from {kb.name}/", recent="bundle"):
            path = kb.project_dir / Path(name).expanduser()
            ui.job("Importing", lambda _: _import(kb, path), partial(_tell, ui))
    elif way:
        _learn(ui, kb, github=way == "github")


def _learn(ui: Ui, kb: KnowledgeBase, origins: Sequence[str] = (), github: bool = False) -> None:
    ui.job("Learning", lambda _: learn(kb, origins, github=github), partial(_tell, ui))


def _import(kb: KnowledgeBase, path: Path) -> Report:
    done = import_bundle(kb, path)
    return Report(done.filed, done.known, done.retired, list(map(explain, done.problems)))


def _tell(ui: Ui, report: Report) -> None:
    for note in report.notes:
        ui.notice(note)
    more = f"; {ui.key('messages')} lists {plural(len(report.notes), 'note')}"
    ui.notice(report.summary + more * bool(report.notes), "ok")
    ui.changed()


def _short(path: Path, kb: KnowledgeBase) -> Path:
    if path.is_relative_to(kb.project_dir):
        return path.relative_to(kb.project_dir)
    return "~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path


async def _wire(ui: Ui, kb: KnowledgeBase) -> None:
    body: list[Body] = []
    wire = partial(wire_found, kb.project_dir, local=is_local_store(kb.root))
    for wiring in await ui.work(wire):
        body.append(draw.heading(wiring.host.title))
        files = dict.fromkeys(_short(edit.file, kb) for edit in wiring.edits)
        body += [draw.notice("ok", f"Wrote {file}") for file in files]
        body += [] if files or wiring.notes else [draw.notice("ok", "Already wired")]
        body += [draw.notice("warn", note) for note in wiring.notes]
        body.append(wiring.next_step)
    if body:
        await ui.view("Agent hosts", [body, "", (_EVERYWHERE, "muted")])
    else:
        ui.notice("No agent host was found; `vouch-tui install-mcp` wires one by name")
