"""The lines around the panes: tabs and views above, status and keys below."""

from rich.text import Text

from vouch_core.text import plural
from vouch_tui.shell import draw
from vouch_tui.shell.actions import Offer
from vouch_tui.shell.frame import Frame
from vouch_tui.shell.view import View
from vouch_tui.widgets.lines import clickable
from vouch_tui.widgets.reader import Reader

_PROJECT_ROOM = 14


def tabs(app: Frame, width: int) -> Text:
    """As room runs out, gaps narrow, then titles shorten. The actor moves to the status line."""
    session = app.session
    flag = draw.line((" read-only", "warn") if session.read_only else "")
    others = f" +{len(session.bases) - 1}" if len(session.bases) > 1 else ""
    project = draw.line((session.name, "bold"), (others, "muted"))
    whole = draw.line(project, (f" · {session.actor}", "muted"))
    least = min(project.cell_len, _PROJECT_ROOM) + flag.cell_len
    for gap, letters, needed in (
        (" ", None, whole.cell_len + flag.cell_len), ("", None, least), ("", 3, least), ("", 0, 0)
    ):  # fmt: skip
        left = _tab_labels(app, gap, letters)
        if left.cell_len + needed < width:
            break
    room = max(0, width - left.cell_len - flag.cell_len)
    place = whole if whole.cell_len < room else project
    right = draw.line(draw.cell(place, room, right=True), flag)
    return draw.line(left, clickable(right, "switch_base") if others else right)


def _tab_labels(app: Frame, gap: str, letters: int | None) -> Text:
    navigator, labels = app.navigator, []
    for tab in navigator.tabs:
        waiting = navigator.counts.get(tab.id, 0)
        count = "" if not waiting else f" {waiting // 1000}k" if waiting > 9999 else f" {waiting}"
        key = app.keymap.first(tab.id) if app.keymap.keys(tab.id) else ""
        if tab is navigator.tab:
            label = draw.line((f" {key} {tab.title}{count} ", "chosen"))
        else:
            name = f" {tab.title[:letters]}".rstrip()
            label = draw.line(" ", (key, "muted"), name, (count, "warn"), " ")
        labels.append(clickable(label, tab.id))
    return Text(gap).join(labels)


def views(app: Frame, width: int) -> Text | None:
    """The workspace's views, or the way back from one that was opened on top of them."""
    workspace = app.navigator.workspace
    if workspace is None or (len(workspace.views) < 2 and not workspace.pushed):
        return None
    if workspace.pushed:
        trail = app.navigator.trail()
        while len(trail) > 2 and sum(len(title) + 3 for title in trail) > width - 10:
            trail = ["…", *trail[2:]]
        before = "".join(f"{title} › " for title in trail[:-1])
        back = clickable(draw.line((app.keymap.first("back"), "key"), " back"), "back")
        return draw.spread(width, draw.line((before, "muted"), (trail[-1], "heading")), back)
    counts = {one.view: f" {one.number:,}" for one in app.navigator.reminders}
    labels = []
    for position, view in enumerate(workspace.views):
        ends, style = ("[]", "heading") if position == workspace.position else ("  ", "muted")
        count = counts.get(view.title, ""), "warn"
        label = draw.line((ends[0] + view.title, style), count, (ends[1], style))
        labels.append(clickable(label, str(position)))
    keys = f"{app.keymap.first('previous_view')} {app.keymap.first('next_view')}"
    roomy = sum(label.cell_len for label in labels) < width - 12
    hint = draw.line((keys, "key"), (" views" * roomy, "muted"))
    first = 0
    while first < workspace.position and (
        sum(label.cell_len for label in labels[first : workspace.position + 2]) > width - 5
    ):
        first += 1
    return draw.spread(width, draw.line("…" * (first > 0), *labels[first:]), hint)


def status(app: Frame, width: int) -> draw.Body:
    """The latest notice, unreadable files or reminders, and at the right what is running."""
    notice, view, running = app.status.notice, app.navigator.view, _running(app)
    problems = view.list_state.listing.problems if view else ()
    if notice and not running:
        return draw.notice(notice.level, notice.text[:1000])
    left = Text()
    if notice:
        left = draw.state(notice.level, notice.text)
    elif problems:
        files = f"{plural(len(problems), 'unreadable file')} ({app.keymap.first('messages')} lists)"
        left = clickable(draw.text(("✗ ", "bad"), (f"{files}: {problems[0]}", "warn")), "messages")
    else:
        said = (one.text for one in app.navigator.reminders)
        left = draw.line((" · ".join(filter(None, said)), "muted"))
        if not running and app.session.actor not in tabs(app, width + 1).plain:
            running = draw.line((f"as {app.session.actor}", "muted"))
    return draw.spread(width, left, running)


