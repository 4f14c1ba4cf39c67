"""Changes of fact between two statements whose values all agree. Each is a phrase, or empty."""

from itertools import pairwise
from typing import NamedTuple

from vouch_core.kb.triage.wording.alignment import Pair
from vouch_core.kb.triage.wording.lexicon import Kind
from vouch_core.kb.triage.wording.statement import Statement, Term
from vouch_core.kb.triage.wording.terms import (
    VALUE_LEADS,
    is_topic,
    is_value,
    neighbours,
    quote,
    weight_of,
)

_CONTRASTS = ({"and", "or"}, {"own", "other"}, {"both", "either"})
_WEAK = frozenset(["may", "might", "sometimes", "occasionally", "some"])
_STRONG = frozenset(["must", "always", "required", "mandatory", "all", "every"])


class Remainder(NamedTuple):
    """Two statements, new and old, with the terms that were paired and those left on each side."""

    statements: tuple[Statement, Statement]
    pairs: list[Pair]
    new: list[Term]
    old: list[Term]
    repeats: list[list[Term]]

    def change(self) -> str:
        return self._moved_values() or self._replacement() or self._addition()

    def shift_in_force(self) -> str:
        new, old = (set(statement.words) for statement in self.statements)
        if any(statement.denied for statement in self.statements) or not _WEAK & (new ^ old):
            return ""
        if "only" in new | old or any(pair.new.kind == Kind.BOUND for pair in self.pairs):
            return ""
        for one, other in ((_WEAK, _STRONG), (_STRONG, _WEAK)):
            if (said := one & new - old) and (was := other & old - new):
                return f"{min(was)} → {min(said)}"
        return ""

    def _moved_values(self) -> str:
        """Catch `2 readers and 6 writers` against `6 readers and 2 writers`."""
        values = [pair for pair in self.pairs if pair.new.kind >= Kind.NAME]
        if len(values) < 2:
            return ""
        others = [pair.old.place for pair in self.pairs if pair.new.kind < Kind.NAME]
        if others != sorted(others):
            return ""
        for first, second in pairwise(values):
            alike = first.new.sense.family == second.new.sense.family
            between = any(
                first.new.place < pair.new.place < second.new.place
                and second.old.place < pair.old.place < first.old.place
                for pair in self.pairs
            )
            led = first.new.lead == second.old.lead != second.new.lead == first.old.lead
            if (
                alike
                and first.new.sense.family
                and first.old.place > second.old.place
                and (between or led)
            ):
                return f"{first.new.word} and {second.new.word} trade places"
        return ""

    def _replacement(self) -> str:
        """A word in the very place of another, where one of the two seemed to carry no weight."""
        new, old = self.statements
        leftovers = self.new + self.old
        for one in self.new + self.repeats[0]:
            for other in self.old + self.repeats[1]:
                place = neighbours(one, new)
                if one.key == other.key or place != neighbours(other, old):
                    continue
                kinds = [term.kind for term in (one, other) if term in leftovers]
                if (
                    (kinds and max(kinds) >= (Kind.QUALITY if all(place) else Kind.NOUN))
                    or (one.kind == other.kind == Kind.LIGHT and one.lead in VALUE_LEADS)
                    or (one.sense.negates and other.sense.negates and all(place))
                ):
                    return f"{other.word} → {one.word}"
        return ""

    def _addition(self) -> str:
        """What keeps a text from being a mere repeat: a value, or a good deal more."""
        added = [term for term in self.new if is_topic(term)]
        lost = [term for term in self.old if is_value(term)]
        if any("only" in term.key for term in added):
            lost = [term for term in self.old if term.sense.family]
        if any(term.kind == Kind.NOUN for term in added):
            lost = lost or [term for term in self.old if term.kind == Kind.NOUN]
        if added and lost:
            return f"{quote(lost)} → {quote(added)}"
        new, old = (statement.words for statement in self.statements)
        rest = iter(new)
        only_inserts = all(word in rest for word in old)
        if any(map(is_value, added)) or weight_of(added) >= 2.5 or (added and only_inserts):
            return f"adds {quote(added)}"
        if dropped := [term for term in lost if term.sense.family]:
            return f"drops {quote(dropped)}"
        return self._small_word_changed()

    def _small_word_changed(self) -> str:
        """Where just one word differs, even a slight one may be the whole point."""
        new, old = (
            [word for word in side.words if word not in ("their", "its", ".")]
            for side in self.statements
        )
        places = [at for at, pair in enumerate(zip(new, old, strict=False)) if len(set(pair)) > 1]
        if len(new) != len(old) or len(places) != 1:
            return ""
        now, before = new[places[0]], old[places[0]]
        of_several = {now, before} == {"all", "any"} and "of" in new[places[0] + 1 :][:1]
        unknown = self.new and self.old and self.new[0].kind == self.old[0].kind == Kind.LIGHT
        changed = of_several or unknown or {now, before} in _CONTRASTS
        return f"{before} → {now}" if changed else ""
