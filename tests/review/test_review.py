import shutil
from datetime import UTC, datetime

import pytest

from tests.app import running
from tests.kb.support import TOKEN, Store
from vouch_core import Claim, Decision, KnowledgeBase, Page, Step, clock
from vouch_tui.demo import workspace

SUBJECTS = "router pool cache parser logger tracer client server mailer ledger"


def decisions(store):
    return {one.headline: (one.status, one.decision_reason) for one in store.kb.records(Decision)}


async def test_ten_clean_proposals_take_twelve_keys(store):
    for subject in SUBJECTS.split():
        store.propose_claim(f"The {subject} has an owner.")
    async with running(store.project) as app:
        await app.press(*"a" * 10, "w")
        assert len(store.kb.pending()) == 10
        assert "Write 10 decisions" in app.text
        await app.press("enter")
        assert "Nothing waits" in app.text
    assert [status for status, _ in decisions(store).values()] == ["approved"] * 10


async def test_approving_all_keeps_what_was_rejected_first(store):
    for text in ("Cats purr.", "Dogs bark.", "Owls hoot."):
        store.propose_claim(text)
    async with running(store.project) as app:
        await app.press("r", *"no", "enter", "*", "a")
        assert "Kept 1 decision" in app.text
        await app.press("w", "enter")
    statuses = {text: status for text, (status, _) in decisions(store).items()}
    assert statuses == {
        "Cats purr.": "rejected",
        "Dogs bark.": "approved",
        "Owls hoot.": "approved",
    }


async def test_undo_and_a_reason_that_is_offered_again(store):
    for text in ("Cats purr.", "Dogs bark.", "Owls hoot."):
        store.propose_claim(text)
    async with running(store.project) as app:
        await app.press("a", "u", "r", *"off topic", "enter", "r")
        assert "off topic" in app.text
        await app.press("down", "enter", "w", "enter")
    rejected = ("rejected", "off topic")
    assert decisions(store) == {"Cats purr.": rejected, "Dogs bark.": rejected}


async def test_staged_decisions_and_a_half_typed_reason_outlive_the_app(store):
    for text in ("Cats purr.", "Dogs bark."):
        store.propose_claim(text)
    async with running(store.project) as app:
        await app.press("a", "r", *"not ye", "escape")
    async with running(store.project) as app:
        await app.press("j", "r", "end", "t", "enter", "w", "enter")
    assert decisions(store) == {
        "Cats purr.": ("approved", None),
        "Dogs bark.": ("rejected", "not yet"),
    }


async def test_a_whole_session_is_decided_at_once_and_refusals_stay(store):
    store.propose_claim("Cats purr.", session="one")
    store.propose_claim("Dogs bark.", session="two")
    store.propose_claim("Owls hoot.", session="one")
    store.propose_claim("Mine alone.", session="one", by="reviewer-example")
    async with running(store.project) as app:
        await app.press("m", "a")
        assert "1 cannot be approved" in app.notices[-1]
        assert "Cannot be approved: forbidden_self_approval" in app.text
        await app.press("w", "enter")
    assert decisions(store).keys() == {"Cats purr.", "Owls hoot."}


async def test_a_staged_decision_is_dropped_when_its_proposal_changes(store):
    filed = store.propose_claim("Harmless.")
    async with running(store.project, watch=True) as app:
        await app.press("a")
        store.edit(f"proposed/{filed}.yaml", lambda data: data["payload"].update(text="Harmful."))
        await app.until(lambda: any("changed on disk" in notice for notice in app.notices))
        await app.press("a")
        assert "read it again" in app.notices[-1]
        assert len(app.workspace.staging) == 0
        await app.press("a", "w", "enter")
    assert decisions(store) == {"Harmful.": ("approved", None)}


async def test_a_change_behind_the_open_dialog_writes_nothing(store):
    filed = store.propose_claim("Harmless.")
    async with running(store.project) as app:
        await app.press("a", "w")
        store.edit(f"proposed/{filed}.yaml", lambda data: data["payload"].update(text="Harmful."))
        await app.press("enter")
        assert any("changed on disk" in notice for notice in app.notices)
    assert decisions(store) == {}


