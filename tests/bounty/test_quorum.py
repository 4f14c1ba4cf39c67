"""Terms, candidates and signatures."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.bounty.support import DIGEST, NOW, check, failed, job, quorum
from vouch_core.bounty import hashes
from vouch_core.bounty.verifiers.signatures import _CURVE_ORDER
from vouch_tui.demo import bounty_records as make

ONE, TWO = make.VERIFIERS


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        yield path
        return
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield from leaves(child, (*path, key))


def altered(records, path):
    holder = records = copy.deepcopy(records)
    for key in path[:-1]:
        holder = holder[key]
    old = holder[path[-1]]
    if isinstance(old, str):
        holder[path[-1]] = old[:-1] + ("1" if old[-1] != "1" else "2")
    else:
        holder[path[-1]] = not old if isinstance(old, bool) else old + 1
    return records


def test_a_quorum_decides_either_way():
    passing, failing = check(quorum()), check(quorum(exit_code=1))
    assert (passing.decision, passing.quorum_met, passing.consistent) == ("Accepted", True, True)
    assert (failing.decision, failing.quorum_met, failing.consistent) == ("Rejected", True, True)


def test_altering_any_signed_or_bound_field_breaks_it():
    records = quorum()
    paths = list(leaves(records))
    assert len(paths) > 100
    survivors = {path[-1] for path in paths if check(altered(records, path)).quorum_met}
    # No signature covers the runner's name, and forfeited bonds may raise the payout.
    assert survivors == {"runner_revision", "current_solver_payout"}


def test_rehashing_after_a_change_does_not_mend_it():
    _, *signed = quorum()
    document = make.terms("A regression", DIGEST, timeout_seconds=900)
    forged = make.candidate(make.job(document, DIGEST, NOW + 7200))
    assert check(forged).consistent
    signed = [a | {"response_hash": forged["outcome"]["response_hash"]} for a in signed]
    assert failed(check(forged, signed)) == {
        "quorum.1.signature",
        "quorum.2.signature",
        "quorum.met",
    }


def test_too_few_signatures_are_no_fault_and_no_settlement():
    candidate, first, _ = quorum()
    for records in ([candidate], [candidate, first], [candidate["job"]]):
        found = check(records)
        assert (found.decision, found.consistent, found.quorum_met) == ("NeedsReview", True, False)
    assert check(quorum()[1:]).quorum_met is False


def test_repeats_strangers_and_split_verdicts_break_it():
    candidate, first, second = quorum()
    shouted = first | {"verifier": "0x" + first["verifier"][2:].upper()}
    for signed in (
        [first, first],
        [first, shouted],
        [first, second, first],
        [first, make.attestation(candidate, ONE, NOW + 601)],
        [first, make.attestation(candidate, "stranger-example", NOW + 600)],
        [first, quorum(exit_code=1)[2]],
    ):
        for basis in (candidate, candidate["job"]):
            found = check(basis, signed)
            assert (found.quorum_met, found.consistent, found.decision) == (
                False,
                False,
                "NeedsReview",
            )


def test_deadlines_are_inclusive():
    assert check(quorum(), at=NOW + 600).quorum_met
    assert not check(quorum(), at=NOW + 601).quorum_met
    candidate = quorum()[0]
    late = [make.attestation(candidate, name, NOW + 9000) for name in make.VERIFIERS]
    assert check(candidate, late, at=NOW + 7200).quorum_met
    assert "job.expiry" in failed(check(candidate, late, at=NOW + 7201))


def test_signatures_that_the_contract_would_refuse():
    candidate, first, second = quorum()
    raw = bytes.fromhex(first["signature"][2:])
    high_s = (
        raw[:32] + (_CURVE_ORDER - int.from_bytes(raw[32:64])).to_bytes(32) + bytes([55 - raw[64]])
    )
    for signature in (
        high_s,
        raw[:64] + bytes([raw[64] - 27]),
        raw[:64],
        bytes(64) + b"\x1b",
        (5).to_bytes(32) + raw[32:],
    ):
        found = check(candidate, first | {"signature": "0x" + signature.hex()}, second)
        assert {name.rpartition(".")[2] for name in failed(found)} == {"signature", "met"}


def test_the_solver_may_not_sign():
    own = job()
    own["solver_wallet"] = own["submission_evidence"]["solver_wallet"] = make.VERIFIERS[ONE]
    candidate = make.candidate(own)
    signed = [make.attestation(candidate, name, NOW) for name in make.VERIFIERS]
    assert failed(check(candidate, signed)) == {"quorum.solver", "quorum.met"}


def test_a_candidate_must_be_for_the_current_job_and_terms():
    assert check(job(), quorum()).quorum_met
    assert "candidate.job" in failed(check(job(round=2), quorum()))
    assert not check(make.terms("Other terms", DIGEST), quorum()).quorum_met


@pytest.mark.parametrize(
    ("field", "given_value"),
    [
        ("image", "python:3.12"),
        ("image", "-v@sha256:" + "a" * 64),
        ("command", ["/bin/BASH", "-c", "true"]),
        ("command", ["python", "a\nb"]),
        ("command", []),
        ("timeout_seconds", 901),
        ("pids_limit", True),
        ("cpu_millis", "1000"),
        ("tmpfs_bytes", 257 * 1024 * 1024),
        ("platform", "linux/386"),
    ],
)
def test_policy_bounds(field, given_value):
    assert failed(check(make.terms("t", DIGEST, **{field: given_value}))) == {f"policy.{field}"}


@given(st.permutations(list(make.terms("t", DIGEST))), st.text())
def test_terms_hashes_ignore_key_order_and_unknown_keys_but_not_text(order, suffix):
    terms = make.terms("t", DIGEST)
    shuffled = {key: terms[key] for key in order} | {"unknown": suffix, "image": None}
    assert hashes.terms_hashes(shuffled) == hashes.terms_hashes(terms)
    changed = hashes.terms_hashes(terms | {"title": "t" + suffix}) != hashes.terms_hashes(terms)
    assert changed == bool(suffix)
