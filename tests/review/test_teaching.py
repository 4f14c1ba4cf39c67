"""Adding to a knowledge base from the app, and keeping it true."""

import os
import shutil
from http.server import BaseHTTPRequestHandler

import pytest

from tests.app import running
from tests.kb.support import GUIDE, TOKEN, Store
from tests.net.loopback import serving
from vouch_core import Claim, Decision, KnowledgeBase, Step, user_settings
from vouch_core.agent.filing import file_session
from vouch_core.agent.observation import ANSWER, Observation
from vouch_core.kb.citations import open_citation
from vouch_core.kb.commit import writing
from vouch_core.kb.layout import handle
from vouch_core.kb.records import FileLine, Source
from vouch_core.kb.review.propose import file_claim
from vouch_core.kb.review.queue import Queue
from vouch_core.recall import stores
from vouch_tui.demo.assist import advised
from vouch_tui.demo.workspace import build
from vouch_tui.review.model_advice import Opinions
from vouch_tui.shell.session import Session

WIDE = (160, 48)
POOL = "The pool needs Go 1.22."


def live(kb):
    claims = kb.records(Claim)
    return {one.text: one for one in claims if not one.retired and "onboarding" not in one.tags}


def quoting(store, text, passage=POOL, line=4, **more):
    with writing(store.kb, "agent-example") as changes:
        place = FileLine("CONTRIBUTING.md", line)
        return file_claim(changes, text, passage=passage, quote=passage, locator=place, **more).id


@pytest.fixture
def only_claude_code(monkeypatch, isolated_user, tmp_path):
    """The user has this one host, whatever the machine has."""
    (isolated_user / ".claude").mkdir()
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", os.fspath(programs))


@pytest.mark.parametrize("for_team", [False, True])
async def test_one_key_sets_up_wires_and_learns(project, git, only_claude_code, for_team):
    (project / "Makefile").write_text("test:\n\tpytest -q\n")
    git("add", "-A")
    git("commit", "-qm", "Start")
    async with running(project) as app:
        assert "wire Claude Code" in app.text
        await app.press("I", *["down"] * for_team, "enter")
        assert "Wrote .claude/settings" in app.text
        await app.press("escape")
        assert "make test" in app.text
        await app.press("*", "a", "w", "enter")
        assert ("not yet committed" in (await settled(app))) == for_team
    assert any("make test" in text for text in live(KnowledgeBase.open(project)))
    assert bool(git("status", "--porcelain").stdout) == for_team
    assert stores.remembered() == [project]


async def settled(app):
    await app.press("ctrl+r")
    return app.text


async def test_a_claim_cites_the_lines_that_were_picked(store):
    async with running(store.project) as app:
        await app.press("P", *"contrib", "down")
        await app.press("up", "enter", "/", *"make", "enter", "v", "j", "enter")
        await app.press("enter", "enter", "w", "enter")
        assert "forbidden_self_approval" in app.text
    (filed,) = store.kb.pending()
    assert filed.headline == f"Run make check before you open a PR. {POOL}"
    citation = open_citation(store.kb, filed.payload["evidence"][0])
    assert (citation.receipt, citation.source.excerpt_of) == ("verified", ("CONTRIBUTING.md", 3))


async def test_someone_who_works_alone_says_so_once(store):
    async with running(store.project) as app:
        await app.press("P", "enter", *"Cats purr.", "enter", "down", "enter")
        await app.press("P", "enter", *"Dogs bark.", "enter", "w", "enter")
    assert live(store.kb).keys() == {"Cats purr.", "Dogs bark."}
    assert user_settings.works_alone(user_settings.load())


async def test_rewording_supersedes_and_the_log_reverses_it(store):
    user_settings.set_work_alone(True)
    old = store.claim("Cats purr")
    async with running(store.project, tab="knowledge") as app:
        await app.press("/", *"cats", "enter", "e", *" loudly.", "enter", "w", "enter")
        assert live(store.kb)["Cats purr loudly."].supersedes == (old,)
        await app.press(*"]]]]]]", "/", *"event:*.approve", "enter", "U", "w", "enter")
    assert live(store.kb).keys() == {"Cats purr"}


async def test_a_rejection_is_reopened(store):
    store.kb.apply([Step("reject", store.propose_claim("Cats purr."), {"reason": "no"})])
    async with running(store.project, tab="knowledge") as app:
        await app.press(*"]]]]]", "U", "w", "enter", "1", "a", "w", "enter")
    assert live(store.kb).keys() == {"Cats purr."}
    assert sorted(one.status for one in store.kb.records(Decision)) == ["approved", "rejected"]


