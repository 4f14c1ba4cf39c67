"""Why one entry is in recall or out of it, and what would repair that."""

from collections.abc import Iterator

from vouch_core import clock
from vouch_core.kb.layout import handle
from vouch_core.kb.records import Claim
from vouch_core.recall import lines
from vouch_core.recall.candidates import TIERS, Facts
from vouch_core.recall.inclusion import INCLUDED, Entry
from vouch_core.text import plural
from vouch_tui.recall.state import OTHER, RecallSnapshot
from vouch_tui.shell import draw
from vouch_tui.shell.api import Ui
from vouch_tui.shell.draw import Body


def explained(snapshot: RecallSnapshot, ui: Ui, entry: Entry, facts: Facts) -> Iterator[Body]:
    cause, repair = _cause(snapshot, ui, entry, facts)
    yield draw.notice("ok" if entry.reason == INCLUDED else "warn", cause)
    if repair and not snapshot.options.past:
        yield draw.hanging(draw.text(("→ ", "accent")), repair)
    injected = {line.ref: line.text for line in snapshot.recall.digest.lines}.get(entry.ref)
    yield draw.quote(injected or facts.text, "ok" if injected else "muted")
    label = entry.id if snapshot.tool == "vouch" else handle(entry.id)
    if snapshot.inclusion.is_outdated(entry):
        yield draw.notice("warn", "The lines that it quotes are gone; Review shows what changed.")
    elif injected and injected != f"- [{label}] {facts.text}":
        yield draw.notice("info", "Line breaks, tags or hidden characters were made harmless.")
    elif injected and facts.text != lines.contained(facts.text):
        yield draw.notice("bad", "vouch passes on its line breaks, tags or hidden characters.")
    is_proposal = entry.kind == "proposal"
    yield draw.fields(
        {
            entry.kind.title(): draw.link(entry.kind, entry.id),
            "Handle": None if is_proposal else handle(entry.id),
            "Replaced by": (new := successor(snapshot, entry)) and draw.link("claim", new),
            "Priority": None if is_proposal else _priority(entry, facts),
            "Used": None if is_proposal else _used(snapshot, entry),
            "Scope": _scope(snapshot, facts),
            f"In {OTHER[snapshot.tool]}": None if is_proposal else _in_other(snapshot, entry),
        }
    )


def successor(snapshot: RecallSnapshot, entry: Entry) -> str | None:
    if entry.reason != "superseded" or snapshot.options.past:
        return None
    claim = snapshot.kb.get(Claim, entry.id)
    return claim.superseded_by if claim else None


def _cause(snapshot: RecallSnapshot, ui: Ui, entry: Entry, facts: Facts) -> tuple[str, str]:
    repair = ui.key("mend")
    if entry.reason == "budget":
        return _over_budget(snapshot, ui, entry, facts)
    if entry.reason == "scope":
        return _out_of_scope(snapshot, ui, facts)
    return {
        INCLUDED: ("In recall, as this line:", ""),
        "pending": ("Left out: nobody has approved it yet.", f"{repair} opens it in Review."),
        "archived": ("Left out: it is archived.", f"{repair} unarchives it."),
        "superseded": ("Left out: a later claim replaces it.", f"{repair} goes to that claim."),
        "redacted": ("Left out: it was redacted.", "Propose it again without the credential."),
        "session": (
            "Left out: a session's title says little. A prompt that matches gets its passage.",
            f"{repair} pins it, which brings the title in.",
        ),
        "starter": (
            "Left out: `init` wrote it, about the tool.",
            f"{repair} pins it all the same.",
        ),
        "rejected": ("Left out: a person rejected it, and its file came back.", "Archive it."),
        "withheld": (
            "Left out: no approval is recorded, and it addresses the agent or hides text.",
            "Read it, then confirm it in Knowledge or archive it.",
        ),
        "disabled": ("Left out: recall is off.", "Set recall.enabled in .vouch/config.yaml."),
        "unreadable": (
            "Left out: vouch cannot read its file.",
            "Put its keys and values in lower case, or save it without a byte-order mark.",
        ),
    }[entry.reason]


def _over_budget(snapshot: RecallSnapshot, ui: Ui, entry: Entry, facts: Facts) -> tuple[str, str]:
    digest = snapshot.recall.digest
    if snapshot.tool == "vouch":
        torn = digest.torn and digest.torn.ref == entry.ref
        where = "in the middle of this line" if torn else "before this line"
        return (
            f"Left out: vouch goes by alphabet, and its {digest.budget:,} characters end {where}.",
            "vouch ignores pins. `vouch-tui install-mcp claude-code` switches the hook.",
        )
    if snapshot.inclusion.is_too_long(entry, facts):
        cause = f"Left out: its {len(facts.text):,} characters exceed the whole budget."
        return cause, f"{ui.key('supersede')} supersedes it with a shorter claim."
    if snapshot.inclusion.is_outdated(entry):
        cause = f"Left out: outdated claims go last, and {digest.budget:,} characters are spent."
        return cause, "Confirm it or reword it in Review."
    ahead = snapshot.inclusion.place_in_line(entry) - 1
    queue = f"{plural(ahead, f'other {entry.kind}')} would come in first" if ahead else "it is next"
    cause = f"Left out: the budget of {digest.budget:,} characters is spent; {queue}."
    if facts.pinned:
        return cause, "Newer pins fill the budget: unpin some of them."
    return cause, f"{ui.key('mend')} pins it, ahead of all that is not pinned."


def _out_of_scope(snapshot: RecallSnapshot, ui: Ui, facts: Facts) -> tuple[str, str]:
    field = "agent" if facts.visibility == "private" else "project"
    owner, viewer = getattr(facts, field), getattr(snapshot.viewer, field)
    if owner is None:
        return "Left out: it is private, but names no agent.", "Give its scope an agent."
    return (
        f"Left out: it is for the {field} {owner}, and the viewer's is {viewer or 'not set'}.",
        f"Set VOUCH_{field.upper()} for the hook, or retrieval.scope.{field} in"
        f" .vouch/config.yaml. {ui.key('options')} previews another viewer.",
    )


def _priority(entry: Entry, facts: Facts) -> str:
    # A page's file does not say who approved it.
    tier = "not pinned" if entry.kind == "page" and not facts.pinned else TIERS[facts.tier]
    return f"{tier}, changed {clock.age(facts.updated)} ago"


def _used(snapshot: RecallSnapshot, entry: Entry) -> str:
    if (use := snapshot.uses.get(str(entry.ref))) is None or use.last is None:
        return "never given or looked up"
    counts = f"given {plural(use.given, 'time')}, looked up {plural(use.looked_up, 'time')}"
    return f"{counts}; last {clock.age(use.last)} ago"


def _scope(snapshot: RecallSnapshot, facts: Facts) -> str:
    if facts.visibility == "project" and facts.project in (None, snapshot.own_project):
        return "this project"
    owner = {"project": facts.project, "private": facts.agent}.get(facts.visibility or "")
    return f"{facts.visibility} {owner or ''}".strip()


def _in_other(snapshot: RecallSnapshot, entry: Entry) -> str:
    reason = snapshot.other.reason_for(entry.ref)
    return f"left out ({reason})" if reason else "included"
