"""What the comparison asks of a term."""

from vouch_core.kb.triage.wording.lexicon import Kind
from vouch_core.kb.triage.wording.statement import Statement, Term

VALUE_LEADS = frozenset(
    ["in", "into", "on", "at", "to", "with", "via", "through", "by", "as", "against", "behind"]
)


def weight_of(terms: list[Term]) -> float:
    return sum([term.weight for term in terms])


def quote(terms: list[Term]) -> str:
    return " ".join(term.word for term in terms[:6])


def is_value(term: Term) -> bool:
    return (
        term.kind >= Kind.NAME and term.word != "one" and term.key not in ("red", "green", "main")
    )


def is_topic(term: Term) -> bool:
    return term.weight >= 0.8


def neighbours(term: Term, statement: Statement) -> tuple[str, str]:
    terms, place = statement.terms, term.place
    before = terms[place - 1].key + term.lead if place else ""
    return before, terms[place + 1].key if place + 1 < len(terms) else ""
