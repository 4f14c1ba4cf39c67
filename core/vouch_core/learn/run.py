"""`learn`: read, choose and file."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from vouch_core.errors import Refused
from vouch_core.kb.changeset import ChangeSet
from vouch_core.kb.commit import writing
from vouch_core.kb.records import Proposal
from vouch_core.kb.store import KnowledgeBase
from vouch_core.learn import filing, repository
from vouch_core.learn import origins as documents
from vouch_core.learn.checkout import Checkout
from vouch_core.learn.facts import Fact
from vouch_core.text import one_line, plural

PROPOSER = "vouch-learn"


class Report(NamedTuple):
    filed: list[Proposal]
    """The most useful first."""
    known: int
    """How many facts were live, pending, rejected or archived already."""
    left_out: int
    """How many repeated another, or ranked below the limit."""
    notes: list[str]
    """What could not be read, and why."""

    @property
    def summary(self) -> str:
        if not self.filed:
            return "Nothing new to learn" if self.known else "Found nothing to learn"
        updates = sum(bool(proposal.supersedes) for proposal in self.filed)
        changed = f" ({plural(updates, 'update')})" if updates else ""
        known = f"; {self.known} already known" if self.known else ""
        noun = "claim" if all(one.kind == "claim" for one in self.filed) else "proposal"
        return f"{plural(len(self.filed), noun)} to review{changed}{known}"


def learn(
    kb: KnowledgeBase,
    origins: Sequence[str | os.PathLike[str]] = (),
    *,
    github: bool = False,
    dry_run: bool = False,
) -> Report:
    """File at most 30 pending claims from `origins`, or from the repository if there are none.

    An origin is a document, a transcript, a folder of those, or a URL. `github` adds what the
    repository's GitHub requires and has declined. Only a URL or `github` uses the network.
    """
    notes: list[str] = []
    facts: list[Fact] = []
    if not origins:
        facts += repository.facts(Checkout(kb.project_dir, notes))
    for origin in origins:
        facts += documents.facts(os.fspath(origin), kb.project_dir, notes)
    if github:
        from vouch_core.learn import github as hosted

        facts += hosted.facts(kb.project_dir, notes)
    if dry_run:
        return _file(kb, ChangeSet(kb, PROPOSER), facts, notes)
    with writing(kb, PROPOSER) as changes:
        return _file(kb, changes, facts, notes)


def _file(kb: KnowledgeBase, changes: ChangeSet, facts: list[Fact], notes: list[str]) -> Report:
    with kb.index.scanning_once():
        plan = filing.plan(kb, facts)
    filed = []
    for fact, updates in plan.new:
        try:
            filed.append(filing.file(changes, fact, updates))
        except Refused as error:
            notes.append(f"did not file “{one_line(fact.text, 60)}”: {error}")
    return Report(filed, plan.known, plan.left_out, notes)
