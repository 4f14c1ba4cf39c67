"""Whether two statements about one matter have opposite senses."""

from vouch_core.kb.triage.wording.alignment import Pair
from vouch_core.kb.triage.wording.lexicon import Kind, stem
from vouch_core.kb.triage.wording.statement import Statement, Term

# Verbs that read the same both ways round.
_MUTUAL = ("talk#", "same#", "combine#", "share#", "support#")
_MODAL = ("allow#", "require#")
# Words that deny a sentence where the other has no verb to set against them.
_ENDINGS = frozenset(
    map(stem, ("stop", "drop", "break", "remove", "abandon", "error", "fail", "cease", "quit"))
)


def opposition(new: Statement, old: Statement, pairs: list[Pair], leftovers: list[Term]) -> str:
    """What makes the senses opposite, or nothing. Two reversals cancel."""
    for pair in pairs:
        if pair.new.displaced != pair.old.displaced and pair.new.weight >= 0.8:
            if pair.new.clause in new.denied or pair.old.clause in old.denied:
                return ""
            return f"one turns down {pair.new.word}, the other asks for it"
    reasons = [f"{pair.old.word} → {pair.new.word}" for pair in pairs if pair.opposed]
    denial = _denial(new, old, pairs)
    # `B is not before A` agrees with `A is before B`; `B does not call A` repeats nothing.
    ordered = any(pair.new.kind == Kind.ORDER or pair.new.lead == "than" for pair in pairs)
    if swap := _swap(new, old, pairs) if ordered or not denial else "":
        reasons.append(swap)
    if reasons:
        # A denial cancels an opposite only within its own clause.
        apart = not swap and not any(
            pair.opposed and (pair.new.clause in new.denied or pair.old.clause in old.denied)
            for pair in pairs
        )
        return reasons[0] if (len(reasons) + bool(denial and not apart)) % 2 else ""
    now, before = ([term for term in leftovers if term in side.terms] for side in (new, old))
    if denial:
        return "" if _undoes_denial(now, new) or _undoes_denial(before, old) else denial
    for mine, statement, theirs in ((now, new, before), (before, old, now)):
        if not any(term.kind == Kind.VERB and not term.key.startswith(_MODAL) for term in theirs):
            for term in mine:
                ends = term.sense.stem in _ENDINGS or term.key.startswith("delete#")
                if ends and _is_said(term, statement):
                    return f"only one says {term.word}"
    return ""


def _is_said(term: Term, statement: Statement) -> bool:
    """Whether `term` is part of what is said, not of a name such as `failed jobs`."""
    after = [other.word for other in statement.terms[term.place + 1 :][:1] if other.joined]
    if term.in_subject or (after and after[0].endswith("ly")):
        return False
    return not after or after[0].endswith("ing") or term.word.endswith("s")


def _undoes_denial(leftovers: list[Term], statement: Statement) -> bool:
    """`Nothing over 5 MB` is `5 MB`, `if it is unset` is `without it`, and so on."""
    return any(
        term.clause in statement.denied
        if term.kind == Kind.BOUND
        else (
            term.sense.stem in _ENDINGS
            and term.clause not in statement.denied
            and _is_said(term, statement)
        )
        or (term.word.lower().startswith(("unset", "undefined", "silent")))
        for term in leftovers
    )


def _denial(new: Statement, old: Statement, pairs: list[Pair]) -> str:
    if not new.denied and not old.denied:
        return ""
    denied_now = {p.new.clause for p in pairs if p.new.clause in new.denied}
    denied_before = {p.old.clause for p in pairs if p.old.clause in old.denied}
    flips = {
        pair.new.clause in new.denied
        for pair in pairs
        if pair.new.weight >= 0.8
        and (pair.new.clause in new.denied) != (pair.old.clause in old.denied)
    }
    if len(flips) == 2 and _same_clauses(pairs):
        return "each denies what the other says"
    # A clause such as `so avoid it` denies the rest of its sentence.
    now = len(denied_now | _bare_denials(new))
    before = len(denied_before | _bare_denials(old))
    if now == before or (now and before and not (flips and _same_clauses(pairs))):
        return ""
    return "this one denies it" if now > before else "that one denies it"


def _bare_denials(statement: Statement) -> frozenset[int]:
    return statement.denied - {
        term.clause
        for term in statement.terms
        if term.kind >= Kind.QUALITY or (term.kind == Kind.VERB and not term.sense.negates)
    }


def _same_clauses(pairs: list[Pair]) -> bool:
    """Whether both texts divide the shared terms into clauses in the same way."""
    links = {(pair.new.clause, pair.old.clause) for pair in pairs if pair.new.weight >= 0.8}
    return len(links) == len({new for new, _ in links}) == len({old for _, old in links})


def _swap(new: Statement, old: Statement, pairs: list[Pair]) -> str:
    """Find two things that trade places around a word with a direction, as in `A calls B`."""
    things = [pair for pair in pairs if pair.new.weight >= 0.8]
    places = [pair.old.place for pair in things]
    if places == sorted(places) and not any(pair.new.lead != pair.old.lead for pair in things):
        return ""
    for one, other in (("from", "to"), ("from", "into")):
        there = [p for p in things if (p.new.lead, p.old.lead) == (one, other)]
        back = [p for p in things if (p.new.lead, p.old.lead) == (other, one)]
        if there and back:
            return _traded(there[0], back[0])
    for pivot in pairs:
        if pivot.new.kind > Kind.NOUN or pivot.new.key.startswith(_MUTUAL):
            continue
        now, before = _object(pivot.new, new), _object(pivot.old, old)
        if not now or not before:
            continue
        rest = [pair for pair in things if pair is not pivot]
        went = [pair for pair in rest if pair.new in now and pair.old not in before]
        came = [pair for pair in rest if pair.old in before and pair.new not in now]
        went, came = ([p for p in side if p.new.kind != Kind.NUMBER] for side in (went, came))
        if went and came and (pivot.new.kind == Kind.ORDER or _are_agents(went, came, pivot)):
            return _traded(went[0], came[0])
    return ""


def _are_agents(went: list[Pair], came: list[Pair], pivot: Pair) -> bool:
    """Whether what left each object became the doer of the verb."""
    return all(
        any((term.in_subject and term.place < verb.place) or term.lead == "by" for term in terms)
        for terms, verb in (
            ([pair.old for pair in went], pivot.old),
            ([pair.new for pair in came], pivot.new),
        )
    )


def _object(pivot: Term, statement: Statement) -> list[Term]:
    """The terms that `pivot` acts on, or none if it has no direction here."""
    after = statement.terms[pivot.place + 1 :]
    if not after:
        return []
    lead = after[0].lead
    if pivot.kind != Kind.ORDER:
        if lead == "by":
            return [term for term in statement.terms[: pivot.place] if term.in_subject]
        is_verb = pivot.place and statement.terms[pivot.place - 1].in_subject
        passive = pivot.lead in ("is", "are", "be", "was", "were") and not pivot.word.endswith(
            "ing"
        )
        if lead != "than" and (pivot.in_subject or not is_verb or passive):
            return []
    phrase = [after[0]]
    for term in after[1:]:
        if not term.joined:
            break
        phrase.append(term)
    return phrase


def _traded(one: Pair, other: Pair) -> str:
    return f"{one.new.word} and {other.new.word} trade places"
