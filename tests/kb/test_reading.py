import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vouch_core import BadFile, Claim, KnowledgeBase, NoKnowledgeBase, NotFound, Page, initialise
from vouch_core.errors import VouchWarning
from vouch_core.kb import codec
from vouch_core.kb.config import Viewer
from vouch_core.kb.index import queries
from vouch_core.kb.layout import KINDS, slug

OLD_CLAIM = """\
id: old
text: Tokens last 15 minutes.
status: superseded
evidence: [abc]
scope: private
created_at: 2026-04-12T09:14:00Z
updated_at: 2026-04-12 11:14:00+02:00
"""
NOW = "2026-01-01T00:00:00Z"


def texts(kb):
    return {claim.id: claim.text for claim in kb.records(Claim)}


@pytest.mark.parametrize(
    "saved",
    [
        OLD_CLAIM.encode(),
        OLD_CLAIM.encode("utf-8-sig"),
        OLD_CLAIM.encode("utf-16"),
        OLD_CLAIM.replace("\n", "\r\n").encode(),
        OLD_CLAIM.replace("status: superseded", "Status: Superseded").encode(),
        OLD_CLAIM.replace("scope: private", "scope: {Visibility: Private}").encode(),
        f"---\n# a comment\n{OLD_CLAIM}tags:\n...\n".encode(),
    ],
)
def test_a_claim_reads_the_same_however_it_was_saved(saved):
    claim = codec.to_record("claim", codec.parse("claim", saved, "old.yaml", NOW))
    assert (claim.status, claim.scope.visibility, claim.tags) == ("superseded", "private", ())
    assert claim.created_at == claim.updated_at == "2026-04-12T09:14:00Z"
    assert claim.extra == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_page_from_windows(encoding):
    saved = "---\r\nid: p\r\ntitle: T\r\n---\r\nOne\r\n---\r\nTwo".encode(encoding)
    assert codec.parse("page", saved, "p.md", NOW).data["body"] == "One\n---\nTwo"


@given(st.text(), st.text().map("T{}".format))
def test_any_page_survives_being_written(body, title):
    page = Page(id="p", title=title, body=body.replace("\r", ""), created_at=NOW, updated_at=NOW)
    assert codec.to_record("page", codec.parse("page", codec.encode(page), "p.md", NOW)) == page


@given(st.sampled_from(KINDS), st.binary() | st.text("ab:-[]{}&*!|>'\n <0").map(str.encode))
def test_noise_is_a_bad_file(kind, noise):
    with pytest.raises(BadFile, match="noise"):
        codec.parse(kind, noise, "noise", NOW)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Go 1.22, not C++!", "go-1-22-not-c"), ("连接池 Ünï_x", "连接池-ünï-x"), ("?!", "untitled")],
)
def test_slug(text, expected):
    assert slug(text) == expected


def test_unknown_keys_survive_a_rewrite(store):
    old = store.claim("Go 1.21.")
    store.edit(f"claims/{old}.yaml", lambda d: (d.update(owner={"a": [1]}), d["scope"].update(x=2)))
    store.approve(store.propose_claim("Go 1.22."), supersedes=old)
    claim = store.kb.get(Claim, old)
    assert (claim.status, claim.extra, claim.scope.extra) == (
        *("superseded", {"owner": {"a": [1]}}, {"x": 2}),
    )


def test_each_bad_file_is_named_and_hides_nothing(store, tmp_path):
    good = store.claim("Good.")
    claims = store.root / "claims"
    (tmp_path / "outside.yaml").write_text(OLD_CLAIM)
    (claims / "old.yaml").symlink_to(tmp_path / "outside.yaml")
    (claims / "dangling.yaml").symlink_to("nowhere")
    os.mkfifo(claims / "pipe.yaml")
    (claims / "conflict.yaml").write_text("<<<<<<< HEAD\nid: a\n=======\nid: b\n>>>>>>> x\n")
    (claims / "copy.yaml").write_bytes((claims / f"{good}.yaml").read_bytes())
    (claims / "date.yaml").write_text(OLD_CLAIM.replace("2026-04-12T09:14:00Z", "01/02/2026"))
    (claims / "huge.yaml").write_bytes(b"#" * (codec.MAX_RECORD_BYTES + 1))
    (claims / os.fsdecode(b"\xff.yaml")).write_text("")
    assert good in texts(store.kb)
    causes = {os.path.basename(p.path): p.cause for p in store.kb.problems("claim")}
    expected = {
        "old.yaml": "leads outside",
        "dangling.yaml": "No such file",
        "pipe.yaml": "not a regular file",
        "conflict.yaml": "conflict markers",
        "copy.yaml": "id and the file name",
        "date.yaml": "created_at",
        "huge.yaml": "over the limit",
        os.fsdecode(b"\xff.yaml"): "is empty",
    }
    assert causes.keys() == expected.keys()
    assert all(expected[name] in cause for name, cause in causes.items())
    (claims / "conflict.yaml").unlink()
    store.kb.refresh()
    assert len(store.kb.problems("claim")) == len(expected) - 1


def test_an_edit_in_place_shows_even_with_its_size_and_time_kept(store):
    claim = store.claim("Limit is 10.")
    path = store.root / f"claims/{claim}.yaml"
    for number in range(11, 40):
        before = path.stat()
        path.write_text(path.read_text().replace(f"is {number - 1}.", f"is {number}."))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert texts(store.kb)[claim] == f"Limit is {number}."


