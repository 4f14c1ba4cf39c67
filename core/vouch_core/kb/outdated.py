"""Find the live claims whose quoted lines are gone from the work tree.

Every session's start asks, so the answer is cached with the stamps of the files that it rests on,
and whatever compares text is imported on use.
"""

import json
import os
import time
import zlib
from collections.abc import Container, Iterable
from typing import TYPE_CHECKING, NamedTuple

from vouch_core.kb.discovery import FOLDER
from vouch_core.kb.layout import PLACES, Kind
from vouch_core.kb.reader import StoreReader
from vouch_core.storage.cache import Cache, settled, stamp_of

if TYPE_CHECKING:
    from vouch_core.diff import Gap, Row
    from vouch_core.kb.outdated_quotes import Quote
    from vouch_core.kb.records import Claim

_CITED: tuple[Kind, ...] = ("evidence", "source")
_SCHEMA = "CREATE TABLE answers(rowid INTEGER PRIMARY KEY, data TEXT)"
# A claim quotes through a receipt, or by citing a source that is one passage of a file.
_QUOTES = """
SELECT claim.id, claim.confirmed, evidence.id, json_extract(e.data, '$.quote'), s.data
FROM records evidence
CROSS JOIN links ON links.target = evidence.id AND links.field = 'evidence'
CROSS JOIN records claim ON claim.rowid = links.record
CROSS JOIN documents e ON e.rowid = evidence.rowid
CROSS JOIN records source
    ON source.kind = 'source' AND source.id = json_extract(e.data, '$.source_id')
CROSS JOIN documents s ON s.rowid = source.rowid
WHERE evidence.kind = 'evidence' AND claim.kind = 'claim' AND claim.retired IS NULL
    AND (source.type = 'file' OR json_extract(s.data, '$.metadata.excerpt_of') IS NOT NULL)
    AND json_extract(e.data, '$.quote') != ''
UNION ALL
SELECT claim.id, claim.confirmed, source.id, NULL, s.data
FROM records source
CROSS JOIN documents s ON s.rowid = source.rowid
CROSS JOIN links ON links.target = source.id AND links.field = 'evidence'
CROSS JOIN records claim ON claim.rowid = links.record
WHERE source.kind = 'source' AND claim.kind = 'claim' AND claim.retired IS NULL
    AND json_extract(s.data, '$.metadata.excerpt_of') IS NOT NULL
ORDER BY 1, 3
"""


class Outdated(NamedTuple):
    """One quote of a claim, and the lines that stand in its place. All text is untrusted."""

    claim_id: str
    evidence_id: str
    """What the claim cites: a receipt, or a source that is a passage."""
    path: str
    """Relative to the project."""
    then: str
    now: str
    """Empty if nothing in the file is alike, or the file is gone."""
    line: int | None
    """Where `now` starts."""

    @property
    def diff(self) -> "list[Row | Gap]":
        from vouch_core import diff

        return diff.lines(self.then, self.now)


class _Answer(NamedTuple):
    """It holds no quoted text, so a redaction leaves nothing behind in the cache."""

    key: str
    """Stands for the claims and what they cite."""
    stamps: dict[str, str]
    """Those of the quoted files."""
    missing: list[tuple[str, str]]
    """Each claim with a quote that has left its file, and that file."""
    tree_key: str
    """Stands for the whole work tree, if that was searched for those quotes."""
    gone: list[tuple[str, str]]


def claim_ids(kb: StoreReader, *, check: bool = True) -> frozenset[str]:
    """Give the ids of the outdated claims. While nothing has changed, no file is read.

    Without `check`, the caller has just refreshed the claims.
    """
    return frozenset(claim_id for claim_id, _ in _answer(kb, check, search=True).gone)


def suspects(kb: StoreReader, *, check: bool = True) -> frozenset[str]:
    """Give the ids of all the claims that may be outdated, without the cost of asking git."""
    return frozenset(claim_id for claim_id, _ in _answer(kb, check, search=False).missing)


def find(kb: StoreReader) -> list[Outdated]:
    """List each quote of a live claim that is gone, by claim id."""
    answer = _answer(kb, True, search=True)
    if not (gone := {tuple(pair) for pair in answer.gone}):
        return []
    from vouch_core.kb.outdated_quotes import WorkTree

    tree = WorkTree(kb.project_dir)
    return [
        Outdated(one.claim_id, one.evidence_id, one.path, *tree.versions(one))
        for one in _quotes(kb, answer.stamps.keys() - {path for _, path in answer.missing})
        if (one.claim_id, one.evidence_id) in gone
    ]


def confirmation(kb: StoreReader, claim: "Claim") -> dict[str, dict[str, str]]:
    """Give the data for a `claim.confirm` event: a hash of what replaced each quote."""
    from vouch_core.kb.outdated_quotes import WorkTree, quote_of

    tree = WorkTree(kb.project_dir)
    quotes = (one for cited in claim.evidence if (one := quote_of(kb, claim.id, cited)))
    lines = {one.evidence_id: tree.fingerprint(one) for one in quotes if not tree.holds(one)}
    return {"lines": lines} if lines else {}


