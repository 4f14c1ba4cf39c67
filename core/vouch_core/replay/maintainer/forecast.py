"""What is likely to change next, from how often and how lately each thing changed."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from vouch_core.replay.scoring import words
from vouch_core.replay.scoring.objective import covers_the_tree
from vouch_core.replay.situation import Commit, Situation

# A module that approved knowledge points at counts as if the newest commit had touched it.
_MEMORY_WEIGHT = 0.5
_FILE_LOOKBACK = 40
# The overall rate of releases counts for as much as this many gaps between them.
_USUAL_GAPS = 5


@dataclass(frozen=True)
class ModuleForecast:
    name: str
    chance: float
    """That it changes within the horizon."""
    share: float
    """Of all the files that will change."""


class Forecast:
    """A commit `age` steps back weighs 1 / (age + 2).

    That follows a burst of work, yet keeps a long memory, and has no half-life to be tuned to
    one project's pace.
    """

    def __init__(self, situation: Situation) -> None:
        self.situation = situation
        self._weighted = [
            (1 / (age + 2), commit) for age, commit in enumerate(reversed(situation.changes))
        ]
        self._total = sum(weight for weight, _ in self._weighted) or 1.0
        horizon = situation.horizon
        self._steps = max(1, len(situation.last_horizon)) if horizon.days else horizon.commits

    @cached_property
    def modules(self) -> list[ModuleForecast]:
        """The modules of the frozen tree that have any chance of changing, likeliest first."""
        touched: dict[str, float] = defaultdict(float)
        volume: dict[str, float] = defaultdict(float)
        for weight, commit in self._weighted:
            for module, files in commit.modules.items():
                touched[module] += weight
                # The root keeps one sweeping commit from outweighing many ordinary ones.
                volume[module] += weight * files / math.sqrt(len(commit.files))
        for module in self._remembered:
            touched[module] += _MEMORY_WEIGHT
            volume[module] += _MEMORY_WEIGHT
        alive = [module for module in touched if module in self.situation.layout.modules]
        whole = sum(volume[module] for module in alive)
        found = (ModuleForecast(m, self._chance(touched[m]), volume[m] / whole) for m in alive)
        return sorted(found, key=lambda module: (-module.chance - module.share, module.name))

    @cached_property
    def worth_naming(self) -> list[ModuleForecast]:
        """As many of the likeliest modules as give the best expected F1."""
        odds = {module.name: module for module in self.modules}
        best, length = 0.0, 0
        named: set[str] = set()
        nameable = [module for module in self.modules if words.tokens(module.name)]
        for count, module in enumerate(nameable, 1):
            named |= self._named_by[self._plainest_word(module.name)]
            if covers_the_tree(named, self.situation.layout):
                break
            likely = [odds[name] for name in sorted(named) if name in odds]
            precision = sum(each.chance for each in likely) / len(named)
            recall = sum(each.share for each in likely)
            if (expected := 2 * precision * recall / (precision + recall)) > best:
                best, length = expected, count
        return nameable[:length]

    def is_precise(self, text: str) -> bool:
        """Whether a plan can say `text` without being read as naming modules that it doubts."""
        return all(self._named_by.get(word, set()) <= self._meant for word in words.tokens(text))

    def name_for(self, module: str) -> str:
        """`fc-cache`, or `cache` where `fc` would name a dozen other modules too."""
        return module if self.is_precise(module) else self._plainest_word(module)

    @cached_property
    def kinds(self) -> dict[str, float]:
        """The chance of each kind of commit other than a release, likeliest first."""
        seen: dict[str, float] = defaultdict(float)
        for weight, commit in self._weighted:
            if (kind := words.kind_of(commit.subject)) and kind != "release":
                seen[kind] += weight
        return {kind: self._chance(seen[kind]) for kind in sorted(seen, key=lambda k: -seen[k])}

    @cached_property
    def release_chance(self) -> float:
        """How often a release came within a horizon, when the last was as long ago as it is now.

        Releases keep a rhythm, so one just made says less about the next than a wait does.
        """
        changes, steps = self.situation.changes, self._steps
        at = [n for n, commit in enumerate(changes) if words.is_release(commit.subject)]
        if not at:
            return 0.0
        waited = len(changes) - 1 - at[-1]
        as_long = [later - earlier for earlier, later in pairwise(at) if later - earlier > waited]
        usual = 1 - (1 - len(at) / len(changes)) ** steps
        ended = sum(gap <= waited + steps for gap in as_long)
        return (ended + _USUAL_GAPS * usual) / (len(as_long) + _USUAL_GAPS)

    def home_of(self, kind: str) -> ModuleForecast:
        """Of the modules worth naming, the one that work of `kind` mostly goes to."""
        files: dict[str, float] = defaultdict(float)
        for weight, commit in self._weighted[:_FILE_LOOKBACK]:
            if words.kind_of(commit.subject) == kind:
                for module, count in commit.modules.items():
                    files[module] += weight * count / len(commit.files)
        return max(self.worth_naming, key=lambda module: files[module.name])

    @cached_property
    def busy_files(self) -> list[str]:
        """Files that still exist, the most active first."""
        activity: dict[str, float] = defaultdict(float)
        gone: set[str] = set()
        for weight, commit in self._weighted[:_FILE_LOOKBACK]:
            gone.update(path for path in commit.removed if path not in activity)
            for path in commit.files:
                if path not in gone:
                    activity[path] += weight / len(commit.files)
        return sorted(activity, key=lambda path: -activity[path])

    @property
    def next_bump(self) -> str:
        """The size of step that this project's releases usually take."""
        tags = self.situation.releases
        versions = sorted({found[0] for tag in tags if (found := words.versions_in(tag))})
        steps = [words.bump_between(old, new) for old, new in pairwise(versions)]
        usual = Counter(reversed(steps[-5:])).most_common(1)
        return (usual[0][0] if usual else None) or "minor"

    def latest_touching(self, module: str) -> Commit | None:
        return next((commit for _, commit in self._weighted if module in commit.modules), None)

    @cached_property
    def _named_by(self) -> dict[str, set[str]]:
        """The modules that each word names."""
        modules = defaultdict(set)
        for module in self.situation.layout.modules:
            for word in words.tokens(module):
                modules[word].add(module)
        return modules

    @cached_property
    def _meant(self) -> set[str]:
        said = (self._plainest_word(module.name) for module in self.worth_naming)
        return set[str]().union(*(self._named_by[word] for word in said))

    def _plainest_word(self, module: str) -> str:
        return min(words.tokens(module), key=lambda w: (len(self._named_by[w]), -len(w), w))

    @property
    def _remembered(self) -> set[str]:
        """Modules that recalled knowledge names by path, as in `docs/` or `setup.py`."""
        terms = (t for item in self.situation.memory or () for t in item.text.split())
        paths = (term.lstrip("`'\"(").rstrip("`'\"),.;:") for term in terms)
        return {words.module_of(path) for path in paths if "/" in path or "." in path}

    def _chance(self, weight: float) -> float:
        return 1 - (1 - min(1.0, weight / self._total)) ** self._steps
