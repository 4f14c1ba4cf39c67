"""Claims whose quoted lines are gone from the work tree."""

import time

import pytest

from tests.kb.support import GUIDE, TOKEN, Store
from vouch_core import Step, add_file
from vouch_core.kb import outdated, outdated_quotes
from vouch_core.kb.checks import source_checks
from vouch_core.kb.citations import open_citation
from vouch_core.kb.commit import writing
from vouch_core.kb.records import FileLine
from vouch_core.kb.review.propose import add_receipt, add_source, file_claim

CODE = "def connect():\n    timeout_seconds = 30\n    return open_pool(timeout_seconds)\n"
QUOTE = "    timeout_seconds = 30\n    return open_pool(timeout_seconds)"


@pytest.fixture
def store(project):
    store = Store(project)
    store.file = project / "pool.py"
    store.file.write_text(CODE)
    store.source = add_file(store.kb, store.file).id
    store.cited = store.claim("The pool waits 30 seconds.", evidence=[store.receipt(QUOTE)])
    return store


@pytest.mark.parametrize(
    "text",
    [
        "import os\n\n\n" + CODE,
        CODE.replace("    ", "\t\t"),
        "\ufeff" + CODE.replace("\n", "\r\n"),
        CODE.replace("30\n", "30\n    log('connecting')\n"),
        CODE.replace("connect", "dial"),
    ],
)
def test_lines_that_only_moved_do_not_count(store, text):
    store.file.write_bytes(text.encode())
    assert outdated.find(store.kb) == []


def test_changed_lines_come_with_their_replacement(store):
    assert outdated.claim_ids(store.kb) == set()
    store.file.write_text("import os\n" + CODE.replace("30", "300"))
    assert outdated.claim_ids(store.kb) == {store.cited}
    (found,) = outdated.find(store.kb)
    assert (found.path, found.line) == ("pool.py", 3)
    assert found.now == "timeout_seconds = 300\nreturn open_pool(timeout_seconds)"
    assert any(piece.change == "added" for row in found.diff for piece in row.pieces)
    store.kb.apply([Step("archive", store.cited)])
    assert outdated.claim_ids(store.kb) == set()


def test_lines_are_followed_into_another_file(store):
    store.file.unlink()
    time.sleep(0.06)
    assert [(one.now, one.line) for one in outdated.find(store.kb)] == [("", None)]
    (store.project / "other.py").write_text(CODE)
    time.sleep(0.06)
    assert outdated.find(store.kb) == []
    (store.project / "other.py").write_text(CODE.replace("30", "45"))
    assert outdated.claim_ids(store.kb) == {store.cited}


def test_an_unchanged_tree_is_not_read_again(store, monkeypatch):
    store.file.write_text(CODE.replace("30", "45"))
    time.sleep(0.06)
    assert outdated.claim_ids(store.kb) == {store.cited}
    monkeypatch.delattr(outdated_quotes, "WorkTree")
    assert outdated.claim_ids(store.kb) == {store.cited}


def test_an_edit_rereads_only_its_own_file(store, monkeypatch):
    (other := store.file.with_name("limits.py")).write_text("most_open_files = 1024\n")
    with writing(store.kb, "agent-example") as changes:
        place = FileLine("limits.py", 1)
        filed = file_claim(changes, "1024 files.", passage="most_open_files = 1024", locator=place)
    limit = store.kb.apply([Step("approve", filed.id)]).outcomes[0].effect.ref.id
    time.sleep(0.06)
    assert outdated.suspects(store.kb) == set()
    read, holds = [], outdated_quotes.WorkTree.holds

    def noting(tree, quote):
        read.append(quote.path)
        return holds(tree, quote)

    monkeypatch.setattr(outdated_quotes.WorkTree, "holds", noting)
    other.write_text("most_open_files = 64\n")
    assert (outdated.suspects(store.kb), read) == ({limit}, ["limits.py"])
    store.file.write_text("")
    assert outdated.claim_ids(store.kb) == {limit, store.cited}


def test_a_credential_in_the_new_lines_is_masked(store):
    store.file.write_text(CODE.replace("30", f"30; key = '{TOKEN}'").replace("open_", "new_"))
    (found,) = outdated.find(store.kb)
    assert "new_pool" in found.now
    assert TOKEN not in found.now


@pytest.mark.parametrize("locator", ["inline:text", "inline", "chat"])
def test_a_text_that_never_was_a_file_never_drifts(store, locator):
    with writing(store.kb) as changes:
        source = add_source(changes, b"Builds take nine minutes.", locator, title="chat")
        receipt = add_receipt(changes, source.id, "nine minutes")
    store.claim("Builds take nine minutes.", evidence=[receipt.id])
    assert source_checks.drift_of(store.kb, source) is None
    assert outdated.find(store.kb) == []


def test_a_passage_drifts_only_when_its_own_lines_change(store):
    with writing(store.kb, "agent-example") as changes:
        text = "The pool needs Go 1.22."
        proposal = file_claim(changes, text, passage=text, locator=FileLine("CONTRIBUTING.md", 4))
    claim = store.approve(proposal.id)
    source = open_citation(store.kb, proposal.payload["evidence"][0]).source
    assert source_checks.drift_of(store.kb, source) is None
    (store.project / "CONTRIBUTING.md").write_text(GUIDE.replace("22", "23"))
    assert source_checks.drift_of(store.kb, source) == "changed"
    assert source_checks.versions(store.kb, source)[1] == "The pool needs Go 1.23."
    assert outdated.claim_ids(store.kb) == {claim}


def test_confirming_settles_it_until_the_lines_change_again(store):
    store.kb.apply([Step("confirm", store.cited)])
    store.file.write_text(CODE.replace("30", "45"))
    assert outdated.claim_ids(store.kb) == {store.cited}
    store.kb.apply([Step("confirm", store.cited)])
    assert outdated.claim_ids(store.kb) == set()
    store.file.write_text("import os\n\n" + CODE.replace("30", "45").replace("    ", "  "))
    assert outdated.claim_ids(store.kb) == set()
    store.file.write_text(CODE.replace("30", "60"))
    assert outdated.claim_ids(store.kb) == {store.cited}
