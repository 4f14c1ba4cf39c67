import random
import shutil
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vouch_core import Step
from vouch_core.errors import VouchError
from vouch_core.kb import triage
from vouch_core.kb.triage import likeness
from vouch_core.kb.triage.corpus import open_cache
from vouch_core.kb.triage.ranking import Ranker, head_start


def test_cached_results_equal_fresh_ones_after_any_change(store):
    rng = random.Random(4)

    def sentence():
        subject, need = rng.choice(["pool", "router"]), rng.choice(["needs", "does not need"])
        return f"The {subject} {need} Go 1.2{rng.randint(1, 3)}."

    seen = set()
    for step in range(40):
        pending = [proposal.id for proposal in store.kb.pending()]
        action = rng.choice(["approve", "reject", "edit"]) if len(pending) > 2 else "propose"
        if action == "propose":
            store.propose_claim(sentence())
        elif action == "edit":
            path = f"proposed/{rng.choice(pending)}.yaml"
            store.edit(path, lambda data: data["payload"].update(text=sentence()))
        else:
            store.kb.apply([Step(action, rng.choice(pending), {"reason": "no"})], keep_going=True)
        cached = triage.assess(store.kb)
        seen.update(kind for item in cached for kind in item.kinds)
        if step % 2:
            open_cache(store.kb).discard()
            assert cached == triage.assess(store.kb)
    assert {"duplicate", "update", "conflict", "rejected-before"} <= seen


def test_closest_claims_follow_the_store_exactly(store):
    rng = random.Random(1)
    words = [f"topic{letter}" for letter in "abcdefghijklmnopqrstuvwx"]

    def sentence(length):
        return " ".join(rng.sample(words, length))

    for _ in range(6):
        store.propose_claim(sentence(6))
    for length in range(14, 2, -1):
        triage.assess(store.kb)
        store.claim(sentence(length))
        cached = triage.assess(store.kb)
        open_cache(store.kb).discard()
        assert cached == triage.assess(store.kb)
    assert {len(item.closest) for item in cached} == {3}


def test_only_what_a_change_could_affect_is_compared_again(store, monkeypatch):
    for text in ("Releases are signed.", "Backups run nightly.", "Invoices are emailed."):
        store.propose_claim(text)
    triage.assess(store.kb)
    compared, compare = [], likeness.likeness_of

    def spy(corpus, text, number):
        compared.append(text.text)
        return compare(corpus, text, number)

    monkeypatch.setattr(likeness, "likeness_of", spy)
    store.claim("Backups run weekly.")
    triage.assess(store.kb)
    triage.assess(store.kb)
    assert compared == ["Backups run nightly."]


def test_a_damaged_cache_is_rebuilt(store):
    store.propose_claim("Is it signed?")
    path = open_cache(store.kb).path
    path.write_bytes(b"not a database" * 100)
    assert triage.assess(store.kb)[0].kinds == ("fragment",)


def test_the_background_gives_the_same_results_with_progress(store):
    assert list(triage.Background(store.kb)) == [([], 0, 0)]
    store.claim("Releases are signed.")
    for text in ("Releases are not signed.", "Is it so?"):
        store.propose_claim(text)
    batches = list(triage.Background(store.kb))
    assert [batch[1:] for batch in batches] == [(0, 2), (2, 2)]
    assert batches[1].assessments == triage.assess(store.kb)


def test_the_background_can_be_cancelled_and_reports_failure(store):
    store.propose_claim("Releases are signed.")
    work = triage.Background(store.kb)
    batches = iter(work)
    next(batches)
    work.cancel()
    assert list(batches) == []
    shutil.rmtree(store.root)
    with pytest.raises(VouchError, match="is not a folder"):
        list(triage.Background(store.kb))


def test_an_edit_can_be_assessed_before_it_is_written(store):
    claim = store.claim("Releases are signed.")
    store.propose_claim("Releases are not signed.")
    [proposal] = store.kb.pending()
    edited = replace(proposal, payload={**proposal.payload, "text": "The releases are signed"})
    [signal] = triage.assess_text(store.kb, edited).signals
    assert (signal.kind, signal.related.id) == ("duplicate", claim)


@given(st.lists(st.sets(st.integers(0, 9), min_size=1), min_size=1, max_size=30))
def test_bit_planes_count_as_plain_sets_do(texts):
    by_start = {}
    for number, keys in enumerate(texts):
        by_start.setdefault(head_start(len(keys)), []).append(number)
    ranker = Ranker(by_start, lambda key: [n for n, keys in enumerate(texts) if key in keys])
    everything, query = ranker.bitset(range(len(texts))), set(range(8))
    assert list(ranker.members(ranker.without(everything, 0))) == list(range(1, len(texts)))
    plain = {
        number: 8 * len(keys & query) + head_start(len(keys))
        for number, keys in enumerate(texts)
        if keys & query
    }
    scores = ranker.scores(query)
    assert scores.best(everything, 5, 0)[0] == sorted(plain, key=lambda number: -plain[number])[:5]
    reaching = [number for number, score in plain.items() if score >= 145]
    assert list(ranker.members(scores.reaching(everything, 145))) == reaching
