"""Decide what a delivery from GitHub asks for. Nothing is parsed before its signature holds."""

import hashlib
import hmac
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qs

from vouch_core.assist.config import Config
from vouch_core.assist.jobs import Jobs
from vouch_core.errors import BadFile
from vouch_core.storage import jsonio

MAX_BYTES = 1_000_000
_ACTIONS = ("opened", "reopened", "synchronize", "ready_for_review")


class Outcome(NamedTuple):
    code: int
    status: str


_IGNORED = Outcome(202, "ignored")


def receive(config: Config, jobs: Jobs, headers: Mapping[str, str], body: bytes) -> Outcome:
    """`headers` has lower-case names."""
    secret = config.switches.webhook_secret.get_secret_value().encode(errors="surrogateescape")
    expected = "sha256=" + hmac.new(secret, body, "sha256").hexdigest()
    given = headers.get("x-hub-signature-256", "")
    if not secret or not hmac.compare_digest(expected.encode(), given.encode()):
        return Outcome(401, "bad signature")
    if headers.get("x-github-event") != "pull_request":
        return _IGNORED
    match _payload(body):
        case {
            "action": str(action),
            "repository": {"full_name": str(name)},
            "pull_request": dict(pull),
            **rest,
        } if type(number := pull.get("number", rest.get("number"))) is int:
            repository = config.repository(name)
        case _:
            return Outcome(400, "not a pull request event")
    if not repository or action not in _ACTIONS or pull.get("draft") or not 0 < number < 2**31:
        return _IGNORED
    # The signature does not cover the delivery's id, so its body is remembered too.
    digest = hashlib.sha256(body).hexdigest()
    keys = {digest, headers.get("x-github-delivery", digest)[:100] or digest}
    match pull:
        case {"head": {"sha": str(head)}} if head.isascii() and len(head) <= 64:
            pass
        case _:
            head = ""  # The job learns it from GitHub.
    is_new = jobs.add(repository.name, number, head, "webhook", keys)
    return Outcome(202, "queued" if is_new else "duplicate")


def _payload(body: bytes) -> object:
    """GitHub sends JSON, or by default a form with one field that holds it."""
    try:
        if body.startswith(b"payload="):
            return jsonio.load(parse_qs(body.decode(), max_num_fields=1)["payload"][0], "form")
        return jsonio.load(body, "body")
    except (BadFile, KeyError, ValueError):
        return None