async def test_sources_come_from_files_pasted_text_and_the_web(store):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"Owls\r\nOwls hoot.\r\n")

    (store.project / ".gitignore").write_text("notes.txt\n")
    (store.project / "notes.txt").write_text("Private notes.\n")
    user_settings.set_work_alone(True)
    async with running(store.project) as app:
        await app.press("i", "enter", *"notes.txt", "enter")
        assert "git ignores" in app.text
        await app.press("escape", "i", "down", "enter", *"Chat", "tab", *"Cats purr.", "enter")
        with serving(Page, "/owls") as server:
            await app.press("i", "enter", "ctrl+u", *server.url, "enter")
        await app.press("P", *"owls")
        await app.press("enter", "j", "enter", "enter", "w", "enter")
    titles = {one.headline for one in store.kb.records(Source)}
    assert "Chat" in titles and "notes.txt" not in titles
    (cited,) = live(store.kb)["Owls hoot."].evidence
    assert open_citation(store.kb, cited).receipt == "verified"


@pytest.mark.parametrize(
    ("keys", "left"),
    [("c", {POOL}), ("x", set()), (["e", *["backspace"] * 2, "3", ".", "enter"], {"1.23"})],
    ids=["confirm", "archive", "reword"],
)
async def test_an_outdated_claim_is_shown_with_its_diff_and_settled(store, keys, left):
    user_settings.set_work_alone(True)
    store.approve(quoting(store, POOL))
    (store.project / "CONTRIBUTING.md").write_text(GUIDE.replace("1.22", "1.23"))
    async with running(store.project) as app:
        assert "Outdated 1" in app.text
        await app.press("]")
        assert "[-1.22-]{+1.23+}" in app.text
        await app.press(*keys, "w", "enter")
        assert "Every quoted line is still" in app.text
        assert "Outdated 1" not in app.text
    assert live(store.kb).keys() == {
        POOL.replace("1.22", one) if one != POOL else one for one in left
    }


@pytest.mark.parametrize(("keys", "count"), [(["a"], 1), (["A", *"keep", "enter"], 2)])
async def test_a_proposal_supersedes_the_claim_it_names_unless_declined(store, keys, count):
    old = store.claim("The pool needs Go 1.21.")
    quoting(store, POOL, supersedes=old)
    async with running(store.project, size=WIDE) as app:
        assert "Supersedes · approving retires it" in app.text
        await app.press(*keys, "w", "enter")
    assert len(live(store.kb)) == count


async def test_the_closest_claim_is_shown_with_no_verdict_and_one_key_supersedes_it(store):
    old = store.claim("Zebra crossings in the pool docs are drawn by hand every spring.")
    store.propose_claim(POOL)
    async with running(store.project, size=WIDE) as app:
        assert not app.view.queue.assessment(app.view.current).signals
        assert "Closest claims · s replaces the first" in app.text
        assert "Zebra crossings" in app.text
        await app.press("*", "s")
        assert not len(app.workspace.staging)
        await app.press("escape", "escape", "s", "w", "enter")
    assert store.kb.get(Claim, old).status == "superseded"


async def test_the_reason_offered_is_the_one_filtered_by(store):
    store.claim("Owls hoot at night.")
    store.propose_claim("Owls hoot at night")
    (store.project / "CONTRIBUTING.md").write_text("Changed since.\n")
    async with running(store.project) as app:
        assessment = app.view.queue.assessment(app.view.current)
        assert assessment.kinds[0] != "duplicate"
        await app.press("/", *"signal:duplicate", "enter", "r", "enter", "w", "enter")
    (rejected,) = (one for one in store.kb.records(Decision) if one.status == "rejected")
    assert rejected.decision_reason == assessment.reason_for(["duplicate"]) != assessment.reason


async def test_a_session_heads_its_claims_and_any_line_becomes_one(store):
    store.propose_claim("Cats purr.", session="one")
    store.propose_claim("Dogs bark.", session="two")
    calls = [Observation.of_call("Read", {"file_path": f"{n}.go"}, 1000 + n) for n in range(3)]
    answer = Observation.note(ANSWER, 1010, "I renamed the flag for you.")
    file_session(store.kb, "one", [*calls, answer], prompt="Rename the flag")
    async with running(store.project, size=WIDE) as app:
        rows = [line[5:40].strip() for line in app.text.splitlines()[3:6]]
        assert rows == ["session Rename the flag", "└ Cats purr.", "Dogs bark."]
        assert app.text.index("I renamed the flag") < app.text.index("session: `one`")
        await app.press("P", *"renamed", "enter")
        await app.press("a", "w", "enter")
    assert live(store.kb).keys() == {"I renamed the flag for you."}


