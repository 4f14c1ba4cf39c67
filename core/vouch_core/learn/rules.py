"""Pick from a document the sentences that state a rule or a fact, and that stand alone."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from vouch_core.learn import tools, wording
from vouch_core.learn.facts import Fact, code_in
from vouch_core.learn.prose import Document, Paragraph, sentences

Role = Literal["guide", "template", "notes"]
"""Notes are a document that the user named, so its plain statements count as well as its rules."""

_MOST_CHARACTERS = 420
_SHORT_RULE = 110
_MOST_JOINED = 240

_OF_CHANGES = wording.words(r"pull[- ]requests?|prs?|patch(es)?|contributions?|changes?|code")
_OTHER_SECTIONS = wording.words(
    r"conduct|questions?|support|(report|fil|submitt|open|creat)\w* (an? |new )?(bugs?|issues?)"
    r"|(bug|issue) report\w*|^(issues|bugs)$|security|vulnerabilit\w+|releas(es?|ing)(?! notes?)"
    r"|governance|thanks?|sponsor\w*|donat\w+|financial|collaborators?|maintainers?|triag\w+"
    r"|certificate of origin 1\.1|table of contents|credits|resources|community|asking|publish\w*"
    r"|set ?up|visual studio|vs ?code|intellij|eclipse|editors?|ide|install\w*|from source"
)
_MAINTAINERS_WORK = wording.words(
    r"stale|backport\w*|bount(y|ies)|closing|onboarding|disagree\w*|reviewing|translat\w+"
)
_CHANGE_SECTIONS = wording.words(
    r"pull[- ]requests?|prs?|submit\w*|rules|workflow|commit\w*|change ?log|checklist|guidelines"
    r"|changes|style|formatting|tests?|testing|conventions?|requirements"
)
_BAR_SECTIONS = wording.words(r"pull[- ]requests?|prs?|requirements|checklist|rules")
_TITLES = re.compile(
    r"(how to )?contribut\w+( guide\w*| to .*)?|.*\bnotes?"
    r"|memory|overview|introduction|summary|(the )?rule",
    re.IGNORECASE,
)
_SETUP = wording.words(r"install\w*|(?-i:PATH)|browser|virtual environment|virtualenv")
_CHOICES = wording.words(r"(types?|kind) of|(pr|change) type")
_CONDITION = wording.words(
    r"^(if(?! necessary)|when|for|to|unless|in case)|not|never|don['’]t|avoid|reject\w*|closed?|bad"
)


class _Rule(NamedTuple):
    text: str
    worth: float
    first: Paragraph
    end: int


def facts(document: Document, role: Role) -> Iterator[Fact]:
    wanted = (one for one in document.paragraphs if role == "notes" or _is_about_changes(one))
    found = (rule for one in wanted for rule in _rules(one, role))
    for place, rule in enumerate(found if role == "notes" else _joined(found)):
        context = _context(rule.first, role, document.subject)
        title = f"{document.name}: {context}".rstrip(": ")
        yield Fact(
            context + rule.text,
            document.passage(rule.first.start, rule.end)._replace(title=title),
            document.name,
            # A note says its main point first, and one long note must not crowd out the others.
            rule.worth - min(3 * place, 30) * (role == "notes"),
            "workflow" if role != "notes" or wording.force(rule.text) else "fact",
            gist=rule.text,
            shares_topic=True,
        )


def _is_about_changes(paragraph: Paragraph) -> bool:
    """Leave out boxes to choose among, and sections on bug reports, releases, editors and such."""
    above = (*paragraph.headings[-1:], paragraph.lead)
    if paragraph.checkbox and any(_CHOICES.search(one) or one.endswith("?") for one in above):
        return False
    if any(map(_MAINTAINERS_WORK.search, paragraph.headings)):
        return False
    for heading in reversed(_sections(paragraph)):
        if re.search(r"pull[- ]request|\bPRs?\b", heading, re.IGNORECASE):
            return True
        if _OTHER_SECTIONS.search(heading):
            return bool(re.search(r"\b(CLA|DCO)\b", paragraph.text))
    return True


def _rules(paragraph: Paragraph, role: Role) -> Iterator[_Rule]:
    """Give the sentences that are worth keeping, each with those that it needs or that need it."""
    text, worth, skipped = "", 0.0, ""
    for place, run in enumerate(_runs(paragraph)):
        value = run and _worth(run, paragraph, role, paragraph.checkbox and not place)
        names_command = text and not skipped and "`" in run and len(run) <= _SHORT_RULE
        if not value and not names_command:
            skipped = run
            continue
        # The sentence before often sets the subject.
        room = _MOST_CHARACTERS if wording.may_refer_back(run) else _MOST_JOINED
        if skipped and len(skipped + run) < room:
            run = f"{skipped} {run}"
        if text and len(text + run) > _MOST_CHARACTERS:
            yield _Rule(text, worth, paragraph, paragraph.end)
            text, worth = "", 0.0
        ending = "" if run.endswith((".", "!", ".)", "!)", '."')) else "."
        text, worth, skipped = (
            f"{text} {run.rstrip(';')}{ending}".strip(),
            max(worth, value or 0),
            "",
        )
    if text:
        yield _Rule(text, worth, paragraph, paragraph.end)


def _runs(paragraph: Paragraph) -> list[str]:
    """Join each sentence to the one that it refers to. A run that cannot stand alone is empty."""
    runs: list[str] = []
    broken = not paragraph.checkbox
    for sentence in sentences(re.sub(r" \(see [^()]*\)", "", paragraph.text)):
        usable = wording.is_usable(sentence) and len(sentence) <= _MOST_CHARACTERS
        if not wording.leans_back(sentence) or not (runs or broken):
            runs.append(sentence if usable else "")
            broken = not usable
        elif not broken and usable and len(runs[-1] + sentence) < _MOST_CHARACTERS:
            runs[-1] += f" {sentence}"
        else:
            broken = True
    return runs


def _worth(text: str, paragraph: Paragraph, role: Role, checkbox: bool) -> float:
    """Score a text as `Fact.worth`, or give 0 if it is not worth keeping."""
    length, subjects = len(text.split()), wording.subjects(text)
    subjects += any(map(tools.purpose_of, code_in(text)))
    force = 3 if checkbox else wording.force(text)
    if not force and _completes_lead(paragraph):
        force = 2
    if role == "notes":
        kept = length >= 4 and (force or wording.is_statement(text))
        return 40 + 8 * force + 4 * min(subjects, 2) + 6 * ("`" in text) if kept else 0
    sections = _sections(paragraph)
    in_section = role == "template" or any(map(_CHANGE_SECTIONS.search, sections))
    listed = paragraph.siblings is not None and sections and _BAR_SECTIONS.search(sections[-1])
    if not force and listed and subjects and 3 < length < 25:
        force = 1
    of_changes = bool(_OF_CHANGES.search(text))
    plain_rule = role == "guide" and length > 4 and (in_section or (of_changes and force == 3))
    if not force or length < 2 or not (subjects or checkbox or plain_rule):
        return 0
    if not checkbox and _SETUP.search(text):
        return 0
    worth = 26 + 8 * force + (12 + 3 * min(subjects, 3) if subjects else 0)
    special = bool(_condition(paragraph)) or len(sections) > 2
    return worth + 8 * in_section + 5 * of_changes - 8 * special


def _joined(rules: Iterator[_Rule]) -> Iterator[_Rule]:
    """Make one claim of the short items of a list, so that a checklist leaves room for the rest."""
    for siblings, items in groupby(rules, key=lambda rule: rule.first.siblings):
        held, *rest = items
        for rule in rest:
            short = len(rule.text) <= _SHORT_RULE and len(held.text + rule.text) <= _MOST_JOINED
            if short and siblings is not None:
                worth = max(held.worth, rule.worth) + 1
                held = _Rule(f"{held.text} {rule.text}", worth, held.first, rule.end)
            else:
                yield held
                held = rule
        yield held


def _sections(paragraph: Paragraph) -> tuple[str, ...]:
    """Give the headings that narrow a paragraph's subject, which a document's title does not."""
    return tuple(one for one in paragraph.headings if not _TITLES.fullmatch(one))


def _condition(paragraph: Paragraph) -> str:
    """Give the introduction of an item's list, if the item holds only under it or completes it."""
    lead = paragraph.lead
    needed = _CONDITION.search(lead) or paragraph.text[:1].islower() or _completes_lead(paragraph)
    return lead[:-1] if needed and lead.endswith(":") and len(lead) <= 200 else ""


def _completes_lead(paragraph: Paragraph) -> bool:
    """Say whether an item is a rule only through its list's introduction."""
    lead, asks = paragraph.lead, paragraph.checkbox or wording.force(paragraph.text)
    return lead.endswith(":") and bool(wording.force(lead)) and not asks


def _context(paragraph: Paragraph, role: Role, subject: str) -> str:
    section = next((one for one in reversed(_sections(paragraph)) if 0 < len(one) <= 70), "")
    section = re.sub(r"^(step )?\d+[.:)]? +", "", section, flags=re.IGNORECASE)
    if role == "template":
        label = "Pull request checklist" if paragraph.checkbox else "Pull request template"
    elif role == "guide":
        label = f"Contributing ({section})" if section else "Contributing"
    else:
        label = f"{subject} ({section})" if subject and section else subject or section
    return "".join(f"{part}: " for part in (label, _condition(paragraph)) if part)
