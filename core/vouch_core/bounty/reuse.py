"""What a case lays claim to, spelled one way, so that another case using it is noticed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from vouch_core.bounty import hashes, links
from vouch_core.bounty.checks import Check, Rows, Standing, Value
from vouch_core.bounty.facts import Facts
from vouch_core.bounty.shapes import dig
from vouch_core.bounty.verifiers.artifacts import body_of, stated_digest
from vouch_core.bounty.verifiers.ci import claim_of

_ROWS = Rows("reuse", binding=False)
_NAMED = 3


class Use(NamedTuple):
    kind: str
    text: str

    @property
    def abbreviated(self) -> bool:
        return self.kind == "commit" and not links.is_whole(self.text)


def uses(facts: Facts, host: str) -> dict[Use, str]:
    """Each pull request, commit and digest in a case, with where it was found."""
    found: dict[Use, str] = {}
    claim = claim_of(facts, host)
    other_keys = ("commit", "artifact_reference", "source_snapshot_digest", "artifact_digest")
    body = body_of(facts).value
    candidates = [
        claim.artifact,
        *(given for name in ("pull", "commit", "check_commit") for given in claim.every[name]),
        *(
            Value(text, key)
            for key in other_keys
            if isinstance(text := dig(facts.evidence, key), str)
        ),
        stated_digest(facts),
        Value(body and hashes.sha256(body), "SHA-256 of the artifact"),
        # GitHub's own name for the repository sees through a rename.
        *(Value(asked.pull, "GitHub") for asked in facts.inquiries if asked.about == facts.about),
    ]
    for text, origin in candidates:
        if not text:
            continue
        if pull := links.pull(text, host):
            found.setdefault(Use("pull request", str(pull)), origin)
        if digest := links.digest(text):
            found.setdefault(Use("digest", digest), origin)
        elif commit := links.sha(text) or links.linked_commit(links.link(text, host)):
            found.setdefault(Use("commit", commit), origin)
    if facts.submitted and facts.bounty_id and not facts.autonomous:
        found[Use("bounty", facts.bounty_id.lower())] = "bounty_id"
    return found


def checks(own: Mapping[Use, str], others: Mapping[Use, Sequence[str]]) -> Iterator[Check]:
    """`others` gives the ids of the other cases that have each use."""
    for use, origin in own.items():
        ids = others[use]
        short = use.text[:12] if use.kind in ("commit", "digest") else use.text
        named = ", ".join(ids[:_NAMED]) + (
            f" and {len(ids) - _NAMED:,} more" if ids[_NAMED:] else ""
        )
        yield _ROWS.row(
            f"{use.kind.replace(' ', '_')}.{short}",
            f"{use.kind.capitalize()} is in no other case",
            Standing.FAILED if ids else Standing.CONSISTENT,
            Value(use.text, origin),
            Value(named or "none", "other cases"),
            "also used there" if ids else "",
        )
