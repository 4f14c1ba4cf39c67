"""Decide whether one text repeats, updates or contradicts another."""

import re
from typing import Literal, NamedTuple

from vouch_core.kb.triage.wording.alignment import Alignment, Pair, fill_one_pattern_differently
from vouch_core.kb.triage.wording.bounds import moved_bound
from vouch_core.kb.triage.wording.lexicon import Kind, stem
from vouch_core.kb.triage.wording.polarity import opposition
from vouch_core.kb.triage.wording.remainder import Remainder
from vouch_core.kb.triage.wording.statement import MAX_CHARACTERS, Statement, Term, parse
from vouch_core.kb.triage.wording.terms import VALUE_LEADS, is_topic, neighbours, quote

Relation = Literal["duplicate", "update", "conflict"]


class Verdict(NamedTuple):
    relation: Relation
    # From 0 to 1: how much of the two texts is shared.
    closeness: float
    # What differs, such as `1.21 → 1.22`; empty for a duplicate.
    difference: str = ""

    @property
    def repeats(self) -> bool:
        """Whether the new text says all that the old one does, perhaps with more."""
        return self.relation == "duplicate" or self.difference.startswith("adds ")


# A name before one of these holds a role, so another name there replaces it.
_ROLES = frozenset(
    map(
        stem,
        "own maintain lead review approve handle manage host used responsible power provide serve "  # noqa: SIM905
        "format build charge store run".split(),
    )
)
# What follows `the default mode is` is a value, even if it is an ordinary word.
_ATTRIBUTES = frozenset(
    map(
        stem,
        "default name level format mode type branch strategy policy owner lead color theme region "  # noqa: SIM905
        "language algorithm engine backend provider driver prefix channel target contact method "
        "editor shell font unit currency user maintainer manager library framework tool".split(),
    )
)
_ENDLESS = frozenset(["forever", "unlimited", "indefinitely", "infinite", "unbounded"])
_CONDITIONS = frozenset(["if", "when", "whenever", "unless", "whether", "otherwise"])
_LOOSE = 0.77


def compare(new: str, old: str) -> Verdict | None:
    """How `new` stands to `old`, or None if they say different things about different matters."""
    if new.split() == old.split():
        return Verdict("duplicate", 1.0)
    if fill_one_pattern_differently(new.split(), old.split()):
        return None
    verdict = _Comparison(parse(new), parse(old)).verdict()
    if verdict and verdict.relation == "duplicate" and (moved := moved_bound(new, old)):
        return Verdict("update", verdict.closeness, moved)
    if verdict and verdict.relation == "duplicate" and max(len(new), len(old)) > MAX_CHARACTERS:
        return Verdict("update", verdict.closeness, "the long texts differ")
    return verdict


def _unshared_weight(terms: list[Term], shared_clauses: set[int]) -> float:
    """A clause of its own, such as an added reason, says little about the rest."""
    return sum([term.weight * (1 if term.clause in shared_clauses else 0.35) for term in terms])


