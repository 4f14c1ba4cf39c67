"""Decide which facts are new, which update a claim, and file them.

Each claim is tagged `learn:TOPIC:HASH`, where the hash is of the fact's gist. So a later run knows
it again, also after a reviewer has reworded it.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, utils

from vouch_core import secrets
from vouch_core.errors import BadFile
from vouch_core.kb import triage
from vouch_core.kb.changeset import ChangeSet
from vouch_core.kb.records import Claim, Decision, Proposal
from vouch_core.kb.review import propose, repeats
from vouch_core.kb.store import KnowledgeBase
from vouch_core.kb.visibility import PIN_TAG
from vouch_core.learn.facts import Fact
from vouch_core.text import same_text_key

_TAG = "learn:"
MAX_CLAIMS = 30
# Recall cuts the oldest claims first, and every session needs these commands.
_PINNED_TOPICS = ("test", "lint", "format")
_REWORDED = 70
_SAME_RULE = 88


class Plan(NamedTuple):
    new: list[tuple[Fact, str | None]]
    """Each with the id of the claim that it updates, if any."""
    known: int
    left_out: int


class _Earlier(NamedTuple):
    tag: str
    text: str
    state: Literal["live", "pending", "declined"]
    id: str


def plan(kb: KnowledgeBase, found: Iterable[Fact]) -> Plan:
    """Choose among the best facts only, so that a second run does not file the next best."""
    masked = (fact._replace(text=secrets.mask(fact.text)) for fact in found)
    facts = sorted(masked, key=lambda fact: -fact.worth)
    best = _distinct(facts)
    history = list(_history(kb))
    tags, current = {one.tag for one in history}, set(map(_tag, facts))
    # What was learnt once and is no longer found may have a successor among the facts.
    stale = [one for one in history if one.tag not in current]
    by_text = repeats.earlier(kb, (fact.text for fact in best))
    new, known = [], 0
    for fact in best:
        before = _predecessor(fact, stale)
        same = by_text.get(fact.text)
        updates = before.id if before and before.state == "live" else None
        reworded = (
            before and not updates and fact.shares_topic and _likeness(fact, before) >= _SAME_RULE
        )
        if _tag(fact) in tags or reworded or (same and not (updates and same.state == "retired")):
            known += 1
        else:
            new.append((fact, updates))
            stale = [one for one in stale if one.id != updates]
    for fact in facts:
        before = None if _tag(fact) in tags or fact in best else _predecessor(fact, stale)
        if before and before.state == "live" and len(new) < MAX_CLAIMS:
            new.append((fact, before.id))
            stale = [one for one in stale if one.id != before.id]
    heard = _said_before(kb, [fact for fact, updates in new if fact.shares_topic and not updates])
    new, known = [pair for pair in new if pair[0] not in heard], known + len(heard)
    return Plan(new, known, len(facts) - known - len(new))


def file(changes: ChangeSet, fact: Fact, updates: str | None) -> Proposal:
    """File one fact with a receipt for each of its passages. If this raises, nothing is changed."""
    with changes.attempt():
        cited = [
            propose.cite(
                changes, one.text, one.locator, title=one.title, quote=one.quote or one.text.strip()
            )
            for one in (fact.passage, *fact.more)
        ]
        pin = [PIN_TAG] if fact.topic in _PINNED_TOPICS and not fact.shares_topic else []
        claim = {"text": fact.text, "type": fact.type, "tags": ["learned", _tag(fact), *pin]}
        claim["evidence"] = list(dict.fromkeys(cited))
        why = "What this was learnt from has changed." if updates else None
        return propose.file(changes, "claim", claim, rationale=why, supersedes=updates)


def _said_before(kb: KnowledgeBase, facts: list[Fact]) -> list[Fact]:
    """Find the prose that a live, pending or rejected claim says in other words."""
    found = triage.compare_texts(kb, [fact.gist or fact.text for fact in facts]) if facts else []
    repeated = {"duplicate", "rejected-before"}
    return [fact for fact, alike in zip(facts, found, strict=True) if repeated & {*alike.kinds}]


def _distinct(facts: list[Fact]) -> list[Fact]:
    """Take the first facts, without those that an earlier one already says."""
    kept: list[Fact] = []
    for fact in facts:
        if not any(_repeats(fact, other) for other in kept):
            kept.append(fact)
        if len(kept) == MAX_CLAIMS:
            break
    return kept


def _repeats(fact: Fact, other: Fact) -> bool:
    ours, theirs = (
        set(re.findall(r"\w+", (one.gist or one.text).lower())) for one in (fact, other)
    )
    return fact.text == other.text or (
        fact.shares_topic and fact.topic != other.topic and ours <= theirs
    )


def _topic(fact: Fact) -> str:
    return _TAG + re.sub(r"[^\w./-]+", "-", secrets.mask(fact.topic).lower())[-60:] + ":"


def _tag(fact: Fact) -> str:
    gist = same_text_key(secrets.mask(fact.gist or fact.text))
    return _topic(fact) + hashlib.sha256(gist.encode(errors="replace")).hexdigest()[:6]


def _predecessor(fact: Fact, stale: list[_Earlier]) -> _Earlier | None:
    topic = _topic(fact)
    rivals = [one for one in stale if one.tag.startswith(topic)]
    if fact.shares_topic:
        rivals = [one for one in rivals if _likeness(fact, one) >= _REWORDED]
    return max(rivals, key=lambda one: (one.state == "live", _likeness(fact, one)), default=None)


def _likeness(fact: Fact, earlier: _Earlier) -> float:
    """Compare the rule itself, since the rules of one section all start alike."""
    rule = fact.gist or fact.text
    theirs = earlier.text.removeprefix(fact.text.removesuffix(rule))
    return fuzz.ratio(rule, theirs, processor=utils.default_process)


def _history(kb: KnowledgeBase) -> Iterator[_Earlier]:
    """List what earlier runs filed, apart from the claims that they have updated since."""
    claims = list(kb.records(Claim, tagged=_TAG))
    kept = {tag for claim in claims for tag in _tags_in(claim.tags)}
    for proposal in (*kb.records(Proposal, tagged=_TAG), *kb.records(Decision, tagged=_TAG)):
        waits = proposal.status == "pending"
        for tag in _tags_in(proposal.payload.get("tags")):
            # An approved claim that is gone was deleted on purpose.
            if proposal.status != "approved" or tag not in kept:
                yield _Earlier(
                    tag, proposal.headline, "pending" if waits else "declined", proposal.id
                )
    for claim in claims:
        tags = _tags_in(claim.tags)
        latest, seen = claim, {claim.id}
        while tags and (successor := _successor(kb, latest)) and successor.id not in seen:
            latest = successor
            seen.add(latest.id)
            if _tags_in(latest.tags):
                tags = []
        for tag in tags:
            yield _Earlier(tag, claim.text, "declined" if latest.retired else "live", latest.id)


def _successor(kb: KnowledgeBase, claim: Claim) -> Claim | None:
    try:
        return kb.get(Claim, claim.superseded_by) if claim.superseded_by else None
    except BadFile:
        return None  # The listings name it.


def _tags_in(tags: object) -> list[str]:
    listed = tags if isinstance(tags, list | tuple) else ()
    return [tag for tag in listed if isinstance(tag, str) and tag.startswith(_TAG)]
