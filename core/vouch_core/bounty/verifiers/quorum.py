"""Attestations: who signed what, and whether together they are the precommitted quorum."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from vouch_core.bounty.checks import Check, Rows, Standing, Value, rule, value
from vouch_core.bounty.facts import Facts
from vouch_core.bounty.shapes import ATTESTATION_SCHEMA, Attestation, Job, when
from vouch_core.bounty.verifiers.terms import CHAINS, is_address

if TYPE_CHECKING:
    from eth_account.messages import SignableMessage

ATTESTATION_TYPE = (
    "VerificationAttestation(address bounty,bytes32 bountyId,uint64 round,address verifier,"
    "bytes32 submissionHash,bytes32 evidenceHash,bytes32 policyHash,bool passed,"
    "bytes32 responseHash,uint256 deadline)"
)
MAX_ATTESTATIONS = 64
_CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141
_ROWS = Rows("quorum")


def typed_message(signature: str, chain: int, values: Sequence[Any]) -> "SignableMessage":
    """The EIP-712 message of a type like `Name(address bounty,...)`. Raises `ValueError`.

    The first value is the bounty's contract, which is also the domain's.
    """
    from eth_account.messages import encode_typed_data

    name, _, members = signature.removesuffix(")").partition("(")
    fields, message = [], {}
    for member, given in zip(members.split(","), values, strict=True):
        kind, key = member.split()
        # eth-account would pad a short hash, so that two spellings had one signature.
        if kind == "bytes32" and not re.fullmatch(r"0x[0-9a-fA-F]{64}", str(given)):
            raise ValueError(f"{key} is not a 32-byte hash")
        if kind == "address" and not is_address(given):
            raise ValueError(f"{key} is not an address")
        if kind.startswith("uint") and not 0 <= given < 2 ** int(kind[4:]):
            raise ValueError(f"{key} is out of range")
        fields.append({"name": key, "type": kind})
        message[key] = given.lower() if isinstance(given, str) else given
    domain = {
        "name": "Agent Bounties",
        "version": "1",
        "chainId": chain,
        "verifyingContract": values[0].lower(),
    }
    return encode_typed_data(domain, {name: fields}, message)


def attestation_message(job: Job, attestation: Attestation) -> "SignableMessage":
    """What a verifier must have signed. Raises `ValueError`."""
    if job.network not in CHAINS:
        raise ValueError(f"{job.network} is not a known network")
    evidence = job.submission_evidence
    values = (
        *(job.bounty_contract, job.bounty_id, job.round, attestation.verifier),
        *(evidence.artifact_hash, evidence.evidence_hash, job.terms.policy_hash),
        *(attestation.passed, attestation.response_hash, attestation.deadline),
    )
    return typed_message(ATTESTATION_TYPE, CHAINS[job.network], values)


@lru_cache(maxsize=1024)
def signer(message: "SignableMessage", signature: str) -> str:
    """Who signed, by the contract's rules: 65 bytes, v of 27 or 28, low s. Raises `ValueError`."""
    from eth_account import Account
    from eth_keys.exceptions import BadSignature

    if not re.fullmatch(r"(0x)?[0-9a-fA-F]{130}", signature):
        raise ValueError("not 65 bytes; a contract wallet's signature cannot be checked offline")
    raw = bytes.fromhex(signature[-130:])
    r, s, v = int.from_bytes(raw[:32]), int.from_bytes(raw[32:64]), raw[64]
    if v not in (27, 28):
        raise ValueError(f"v is {v}, not 27 or 28")
    if not (0 < r < _CURVE_ORDER and 0 < s <= _CURVE_ORDER // 2):
        raise ValueError("r is out of range or s is high, which the contract refuses")
    try:
        return str(Account.recover_message(message, signature=raw)).lower()
    except BadSignature:
        raise ValueError("no key makes this signature") from None


def checks(facts: Facts, at: int) -> Iterator[Check]:
    """A row for each signature, then the rules for the set. Too few signatures is no fault."""
    job, attestations = facts.job, facts.attestations
    if job is None or not attestations:
        return
    count = value(len(attestations), "attestations")
    if len(attestations) > job.threshold:
        threshold, fault = value(job.threshold, "threshold"), "the contract takes exactly that many"
        yield _ROWS.test("count", "No more than the threshold", count, threshold, False, fault)
    for number, attestation in enumerate(attestations[:MAX_ATTESTATIONS], 1):
        yield from _attestation_checks(facts, job, attestation, number, at)
    signers = {attestation.verifier.lower() for attestation in attestations}
    distinct = value(len(signers), "distinct signers")
    yield _ROWS.same("distinct", "No signer repeats", distinct, count, "a signer is repeated")
    if job.terms.document.verification_policy.self_verification_forbidden:
        solver, holds = Value(job.solver_wallet, "job"), job.solver_wallet.lower() not in signers
        yield _ROWS.test("solver", "Solver is no signer", solver, rule("none of them"), holds)


def _attestation_checks(
    facts: Facts, job: Job, attestation: Attestation, number: int, at: int
) -> Iterator[Check]:
    origin, who = f"attestation {number}", f"Signer {number}"
    verifier = Value(attestation.verifier, origin)
    name, label = f"{number}.signature", f"{who} signed this job"
    try:
        recovered = signer(attestation_message(job, attestation), attestation.signature)
    except ValueError as error:
        given = Value(attestation.signature, origin)
        yield _ROWS.row(name, label, Standing.FAILED, given, verifier, str(error))
    else:
        signed = Rows("quorum", Standing.CONFIRMED)
        yield signed.same_hex(name, label, Value(recovered, "recovered"), verifier)
    committed = job.terms.document.verification_policy.verifiers
    listed = Value(", ".join(committed), "verification_policy")
    holds = attestation.verifier.lower() in map(str.lower, committed)
    yield _ROWS.test(f"{number}.verifier", f"{who} is precommitted", verifier, listed, holds)
    first, outcome = facts.attestations[0], facts.candidate and facts.candidate.outcome
    source = "candidate" if outcome else "attestation 1"
    passed = outcome.verdict == "passed" if outcome else first.passed
    response = outcome.response_hash if outcome else first.response_hash
    bound: list[tuple[str, object, Value]] = [
        ("schema", attestation.format, rule(ATTESTATION_SCHEMA)),
        ("job", attestation.job_id, Value(job.job_id, "job")),
        ("contract", attestation.bounty_contract, Value(job.bounty_contract, "job")),
    ]
    if outcome or number > 1:
        bound.append(("verdict", attestation.passed, value(passed, source)))
        bound.append(("response", attestation.response_hash, Value(response, source)))
    for part, found, wanted in bound:
        yield _ROWS.same_hex(f"{number}.{part}", f"{who}'s {part}", value(found, origin), wanted)
    now, deadline = Value(when(at), "clock"), Value(when(attestation.deadline), origin)
    holds, label = at <= attestation.deadline, f"{who}'s deadline has not passed"
    yield _ROWS.test(f"{number}.deadline", label, now, deadline, holds, "it must be signed again")


def outcome(facts: Facts, *, sound: bool) -> Check:
    """The quorum's own row. `sound` says whether every row that it rests on holds."""
    policy = facts.terms and facts.terms.document.verification_policy
    signatures = len(facts.attestations)
    found = value(signatures, "attestations")
    threshold = value(policy and policy.threshold, "threshold")
    if sound and facts.job and signatures == facts.job.threshold:
        standing = Standing.CONFIRMED
        note = f"it signed {'passed' if facts.attestations[0].passed else 'failed'}"
    elif signatures and not sound and facts.job:
        standing, note = Standing.FAILED, "the signatures rest on a check that does not hold"
    else:
        standing = Standing.MISSING
        note = "an unsigned candidate settles nothing" if facts.candidate and not signatures else ""
    return _ROWS.advisory.row("met", "Quorum is met", standing, found, threshold, note)
