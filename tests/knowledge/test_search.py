from datetime import timedelta

import pytest

from tests.knowledge.support import as_json, commit, do, force
from vouch_core import clock
from vouch_core.kb import search


def ids(store, text):
    return [hit.id for hit in search.search(store.kb, text).hits]


def test_retired_claims_are_marked_and_rank_below_live_ones(store, cli):
    old, new = store.claim("Pool pool pool"), store.claim("Never share the pools of other tests")
    do(store, "supersede", old, by=new)
    assert cli("search", "pooling").stdout.splitlines() == [
        f"claim/{new}\tNever share the «pools» of other tests",
        f"claim/{old}\t[superseded] «Pool» «pool» «pool»",
    ]
    assert "Did you mean: share" in cli("search", "shrae").stderr


def test_a_question_falls_back_to_some_of_its_words_but_an_explicit_query_does_not(store):
    found = store.claim("Merges need a changelog entry")
    results = search.search(store.kb, "what does merging need")
    assert results.hits[0].id == found and "some" in results.notes[0]
    assert (
        ids(store, "merging AND unicorns") == ids(store, "merging unicorns type:observation") == []
    )


def test_a_pasted_id_finds_its_record(store):
    store.claim("Run the checks", id="merge-bar")
    store.claim("The merge bar is high")
    assert sorted(ids(store, "merge-bar")) == ["merge-bar", "the-merge-bar-is-high"]
    store.kb.refresh("source")
    assert search.lookup(store.kb, store.source[:8], 5) == [
        ("source", store.source, "CONTRIBUTING.md")
    ]


def test_json_has_vouchs_shape(store, cli, vouch):
    store.claim("Pools leak")
    ours, theirs = (as_json(run("search", "pools", "--json")) for run in (cli, vouch))
    for found in (ours, theirs):
        del found["hits"][0]["score"]
    assert theirs["hits"][0].items() <= ours.pop("hits")[0].items()
    assert all(ours[key] == value for key, value in theirs.items() if key != "hits")


def test_fields(store):
    with clock.fixed_at(clock.now() - timedelta(days=200)):
        store.claim("a", by="bot-example", session="s-1234", tags=["ci"], confidence=0.2)
    store.claim("b", evidence=[store.receipt("Go 1.22")], type="fact")
    store.approve(store.propose("page", title="c", body="接続プールの説明"))
    rejected = store.propose_claim("Speculation")
    do(store, "reject", rejected, reason="unfounded")
    force(store, "b", auto_approved=True)
    for text in (
        "by:bot-*",
        "session:s-12",
        "tag:ci",
        "tag:* id:a,b",
        "confidence:<0.5",
        "created:>100d",
        "is:stale",
    ):
        assert ids(store, text) == ["a"], text
    assert ids(store, "is:unseen") == ids(store, "type:fact by:reviewer-example") == ["b"]
    assert sorted(ids(store, f"cites:{store.source[:8]}")) == ["a", "b"]
    assert search.search(store.kb, "プール").hits[0].snippet == "c: 接続«プール»の説明"
    assert (ids(store, "unfounded"), ids(store, "unfounded kind:decision")) == ([], [rejected])
    do(store, "confirm", "b")
    assert ids(store, "is:unseen") == []


def test_a_private_claim_is_found_by_its_agent_alone(store, cli):
    store.claim("Private note", scope={"visibility": "private", "agent": "bot"})
    assert cli("search", "note").stdout == ""
    assert cli("search", "noet").stderr == ""
    assert "private-note" in cli("search", "note", "--agent", "bot").stdout


@pytest.mark.parametrize("text", ["foo(", "C++", "a:b", '"', "", "NOT", "*", "kind:", "-x OR"])
def test_odd_input_never_fails(store, text):
    store.claim("Call foo(a:b) from C++")
    assert bool("call-foo-a-b-from-c" in ids(store, text)) == (
        text in ("foo(", "C++", "a:b", "-x OR")
    )


def test_diff_of_claims_proposals_and_commits(store, cli, vouch, git):
    receipt = store.receipt("Run make check")
    old = store.claim("Merges need make test to be green")
    filed = store.propose_claim("Merges need make check to be green", evidence=[receipt])
    expected = [
        "  Merges need make [-test-]{+check+} to be green",
        f"  evidence: - {store.source}",
        f"  evidence: + {receipt}",
    ]
    assert cli("diff", filed).stdout.splitlines()[1:] == expected
    commit(git)
    store.approve(filed, supersedes=old)
    ours, theirs = (as_json(run("diff", old, "--json")) for run in (cli, vouch))
    assert all(ours[key] == value for key, value in theirs.items())
    assert "status: working → superseded" in cli("diff", old, "--at", "HEAD").stdout
    assert "knows no commit" in cli("diff", old, "--at=--output=x", code=1).stderr
