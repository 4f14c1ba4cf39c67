"""The Bounties workspace, on the demo's cases."""

import json
import os
import random
import shutil
from datetime import UTC, datetime

import pytest
from PIL import Image

from tests.app import running
from tests.bounty.support import NOW, events, files, needs_bubblewrap
from tests.bounty.test_confirm import honest_routes
from tests.kb.support import Store
from tests.net.github_server import github_server
from vouch_core import clock
from vouch_core import git as vouch_git
from vouch_core.bounty.checks import GROUPS
from vouch_core.bounty.desk import BountyDesk
from vouch_tui.demo.workspace import REVIEWER, build


@pytest.fixture
def demo(tmp_path, monkeypatch):
    """With GitHub on loopback, and no program but bubblewrap and git to be found."""
    with (
        clock.fixed_at(datetime.fromtimestamp(NOW, UTC)),
        github_server(honest_routes(66)) as server,
    ):
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        built = build(tmp_path / "demo", ["bounties"])
        (tmp_path / "bin").mkdir()
        for program in filter(None, map(shutil.which, ("bwrap", "git"))):
            (tmp_path / "bin" / os.path.basename(program)).symlink_to(program)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        monkeypatch.chdir(built.project)
        yield built


def opened(demo, **options):
    return running(demo.project, tab="bounties", actor=REVIEWER, **options)


async def go_to(app, words):
    app.view.set_query(words)
    await app.idle()
    assert len(app.view.rows) == 1


def test_the_demo_is_repeatable_and_holds_each_verifier(tmp_path):
    with clock.fixed_at(datetime.fromtimestamp(NOW, UTC)):
        one, two = (build(tmp_path / name / "demo", ["bounties"]).kb for name in "ab")
        rows = BountyDesk(one).rows("status:open")
    assert sorted(files(one.root).values()) == sorted(files(two.root).values())
    assert len({row.verifier for row in rows}) == 7


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
async def test_the_queue_and_its_evidence(demo, snapshot, size):
    async with opened(demo, size=size) as app:
        await app.press("j")
        assert "checks failed" in app.text
        app.assert_snapshot(snapshot)


async def test_confirm_tick_accept_and_write(demo):
    desk = BountyDesk(demo.kb)
    async with opened(demo, size=(140, 40)) as app:
        case_id = app.view.current.id
        await go_to(app, "changelog")
        assert "Waiting: still running" in app.text
        await app.press("c")
        assert "Confirmed with GitHub" in app.text
        await go_to(app, "flaky")
        await app.press(
            "L", "enter", "enter", "escape", "a", *"Reran it", "enter", "r", *"No", "enter", "u"
        )
        assert desk.case(case_id).final is None
        await app.press("w")
        assert "One proof and one signal: fix-ci-failure, 40.00 USDC" in app.text
        await app.press("enter")
        assert app.notices[-1] == "Wrote 1 decision: 1 accept"
    final = desk.case(case_id).final
    assert (final.actor, final.reason, len(final.checked)) == (REVIEWER, "Reran it", 2)


async def test_refusals_come_at_the_key_and_an_override_is_its_own_key(demo):
    async with opened(demo) as app:
        for words, key, cause in (
            ("statistics", "A", "own submission"),
            ("jitter", "A", "cannot stand in"),
            ("connection reset", "a", "takes an override (A)"),
        ):
            await go_to(app, words)
            await app.press(key)
            assert cause in app.notices[-1]
        await app.press("A")
        assert "Check succeeded" in app.text
        await app.press(*"Known flake", "enter", "w", "enter")
    assert events(BountyDesk(demo.kb))[-1]["data"]["override"] is True


async def test_evidence_that_changes_behind_the_screen_is_not_decided_on(demo):
    async with opened(demo) as app:
        path = demo.kb.root / f"bounties/cases/{app.view.current.id}.json"
        path.write_text(path.read_text().replace("40 USDC", "400 USDC"))
        await app.press("a")
        assert "changed since it was shown" in app.notices[-1]
        assert "400.00 USDC" in app.text


async def test_the_checks_own_words_are_a_tab_away_and_the_last_tick_returns(demo):
    async with opened(demo) as app:
        await go_to(app, "gateway")
        await app.press("r", "tab", "enter")
        reason = app.view.step_for(app.view.current).reason
        assert "Artifact meets the sample" in reason
        await go_to(app, "retryable")
        assert "press d to see the work" in app.text
        await app.press("L")
        await app.press(*["enter"] * len(app.view.rows), "a", "tab", "enter", "w", "enter")
        assert app.notices[-1] == "Wrote 2 decisions: 1 reject, 1 accept"


async def test_a_private_cases_reason_is_not_offered_again(demo):
    async with opened(demo) as app:
        await go_to(app, "uptime")
        await app.press("r", *"Nightjar", "enter")
        await go_to(app, "speed claim")
        await app.press("r")
        assert "why?" in app.text and "Nightjar" not in app.text


async def test_signatures_lead_a_quorums_evidence_and_ones_own_case_says_so(demo):
    async with opened(demo, size=(160, 48)) as app:
        await go_to(app, "honour")
        assert "Signer 2 signed this job" in app.text
        await go_to(app, "statistics")
        assert "your own" in app.text


async def test_an_artifact_can_be_read_beside_its_checklist(demo):
    async with opened(demo, size=(160, 48)) as app:
        await go_to(app, "timeouts guide")
        await app.press("d", "+")
        assert "Every request has a read timeout." in app.text
        assert "[x] The text is at the agreed location" in app.text


