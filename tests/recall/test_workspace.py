"""The Recall workspace, driven by its keys."""

import json
import os
import random
import sys
import threading
from datetime import UTC, datetime

import pytest

from tests.app import running
from tests.kb.support import Store
from tests.recall.support import day, ids
from vouch_core import Step, clock
from vouch_core.kb import sample
from vouch_core.kb.records import Claim
from vouch_core.recall import stores
from vouch_core.recall.session import Recall
from vouch_tui.demo.workspace import build
from vouch_tui.recall import sessions

WIDE = (160, 48)


def install(project, name="settings.json", **commands):
    hooks = {
        event: [{"hooks": [{"type": "command", "command": command}]}]
        for event, command in commands.items()
    }
    (project / ".claude").mkdir(exist_ok=True)
    (project / ".claude" / name).write_text(json.dumps({"hooks": hooks}))


@pytest.fixture
def crowded(files):
    files.crowd(100)
    files.claim("zebra", "Zebras need a changelog entry.", on=-9)
    return files


async def test_a_claim_cut_by_the_budget_is_found_and_brought_in(crowded):
    async with running(crowded.project, tab="recall") as app:
        await app.press("/", *"zebra", "enter")
        assert "left out: budget" in app.text
        assert "M pins it" in app.text
        await app.press("M", "w")
        assert "+1 line" in app.text
        await app.press("enter")
        assert "Claim · in recall" in app.text
    assert ids(crowded.recall().digest)[0] == "zebra"


async def test_a_row_from_before_a_reload_is_explained_as_it_now_stands(crowded):
    async with running(crowded.project, tab="recall") as app:
        await app.press("/", *"zebra", "enter")
        before = app.view.current
        await app.press("M", "w", "enter")
        assert before.reason == "budget"
        assert app.view.detail(before, 80).title == "Claim · in recall"


async def test_each_reason_is_named_and_has_its_repair(store):
    new, old, shelved = (store.claim(f"{word} rule.") for word in ("Newer", "Older", "Shelved"))
    store.kb.apply([Step("supersede", old, {"by": new}), Step("archive", shelved)])
    store.claim("Private rule.", scope={"visibility": "private", "agent": "ann"})
    store.propose_claim("Waiting rule.")
    async with running(store.project, tab="recall", size=WIDE) as app:

        async def find(word, reason):
            await app.press("escape", "/", *word, "enter")
            assert f"left out: {reason}" in app.text

        await find("older", "superseded")
        await app.press("M")
        assert app.view.current.id == new
        await find("shelved", "archived")
        await app.press("M", "w", "enter")
        assert "Claim · in recall" in app.text
        await find("private", "scope")
        assert "for the agent ann" in app.text
        await app.press("S", "tab", *"ann", "enter")
        assert "Claim · in recall" in app.text
        await find("reason:any wait", "pending")
        await app.press("M")
        assert app.view.title == "Queue"


async def test_pin_archive_and_supersede_in_place(store):
    four, three, two, one = (store.claim(f"{word} rule.") for word in ("Aa", "Bb", "Cc", "Dd"))
    async with running(store.project, tab="recall") as app:
        await app.press("j", "p", "x", "s", *"aa", "enter", "w", "enter")
    claims = {claim.id: claim for claim in store.kb.records(Claim)}
    assert claims[one].tags == ("pinned",)
    assert (claims[two].status, claims[three].superseded_by) == ("archived", four)


async def test_the_installed_hook_decides_whose_text_is_shown(crowded, vouch):
    install(crowded.project, SessionStart="VOUCH_AGENT=ann vouch recall || true")
    async with running(crowded.project, tab="recall", size=WIDE) as app:
        assert "The hook runs vouch " in app.text
        assert "agent ann" in app.text
        assert "Over Claude Code's cap" in app.text
        assert app.view.copy_text(app.view.current) == vouch("recall").stdout
        await app.press("d")
        assert "Cut in mid-line" in app.text
        await app.press("escape", "/", *"zebra", "enter", "M")
        assert "vouch ignores pins" in app.notices[-1]
        await app.press("escape", "g", "V")
        assert "showing vouch-tui" in app.text
        assert app.view.copy_text(app.view.current) == crowded.recall().digest.output
        install(crowded.project, "settings.local.json", SessionStart="vouch-tui recall")
        await app.press("ctrl+r")
        assert "Injected 2 times" in app.text


