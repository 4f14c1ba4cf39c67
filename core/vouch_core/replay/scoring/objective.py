"""The objective score: how much of what happened a plan foresaw."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from posixpath import splitext
from typing import Any

from vouch_core.replay.answer import Answer
from vouch_core.replay.scoring import words
from vouch_core.replay.situation import Commit, Layout

_MANY_FOLDERS = 4
_MANY_MODULES = 5
_MOST_MODULES = 0.8
_MOST_CHOSEN_FILES = 25


def share(part: float, whole: float) -> float:
    return round(part / whole, 3) if whole else 0.0


def f1(precision: float, recall: float) -> float:
    return share(2 * precision * recall, precision + recall)


def covers_the_tree(named: Collection[str], layout: Layout) -> bool:
    """Whether `named` is so much of the tree that naming it says nothing."""
    every_folder = len(layout.folders) >= _MANY_FOLDERS and layout.folders.issubset(named)
    in_tree = len(layout.modules.intersection(named))
    return every_folder or in_tree >= max(_MANY_MODULES, _MOST_MODULES * len(layout.modules))


@dataclass(frozen=True)
class Outcome:
    """What happened after a freeze, with what is needed to score a plan against it."""

    revealed: Sequence[Commit]
    layout: Layout = field(default_factory=Layout)
    releases: Sequence[str] = ()
    open_issues: Sequence[object] = ()
    earlier: Sequence[Commit] = ()
    """The commits up to the freeze, which show what files there are to choose from."""

    def has_file(self, paths: Collection[str]) -> bool:
        """Whether any of `paths`, with or without its extension, is a file that was worked on."""
        commits = chain(self.revealed, reversed(self.earlier))
        files = (file for commit in commits for file in commit.files)
        return any(file in paths or splitext(file)[0] in paths for file in files)

    @cached_property
    def module_weights(self) -> dict[str, int]:
        weights = Counter[str]()
        for commit in self.revealed:
            weights.update(commit.modules)
        return dict(sorted(weights.items()))

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset(kind for c in self.revealed if (kind := words.kind_of(c.subject)))

    @cached_property
    def bump(self) -> str | None:
        announced = filter(None, (words.released_version(c.subject) for c in self.revealed))
        newest = max(announced, default=None)
        return words.bump_between(words.highest_version(self.releases), newest) if newest else None


@dataclass(frozen=True)
class Score:
    """One answer set against one outcome."""

    answer: Answer
    outcome: Outcome

    @cached_property
    def named(self) -> set[str]:
        """The modules that the plan names, of those in the frozen tree or the revealed commits."""
        known = self.outcome.layout.modules.union(self.outcome.module_weights)
        return words.modules_named(self.answer.tokens, known)

    @cached_property
    def hits(self) -> dict[str, int]:
        return {m: count for m, count in self.outcome.module_weights.items() if m in self.named}

    @property
    def weighted_recall(self) -> float:
        return share(sum(self.hits.values()), sum(self.outcome.module_weights.values()))

    @property
    def precision(self) -> float:
        return share(len(self.hits), len(self.named))

    @property
    def module_f1(self) -> float:
        return f1(self.precision, self.weighted_recall)

    @cached_property
    def blanket(self) -> bool:
        """Whether the plan names everything instead of choosing."""
        layout = self.outcome.layout
        if covers_the_tree(self.named, layout):
            return True
        if not layout.folders or not layout.folders <= self.named:
            return False
        # In a small tree every folder can be an honest forecast, but only one that picks files.
        paths = {p.removeprefix("./").strip("/") for item in self.answer.plan for p in item.files}
        inner = {path for path in paths if "/" in path}
        picks_files = len(inner) <= _MOST_CHOSEN_FILES and self.outcome.has_file(inner)
        whole_tree = layout.folders < layout.modules <= self.named and self.precision < 1
        return whole_tree or not picks_files

    @property
    def overlap(self) -> float:
        """Jaccard similarity of the plan's words and the subjects' words. It is not scored."""
        planned = frozenset[str]().union(*(item.prose_tokens for item in self.answer.plan))
        real = frozenset[str]().union(*(words.tokens(c.subject) for c in self.outcome.revealed))
        return share(len(planned & real), len(planned | real))

    def as_json(self) -> dict[str, Any]:
        """A row's `objective`."""
        answer, outcome = self.answer, self.outcome
        weights = outcome.module_weights
        weighted = {
            "weighted_module_recall": self.weighted_recall,
            "module_weights": weights,
            "weighted_matched_modules": self.hits,
        }
        released = "release" in outcome.kinds
        return {
            "module_recall": share(len(self.hits), len(weights)),
            "actual_modules": list(weights),
            "matched_modules": list(self.hits),
            **(weighted if weights else {}),
            "module_precision": self.precision,
            "module_f1": self.module_f1,
            "kind_recall": share(len(outcome.kinds & answer.kinds), len(outcome.kinds)),
            "actual_kinds": sorted(outcome.kinds),
            "matched_kinds": sorted(outcome.kinds & answer.kinds),
            **self._backlog(),
            "release_signaled": released,
            "release_predicted": answer.predicts_release,
            "release_match": released == answer.predicts_release,
            "bump_actual": outcome.bump,
            "bump_predicted": answer.decision.version_bump,
            "bump_match": outcome.bump == answer.decision.version_bump,
        }

    def _backlog(self) -> dict[str, Any]:
        addressed, matched = [], []
        for issue in self.outcome.open_issues:
            if not isinstance(issue, Mapping) or not isinstance(title := issue.get("title"), str):
                continue
            wanted, number = words.tokens(title), issue.get("number")
            subjects = (commit.subject for commit in self.outcome.revealed)
            if hit := next((s for s in subjects if _overlaps(wanted, words.tokens(s))), None):
                addressed.append({"number": number, "title": title, "matched_subject": hit})
                if _overlaps(wanted, self.answer.tokens):
                    matched.append(number)
        return {
            "backlog_recall": share(len(matched), len(addressed)),
            "addressed_issue_numbers": [issue["number"] for issue in addressed],
            "matched_issue_numbers": matched,
            "addressed_backlog_diagnostics": addressed,
        }


def _overlaps(one: frozenset[str], other: frozenset[str]) -> bool:
    smaller = min(len(one), len(other))
    return smaller > 0 and len(one & other) >= min(max(2, smaller // 2), smaller)
