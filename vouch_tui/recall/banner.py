"""The line above each view: which tool runs, and for whom."""

from collections.abc import Iterator

from vouch_core.agent.audience import Audience
from vouch_core.agent.hosts import CLAUDE_CODE, HOSTS
from vouch_core.kb.config import Viewer
from vouch_core.text import plural
from vouch_tui.recall.state import RecallSnapshot
from vouch_tui.shell import draw
from vouch_tui.shell.api import Ui
from vouch_tui.shell.draw import Body, Part

_LONGEST_NAME = 24


def banner(snapshot: RecallSnapshot, ui: Ui, width: int) -> Iterator[Body]:
    level, wiring = _wiring(snapshot.audience)
    is_other = snapshot.options.other_tool or not snapshot.audience.hooks
    shown: Part = (f" · showing {snapshot.tool}", "accent") if is_other else ""
    project, agent = (_short(name) for name in snapshot.viewer)
    viewer = (
        f"project {project} · agent {agent}",
        "accent" if snapshot.options.viewer else "muted",
    )
    left = draw.line(draw.state(level, wiring), shown)
    if snapshot.viewer == Viewer(snapshot.own_project, None):
        yield left
    elif left.cell_len + len(viewer[0]) < width:
        yield draw.spread(width, left, viewer)
    else:
        yield from (left, draw.line(viewer))
    yield hook_problems(snapshot, brief=True)
    if past := snapshot.options.past:
        back = f"  {ui.key('time')}, then enter, returns to now"
        yield draw.line((f"◷ As at {past.moment}", "accent"), (back, "muted"))


def hook_problems(snapshot: RecallSnapshot, *, brief: bool = False) -> Body:
    """Say why installed hooks do not reach the agent. The other problems show elsewhere."""
    lost, unused = (
        [one.message for one in snapshot.hook_problems if one.code == code]
        for code in ("hook_command_missing", "hooks_never_fired")
    )
    # Setting up wires every host on the machine, and most people use one.
    if brief and len(unused) < len(snapshot.audience.hosts):
        unused = []
    elif len(unused) > 1:
        unused = [
            f"Hooks have never run for {plural(len(unused), 'host')}: see `vouch-tui doctor`."
        ]
    return [draw.notice("warn", message) for message in (*lost, *unused)]


def _wiring(audience: Audience) -> tuple[str, str]:
    hooks = audience.hooks
    if audience.disabled:
        return "warn", "Hooks are off (disableAllHooks)"
    if not hooks:
        return "warn", "No hook is installed"
    if len(hooks) > 1:
        tools = " and ".join(hook.tool for hook in hooks)
        return "bad", f"Injected {len(hooks)} times, by {tools}; the first is shown"
    imitation = " --as vouch" if hooks[0].tool != hooks[0].style else ""
    if len(audience.hosts) > 1 or audience.hosts[0] is not CLAUDE_CODE:
        imitation += f" in {', '.join(host.title for host in audience.hosts)}"
    return "ok", f"The hook runs {hooks[0].tool}{imitation}"


def wiring_note(snapshot: RecallSnapshot) -> Body:
    """Where the hooks are set, or how to set one."""
    audience, inside = snapshot.audience, f"{snapshot.kb.project_dir}/"
    places = [
        (f"{str(hook.file).removeprefix(inside)}: {hook.command}", "muted")
        for hook in audience.hooks
    ]
    if len(audience.hooks) == 1:
        return places
    if audience.disabled:
        return draw.notice("warn", "The agent is told nothing while disableAllHooks is set.")
    repair = "leaves one hook" if audience.hooks else "gives this to the agent"
    host = audience.hosts[0].name if audience.hosts else "|".join(HOSTS)
    return [*places, draw.notice("warn", f"`vouch-tui install-mcp {host}` {repair}.")]


def _short(name: str | None) -> str:
    return "none" if not name else name if len(name) <= _LONGEST_NAME else f"{name[:8]}…"