def _running(app: Frame) -> Text:
    jobs = [job for job in app.status.jobs if not job.cancelled.is_set()]
    job = app.status.loading or (jobs[-1] if jobs else None)
    if job is None:
        return Text()
    shown = draw.line((job.label[:40], "info"))
    if job.total:
        shown = draw.line(shown, " ", draw.bar(job.done / job.total, 10))
        shown.append(f" {job.done:,} of {job.total:,}", "muted")
    else:
        shown.append(f" {job.done:,}…" if job.done else "…", "muted")
    if others := len(jobs) - (job in jobs):
        shown.append(f" +{others}", "muted")
    return shown


def footer(app: Frame, width: int, detail: Reader, maximised: bool) -> Text:
    """The keys that apply now, the most particular first, as many as fit."""
    view = app.navigator.view
    offers = {offer.action.id: offer for offer in app.keyboard.offers()}
    staging = view.workspace.staging if view else None
    staged = len(staging) if staging is not None else 0
    left = draw.line((f" {staged:,} staged ", "chosen"), " ") if staged else Text()
    right = _hint(app, detail, offers["help"])
    if view is None:
        return draw.spread(width, left, right)
    frame = ["undo", "write"] * bool(staged) + ["cancel"] * bool(app.status.jobs)
    essential = [offers[name] for name in frame if app.keymap.keys(name)]
    own = [
        offer
        for offer in offers.values()
        if offer.owner in (view, view.workspace) and offer.action.footer
    ]
    usable = [
        offer
        for offer in (*own, *(offers[name] for name in _frame_hints(app, detail, maximised)))
        if app.keymap.keys(offer.action.id, offer.action.keys)
        and (view.rows or not offer.action.needs_row)
        and not (offer.action.writes and app.session.read_only)
    ]
    hints = {offer: _hint(app, detail, offer) for offer in (*essential, *usable)}
    # Room goes first to what can be done now, though the order on the line stays the same.
    first = [*essential, *own[:2], *(offers[name] for name in view.suggested())]
    basic = [*own[:3], *(offers[name] for name in ("next_link", "open", "back", "filter"))]
    by_need = sorted(
        hints, key=lambda o: (bool(app.keyboard.why_not(o)), o not in first, o not in basic)
    )
    room, fitting = width - left.cell_len - right.cell_len, set()
    for offer in by_need:
        if hints[offer].cell_len + 2 <= room:
            room -= hints[offer].cell_len + 2
            fitting.add(offer)
    order = dict.fromkeys([*own, *essential, *usable])
    left.append_text(Text("  ").join(hints[offer] for offer in order if offer in fitting))
    return draw.spread(width, left, right)


def _frame_hints(app: Frame, detail: Reader, maximised: bool) -> list[str]:
    view = app.navigator.view
    assert view
    opens = type(view).open is not View.open or detail.selected
    narrowed = view.query not in ("", view.initial_query)
    wanted = {
        "next_link": detail.search,
        "open": opens,
        "back": view.list_state.reading or view.marked or narrowed or maximised,
        "filter": True,
        "evidence": any(link.ref.lines for link in detail.links),
        "follow": detail.links,
        "mark": view.workspace.staging is not None,
        "sort": len(view.sorts) > 1,
        "palette": True,
        "quit": True,
    }
    return [name for name, applies in wanted.items() if applies]


def _hint(app: Frame, detail: Reader, offer: Offer) -> Text:
    action, view = offer.action, app.navigator.view
    key, label = app.keymap.first(action.id, action.keys), action.label
    if action.id == "filter" and view:
        label = "find" if view.list_state.reading else view.filter_label.lower()
    elif action.id == "learn" and not app.session.bases:
        label = "set up"
    elif action.id == "next_link":
        label = "next match"
    elif action.id == "open" and detail.selected:
        label = "follow"
    elif action.id == "back" and view and view.marked and not view.list_state.reading:
        label = "unmark"
    if app.keyboard.why_not(offer):
        return clickable(draw.line((f"{key} {label}", "unavailable")), action.id)
    return clickable(draw.line((key, "key"), " ", label), action.id)