class _Comparison:
    def __init__(self, new: Statement, old: Statement) -> None:
        self.statements = new, old
        aligned = Alignment(new, old)
        self.pairs = aligned.pairs
        self.new = [term for term in aligned.new if not term.displaced]
        self.old = [term for term in aligned.old if not term.displaced]
        self.repeats = aligned.repeats
        self.changes: list[tuple[list[Term], list[Term]]] = []
        self.shared = sum([max(0.5, pair.new.weight, pair.old.weight) for pair in self.pairs])

    def verdict(self) -> Verdict | None:
        if self.shared < 0.75:
            return None
        self._reinstate_displaced()
        self._pair_values()
        self._pair_substitutes()
        closeness = self._closeness()
        if not closeness or self._differ_in_subject():
            return None
        verdict = self._relation(closeness)
        return None if verdict and self._is_coincidence(verdict) else verdict

    def _relation(self, closeness: float) -> Verdict | None:
        opposed = opposition(*self.statements, self.pairs, self.new + self.old)
        if self.changes:
            if opposed:
                verbs = all(side[0].kind == Kind.VERB for change in self.changes for side in change)
                return Verdict("conflict", closeness, opposed) if verbs else None
            changed = (f"{quote(old)} → {quote(new)}" for new, old in self.changes[:3])
            return Verdict("update", closeness, ", ".join(changed))
        rest = Remainder(self.statements, self.pairs, self.new, self.old, self.repeats)
        if opposed := opposed or rest.shift_in_force():
            return Verdict("conflict", closeness, opposed)
        if difference := rest.change():
            return Verdict("update", closeness, difference)
        return Verdict("duplicate", closeness)

    def _is_coincidence(self, verdict: Verdict) -> bool:
        """Among thousands of texts, some share a few words by chance. What is left over tells."""
        left = self.new + self.old
        topics = sum(map(is_topic, left))
        new, old = (not _CONDITIONS.isdisjoint(side.words) for side in self.statements)
        nouns = any(term.kind >= Kind.NOUN for term in left)
        if len(left) >= 3 and ((new != old and nouns) or (len(left) > 3 and self.shared < 2.5)):
            return True
        loose = verdict.closeness < _LOOSE
        if verdict.relation == "duplicate":
            # One word on each side may be synonyms that the lexicon lacks.
            reworded = any(map(is_topic, self.new)) and any(map(is_topic, self.old))
            return loose and topics >= 2 and not (reworded and len(left) <= 3)
        return topics >= 2 and (loose or bool(self.changes))

    def _reinstate_displaced(self) -> None:
        """In `pnpm, not npm` against `npm`, the shared `npm` is the very thing that changed."""
        if any(term.kind >= Kind.NAME for term in self.new):
            for pair in self.pairs[:]:
                if pair.new.displaced and not pair.old.displaced and pair.old.kind >= Kind.NAME:
                    self.pairs.remove(pair)
                    self.old.append(pair.old)

    def _change(self, new: list[Term], old: list[Term]) -> None:
        self.changes.append((new, old))
        self.new = [term for term in self.new if term not in new]
        self.old = [term for term in self.old if term not in old]

    def _pair_values(self) -> None:
        for term in [term for term in self.new if term.kind >= Kind.NAME]:
            rivals = [old for old in self.old if old.kind >= Kind.NAME and self._rival(term, old)]
            if rivals and term in self.new:
                rival = min(rivals, key=lambda old: old.sense.family != term.sense.family)
                self._change(_name_run(term, self.new), _name_run(rival, self.old))

    def _rival(self, new: Term, old: Term) -> bool:
        families = {new.sense.family, old.sense.family}
        if Kind.NUMBER in (new.kind, old.kind):
            spans = families == {"duration", "period"} and self.shared >= 1.75
            return new.kind == old.kind and (len(families) == 1 or spans)
        if "" not in families and (len(families) == 1 or new.kind == old.kind == Kind.NAME):
            return len(families) == 1
        # Nothing says that the two are of a kind, so their sentences must.
        verbs = any(pair.new.kind <= Kind.VERB for pair in self.pairs)
        purpose = any(term.lead == "for" for term in self.new + self.old)
        alike = new.lead == old.lead and (verbs or bool(new.lead)) and not purpose
        other_verb = new.lead != old.lead and any(
            term.kind == Kind.VERB and is_topic(term) and term.key.split("#")[0] != "replace"
            for term in self.new + self.old
        )
        return alike or self.shared >= (3 if other_verb and not verbs else 1.75)

    def _pair_substitutes(self) -> None:
        """Take ordinary words as a changed value where nothing else differs and a value is due."""
        new = [term for term in self.new if is_topic(term)]
        old = [term for term in self.old if is_topic(term)]
        if self.changes or not (0 < len(new) <= 2 and 0 < len(old) <= 2):
            return
        if {new[0].kind, old[0].kind} & {Kind.NUMBER} and {new[0].word, old[0].word} & _ENDLESS:
            self._change(new, old)
            return
        if any(term.kind == Kind.NUMBER for term in new + old) or not all(
            side[-1].place - side[0].place < 2 and side[0].lead == side[-1].lead
            for side in (new, old)
        ):
            return
        if new[0].sense.family and old[0].sense.family and new[0].lead not in ("is", "to"):
            return
        if self.shared < 2 and any(term.kind < Kind.NOUN for term in new + old):
            return
        if new[0].in_subject or old[0].in_subject:
            people = all(term.word.istitle() and not term.sense.meanings for term in new + old)
            teams = all(
                re.search(r"team (owns|maintains)", " ".join(s.words[:5])) for s in self.statements
            )
            if teams or (people and self._has_role(new, old)):
                self._change(new, old)
            return
        same_verb = any(
            pair.new.kind <= Kind.VERB and 0 < new[0].place - pair.new.place <= 3
            for pair in self.pairs
        )
        leads = {new[0].lead, old[0].lead}
        if (
            leads <= {"is", "are", "to"}
            and any(pair.new.sense.stem in _ATTRIBUTES for pair in self.pairs)
        ) or (len(leads) == 1 and leads <= VALUE_LEADS and (same_verb or self.shared >= 3)):
            self._change(new, old)
        elif self.shared >= 3.3 and len(new) == len(old) == 1 and self._compete(new[0], old[0]):
            # Synonyms, opposites or neither: with so much else the same, a person should look.
            self._change(new, old)

    def _has_role(self, new: list[Term], old: list[Term]) -> bool:
        """Whether two subjects are each one name, followed by a role that only one can hold."""
        for side, statement in zip((new, old), self.statements, strict=True):
            after = statement.terms[side[-1].place + 1 :][:3]
            if side[0].place or not after or after[0].in_subject:
                return False
            if side[0].word.endswith("s") and not after[0].word.endswith("s"):  # A plural.
                return False
            is_the = re.search(r"\bis (the|our|now)\b", " ".join(statement.words[:4]))
            verb = after[0].sense.stem
            if not is_the and (verb not in _ROLES or after[0].lead == "are"):
                return False
            if verb == "run" and not (len(after) > 1 and after[1].lead == after[0].lead):
                return False
        return True

    def _closeness(self) -> float:
        """The share of the two texts that is common, or 0 if it is too little."""
        new = _unshared_weight(self.new, {pair.new.clause for pair in self.pairs})
        old = _unshared_weight(self.old, {pair.old.clause for pair in self.pairs})
        less, more = sorted((new, old))
        both = any(map(is_topic, self.new)) and any(map(is_topic, self.old))
        shared = self.shared + 0.6 * min(len(self.changes), 2)
        unpaired = len(self.new) + len(self.old) + sum(map(len, self.repeats))
        if unpaired > 1.5 * (len(self.pairs) + len(self.changes)) and less:
            return 0
        # One word more is a way of speaking; each further one is another thing said.
        extra = 0.55 * (more - less) + 0.65 * max(0, more - less - 1.3)
        if shared < 0.7 + (1.9 if both else 0.8) * less + extra:
            return 0
        return shared / (shared + (less + more) / 2 + 0.4 * len(self.changes))

    def _differ_in_subject(self) -> bool:
        if any(map(self._names_another_subject, self.pairs)) or self._changes_name_subjects():
            return True
        new = [term for term in self.new if is_topic(term)]
        old = [term for term in self.old if is_topic(term)]
        nouns = min(sum(term.kind >= Kind.NOUN for term in side) for side in (new, old))
        if nouns + bool(self.changes) >= 2 or (
            nouns and min(len(new), len(old)) >= 2 and self.shared < 5
        ):
            return True
        if any(self._compete(one, other) for one in new for other in old):
            return True
        # A light word is a topic too where it tells one thing from another: the `team` plan.
        return any(
            one.in_subject
            and other.in_subject
            and (is_topic(one) or is_topic(other))
            and (head := _head(one, self.statements[0]))
            and head == _head(other, self.statements[1])
            for one in self.new
            for other in self.old
        )

    def _names_another_subject(self, pair: Pair) -> bool:
        """`public repos` and `private repos` are two subjects, though the words are opposites."""
        new, old, opposed = pair
        describes = new.kind in (Kind.QUALITY, Kind.BOUND) or new.word.endswith("ed")
        describes &= " " not in new.word
        return opposed and describes and new.in_subject and old.in_subject and "only" not in new.key

    def _changes_name_subjects(self) -> bool:
        names = [(new, old) for new, old in self.changes if new[0].kind != Kind.NUMBER]
        for new, old in names:
            if new[0].in_subject and old[0].in_subject:
                if _head(new[0], self.statements[0]).startswith("team#") and len(self.changes) == 1:
                    continue
                alone = len(self.changes) == 1
                required = new[0].sense.family and new[0].place == 0 and self.shared >= 1.75
                if not (alone and (self._has_role(new, old) or (required and not self._numbers()))):
                    return True
            elif new[0].lead == old[0].lead and new[0].lead in ("for", "of"):
                return True
        if any(
            new[0].in_subject and old[0].in_subject and not new[0].place
            for new, old in self.changes
        ) and (self.new and self.old and any(map(is_topic, self.new + self.old))):
            return True
        places = sorted(new[0].place for new, _ in self.changes)
        if len(places) < 2 or places[-1] - places[0] < len(places):
            return False
        in_subject = any(new[0].in_subject and old[0].in_subject for new, old in self.changes)
        return (bool(names) or in_subject) and self.shared < 2 * len(places)

    def _numbers(self) -> bool:
        return any(pair.new.kind == Kind.NUMBER for pair in self.pairs)

    def _compete(self, new: Term, old: Term) -> bool:
        """Whether two leftovers fill one place with different things."""
        if new.sense.family.startswith("scope") and new.sense.family == old.sense.family:
            return True
        if new.in_subject and old.in_subject:
            return True
        if new.kind >= Kind.NAME and old.kind >= Kind.NAME:
            return True
        one, other = neighbours(new, self.statements[0]), neighbours(old, self.statements[1])
        if one == other:
            return True
        nouns = new.kind >= Kind.NOUN and old.kind >= Kind.NOUN
        return nouns and any(a == b != "" for a, b in zip(one, other, strict=True))


def _name_run(term: Term, leftovers: list[Term]) -> list[Term]:
    """`term` and the rest of a name in several words, such as `Cloud Run`."""
    run = [term]
    for other in leftovers:
        follows = other.place == run[-1].place + 1 and other.joined
        if follows and term.kind == Kind.NAME and other.word[0].isupper():
            run.append(other)
    return run


def _head(term: Term, statement: Statement) -> str:
    """The noun in the subject that `term` describes."""
    after = statement.terms[term.place + 1 : term.place + 2]
    return after[0].key if after and after[0].joined and after[0].in_subject else ""