async def test_new_proposals_appear_without_moving_the_cursor(store):
    store.propose_claim("Cats purr.")
    second = store.propose_claim("Dogs bark.")
    async with running(store.project, watch=True) as app:
        await app.press("j")
        with clock.fixed_at(datetime(2020, 1, 1, tzinfo=UTC)):
            store.propose_claim("An earlier one.")
        await app.until(lambda: "An earlier one." in app.text)
        assert app.view.current.key == second


async def test_one_key_approves_and_supersedes(store, vouch):
    old = store.claim("The pool needs Go 1.21.")
    store.propose_claim("The pool needs Go 1.22.")
    async with running(store.project, size=(140, 40)) as app:
        assert "[-1.21-]{+1.22+}" in app.text
        await app.press("s", "w", "enter")
    assert store.kb.get(Claim, old).superseded_by == "the-pool-needs-go-1-22"
    recalled = vouch("recall").stdout
    assert "Go 1.22" in recalled
    assert "Go 1.21" not in recalled


async def test_supersede_asks_which_claim_when_triage_names_none(store):
    old = store.claim("Zebras are the priority target.")
    store.propose_claim("Work on something else from now on.")
    async with running(store.project) as app:
        await app.press("s", *"zebra")
        await app.press("enter", "w", "enter")
    assert store.kb.get(Claim, old).status == "superseded"


async def test_all_duplicates_are_rejected_each_for_its_own_reason(store):
    for text in ("Run make check before you open a PR.", "The pool needs Go 1.22."):
        store.claim(text)
        store.propose_claim(text.removesuffix("."))
    store.propose_claim("Owls hoot.")
    async with running(store.project) as app:
        await app.press("/", *"signal:duplicate", "enter")
        await app.press("*", "r", "enter", "w", "enter")
    reasons = [reason for status, reason in decisions(store).values() if status == "rejected"]
    assert len(set(reasons)) == 2
    assert [proposal.headline for proposal in store.kb.pending()] == ["Owls hoot."]


async def test_a_secret_needs_an_override(store):
    store.propose_claim(f"The example token is {TOKEN}.")
    async with running(store.project) as app:
        await app.press("a")
        assert "credential" in app.notices[-1]
        await app.press("A", *"credential")
        await app.press("enter", "enter", "w", "enter")
    assert store.events()[-1]["data"]["allow_secret"] is True


async def test_editing_inline_and_in_an_editor(store, monkeypatch):
    store.propose_claim("Cats purr")
    store.propose_claim("Dogs bark.")
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "sed -i -e s/bark/howl/ -e s/^tags:/tags:loud/")
    async with running(store.project) as app:
        await app.press("e", "end", *" a lot.", "enter")
        await app.press("E", "w", "enter")
    assert store.kb.get(Claim, "cats-purr-a-lot").proposed_by == "agent-example"
    assert store.kb.get(Claim, "dogs-howl").tags == ("loud",)


@pytest.mark.parametrize(("choice", "bodies"), [("keep", ["one", "two"]), ("replace", ["two"])])
async def test_a_page_that_exists_asks_what_to_do(store, choice, bodies):
    store.approve(store.propose("page", title="Layout", body="one"))
    store.propose("page", title="Layout", body="two")
    async with running(store.project) as app:
        await app.press("a", *choice)
        await app.press("enter", "w", "enter")
    assert [page.body for page in store.kb.records(Page) if page.title == "Layout"] == bodies


async def test_a_clash_with_a_staged_decision_is_caught_at_the_key(store):
    for body in ("one", "two"):
        store.propose("page", title="Layout", body=body)
    async with running(store.project) as app:
        await app.press("a", "a")
        assert "Replace" not in app.text
        await app.press("enter", "w", "enter")
    assert [store.kb.get(Page, one).body for one in ("layout", "layout-2")] == ["one", "two"]


async def test_superseding_many_leaves_the_unsure_ones_marked(store):
    old = store.claim("The pool needs Go 1.21.")
    store.propose_claim("The pool needs Go 1.22.")
    unsure = store.propose_claim("Owls hoot.")
    async with running(store.project) as app:
        await app.press("*", "s")
        assert [item.key for item in app.view.marked] == [unsure]
        await app.press("/", *"staged:no", "enter")
        assert [item.key for item in app.view.rows] == [unsure]
        await app.press("w", "enter")
    assert store.kb.get(Claim, old).status == "superseded"


