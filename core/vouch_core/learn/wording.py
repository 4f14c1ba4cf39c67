"""Judge an English sentence by its words: does it ask for something, and does it stand alone?"""

import re

from vouch_core.learn.facts import CODE


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})(?!\w)", re.IGNORECASE)


_FIRM = words(
    r"must|required?|requires|mandatory|(?<!can )(?<!could )(?<!we )(always|never|needs? to)"
    r"|(?:^|(?<=[,;:.] )|(?<=please )|(?<=but )|(?<=and ))(do not|don['’]t)|(?<!we )ha(ve|s) to"
    r"|(not|won['’]t|cannot) (be )?(merg|accept|review|welcome|allow)\w*|will be (closed|rejected)"
    r"|will need|to be (merged|accepted)|only accept\w*|will not be \w+ed"
    r"|only if|your responsibility"
)
_ASKED = words(
    r"should|shall|ought|make sure|be sure|ensure|please|remember to|expect(ed|s)?|prefer\w*|try to"
    r"|encouraged?|recommend\w*|we (use|follow|ask|squash|want|like|enforce)|is not necessary"
    r"|good idea|(it is|it['’]s) (best|important)|we['’]d like|forget to|ideally"
    r"|follows? this format"
)
_IMPERATIVE = re.compile(
    r"(?:^|[,:] )(?:first,? |also,? |then )?(add|adhere|avoid|base|check|consider|create|describe"
    r"|discuss|document|explain|file|fix|follow|format|implement|include|keep|limit|link|make"
    r"|mention|name|^no|^only|open (an?|one)|prefix|provide|put|rebase|refer|reference|run|send|set"
    r"|sign|split|squash|start|submit|talk|target|test|update|use|verify|wrap|write) ",
    re.IGNORECASE,
)
# What maintainers hold a change to.
_SUBJECTS = [
    words(pattern)
    for pattern in (
        r"tests?|tested|testing|specs?|coverage",
        r"change ?log|changes\.\w+|news|release notes?|changesets?|upgrading",
        r"document(ation|ed|s)?|docs?|docstrings?|javadoc|readme",
        r"sign(ed)?[- ]?off|dco|cla|contributor license agreement|licen[sc]ed under|copyright",
        r"commits?|squash\w*|rebase\w*|title",
        r"branch(es)?|master|main",
        r"lint\w*|format\w*|style|clippy|rubocop|pre-commit|warnings?|type (hints|annotations)",
        r"ci|green|checks|pass(es|ing)?|approv\w+|merg(e|ed|ing)|accept(ed|ing)",
        r"(an?|the|related|linked|relevant) (issue|ticket)s?|discuss\w*|feature request|talk to us",
        r"ai|llms?|generated|human",
        r"dependenc\w+|backwards?|compatib\w+|breaking|public apis?|semver|deprecat\w+",
    )
]
_CHATTER = words(
    r"thanks?|thank you|welcome to|(is|are) (always |very )?welcome|appreciat\w+|feel free|hesitate"
    r"|afraid|don['’]t worry|happy to|glad|love|sorry|code of conduct|slack|discord|stack overflow"
    r"|be patient|be kind|respectful|(have|any) questions|ideas for|too small|, too!|up to you"
    r"|intellij|eclipse|your (editor|ide)|at this point,|encouraged to submit"
    r"|git (clone|push|add|remote|checkout|fetch|pull|config)|fork (the|this|it)|your fork|clone"
    r"|^(create|open|submit|make|send) (a |the |your )?(new )?"
    r"(pull request|pr|(feature |topic )?branch)\W*$|^(commit|push) (your|to)"
    r"|this (text|comment|template|checklist|section|document|guide|list|file)"
    r"|check(ed)? (the )?box(es)?|put an `?x|for (more|full|details)|^(todo|wip)"
    r"|(^|please |, )(see|read|check out|refer to|visit|(take a )?look at)(?! and follow)"
)
_POINTS_AWAY = words(
    r"(\w+ed|see|click|found|available|documentation|is|are) here|^here|here[.!]$"
    r"|above|below|aforementioned|(the )?previous (step|section)|step \d|as follows|as mentioned"
    r"|described earlier|(most|all|some) of these|that document|(these|both) (steps|ways)"
)
_LEANS_BACK = re.compile(
    r"\(?(this|that|these|those|they|them|it(?!( is|['’]s) (\w+ ){1,4}to )|its|such|but"
    r"|otherwise|and|or|so|then|however|instead|yes|therefore|thus|in (this|that|short|some)"
    r"|if (so|not|it|they|this|that|such|you don['’]t,)|for (example|instance|th\w+ reason)"
    r"|e\.g|both|either"
    r"|to do (so|this|that)|alternatively|the (same|latter|former)|after that|now)"
    r"(?!\w)(?! (project|repo|pull request|pr\b|library|crate))",
    re.IGNORECASE,
)
_EARLY_PRONOUN = re.compile(r"(?:[\w']+ ){1,4}(it|them)\b(?! (is|clear|easy|possible))")
_REFERS = words(r"it|them|they|these|those|one|this(?! (project|repo\w*|pull|pr))")
_STATEMENT = words(
    r"is|are|was|has|have|does|can|cannot|will|uses|needs|runs|fails|lives?|takes|means|wants"
    r"|\w+(?<![su'’])s (a|an|the|in|on|to|from|with|when|if|only|no|every|all|\d+)"
)


def force(text: str) -> int:
    """Say how firmly a text asks for something: 3 for a demand, 2 for a request, or 0."""
    return 3 if _FIRM.search(text) else 2 if _ASKED.search(text) or _IMPERATIVE.search(text) else 0


def subjects(text: str) -> int:
    """Count the usual subjects of a merge bar that a text mentions."""
    return sum(bool(subject.search(text)) for subject in _SUBJECTS)


def is_statement(text: str) -> bool:
    return (length := len(text.split())) > 4 and bool(
        _STATEMENT.search(text) or (length > 9 and "`" in text)
    )


def is_usable(sentence: str) -> bool:
    """Say whether a sentence is whole, and neither small talk nor a pointer to other text."""
    prose = CODE.sub(lambda span: span[0] if span["code"].startswith("git ") else "code", sentence)
    return (
        len(prose) > 8
        and not sentence.endswith((":", "?", ","))
        and not sentence.startswith(("...", "…"))
        and not _CHATTER.search(prose)
        and not _POINTS_AWAY.search(prose)
        and not (re.search(r"\bthe following\b", prose) and ":" not in prose)
    )


def leans_back(sentence: str) -> bool:
    """Say whether a sentence cannot be understood without the one before it."""
    return bool(_LEANS_BACK.match(sentence) or _EARLY_PRONOUN.match(sentence))


def may_refer_back(sentence: str) -> bool:
    return bool(_REFERS.search(sentence))
