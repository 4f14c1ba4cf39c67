"""Look for quoted lines in the work tree, and for what has replaced them."""

import os
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from vouch_core import git, secrets
from vouch_core.errors import BadFile
from vouch_core.kb.discovery import FOLDER
from vouch_core.kb.layout import content_path
from vouch_core.kb.reader import StoreReader
from vouch_core.storage.files import MIB, inside, read_bytes

MAX_SEARCHED_BYTES = 16 * MIB
# A shorter quote that turns up in another file is a coincidence, unless its own file is gone.
_DISTINCTIVE_CHARACTERS = 20
# How far a quote's lines may drift apart.
_SPREAD_CHARACTERS = 200
_MIN_LIKENESS = 55


class Quote(NamedTuple):
    claim_id: str
    confirmed: bool
    evidence_id: str
    path: str
    text: str


def file_of(kb: StoreReader, source: Mapping[str, Any]) -> Path | None:
    """Say where a source's file is in this checkout, if it was taken from a file."""
    excerpt_of = source["metadata"].get("excerpt_of")
    locator = str(excerpt_of or source["locator"])
    if (
        not (excerpt_of or source["type"] == "file")
        or "://" in locator
        or not locator.isprintable()
    ):
        return None
    path = kb.project_dir / locator
    # A text that was registered over MCP has the type `file` too, and its title as its locator.
    if locator in ("inline", "inline:text") or (
        locator == source["title"] and not source["metadata"] and not os.path.isfile(path)
    ):
        return None
    if path.is_relative_to(kb.project_dir) and ".." not in path.parts:
        return path
    # vouch records an absolute path, which in a clone is somebody else's.
    parts = PurePosixPath(locator).parts
    names = (kb.name, kb.config.kb_name) if ".." not in parts else ()
    for at, part in enumerate(parts[:-1]):
        if part in names and os.path.isfile(here := kb.project_dir.joinpath(*parts[at + 1 :])):
            return here
    return path if os.path.isfile(path) else None


def project_path(kb: StoreReader, source: Mapping[str, Any]) -> str | None:
    """`file_of`, relative to the project, if it is inside."""
    path = file_of(kb, source)
    if path is None or not path.is_relative_to(kb.project_dir) or ".." in path.parts:
        return None
    return str(path.relative_to(kb.project_dir))


def passage_of(kb: StoreReader, source_id: str) -> str:
    """Give a source's text, or none if it is lost, which is for the health checks to report."""
    try:
        data = read_bytes(inside(kb.root, content_path(source_id)), MAX_SEARCHED_BYTES)
    except BadFile:
        return ""
    return data.decode("utf-8-sig", "replace")


def quote_of(kb: StoreReader, claim_id: str, cited: str) -> Quote | None:
    """Say what one citation quotes from the project's own files, if anything."""
    from vouch_core.kb.citations import open_citation

    citation = open_citation(kb, cited)
    source, evidence = citation.source, citation.evidence
    if source is None or not (path := project_path(kb, vars(source))):
        return None
    text = evidence.quote if evidence else source.excerpt_of and passage_of(kb, source.id)
    return Quote(claim_id, True, cited, path, text) if text else None


def contains(squeezed: str, quote: str) -> bool:
    """Say whether a text holds every line of `quote`, close together and in any order.

    In `squeezed`, each run of white space is one space. A masked credential matches anything.
    """
    # Nearly every quote stands as it did, which one search shows.
    if f" {' '.join(quote.split())} " in squeezed or not (pieces := _pieces(quote)):
        return True
    reach = len(quote) + _SPREAD_CHARACTERS
    for at in _places(squeezed, pieces[0], 0, len(squeezed)):
        near = max(0, at - reach), at + reach
        if all(next(_places(squeezed, piece, *near), None) is not None for piece in pieces[1:]):
            return True
    return False