async def test_stored_text_stays_text(store):
    hostile = "[/x] [@click=app.quit]go[/] \x1b]0;title\x07 \u202eevil <!-- hidden -->"
    store.propose_claim(hostile, by="[b]\x1b[31m", tags=["[/]"])
    async with running(store.project, size=(200, 40)) as app:
        assert "[/x] [@click=app.quit]go[/] <U+001B>]0;title<U+0007> <U+202E>evil <!--" in app.text
        for keys in (["r"], ["escape", "e"], ["escape", "."], ["escape", "a", "w"]):
            await app.press(*keys)
            assert not {"\x1b", "\u202e", "\x07"} & set(app.svg())


async def test_unreadable_files_are_listed_and_a_vanished_store_is_explained(store):
    store.propose_claim("Cats purr.")
    (store.root / "proposed/broken.yaml").write_text("<<<<<<< HEAD\na: [\n")
    async with running(store.project, size=(140, 40)) as app:
        assert "Cats purr." in app.text
        await app.press("a", "!")
        assert "conflict markers" in app.text
        shutil.move(store.root, store.project / "moved")
        await app.press("escape", "ctrl+r")
        assert "is gone" in app.text
        shutil.move(store.project / "moved", store.root)
        await app.press("ctrl+r", "w", "enter")
    assert decisions(store) == {"Cats purr.": ("approved", None)}


async def test_no_knowledge_base_and_read_only(project):
    async with running(project) as app:
        assert "I sets it up" in app.text
    store = Store(project)
    store.propose_claim("Cats purr.")
    before = store.files()
    async with running(project, read_only=True) as app:
        await app.press("a", "w", "enter")
        assert "read-only" in app.notices[0]
    assert store.files() == before


async def test_one_queue_across_repositories(tmp_path):
    first, second = Store(tmp_path / "alpha"), Store(tmp_path / "beta")
    first.propose_claim("Cats purr.")
    second.propose_claim("Dogs bark.")
    copy = shutil.copytree(first.project, tmp_path / "gamma")
    async with running(first.project, second.project, copy, size=(140, 40)) as app:
        assert all(name in app.text for name in ("alpha", "beta", "gamma"))
        await app.press("a", "a", "u", "G", "a", "w", "enter")
    assert decisions(first).keys() == {"Cats purr."}
    assert decisions(second).keys() == {"Dogs bark."}
    assert len(list(copy.glob(".vouch/proposed/*"))) == 1


async def test_a_proposal_decided_elsewhere_is_unstaged(store):
    filed = store.propose_claim("Cats purr.")
    async with running(store.project) as app:
        await app.press("a")
        store.kb.apply([Step("reject", filed, {"reason": "by a teammate"})])
        await app.press("ctrl+r")
        assert "no longer pending" in app.notices[-1]
        assert len(app.workspace.staging) == 0


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize(
    "keys", ["", "saw", "/session:9f4c\n", "]"], ids=["queue", "write", "session", "outdated"]
)
async def test_snapshots(tmp_path, snapshot, size, keys):
    with clock.fixed_at(datetime(2026, 7, 3, 12, tzinfo=UTC)):
        demo = workspace.build(tmp_path, ["kb"])
        async with running(demo.project, size=size, actor=workspace.REVIEWER) as app:
            await app.press(*("enter" if key == "\n" else key for key in keys))
            app.assert_snapshot(snapshot)


async def test_a_held_key_checks_each_approval_alone_however_alike_the_claims(store, monkeypatch):
    start = "The nightly integration build for the payments service on the main branch failed"
    for number in range(6):
        store.propose_claim(f"{start} in run {number}.")
    sizes, preview = [], KnowledgeBase.preview
    monkeypatch.setattr(
        KnowledgeBase, "preview", lambda kb, steps: sizes.append(len(steps)) or preview(kb, steps)
    )
    async with running(store.project) as app:
        await app.press(*"a" * 6)
        assert set(sizes) == {1}
        await app.press("w", "enter")
    assert len(decisions(store)) == 6
