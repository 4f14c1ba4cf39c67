"""Handmade Polaris receipts."""

import base64
import hashlib

from vouch_core.storage import jsonio

IMAGE, NONCE, PUBLIC_KEY = "sha256:" + "ab" * 32, "cd" * 32, "a2V5"
ARTIFACT = {"composite_mean": 0.62, "tasks": 3}


def sha256(text):
    return hashlib.sha256(text.encode())


def receipt_for(artifact=ARTIFACT, files="", carried=None, **evidence):
    """A consistent receipt, unless `carried` replaces the result or `evidence` its fields."""
    honest = {"inputs": {"eval_image": f"x/y@{IMAGE}"}, "artifact_digest": jsonio.digest(artifact)}
    evidence = honest | {"report_data": jsonio.digest(honest)} | evidence
    stdout = jsonio.canonical({"version": 1, "artifact": carried or artifact, "evidence": evidence})
    bound = sha256(IMAGE + sha256(stdout).hexdigest() + files).digest()
    return {
        "quote_b64": base64.b64encode(
            bytes(568) + sha256(NONCE + PUBLIC_KEY).digest() + bound
        ).decode(),
        "intel_verified": True,
        "image_digest": IMAGE,
        "stdout": stdout,
        "files_sha256": files,
        "binding_version": 2 if files else 1,
    }
