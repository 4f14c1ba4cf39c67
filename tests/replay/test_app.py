import json
import random
import shutil
import threading
from datetime import UTC, datetime

import pytest

from tests.app import running
from tests.net.model_server import STALL, model_server
from vouch_core import clock
from vouch_core.kb.citations import open_citation
from vouch_core.kb.records import Claim
from vouch_core.kb.store import KnowledgeBase
from vouch_tui.demo import workspace

NOW = datetime(2026, 9, 1, 12, tzinfo=UTC)
WIDE = (160, 48)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, clock.fixed_at(NOW):
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        for kind in ("CACHE", "STATE"):
            patch.delenv(f"XDG_{kind}_HOME", raising=False)
        return workspace.build(tmp_path_factory.mktemp("demo"), ["replays", "assist"]).project


@pytest.fixture(autouse=True)
def now():
    with clock.fixed_at(NOW):
        yield


@pytest.mark.parametrize("size", [(80, 24), WIDE], ids=["small", "wide"])
@pytest.mark.parametrize(
    ("keys", "shows"),
    [("", "Skill"), ("d", "Where"), ("[", "only idempotent")],
    ids=["scorecard", "comparison", "drafts"],
)
async def test_snapshots(demo, size, keys, shows, snapshot):
    async with running(demo, tab="replays", size=size) as app:
        await app.type(keys)
        assert shows in app.text
        app.assert_snapshot(snapshot)


async def test_the_scorecard_shows_receipts_gaps_and_blanket_plans(demo):
    async with running(demo, tab="replays", size=(160, 70)) as app:
        assert "Receipt · consistent" in app.text and "verified" not in app.text
        await app.press("j")
        assert "Generalization gap" in app.text and "site skipped: no usable tasks" in app.text
        await app.press("j", "j")
        assert "Blanket plans on 20 of 20 tasks" in app.text


async def test_a_filter_checks_no_file_and_a_reload_under_it_does(demo, tmp_path):
    shutil.copy(demo / "replays/built-in.json", tmp_path / "zebra-one.json")
    async with running(tmp_path, tab="replays") as app:
        shutil.copy(demo / "replays/built-in.json", tmp_path / "zebra-two.json")
        await app.press("/", *"zebra", "enter")
        assert len(app.view.rows) == 1
        await app.press("ctrl+r")
        assert len(app.view.rows) == 2


async def test_a_task_sets_the_plan_beside_what_happened(demo):
    row = json.loads((demo / "replays/built-in.json").read_text())["rows"][1]
    async with running(demo, tab="replays", size=WIDE) as app:
        await app.press("enter", "j")
        assert any("Predicted" in line and "Actual" in line for line in app.text.splitlines())
        for text in (row["plan"][0]["title"], row["revealed"][0]["subject"], "Opponent · file F1"):
            assert text in app.text
        await app.type("/outcome:loss")
        assert {row.outcome for row in app.view.rows} == {"loss"}


async def test_comparing_gives_a_verdict_and_hides_unchanged_tasks(demo):
    async with running(demo, tab="replays", size=WIDE) as app:
        await app.press("d")
        assert "built-in (B) is better than name-everything (A)" in app.text
        await app.press("d")
        assert "name-everything (B) is worse than built-in (A)" in app.text
        await app.press("escape", "G", "k", "d")
        everything = len(app.view.rows)
        await app.press("V")
        assert 1 < len(app.view.rows) < everything
        assert all(pair.changed for pair in app.view.rows[1:])
        await app.press("escape", "g", "space", "space", "d")
        assert "Not comparable: different tasks" in app.text


async def test_a_comparison_leads_to_the_tasks_that_lost_a_module(demo):
    async with running(demo, tab="replays", size=WIDE) as app:
        await app.type("d/lost:middleware")
        _, *pairs = app.view.rows
        assert pairs and "lost middleware" in app.text
        assert all("middleware" in pair.candidate.missed for pair in pairs)


async def test_the_leaderboard_reranks_under_other_weights(demo):
    async with running(demo, tab="replays", size=WIDE) as app:
        await app.press("]")
        stored = [run for run in app.view.rows if run.composite is not None]
        assert app.view.current.name == "built-in"
        await app.type("S0/1")
        await app.press("enter")
        objectives = sorted((run.objective_mean for run in stored), reverse=True)
        assert [run.composite for run in app.view.rows] == [*objectives, None]
        await app.press("]")
        assert "4 comparable runs" in app.text