async def test_evidence_opens_at_its_line_in_the_file_as_it_is_now(store):
    quoting(store, POOL)
    filler = "".join(f"Filler {number}.\n" for number in range(1500))
    (store.project / "CONTRIBUTING.md").write_text(filler + GUIDE + filler)
    async with running(store.project) as app:
        assert app.app.main.detail.first == 0
        await app.press("O")
        assert f"1504 ┃ {POOL}" in app.text
        await app.press("escape")
        assert app.view.title == "Queue"


async def test_sharing_leaves_out_a_credential_and_reminds_to_commit(store, git):
    git("add", "-A")
    git("commit", "-qm", "Start")
    clean = store.propose_claim("Cats purr.")
    store.propose_claim(f"The token is {TOKEN}.")
    async with running(store.project) as app:
        await app.press("*", "Z")
        assert "credential" in app.notices[-1]
        await app.press("w", "enter")
        assert "1 record not yet committed" in await settled(app)
        git("add", "-A")
        git("commit", "-qm", "Share")
        assert "not yet committed" not in await settled(app)
    assert [path.stem for path in (store.root / "shared").iterdir()] == [clean]


async def test_search_and_the_palette_cover_every_store_and_a_claim_is_passed_on(tmp_path):
    alpha, beta = Store(tmp_path / "alpha"), Store(tmp_path / "beta")
    alpha.claim("Cats purr.")
    dogs = beta.claim("Cats chase dogs.")
    async with running(alpha.project, beta.project, size=WIDE, tab="knowledge") as app:
        await app.press("/", *"cats", "enter")
        assert "alpha Cats purr." in app.text and "beta  Cats chase dogs." in app.text
        await app.press("B", "enter", ":", *handle(dogs))
        assert "beta claim" in app.text
    personal = stores.personal()
    (filed,) = personal.pending()
    personal.apply([Step("approve", filed.id)])
    assert live(personal).keys() == {"Cats purr."}


def test_all_opens_each_remembered_store_once(store, tmp_path):
    other = Store(tmp_path / "other")
    for one in (store, other):
        stores.remember(one.kb)
    session = Session.open()
    session.open_also(stores.remembered())
    assert session.roots == [store.project, other.project]


async def test_a_long_row_wraps_where_the_list_has_room(store):
    for number in range(30):
        store.propose_claim(f"Rule {number} " + "says much about the pool " * 5 + f"end{number}.")
    async with running(store.project, size=WIDE) as app:
        last = app.view.rows[-1].waiting.headline.split()[-1]
        await app.press("G")
        assert any(last in line[:88] for line in app.text.splitlines())
        before = app.view.rows[-2].waiting.headline.split()[-1]
        await app.click(before)
        assert app.view.list_state.index == 28


async def test_a_long_claim_is_wholly_in_sight_while_it_is_edited(store):
    store.propose_claim(f"Opening {'words ' * 25}closing.")
    async with running(store.project) as app:
        await app.press("e")
        form = app.text.partition("Edit, then approve")[2].partition("enter done")[0]
        assert "Opening" in form and "closing." in form


async def test_a_narrow_footer_keeps_the_keys_that_the_row_calls_for(store):
    calls = [Observation.of_call("Read", {"file_path": f"{n}.go"}, 1000 + n) for n in range(3)]
    file_session(store.kb, "one", calls, prompt="Rename the flag")
    async with running(store.project) as app:
        assert "P new claim" in app.text.splitlines()[-1]
        assert "│ Rename the flag " in app.text and " now " in app.text


async def test_a_bundle_leaves_one_store_and_is_learnt_by_another(store, tmp_path):
    store.claim(POOL)
    async with running(store.project, tab="knowledge") as app:
        await app.press("ctrl+e", "ctrl+u", *str(bundle := tmp_path / "kb.tar.gz"), "enter")
        await app.press("ctrl+e", "ctrl+u", *str(bundle), "enter")
        assert "exists already" in app.notices[-1]
    (tmp_path / "other").mkdir()
    async with running(Store(tmp_path / "other").project) as app:
        await app.press("I", *"bundle", "enter", *"missing.tar.gz", "enter")
        assert "not a readable" in app.notices[-1]
        await app.press("I", *"bundle", "enter", "ctrl+u", *str(bundle), "enter")
        assert POOL in app.text and "1 claim to review" in app.notices[-1]


def test_the_demo_shows_a_models_opinion(tmp_path):
    session = advised(build(tmp_path / "demo", ["kb"]).session())
    (queue := Queue(session.bases)).refresh()
    assert sum(bool([*session.shared(Opinions).section(item)]) for item in queue.items) == 1


async def test_knowledge_marks_an_outdated_claim_in_its_list(store):
    store.approve(quoting(store, POOL))
    (store.project / "CONTRIBUTING.md").write_text(GUIDE.replace("1.22", "1.23"))
    async with running(store.project, tab="knowledge") as app:
        assert "outdated  now" in app.text
