import json

import pytest

from tests.app import running
from tests.assist.samples import REPOSITORY, draft
from tests.kb.support import Store
from vouch_core.assist.drafts import Drafts, Knowledge


@pytest.fixture
def drafts(project):
    store = Store(project)
    rule = Knowledge(kind="claim", id=store.claim("Fixes need a test."), text="Fixes need a test.")
    drafts = Drafts(project / "data/assist")
    drafts.save(draft("aaa1"))
    drafts.save(draft("bbb2", 8, title="[/x] \x1b[2J odd"))
    drafts.save(draft("ccc3", action="reject", labels=("scope",), knowledge=(rule,)))
    return drafts


def test_list_show_and_dismiss(drafts, cli):
    (drafts.folder / "torn.json").write_text("{")
    done = cli("assist", "list", "--json")
    listed = [(item["id"], item["outdated"]) for item in json.loads(done.stdout)]
    assert listed == [("ccc3", False), ("bbb2", False), ("aaa1", True)]
    assert "torn.json" in done.stderr
    shown = cli("assist", "show", f"{REPOSITORY}#7").stdout
    assert ": reject\nLabels: scope" in shown
    assert "Fixes need a test." in shown

    assert "not found" in cli("assist", "dismiss", "aaa", "../x", code=1).stderr
    assert not drafts.find("aaa").dismissed_at
    cli("assist", "dismiss", "aaa", "ccc")
    [line] = cli("assist", "list").stdout.splitlines()
    assert line.startswith("bbb2")
    assert "\x1b" not in line
    cli("assist", "dismiss", "--undo", "aaa")
    assert not drafts.find("aaa").dismissed_at


def test_the_cached_list_follows_the_files(drafts):
    def listed():
        headings, problems = drafts.headings()
        assert headings == [made.heading for made in drafts.all()[0]]
        return [heading.title for heading in headings], len(problems)

    file = drafts.folder / "bbb2.json"
    whole = draft("bbb2", 8, title="Mended").model_dump_json()
    assert len(listed()[0]) == 3
    (drafts.folder / "aaa1.json").unlink()
    file.write_text("{")
    assert listed() == listed() == (["Change 7"], 1)
    file.write_text(whole)
    assert listed() == (["Mended", "Change 7"], 0)


def test_what_is_copied_leaves_out_the_private_knowledge(drafts):
    assert drafts.find("ccc").as_text() == (
        f"{REPOSITORY}#7 at aaaaaaaaaa: reject\nLabels: scope\n\nSmall and tested."
    )


async def test_the_tab_counts_drafts_that_wait_and_the_palette_finds_them(project, drafts):
    async with running(project, size=(120, 36)) as app:
        assert "Replays 2" in app.text
        await app.type(":odd")
        await app.press("enter")
        assert app.view.current.id == "bbb2"
        await app.press("x")
        assert "Replays 1" in app.text


async def test_wrong_settings_are_reported_only_with_the_drafts(project, drafts):
    (project / "vanguarstew.json").write_text("{")
    async with running(project, size=(160, 36)) as app:
        assert not app.notices
        await app.press("4", "[")
        assert "not valid JSON" in app.text


async def test_read_dismiss_and_restore_in_the_app(project, drafts):
    async with running(project, size=(120, 36), watch=True) as app:
        await app.press("4", "[")
        assert all(part in app.text for part in ("✗ reject", "outdated", "Fixes need a test."))
        await app.press("Y")
        assert "draft" in str(app.notices[-1])
        await app.press("x")
        assert drafts.find("ccc").dismissed_at
        assert [row.id for row in app.view.rows] == ["bbb2", "aaa1"]
        await app.press("/")
        await app.type("dismissed:yes")
        await app.press("enter", "X", "escape")
        assert not drafts.find("ccc").dismissed_at
        drafts.save(draft("ddd4", 9))
        await app.until(lambda: "Change 9" in app.text)