async def test_every_shape_opens_with_no_knowledge_base(results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "torn.json").write_text('{"composite_mean": 0.')
    async with running(results, tmp_path / "torn.json", size=WIDE) as app:
        assert len(app.view.rows) == 15
        for run in list(app.view.rows):
            app.view.select(run.path)
            await app.idle()
            assert ("Composite " in app.text) == (run.composite is not None), run.name
        await app.press("!")
        assert "torn.json" in app.text


async def test_stored_text_stays_text(demo, tmp_path):
    result = json.loads((demo / "replays/built-in.json").read_text())
    result["rows"][0] |= {"judge_reason": "[/x] \x1b[2J", "plan": ["[@click=quit]go[/]"]}
    (tmp_path / "odd.json").write_text(json.dumps(result))
    async with running(tmp_path / "odd.json", size=WIDE) as app:
        await app.press("enter")
        assert "[/x] <U+001B>[2J" in app.text and "[@click=quit]go[/]" in app.text


async def test_a_run_started_in_the_app_is_saved_and_shown(repo, tmp_path):
    async with running(repo, tmp_path, tab="replays", size=WIDE) as app:
        assert "Press R" in app.text
        await app.press("R", "enter")
        saved = tmp_path / "built-in.json"
        assert json.loads(saved.read_text())["tasks"] == 20
        assert app.view.current.path == str(saved)
        await app.press("R", "enter")
        await app.press("d")
        assert "built-in-2 (B) is within noise of built-in (A)" in app.text


async def test_the_demo_has_model_calls_to_read(demo):
    async with running(demo, tab="replays", size=WIDE) as app:
        await app.press("/", *"model:scripted-example", "enter", "enter", "H")
        assert "An invented answer" in app.text and "tokens in" in app.text


async def test_a_run_can_be_cancelled_while_the_model_is_silent(repo, tmp_path):
    asked = threading.Event()
    with model_server(lambda body: asked.set() or STALL) as server:
        async with running(repo, tmp_path, tab="replays", size=WIDE) as app:
            await app.press("R", *["tab"] * 5, "m", "tab", *server.url)
            app.send("enter")
            await app.until(lambda: asked.is_set() and "Replaying" in app.text)
            await app.press("ctrl+x")
            assert not app.app.status.jobs
    assert list(tmp_path.glob("*.json")) == []


async def test_one_key_files_a_finding_that_cites_the_task(demo, project, cli):
    cli("init")
    async with running(project, demo / "replays/built-in.json", tab="replays") as app:
        await app.press("enter", "P", "enter")
        freeze = app.view.current.freeze
    kb = KnowledgeBase.open(project)
    [proposal] = [p for p in kb.pending() if freeze in p.payload["text"]]
    assert not any(freeze in claim.text for claim in kb.records(Claim))
    assert freeze in open_citation(kb, proposal.payload["evidence"][0]).source.locator


async def test_random_keys_never_crash_the_workspace(demo):
    keys = [*"jjkGgdDVSP.Yo[]/z", "enter", "enter", "escape", "escape", "space", "tab"]
    rng = random.Random(6)
    async with running(demo, tab="replays", read_only=True) as app:
        for _ in range(30):
            await app.press(*rng.choices(keys, k=5))
        assert app.app.return_code is None and "Replays" in app.text


async def test_the_list_names_agent_and_repository_and_a_task_its_pull_requests(demo):
    async with running(demo, tab="replays", size=(160, 100)) as app:
        assert "last_three · httpkit" in app.text and "Merge or reject" in app.text
        await app.press("enter", "j")
        assert "Open pull requests" in app.text and "% @alice → " in app.text


async def test_the_table_of_agents_changes_its_measure_and_is_exported(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stored = json.loads((demo / "replays/built-in.json").read_text())
    async with running(demo / "replays", tab="replays", size=WIDE) as app:
        await app.press("]", "]", "]")
        assert f"{stored['skill']['mean']:+.3f}" in app.text
        await app.press("V", "ctrl+e", "ctrl+u", *str(tmp_path / "a.csv"), "enter")
        assert f'"built-in","",{stored["composite_mean"]}' in (tmp_path / "a.csv").read_text()
        assert "The best in each repository" in app.text
        await app.press("G", "enter")
        assert "Predicted" in app.text


async def test_the_form_says_what_its_choices_mean(repo, tmp_path):
    async with running(tmp_path, tab="replays") as app:
        await app.press("R")
        assert "your agent sees only the frozen tree" in app.text
