"""Find what became of a claim's text when it was proposed before."""

import json
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from vouch_core import clock
from vouch_core.kb.layout import Ref
from vouch_core.kb.reader import StoreReader
from vouch_core.kb.records import Decision
from vouch_core.text import same_text_checksum, same_text_key

State = Literal["live", "pending", "rejected", "retired"]

_AMONG = "same_text IN (SELECT value FROM json_each(?))"
_RECORDS = f"""
SELECT title, kind, id, retired, updated FROM records
WHERE {_AMONG} AND (+kind = 'claim' OR +kind = 'proposal' AND status = 'pending')
"""


class Earlier(NamedTuple):
    state: State
    ref: Ref
    """The claim, the pending proposal or the decision."""
    reason: str | None = None
    """The reviewer's reason for a rejection, or how a claim was retired."""


def earlier(kb: StoreReader, texts: Iterable[str]) -> dict[str, Earlier]:
    """Give the history of each of `texts` that has one: live, else pending, else the latest."""
    keys = {text: same_text_key(text) for text in texts}
    found = sorted(
        _histories(kb, json.dumps(list(map(same_text_checksum, keys)))),
        key=lambda one: (one[0].state == "live", one[0].state == "pending", one[1]),
    )
    known = {same_text_key(text): history for history, _, text in found}
    return {text: known[key] for text, key in keys.items() if key in known}


def _histories(kb: StoreReader, checksums: str) -> Iterator[tuple[Earlier, float, str]]:
    """Give each with its time and text."""
    rows = kb.index.select(_RECORDS, (checksums,), keys=("claim", "proposal", "rejected"))
    for text, kind, record_id, retired, updated in rows:
        state: State = "pending" if kind == "proposal" else "retired" if retired else "live"
        yield Earlier(state, Ref(kind, record_id), retired), updated, text
    for (record_id,) in kb.index.select(f"SELECT id FROM rejected WHERE {_AMONG}", (checksums,)):
        if (decision := kb.get(Decision, record_id)) and decision.kind == "claim":
            when = clock.parse(decision.decided_at or decision.proposed_at).timestamp()
            history = Earlier("rejected", decision.ref, decision.decision_reason)
            yield history, when, decision.headline