async def test_with_no_knowledge_base_it_says_what_to_do(tmp_path):
    async with running(tmp_path, tab="bounties") as app:
        await app.press("i", "a", "w", "]")
        assert "init" in app.text and app.app.return_code is None


async def test_raw_report_finding_import_and_export(demo):
    async with opened(demo) as app:
        await app.press(".")
        assert "1. issue form" in app.text
        await app.press("escape", "Y")
        assert app.app.clipboard.startswith("### Evidence report: `Fix the flaky pool test`")
        await app.press("P", *"Pools flake", "enter")
        assert [proposal.payload["text"] for proposal in demo.kb.pending()] == ["Pools flake"]
        await app.press("i")
        await app.paste("../bounty-inbox/submission.json")
        await app.press("enter")
        assert app.view.current.title == "Fix the IPv6 test"
        await app.press("]", "Y", "enter")
    assert "12.50 USDC" in (demo.project / "bounty-templates.html").read_text()


@needs_bubblewrap
async def test_a_rehearsal_from_the_app(demo):
    async with opened(demo) as app:
        await go_to(app, "cap backoff")
        await app.press("R")
        for name, key in (("source", "tab"), ("benchmark", "enter")):
            await app.paste(f"../bounty-inbox/{name}")
            await app.press(key)
        assert app.notices[-1] == "Rehearsal with bubblewrap: passed (exit code 0)"


async def test_a_bad_pull_request_is_read_and_rejected_at_80_by_24(demo, snapshot):
    async with opened(demo) as app:
        await app.press("j", "d")
        await app.press("j", "j", "j")
        assert "Lists differ" in app.text and "Post job" not in app.text
        await app.press(";")
        assert "@unittest.skip" in app.text and "this skips tests" in app.text
        app.assert_snapshot(snapshot)
        await app.press(";")
        assert "test_reuses_a_connection is deleted" in app.text
        await app.press("r", "tab", "enter", "w", "enter")
        assert app.notices[-1] == "Wrote 1 decision: 1 reject"


@needs_bubblewrap
async def test_the_sandbox_and_a_clone_expose_the_other_bad_cases(demo):
    async with opened(demo) as app:
        for words, fault in (
            ("replayed release", "passes on the old code too"),
            ("cookies guide", "index.md#sessions"),
        ):
            await go_to(app, words)
            await app.press("R", "enter")
            assert fault in app.text


async def test_the_work_offers_to_read_a_squashed_commit_from_the_clone(project, git, cli):
    store = Store(project)
    for text in ("old\n", "new\n"):
        (store.project / "pool.go").write_text(text)
        git("add", "pool.go")
        git("commit", "-m", "Change the pool")
    commit = vouch_git.output(store.project, "rev-parse", "HEAD").decode().strip()
    pull = "https://github.com/acme/pool/pull/7"
    evidence = {"repository": "acme/pool", "pull_request_url": pull, "commit_sha": commit}
    submission = {"template": "small-code-change", "artifact_uri": pull, "evidence": evidence}
    cli("bounty", "import", input=json.dumps(submission))
    async with running(store.project, tab="bounties", size=(160, 48)) as app:
        await app.press("d", "enter")
        assert "earlier commits would be missed" in app.text
        await app.press("escape")
        assert app.view.title == "Cases"
        await app.press("d", "enter", "enter", "G")
        assert "1 file +1 −1" in app.text and "pool.go · modified" in app.text
        assert not any("git's history" in notice for notice in app.notices)
        await app.resize(160, 100)
        await app.press("escape")
        assert app.text.index(GROUPS["diff"] + " ·") < app.text.index(GROUPS["ci"] + " ·")


async def test_the_checklist_gives_reasons_and_the_work_stays_in_a_narrow_footer(demo):
    async with opened(demo) as app:
        await app.press("d", "+", "b", "tab", "enter")
        assert app.view.step_for(app.view.rows[0]).reason == "Not met: No test is skipped"
        assert "d work" in app.text.splitlines()[-1]
        await app.press("u", "g", "d", *"+++++", "a")
        assert "Every item of the checklist is met" in app.text
        await app.press("escape", "escape", "?", "j")
        assert ":visit_private Open" in app.text


async def test_hosts_are_shown_first_and_a_picture_is_imported_and_opens(demo, tmp_path):
    shot = tmp_path / "a shot.png"
    Image.new("RGB", (40, 8), "red").save(shot)
    async with opened(demo) as app:
        await go_to(app, "speed claim")
        await app.press("W")
        assert "Contact 1 host?" in app.text and "vendor.blog.example" in app.text
        await app.press("escape")
        await go_to(app, "checkout")
        await app.press("i", "tab", "right", "tab", "tab")
        await app.paste(str(shot))
        await app.press("enter")
        await app.press("d", "G")
        assert "PNG, 40 by 8 pixels" in app.text and "▀" * 40 in app.text


async def test_random_keys_cause_no_fault(demo):
    keys = [*"jjjjkGgaArbcLYP.uwo][x+dd)(};V", "enter", "enter", "escape", "escape", "space"]
    async with opened(demo) as app:
        await app.press(*random.Random(7).choices(keys, k=120))
        assert app.app.return_code is None
        assert not [notice for notice in app.notices if "Error" in notice]
