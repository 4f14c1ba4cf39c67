"""The frame's own dialogs: help, the palette, messages, themes, projects and saved filters."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Any

from vouch_core.errors import Refused, explain
from vouch_tui.shell import draw, themes
from vouch_tui.shell.actions import Offer
from vouch_tui.shell.errors import EXPECTED
from vouch_tui.shell.frame import Frame
from vouch_tui.shell.keys import shown
from vouch_tui.shell.refs import Link
from vouch_tui.shell.view import View
from vouch_tui.widgets.main import NARROW
from vouch_tui.widgets.picker import Choice, Picker

_ENTRIES_PER_TAB = 20


def _keys(app: Frame, offer: Offer) -> str:
    return " ".join(map(shown, app.keymap.keys(offer.action.id, offer.action.keys)))


async def show_help(app: Frame) -> None:
    body: list[draw.Body] = []
    label_width = 20 if app.size.width >= NARROW else 0
    for scope, offers in groupby(app.keyboard.offers(), lambda offer: offer.scope):
        body.append(draw.heading(scope))
        told = None
        for offer in offers:
            keys, reason = _keys(app, offer), app.keyboard.why_not(offer)
            margin = draw.text(
                draw.cell((keys, "key") if keys else (f":{offer.action.id}", "muted"), 15),
                draw.cell((offer.action.label, "muted" if reason else "bold"), label_width),
            )
            note = (f" Not now: {reason}.", "muted") if reason and reason != told else ""
            told = reason
            body.append(draw.hanging(margin, draw.text(offer.action.explanation, note)))
    await app.ui.view("Keys", body)


async def palette(app: Frame) -> None:
    navigator, workspace = app.navigator, app.navigator.workspace
    commands: list[Choice[str | int | Link]] = []
    for offer in app.keyboard.offers():
        action, reason = offer.action, app.keyboard.why_not(offer)
        note = f"not now: {reason}" if reason else action.explanation
        commands.append(Choice(action.id, action.label, _keys(app, offer), note, action.id))
    for position, view in enumerate(workspace.views if workspace else ()):
        commands.append(Choice(position, view.title, note=f"A view of {navigator.tab.title}."))

    chosen = await app.ui.pick("Commands and records", commands, search=partial(_records, app))
    if isinstance(chosen, Link):
        await navigator.follow(chosen)
    elif isinstance(chosen, int):
        navigator.show_view(chosen)
    elif chosen:
        await app.keyboard.perform(chosen)


def _records(app: Frame, text: str) -> Iterator[Choice[str | int | Link]]:
    for tab in app.navigator.tabs if text.strip() else ():
        with suppress(*EXPECTED):  # The workspace itself says what is wrong.
            for entry in tab.entries(app.session, text.strip(), _ENTRIES_PER_TAB):
                position = app.session.position_of(entry.ref.base)
                named = position is not None and len(app.session.bases) > 1
                repository = f"{app.session.bases[position or 0].name} " * named
                yield Choice(entry.ref, entry.label, repository + entry.ref.kind)


async def messages(app: Frame) -> None:
    view = app.navigator.view
    problems = view.list_state.listing.problems if view else ()
    body: list[draw.Body] = []
    if problems:
        body.append(draw.heading("Unreadable files"))
        body += [draw.notice("bad", explain(problem)) for problem in problems]
    if notices := list(app.status.history):
        body.append(draw.heading("Notices", "newest first"))
        body += [draw.notice(notice.level, notice.text) for notice in reversed(notices)]
    await app.ui.view("Messages", body or "Every file was read, and there are no notices.")


async def choose_theme(app: Frame) -> None:
    if app.no_color:
        raise Refused("NO_COLOR is set, so no theme applies")
    before = app.painter.palette
    palettes = {}
    for name in sorted(themes.available(), key=lambda name: name != before.name):
        try:
            palettes[name] = themes.load(name)
        except EXPECTED as error:
            app.status.fail(error)
    choices = [
        Choice(palette, name, "current" if name == before.name else "")
        for name, palette in palettes.items()
    ]
    picker = Picker("Theme", choices, preview=app.use_palette)
    chosen = await app.ui.ask(picker)
    app.use_palette(chosen or before)
    if chosen:
        app.remember_theme(chosen.name)


async def switch_base(app: Frame) -> None:
    session = app.session
    choices = [
        Choice(position, root.name, "current" * (position == session.position), str(root.parent))
        for position, root in enumerate(session.roots)
    ]
    position = await app.ui.pick("Project", choices)
    if position is not None:
        await app.navigator.show(app.navigator.tab, position)


async def saved_filters(app: Frame, view: View[Any]) -> None:
    section = f"filters {app.navigator.tab.id} {type(view).title}"
    own = app.saved_state.get(section)
    saved = {**view.filters, **app.config.filters.get(app.navigator.tab.id, {}), **own}
    choices = [Choice(("apply", query), name, note=query) for name, query in saved.items()]
    if view.query.strip() and view.query not in saved.values():
        choices.append(Choice(("save", view.query), "Save this filter…", note=view.query))
    for name, query in own.items():
        if query == view.query:
            choices.append(Choice(("forget", name), f"Forget {name}"))
    if not choices:
        key = app.ui.key
        raise Refused(f"no filter is saved; type one with {key('filter')}, then save it here")
    match await app.ui.pick("Saved filters", choices):
        case ("apply", query):
            view.set_query(query)
        case ("forget", name):
            app.saved_state.put(section, name, None)
        case ("save", query):
            if new_name := await app.ui.prompt("Name this filter", body=query):
                app.saved_state.put(section, new_name, query)
                app.ui.notice(f"Saved the filter {new_name}", "ok")