async def test_hosts_that_never_ran_take_one_line(crowded, cli, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    for host in ("claude-code", "codex", "gemini"):
        cli("install-mcp", host)
    async with running(crowded.project, tab="recall") as app:
        assert "never run for 3 hosts" in app.text and app.text.count("never run") == 1


async def test_the_prompt_box_previews_as_one_types(crowded):
    async with running(crowded.project, tab="recall") as app:
        await app.press("]", "/", *"is a zebra")
        assert "- [zebra] Zebras need a changelog entry." in app.text
        await app.press("s", "x")
        assert "no approved knowledge bears" in app.text


async def test_the_preview_is_what_the_hook_adds_after_a_sessions_start(crowded, cli):
    personal = Store(stores.personal(create=True).project_dir)
    personal.claim("Zebras are fed before any changelog is written.")
    for number in range(60):  # So that the start has no room for that one.
        personal.claim(f"Personal habit {number} has many more words than it really needs.")
    crowded.claim("newest", "A changelog entry names its zebras.", on=500)
    prompt = "Do zebras need a changelog entry?"
    for event in ({"source": "startup"}, {"prompt": prompt}):
        name = "SessionStart" if "source" in event else "UserPromptSubmit"
        given = json.dumps(event | {"hook_event_name": name, "session_id": "s"})
        told = json.loads(cli("hook", "claude-code", input=given).stdout)
    added = told["hookSpecificOutput"]["additionalContext"].strip()
    assert "Zebras are fed" in added and "Zebras need" in added and "names its" not in added
    async with running(crowded.project, tab="recall", size=WIDE) as app:
        await app.press("]", "/")
        await app.paste(prompt)
        assert app.view.copy_text(app.view.current) == added
        assert "given at start" in app.text and "personal Zebras are fed" in app.text
        await app.press("enter", "G", "x")
        assert "of this store" in app.notices[-1]


async def test_a_large_store_lists_claims_without_a_standing_until_all_are_read(
    crowded, monkeypatch
):
    monkeypatch.setattr(sample, "LARGE", 50)
    monkeypatch.setattr(sample, "SIZE", 3)
    may_index, refresh = threading.Event(), sample.refresh
    monkeypatch.setattr(
        sample, "refresh", lambda *given, **more: may_index.wait() and refresh(*given, **more)
    )
    async with running(crowded.project, size=WIDE) as app:
        app.send("3", "j", "p", "x", "s", "M", "d", "S")
        await app.until(lambda: sum("still being read" in one for one in app.notices) == 6)
        assert "Session start · 2 of 3" in app.text and "not yet known" in app.text
        assert "Exact text" not in app.text and not app.app.navigator.staged
        chosen = app.view.current.id
        may_index.set()
        await app.idle()
        assert app.view.current.id == chosen and "not yet known" not in app.text
        assert app.view.copy_text(app.view.rows[0]) == crowded.recall().digest.output


async def test_the_past_and_what_changed_since(project, git):
    with clock.fixed_at(day(0)):
        store = Store(project)
        old = store.claim("Building needs Go 1.21.")
    git("commit", "--allow-empty", "-m", "Start", GIT_COMMITTER_DATE=day(1).isoformat())
    store.approve(store.propose_claim("Building needs Go 1.22."), supersedes=old)
    async with running(project, tab="recall", size=WIDE) as app:
        await app.press("D", "enter")
        assert "+ Building needs Go 1.22." in app.text
        assert "- Building needs Go 1.21." in app.text
        await app.press("escape", "t", *"2026-01-05", "enter")
        assert "As at 2026-01-05" in app.text
        assert "Go 1.21" in app.text and "Go 1.22" not in app.text
        await app.press("/", *"building", "enter", "p")
        assert "the past cannot be changed" in app.notices[-1]
        await app.press("t", "enter")
        assert "Go 1.22" in app.text


async def test_new_files_appear_and_bad_ones_are_named(store):
    async with running(store.project, tab="recall", size=WIDE, watch=True) as app:
        (store.root / "claims/torn.yaml").write_text("id: [")
        store.claim("Fresh [/bold] \x1b[2J fact.")
        await app.until(lambda: "Fresh [/bold] <U+001B>" in app.text)
        assert "torn.yaml" in str(app.view.list_state.listing.problems[0])
        assert Recall.of(store.kb).digest.output == app.view.copy_text(app.view.current)


@pytest.mark.parametrize("has_base", [True, False])
async def test_random_keys_break_nothing_and_write_nothing(project, has_base):
    if has_base:
        project = build(project / "demo", ["kb", "recall"]).project
    keys = [*"jjjjkGgpxXsMdDtSVu]/ab ", "enter", "enter", "escape", "escape"]
    rng = random.Random(3)

    def written():
        return [log.read_bytes() for log in project.glob(".vouch/audit.log.jsonl")]

    before = written()
    async with running(project, tab="recall") as app:
        for _ in range(10):
            await app.press(*rng.choices(keys, k=8), "escape", "escape", "3")
    assert written() == before


@pytest.mark.parametrize("size", [(80, 24), WIDE])
async def test_appearance(tmp_path, snapshot, size):
    with clock.fixed_at(day(365)):
        demo = build(tmp_path, ["kb", "recall"])
        async with running(demo.project, tab="recall", size=size) as app:
            await app.press("/", *"reason:budget", "enter", "escape")
            assert "left out: budget" in app.text
            app.assert_snapshot(snapshot)


async def test_past_sessions_show_what_was_given_and_a_filter_finds_the_rest(crowded, cli):
    install(crowded.project, SessionStart="/nowhere/vouch-tui hook claude-code")
    crowded.claim("lost", "Nobody asks about yaks.", on=-20)
    for event in ({"source": "startup"}, {"prompt": "Do zebras need a changelog entry?"}):
        name = "SessionStart" if "source" in event else "UserPromptSubmit"
        cli("hook", "codex", input=json.dumps(event | {"hook_event_name": name, "session_id": "s"}))
    async with running(crowded.project, tab="recall", size=WIDE) as app:
        assert "hooks cannot find /nowhere/vouch-tui" in app.text
        await app.press("/", *"is:unused", "enter")
        unused = {row.id for row in app.view.rows}
        assert "lost" in unused and not unused & {"zebra", "note-099"}
        await app.press("escape", "/", *"zebras", "enter")
        assert "given 1 time, looked up 0 times" in app.text
        await app.press("]", "]")
        assert "Codex, 20" in app.text and "A prompt with: zebras" in app.text


@pytest.mark.parametrize("size", [(80, 24), WIDE])
async def test_appearance_of_past_sessions(tmp_path, snapshot, size, monkeypatch):
    monkeypatch.setattr(sessions, "_local", lambda epoch: datetime.fromtimestamp(epoch, UTC))
    with clock.fixed_at(day(200)):
        demo = build(tmp_path, ["kb", "recall"])
        async with running(demo.project, tab="recall", size=size) as app:
            await app.press("]", "]", "j")
            app.assert_snapshot(snapshot)
