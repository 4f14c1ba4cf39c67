"""The states that one record has been through, rebuilt from its decisions and audit events.

Where the history does not say when something changed, the doubt goes one way: text is never
dated earlier than it can be shown to have been approved.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from vouch_core import clock, secrets
from vouch_core.errors import Refused
from vouch_core.kb import payloads
from vouch_core.kb.layout import RETIRED, Kind, slug
from vouch_core.kb.records import to_dict
from vouch_core.recall.shelf import PIN_TAG

Data = Mapping[str, Any]
"""A claim, page or entity in its stored form."""

_WORDING = ("text", "title", "body", "name", "description")
_RETIRES = {
    "supersede": "superseded",
    "archive": "archived",
    "bulk_clear": "archived",
    "redact": "redacted",
}
# A record is stamped a moment before or after its event is.
_SAME_WRITE_SECONDS = 2


class Change(NamedTuple):
    """One entry of a record's history. `verb` ends an event's name, or is "touch"."""

    moment: float
    stamp: str
    verb: str
    content: Data | None = None
    """What was approved, or the snapshot of what was deleted."""
    by_proposer: bool = False


class State(NamedTuple):
    since: float
    data: Data | None
    """None while the record does not exist, or its text is not known."""


def states(
    kind: Kind, now: Data | None, changes: Sequence[Change], modified: Callable[[], float]
) -> Iterator[State]:
    """Oldest first. `now` is the record as its file has it, last written at `modified()`."""
    life: list[Change] = []
    for change in changes:
        if change.verb == "delete":
            yield from _life(kind, _built(kind, change), life, None)
            yield State(change.moment, None)
            life = []
        else:
            life.append(change)
    # A file that went without an event went at an unknown time, so it counts for no moment.
    yield from _life(kind, now, life, modified)


def _life(
    kind: Kind, last: Data | None, changes: list[Change], modified: Callable[[], float] | None
) -> Iterator[State]:
    """The states up to `last`, of a record that was not deleted in between."""
    if last is None:
        return
    approvals = [change for change in changes if change.verb == "approve"]
    if not approvals:
        created = last["created_at"]
        approvals = [Change(_epoch(created), created, "approve", None, _is_auto(last))]
        changes = [*approvals, *changes]
    redacted = last.get("status") == "redacted" or any(c.verb == "redact" for c in changes)
    updated = _epoch(last["updated_at"])
    explained = any(abs(change.moment - updated) < _SAME_WRITE_SECONDS for change in changes)

    data, moment = None, 0.0
    for change in changes:
        moment = max(moment, change.moment)
        if change.verb != "approve":
            data = data and _after(data, change)
        elif change is not approvals[-1]:
            data = _as_approved(_built(kind, change), change, masked=True)
        elif change.content is None:
            # Only the file knows this text, and a page can be rewritten in place.
            if kind != "claim" and not explained and last.get("status") != "archived":
                moment = max(moment, updated)
            data = _as_approved(_without_secret_id(last, None) if redacted else last, change)
        elif redacted:
            data = _as_approved(_without_secret_id(last, change.content), change)
        elif _wording(change.content) == _wording(last):
            data = _as_approved(last, change)
        else:
            data = _as_approved(_built(kind, change), change, masked=True)
        yield State(moment, data)

    if modified is None or (redacted and data and _is_retired(data)):
        return
    if _is_retired(last) and data and not _is_retired(data):
        yield State(max(moment, updated), {**data, "status": _status(last)})
    elif not _is_retired(last) and (
        data is None or _is_retired(data) or _wording(data) != _wording(last)
    ):
        yield State(max(moment, updated, modified()), last)


def _as_approved(data: Data | None, approval: Change, masked: bool = False) -> Data | None:
    """`data` without anything that later changes put in it."""
    if data is None:
        return None
    tags = (approval.content or data).get("tags")
    fresh = {
        **data,
        "status": "working",
        "superseded_by": None,
        "last_confirmed_at": None,
        "updated_at": approval.stamp if approval.content or "text" in data else data["updated_at"],
        "auto_approved": approval.by_proposer,
        "tags": [tag for tag in data.get("tags", ()) if isinstance(tags, list) and tag in tags],
    }
    # Text that is no longer in the store may have been taken out for holding a credential.
    return fresh | payloads.masked({k: data[k] for k in _WORDING if k in data}) if masked else fresh


def _after(data: Data, change: Change) -> Data:
    tags = [tag for tag in data["tags"] if tag != PIN_TAG]
    confirmed = {"last_confirmed_at": change.stamp}
    if change.verb == "pin":
        return {**data, **confirmed, "tags": [*tags, PIN_TAG]}
    if change.verb == "unpin":
        return {**data, "tags": tags}
    data = {**data, "updated_at": change.stamp}
    if change.verb in _RETIRES:
        return {**data, "status": _RETIRES[change.verb]}
    if change.verb == "unarchive":
        return {**data, "status": "working"}
    return {**data, **confirmed} if change.verb == "confirm" else data


def _without_secret_id(redacted: Data, approved: Data | None) -> Data:
    """vouch's redaction leaves the credential in the id."""
    original = str((approved or {}).get("text", ""))
    if approved and redacted["id"] != slug(original):
        return redacted
    if secrets.MASK not in redacted["text"]:
        return redacted
    before_secret = slug(redacted["text"].partition(secrets.MASK)[0])
    is_clean = before_secret.startswith(redacted["id"].rstrip("-"))
    return redacted if is_clean else {**redacted, "id": slug(redacted["text"])}


def _built(kind: Kind, change: Change) -> Data | None:
    try:
        return change.content and to_dict(payloads.build(kind, change.content, change.stamp))
    except Refused:
        return None


def _wording(data: Data) -> list[str]:
    return [str(data.get(name) or "").replace("\r\n", "\n").strip() for name in _WORDING]


def _status(data: Data) -> str | None:
    revived = data.get("status") == "contested" and data.get("superseded_by")
    return "superseded" if revived else data.get("status")


def _is_retired(data: Data) -> bool:
    return _status(data) in RETIRED


def _is_auto(data: Data) -> bool:
    return data.get("auto_approved") is True


def _epoch(stamp: str) -> float:
    return clock.parse(stamp).timestamp()
