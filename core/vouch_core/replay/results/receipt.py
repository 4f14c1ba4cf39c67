"""Check that a Polaris execution receipt is consistent with the result that it carries."""

import base64
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from vouch_core.errors import BadFile
from vouch_core.replay.results.fields import Fields, read_document
from vouch_core.storage import jsonio

SUFFIX = ".receipt.json"
NOT_PROVEN = (
    "that Intel hardware made the quote: its signature chain and measurements are not checked, "
    "so a handmade receipt can pass",
    "that the image is the benchmark that it claims to be",
    "that the inputs stayed secret, or which GPU or model answered",
)
_CALLER_HALF = slice(568, 600)
_OUTPUT_HALF = slice(600, 632)
_IMAGE_DIGEST = re.compile(r"(?:^|@)sha256:([0-9a-f]{64})\Z")


class Check(NamedTuple):
    name: str
    ok: bool | None
    """None when it could not be made."""
    detail: str


@dataclass(frozen=True)
class ReceiptReport:
    path: Path
    checks: tuple[Check, ...]
    claims_intel_verified: bool

    @property
    def consistent(self) -> bool:
        return all(check.ok is not False for check in self.checks)

    @property
    def outcome(self) -> str:
        return "consistent" if self.consistent else "inconsistent"

    def as_json(self) -> dict[str, Any]:
        return {
            "receipt": str(self.path),
            "ok": self.consistent,
            "outcome": self.outcome,
            "checks": [check._asdict() for check in self.checks],
            "provider_claims_intel_check": self.claims_intel_verified,
            "does_not_prove": list(NOT_PROVEN),
        }


def is_receipt(document: object) -> bool:
    return isinstance(document, dict) and ("quote_b64" in document or "tee_attestation" in document)


def artifact_in(receipt: object, path: Path) -> Any:
    """The result that a receipt carries as its standard output."""
    artifact = _envelope(Fields(receipt, path).text("stdout")).get("artifact")
    if not isinstance(artifact, dict):
        raise BadFile(path, "a receipt whose stdout holds no benchmark result")
    return artifact


def sidecar_of(result: Path) -> Path:
    """Where the receipt for `run.json` is looked for: `run.receipt.json`."""
    return result.with_name(result.stem + SUFFIX)


def check_file(
    path: Path, *, result: Path | None = None, nonce: str = "", public_key: str = ""
) -> ReceiptReport:
    """Check a receipt, or the receipt that lies beside a result. Raises `BadFile`."""
    document = read_document(path)
    if not is_receipt(document):
        if result or not sidecar_of(path).exists():
            raise BadFile(path, f"not a receipt (no quote_b64), and no {sidecar_of(path).name}")
        return check_file(sidecar_of(path), result=path, nonce=nonce, public_key=public_key)
    top = Fields(document, path)
    # The service's own response nests what a saved receipt holds at the top.
    nested = top.child("verification").raw | top.child("tee_attestation").raw
    receipt = Fields({"image_digest": nested.get("bound_digest")} | nested | top.raw, path)
    envelope = _envelope(receipt.text("stdout"))
    carried = jsonio.digest(envelope.get("artifact"))
    checks = [
        *_quote_checks(receipt, nonce, public_key),
        *_evidence_checks(receipt, envelope, carried),
    ]
    if result:
        same = jsonio.digest(read_document(result)) == carried
        checks.append(_check("result file", same, f"{result.name} is", "the receipt's result"))
    return ReceiptReport(path, tuple(checks), bool(receipt.flag("intel_verified")))


def _quote_checks(receipt: Fields, nonce: str, public_key: str) -> list[Check]:
    try:
        quote = base64.b64decode(receipt.text("quote_b64"), validate=True)
    except ValueError:
        quote = b""
    extras = receipt.text("egress_log_sha256") + receipt.text("files_sha256")
    bound = receipt.text("image_digest") + _sha256(receipt.text("stdout")).hex() + extras
    version = receipt.count("binding_version") if "binding_version" in receipt else 1
    # A challenge copied from the receipt shows that the quote is whole, not that it is fresh.
    whose = "your challenge" if nonce else "the challenge that the receipt itself states"
    nonce = nonce or receipt.text("nonce")
    public_key = public_key or receipt.text("e2e_pubkey_b64")
    if nonce and public_key:
        answers = quote[_CALLER_HALF] == _sha256(nonce + public_key)
        challenge = _check("challenge", answers, "the quote is", f"an answer to {whose}")
    else:
        challenge = Check(
            "challenge", None, "needs --nonce and --public-key; it could be an old quote"
        )
    return [
        _check("not a stub", not receipt.flag("stub"), "it is", "offered as a real run"),
        _check("quote", len(quote) >= _OUTPUT_HALF.stop, "it is", "base64 of 632 bytes or more"),
        challenge,
        _check(
            "output",
            quote[_OUTPUT_HALF] == _sha256(bound),
            "the quote is",
            "bound to this image, output, egress log and files",
        ),
        _check(
            "binding version",
            version == (2 if extras else 1),
            f"version {version} is",
            "the one that its digests call for",
        ),
    ]


def _evidence_checks(receipt: Fields, envelope: dict[str, Any], carried: str) -> list[Check]:
    """`carried` is the digest of the envelope's result."""
    match envelope:
        case {"version": 1, "artifact": dict(), "evidence": {"inputs": dict(inputs)}}:
            evidence = envelope["evidence"]
        case _:
            return [Check("envelope", False, "stdout is not {version: 1, artifact, evidence}")]
    canonical = receipt.text("stdout").strip() == jsonio.canonical(envelope)
    stated = evidence.get("artifact_digest")
    chained = jsonio.digest({"inputs": inputs, "artifact_digest": stated})
    ran, asked = _image(receipt.text("image_digest")), _image(inputs.get("eval_image"))
    return [
        _check("envelope", canonical, "stdout is", "in canonical form"),
        _check("result", stated == carried, "its digest is", "the one stated"),
        _check("inputs", evidence.get("report_data") == chained, "they are", "bound to the result"),
        _check("image", bool(ran) and ran == asked, "eval_image is", "the image that ran"),
    ]


def _check(name: str, ok: bool, subject: str, claim: str) -> Check:
    return Check(name, ok, f"{subject} {claim}" if ok else f"{subject} not {claim}")


def _envelope(stdout: str) -> dict[str, Any]:
    try:
        envelope = jsonio.load(stdout, "stdout")
    except BadFile:
        return {}
    return envelope if isinstance(envelope, dict) else {}


def _image(reference: object) -> str:
    found = _IMAGE_DIGEST.search(str(reference).lower())
    return found[1] if found else ""


def _sha256(text: str) -> bytes:
    import hashlib

    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()
