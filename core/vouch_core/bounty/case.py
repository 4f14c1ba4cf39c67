"""A case: the records about one submission, and what was decided. One JSON file each."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from vouch_core.bounty.facts import Facts
from vouch_core.bounty.models import Amount, Attestation, Moment, Privacy, Shape, first_fault, when
from vouch_core.bounty.records import Kind, Record
from vouch_core.bounty.states import Verdict
from vouch_core.errors import BadFile, NewerFormat
from vouch_core.storage import jsonio
from vouch_core.storage.files import MIB, read_bytes

# Version 2 is version 1 with manifest entries, and only a case that has one is written as 2.
VERSION = 2
MAX_CASE_BYTES = 128 * MIB


class Proof(Shape):
    id: str
    bounty_id: str
    submission_id: str
    verifier_result_id: str
    proof_hash: str
    public_summary: str
    privacy: str
    created_at: str


class TemplateSignal(Shape):
    id: str
    bounty_id: str
    proof_record_id: str
    template_slug: str
    capability_class: str
    verifier_kind: str
    amount: Amount | None
    success: bool
    created_at: str


class Decision(Shape):
    """`seen` holds the digests of the records shown. `evidence_digest` covers those and their
    checks; `about`, the submitted work alone."""

    id: str
    verdict: Verdict
    actor: str
    reason: str
    decided_at: Moment
    evidence_digest: str
    about: str
    seen: tuple[str, ...]
    overridden: tuple[str, ...] = ()
    checked: tuple[str, ...] = ()


class _Entry(Shape):
    kind: Kind
    origin: str
    body: dict[str, Any]


class _File(Shape):
    version: Literal[1, 2]
    created_at: Moment
    records: tuple[_Entry, ...]
    decisions: tuple[Decision, ...]
    proof: Proof | None = None
    signal: TemplateSignal | None = None


@dataclass(frozen=True)
class Case:
    id: str
    records: tuple[Record, ...]
    created_at: int = 0
    private: bool = False
    decisions: tuple[Decision, ...] = ()
    proof: Proof | None = None
    signal: TemplateSignal | None = None

    @cached_property
    def facts(self) -> Facts:
        """Signatures lapse in minutes, so one that its signer has since renewed is set aside."""
        signed = [(r, r.parsed) for r in self.records if isinstance(r.parsed, Attestation)]
        latest = {_vote(a): a.deadline for _, a in sorted(signed, key=lambda s: s[1].deadline)}
        renewed = {record.digest for record, a in signed if a.deadline < latest[_vote(a)]}
        return Facts([r for r in self.records if not renewed or r.digest not in renewed])

    @cached_property
    def digest(self) -> str:
        """Changes whenever there is something new to see."""
        return jsonio.digest([[r.digest for r in self.records], [d.id for d in self.decisions]])

    @property
    def is_private(self) -> bool:
        return (
            self.private
            or self.facts.privacy is not Privacy.PUBLIC
            or self.facts.holds_private_work
        )

    @property
    def unseen(self) -> list[Record]:
        """The records that came after the final decision, which does not cover them."""
        final = self.final
        return [r for r in self.records if r.digest not in final.seen] if final else []

    @property
    def final(self) -> Decision | None:
        return next((d for d in self.decisions if d.verdict is not Verdict.REVISE), None)

    @property
    def awaits_revision(self) -> bool:
        last = self.decisions[-1] if self.decisions else None
        return bool(last and last.verdict is Verdict.REVISE and last.about == self.facts.about)

    def with_records(self, *records: Record) -> "Case":
        """This case, plus those of `records` that it lacks.

        For records that we add ourselves the latest counts, so a repeat moves to the end.
        """
        held = {record.digest: record for record in self.records}
        for record in records:
            if record.kind in (Kind.DETAILS, Kind.INQUIRY):
                latest = next((r for r in reversed(held.values()) if r.kind is record.kind), record)
                if latest.digest != record.digest:
                    held.pop(record.digest, None)
            held.setdefault(record.digest, record)
        kept = tuple(held.values())
        return self if kept == self.records else replace(self, records=kept)

    def to_json(self) -> dict[str, Any]:
        signal = self.signal and self.signal.model_dump(exclude={"amount"}) | {
            "amount": self.signal.amount and self.signal.amount._asdict()
        }
        return {
            "version": VERSION if self.facts.manifest else 1,
            "id": self.id,
            "private": self.private,
            "created_at": when(self.created_at),
            "records": [{"kind": r.kind, "origin": r.origin, "body": r.body} for r in self.records],
            "decisions": [
                decision.model_dump(mode="json") | {"decided_at": when(decision.decided_at)}
                for decision in self.decisions
            ],
            "proof": self.proof and self.proof.model_dump(),
            "signal": signal,
        }

    def encode(self) -> bytes:
        return (json.dumps(self.to_json(), indent=1) + "\n").encode()


def _vote(attestation: Attestation) -> tuple[str, bool, str]:
    return attestation.verifier.lower(), attestation.passed, attestation.response_hash.lower()


def read_case(path: Path, *, private: bool) -> Case:
    """The case in a file. Its name is its id and its folder its privacy. Raises `BadFile`."""
    if path.is_symlink():
        raise BadFile(path, "is a link; a case must be a plain file")
    data = read_bytes(path, MAX_CASE_BYTES)
    if b"\n<<<<<<< " in b"\n" + data:
        raise BadFile(path, "holds git conflict markers; finish the merge")
    document = jsonio.load(data, path)
    if not isinstance(document, dict):
        raise BadFile(path, "not a case")
    if isinstance(document.get("version"), int) and document["version"] > VERSION:
        raise NewerFormat(path)
    try:
        file = _File.model_validate(document)
        records = tuple(Record(entry.kind, entry.origin, entry.body) for entry in file.records)
        for record in records:
            record.validate()
    except ValidationError as error:
        raise BadFile(path, f"not a valid case: {first_fault(error)}") from None
    except ValueError as error:
        raise BadFile(path, str(error)) from None
    return Case(
        path.stem, records, file.created_at, private, file.decisions, file.proof, file.signal
    )