def _answer(kb: StoreReader, check: bool, *, search: bool) -> _Answer:
    if check:
        kb.index.refresh(["claim"])
    cache = Cache(kb.root, "outdated", _SCHEMA)

    def answer() -> _Answer:
        now, intact = time.time_ns(), {}
        key = _key(kb, now)
        row = cache.db.execute("SELECT data FROM answers").fetchone()
        if row and (known := _Answer(**json.loads(row[0]))).key == key:
            same = dict(known.stamps.items() & _each_stamp(kb, known.stamps, now).items())
            if same == known.stamps and (
                not (search and known.missing) or known.tree_key == _tree_key(kb, now)
            ):
                return known
            intact = {path: same[path] for path in same.keys() - {p for _, p in known.missing}}
        fresh = _compare(kb, search, intact, key)
        cache.db.execute("REPLACE INTO answers VALUES (1, ?)", (json.dumps(fresh._asdict()),))
        return fresh

    return cache.heal(answer)


def _key(kb: StoreReader, started_ns: int) -> str:
    # The id of a source or receipt is its hash, so the stamp of a folder stands for all in it.
    folders = (f"{FOLDER}/{PLACES[kind][0]}" for kind in _CITED)
    return f"{kb.index.summaries(['claim'])} {_stamps(kb, folders, started_ns)}"


def _each_stamp(kb: StoreReader, paths: Iterable[str], started_ns: int) -> dict[str, str]:
    return {path: _stamps(kb, [path], started_ns) for path in paths}


def _tree_key(kb: StoreReader, started_ns: int) -> str:
    from vouch_core import git

    options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-uall", "-z")
    status = git.output(kb.project_dir, "status", *options, "--", ".", f":!{FOLDER}") or b""
    edited = ("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    names = git.output(kb.project_dir, *edited, "--", ".", f":!{FOLDER}") or b""
    return f"{zlib.crc32(status)} {_stamps(kb, os.fsdecode(names).split(chr(0))[:-1], started_ns)}"


def _stamps(kb: StoreReader, paths: Iterable[str], started_ns: int) -> str:
    """A file that changed around `started_ns` gives a value that never matches a cached one."""
    stamps = [stamp_of(f"{kb.project_dir}/{path}") for path in paths]
    if any(stamp and (stamp[0] > started_ns or not settled(stamp, started_ns)) for stamp in stamps):
        return os.urandom(8).hex()
    return str(hash(tuple(stamp or () for stamp in stamps)))


def _compare(kb: StoreReader, search: bool, intact: dict[str, str], key: str) -> _Answer:
    """Check the quotes of every file but those `intact`, which held all of theirs under `key`."""
    from vouch_core.kb.outdated_quotes import WorkTree

    started = time.time_ns()
    tree, quotes = WorkTree(kb.project_dir), _quotes(kb, intact)
    missing = [one for one in quotes if not tree.holds(one)]
    if any(one.confirmed for one in missing):
        from vouch_core.kb.audit import log_reader

        seen = {
            (claim_id, evidence_id, str(fingerprint))
            for event in log_reader.named(kb.root, "claim.confirm")
            if isinstance(lines := event.data.get("lines"), dict)
            for claim_id in event.objects
            for evidence_id, fingerprint in lines.items()
        }
        missing = [
            one
            for one in missing
            if (one.claim_id, one.evidence_id, tree.fingerprint(one)) not in seen
        ]
    gone = [(one.claim_id, one.evidence_id) for one in (tree.nowhere(missing) if search else ())]
    stamps = intact | _each_stamp(kb, {one.path for one in quotes}, started)
    tree_key = _tree_key(kb, started) if search and missing else ""
    return _Answer(key, stamps, [(one.claim_id, one.path) for one in missing], tree_key, gone)


def _quotes(kb: StoreReader, skipped: Container[str]) -> "list[Quote]":
    """List what live claims quote from the project's own files, apart from those `skipped`."""
    from vouch_core.kb.outdated_quotes import Quote, passage_of, project_path

    paths: dict[str, str | None] = {}
    quotes = []
    # Refreshing the claims again could renumber them under a caller that is ranking them.
    rows = kb.index.select(_QUOTES, keys=_CITED)
    for claim_id, confirmed, cited, text, source in rows:
        fields = json.loads(source)
        # Many passages come from one file.
        origin = str(fields["metadata"].get("excerpt_of") or source)
        if origin not in paths:
            paths[origin] = project_path(kb, fields)
        if (path := paths[origin]) and path not in skipped:
            quotes.append(
                Quote(claim_id, bool(confirmed), cited, path, text or passage_of(kb, cited))
            )
    return quotes