def closest(text: str, quote: str) -> tuple[str, int | None]:
    """Give the lines of `text` that are most like `quote` and the first one's number, if any."""
    from rapidfuzz import fuzz, process

    lines, wanted = text.replace("\r\n", "\n").split("\n"), " ".join(quote.split())
    squeezed = [" ".join(line.split()) for line in lines]
    count = quote.strip().count("\n") + 1
    windows = {
        (at, size): " ".join(filter(None, squeezed[at : at + size]))
        for size in (count, *((count - 1, count + 1) if count > 1 else ()))
        for at, line in enumerate(squeezed)
        if line
    }
    best = process.extractOne(wanted, windows, scorer=fuzz.ratio, score_cutoff=_MIN_LIKENESS)
    if best is None and count == 1:
        # The quote may be a part of a long line.
        longer = {place: line for place, line in windows.items() if len(line) > len(wanted)}
        best = process.extractOne(wanted, longer, scorer=fuzz.partial_ratio, score_cutoff=75)
    if best is None:
        return "", None
    at, size = best[2]
    return "\n".join(lines[at : at + size]).rstrip(), at + 1


class WorkTree:
    """The project's files, each read once."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._squeezed: dict[str, str | None] = {}

    def holds(self, quote: Quote) -> bool:
        """Say whether the quote is still in its file. A file that cannot be read proves nothing."""
        text = self._searchable(quote.path)
        return text is None or contains(text, quote.text)

    def nowhere(self, quotes: list[Quote]) -> list[Quote]:
        """Keep the quotes that have not moved to another file that git would track."""
        needles = {max(one.text.split(secrets.MASK), key=len) for one in quotes}
        lines = sorted({max(map(str.strip, one.splitlines()), key=len) for one in needles})
        found: set[str] = set()
        for start in range(0, len(lines), 500):
            some = (line[:200].partition("\0")[0] for line in lines[start : start + 500])
            patterns = [f"-e{line}" for line in some if line]
            options = ("-IlFz", "--untracked", "--no-color", "--no-full-name", *patterns)
            names = git.output(self._project, "grep", *options, "--", ".", f":!{FOLDER}")
            found.update(os.fsdecode(names or b"").split("\0")[:-1])
        return [one for one in quotes if not any(self._moved(one, path) for path in found)]

    def versions(self, quote: Quote) -> tuple[str, str, int | None]:
        """Give the quote, the lines in its place, and the first one's number."""
        now, line = closest(self._read(quote.path) or "", quote.text)
        return textwrap.dedent(quote.text).strip(), secrets.mask(textwrap.dedent(now)), line

    def fingerprint(self, quote: Quote) -> str:
        """Hash the lines in the quote's place, wherever they stand and however indented."""
        import hashlib

        return hashlib.sha256(" ".join(self.versions(quote)[1].split()).encode()).hexdigest()[:16]

    def _moved(self, quote: Quote, path: str) -> bool:
        renamed = not os.path.lexists(self._project / quote.path)
        distinctive = len(quote.text.strip()) >= _DISTINCTIVE_CHARACTERS
        return (renamed or distinctive) and contains(self._searchable(path) or "", quote.text)

    def _searchable(self, path: str) -> str | None:
        if path not in self._squeezed:
            text = self._read(path)
            self._squeezed[path] = text and " ".join(text.split())
        return self._squeezed[path]

    def _read(self, path: str) -> str | None:
        if not os.path.isfile(self._project / path):
            return ""
        try:
            data = read_bytes(inside(self._project, path), MAX_SEARCHED_BYTES)
        except BadFile:
            return None
        return data.decode("utf-8-sig", "replace")


def _pieces(quote: str) -> list[str]:
    """Split a quote into squeezed lines, the longest first."""
    lines = quote.removeprefix("\ufeff").replace(secrets.MASK, "\n").splitlines()
    return sorted(filter(None, (" ".join(line.split()) for line in lines)), key=len, reverse=True)


def _places(text: str, piece: str, start: int, end: int) -> Iterator[int]:
    """Find `piece` as whole words, so that `limit = 30` is not found in `limit = 300`."""
    while (at := text.find(piece, start, end)) >= 0:
        after = at + len(piece)
        if not _one_word(text[at - 1 : at] + piece[0]) and not _one_word(
            piece[-1] + text[after : after + 1]
        ):
            yield at
        start = at + 1


def _one_word(pair: str) -> bool:
    return len(pair) == 2 and pair.isascii() and pair.replace("_", "a").isalnum()