def test_a_checkout_shows_in_the_next_command(store, cli, git):
    git("add", "-A")
    git("commit", "-qm", "start")
    git("checkout", "-qb", "more")
    store.claim("Only on the branch.")
    git("add", "-A")
    git("commit", "-qm", "more")
    assert json.loads(cli("status", "--json").stdout)["claims"] == 2
    git("checkout", "-q", "main")
    assert json.loads(cli("status", "--json").stdout)["claims"] == 1
    assert git("status", "--porcelain").stdout == ""


@pytest.mark.parametrize("damage", ["garbage", "truncated", "deleted", "unwritable"])
def test_a_damaged_cache_changes_no_answer(store, cli, damage, isolated_user):
    store.propose_claim("Waiting.")
    expected = cli("pending").stdout
    store.kb.index.db.close()
    path = store.kb.index.path
    if damage == "garbage":
        path.write_bytes(b"not a database" * 500)
    elif damage == "truncated":
        os.truncate(path, 8192)
    else:
        shutil.rmtree(path.parent)
    if damage == "unwritable":
        path.parent.write_text("a file where the folder should be")
    assert cli("pending").stdout == expected


@pytest.mark.parametrize("replaced_by_a_file", [False, True])
def test_threads_agree_after_the_cache_is_deleted_under_them(store, replaced_by_a_file):
    def count():
        return store.kb.index.select("SELECT count(*) FROM records WHERE kind = 'claim'")[0][0]

    store.kb.refresh("claim")
    shutil.rmtree(store.kb.index.path.parent)
    if replaced_by_a_file:
        store.kb.index.path.parent.write_text("")
    with ThreadPoolExecutor(1) as other_thread:
        assert other_thread.submit(count).result() == 1
        store.claim("One more.")
        store.kb.refresh("claim")
        assert other_thread.submit(count).result() == 2


def test_reading_writes_nothing_in_a_fresh_clone(store, cli, git, tmp_path):
    git("add", "-A")
    git("commit", "-qm", "start")
    git("clone", "-q", ".", tmp_path / "clone")
    before = set((tmp_path / "clone/.vouch").rglob("*"))
    for command in ("status", "pending", "audit"):
        cli(command, cwd=tmp_path / "clone")
    assert set((tmp_path / "clone/.vouch").rglob("*")) == before


def test_discovery(store, git, tmp_path, isolated_user, monkeypatch):
    deep = store.project / "a/b"
    deep.mkdir(parents=True)
    assert KnowledgeBase.open(deep).root == store.root
    git("commit", "-qm", "empty", "--allow-empty")
    git("worktree", "add", "-q", tmp_path / "linked")
    assert KnowledgeBase.open(tmp_path / "linked").root == store.root

    at_home, _ = initialise(isolated_user)
    (isolated_user / "below").mkdir()
    assert KnowledgeBase.open(isolated_user).root == at_home.root
    with pytest.raises(NoKnowledgeBase):
        KnowledgeBase.open(isolated_user / "below")
    with (at_home.root / "config.yaml").open("a") as file:
        file.write("global: {allow_home_kb: true}\n")
    assert KnowledgeBase.open(isolated_user / "below").root == at_home.root

    monkeypatch.setenv("VOUCH_PROJECT_DIR", str(isolated_user))
    assert KnowledgeBase.open().root == at_home.root
    monkeypatch.setenv("VOUCH_KB_PATH", str(store.root))
    assert KnowledgeBase.open().root == store.root


def test_config_is_checked_and_follows_its_file(store):
    store.configure("retrieval", backend=" FTS5")
    assert store.kb.config.retrieval_backend == "fts5"
    assert store.kb.config.auto_approve_on_receipt is False
    store.configure("review", auto_approve_on_receipt="false", approver_role="Trusted-Agent")
    assert store.kb.config[2:4] == ("trusted-agent", False)
    store.configure("recall", max_chars="lots")
    with pytest.warns(VouchWarning, match=r"config.yaml: recall.max_chars: .*'lots'"):
        assert store.kb.config.retrieval_backend == "fts5"


def test_scope(store):
    viewer = Viewer("here", "me")

    def sees(who, *scope):
        named = dict(zip(("visibility", "project", "agent"), scope, strict=True))
        return queries.sees(store.kb, who, named)

    assert sees(viewer, "project", None, None)
    assert sees(viewer, "team", "there", "you")
    assert sees(viewer, "private", "there", "me")
    assert not sees(viewer, "project", "there", None)
    assert not sees(Viewer("here", None), "private", "here", None)


def test_abbreviations(store):
    store.claim("Pool one.")
    store.claim("Pool two.")
    filed = store.propose_claim("Three.")
    assert store.kb.resolve("pool-o", "claim").id == "pool-one"
    assert store.kb.resolve(filed[-8:-2], "proposal").id == filed
    with pytest.raises(NotFound, match="fits 2"):
        store.kb.resolve("pool", "claim")
    with pytest.raises(NotFound):
        store.kb.resolve("../config", "claim")


def test_the_core_and_its_commands_never_import_textual():
    program = """
import importlib, pkgutil, sys, vouch_core, vouch_tui.cli
for module in pkgutil.walk_packages(vouch_core.__path__, "vouch_core."):
    if module.name != "vouch_core.semantic.encoder":  # It needs the extra.
        importlib.import_module(module.name)
assert all(getattr(vouch_core, name) for name in vouch_core.__all__)
vouch_tui.cli.root(["--help"], standalone_mode=False)
assert "textual" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, stdout=subprocess.DEVNULL)
