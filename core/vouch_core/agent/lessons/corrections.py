"""Find the standing instructions in what a person typed, such as "no, always use uv".

"Always" and "never" as often describe the feature in hand ("always show the total"), so an
instruction must also be about how to work, unless the person asks for it to be remembered.
"""

from collections.abc import Iterator

from vouch_core.agent.lessons.lesson import Lesson
from vouch_core.agent.lessons.sentences import plain, sentences
from vouch_core.agent.lessons.wording import any_of, stands_alone

# Anything longer is a pasted plan, log or review, whose rules are for that task.
_LONGEST_PROMPT = 600
# A longer one sets out a task, so a rule in it must correct the agent or say that it is to last.
_LONGEST_REMARK = 130

# A project picks one of each kind for good: a package manager, a runner, a checker, a shell.
_TOOL = (
    r"`?(?:p?npm|yarn|bun|deno|uv|pip|poetry|pdm|conda|hatch|tox|nox|mise|gradle|maven"
    r"|bazel|cmake|python3|\.?venv|virtual ?env\w*|pytest|unittest|jest|vitest|[xn]unit|mstest"
    r"|ruff|mypy|pyright|eslint|biome|prettier|powershell|pwsh|zsh|wsl|docker[ -]compose|podman"
    r"|(?<=`)(?:make|just|task))(?![\w-]|\.\w)"
)
_PRACTICE = any_of(
    rf"\b(?:{_TOOL}|docker|git (?:add|stash|reset)|commit\w*|push\w*|merg\w+|rebas\w+|squash\w*"
    r"|branch\w*|PRs?|pull requests?|releases?|deploy\w*|production|CI|tests?|testing|mock\w*"
    r"|lint\w*|(?:re)?builds?|migrations?|dependenc\w+|changelog|docs|documentation|docstrings?"
    r"|type hints|secrets)\b|\.env\b"
)
_DO_NOT = r"(?:do not|don'?t|never)"
_WE = r"(?:we|you|I)"
_WORK = (
    r"(?:use|run|ask|write|edit|touch|modify|import|install|prefer|follow|hard-?code|format"
    r"|add (?:comments|type))\b"
)
_PROJECT = r"(?:this|the|our) (?:repo|repository|project|codebase)"

_FILLER = any_of(
    r"[\u276f\s]*"
    r"(?:(?:no+(?=\W*[,.!:;—-]| (?:use|we|always|never|do|don'?t)\b)|nope|wait|wrong|ok(?:ay)?|yes"
    r"|stop(?! \w+ing)|also|and|but|so|btw|actually|please|pls|again|note|important|thanks|fyi"
    r"|absolutely|just|let'?s)\b[\s,.!:;—\u2013-]*)*"
)
_SIGN_OFF = any_of(
    r"(?<![\s,.!])(?:[\s,.!]|\b(?:please|remember (?:that|this)|(?:and )?try again)\b|[:;]-?[()])+$"
)
_CLAUSE = any_of(rf"^|[,;:]\s+|\s[—\u2013-]\s| and (?={_DO_NOT})")
# What follows holds only in that case, so it is not cut off.
_CONDITION = any_of(r"(?:if|when(?:ever)?|before|after|for|in|on|as|since)\b(?!.*[;:—])")
_LATER = r"from now on|going forward|moving forward|in (?:the )?future|next time|as a rule"
_ASKS_TO_KEEP = any_of(
    r"(?:add|save|put|write|note|update)\b.{0,30}(?:(?:to|in) (?:your )?memory"
    r"|(?:agents|claude)\.md)(?:(?: \w+){0,4} that| and add an? \w+ to|[:,] (?!and|then)| -) ?",
    r"(?:add|create|make) an? (?:\w+ ){0,2}rule (?:\w+ ){0,6}that (?!sh|is |will |says )",
    r"(?:rule|standing orders?|convention|for future reference)[:,] ",
)
_SAYS_LATER = any_of(rf"^(?:{_LATER})[\s,:]+|[\s,]+(?:{_LATER}|ever again)$")
_STANDS_OUT = any_of(r"^no[,.!]|\bremember\b", _LATER, _ASKS_TO_KEEP.pattern, "without my")
_REMINDS = any_of(r"(?:remember|keep in mind|don'?t forget)(?: that| to)?[\s,:]+")

# Among other words it only steers the task. As a whole prompt it asks for nothing else.
_TO_REMEMBER = any_of(r"(?:please )?remember that (?!.* will )(?=(?:\S+ ){3})")

_ORDER = any_of(rf"(?:{_WE} (?:should |must )?)?(?:always |only |{_DO_NOT} )?(?:{_WORK}|make sure)")
# What follows "the" belongs to the task in hand.
_HABIT = any_of(
    rf'{_WORK}(?! the\b(?!.* (?:before|after) \w+ing)| ")', r"(?:answer|reply|respond) in "
)
_BINDS = any_of(rf"\b(?:must|always|only|every|whenever|before|after|not|{_DO_NOT})\b")
_ALWAYS = any_of(
    r"(?:make sure (?:to |that )?)?(?:we |(?:we|you) (?:should|must|need to) )?"
    r"(?:always|never|(?:do not|don'?t) ever) (?!mind|\w+(?:ed|ing|[^s]s)\b|saw|had|got)(?=\S+ \S)"
)
# People say these of a project, and seldom of one task, so they need no "always".
_STANDING = any_of(
    # Which tool to use.
    rf"(?:{_WE} (?:should |must |need to |have to |only )?)?use (?:an? |only )?{_TOOL}",
    r"use the \W?(?:venv|virtual ?env)",
    rf"(?:{_WE}(?:'re|'m| are| am)(?: not)? using|(?:we )?{_DO_NOT} use|stop using) {_TOOL}",
    rf"we(?:'ve| have)? (?:switched|moved|migrated) to {_TOOL}",
    rf"(?:in )?{_PROJECT},? (?:we )?(?:uses?|is using|always|{_DO_NOT})\b",
    rf"(?:we )?(?:use|run) .{{1,40}} (?:in|for|throughout) {_PROJECT}$",
    r"we use (?:\S+ ){1,3}(?:not|instead of|everywhere)\b",
    rf"we (?:{_DO_NOT}|only) (?:use|commit|push|merge|allow) \S+ \S",
    rf"{_WE}(?:'re|'m| are| am) (?:on|using|running on) (?:windows|mac ?os|linux|ubuntu|nixos)\b",
    # What the agent may not do by itself.
    rf"{_DO_NOT} .* (?:without (?:my |asking|permission)|unless (?:I (?:ask|tell|say)|asked|told))",
    rf"{_DO_NOT} add .* I (?:did not|didn'?t) ask for",
    rf"{_DO_NOT} (?:commit|push) (?:directly |straight )?to (?:main|master)\b",
    r"(?:I(?:'ll| will)|let me) (?:just )?(?:run|start) the (?:dev )?(?:server|app) myself",
    rf"{_DO_NOT} (?:run|start) the (?:dev )?server",
    r"(?:we|you) must(?: not|n't) .*\b(?:commit|push|merge)\b",
    # What a contribution needs.
    r"(?:all |every |each )?(?:commits?(?: messages?)?|PRs?|pull requests?|tests|migrations) "
    r"(?:must|needs? an?|(?:should )?(?:always|never)|go (?:in|to))\b",
    r"(?:the )?commit messages (?:should|must)\b",
    rf"(?:avoid|{_DO_NOT}) .* in (?:the )?commit messages?\b",
    r"(?:use|run) .*\bbefore (?:\w+ ){0,2}(?:any|every|each) (?:commit|push|PR|change)",
    r"use (?:the )?conventional commit",
    # House style.
    r"we (?:should )?prefer (?!to\b|the\b|option)\S+ \S",
    rf"(?:no|{_DO_NOT} (?:use|add)|stop using) (?:any )?(?:emoji|inline (?:style|css)"
    r"|magic (?:number|string)|hard.?coded|`?any`? type)",
    rf"{_DO_NOT} hard.?code (?:any|secret|credential|api|colou?r|path|url)",
    rf"{_DO_NOT} (?:suppress|disable|skip|ignore) (?:any )?(?:warnings|tests|lint)",
)
_FOR_THIS_TASK = any_of(
    r"\b(?:this time|that one|there|here|I said|could|I want|I'd like|you will|you \w+ed)\b",
    r"\beach one\b|\bit$|\bthem\b|\w\.\.|\bthe current (?!PR)|\btry\b",
    r"\b(?:both|same|prevent|anything$)\b",
    # A checklist.
    r"(?:, [^,]+){3}",
)


def corrections(prompt: str) -> Iterator[Lesson]:
    if len(prompt) > _LONGEST_PROMPT:
        return
    for sentence in sentences(prompt):
        if len(prompt) > _LONGEST_REMARK and not _STANDS_OUT.search(sentence.text):
            continue
        whole = _trimmed(sentence.text.replace("\u2019", "'"))
        alone = sentence.quote == prompt and _TO_REMEMBER.match(prompt)
        for text in [_trimmed(plain(prompt[alone.end() :]))] if alone else _instructions(whole):
            if stands_alone(text) and not _FOR_THIS_TASK.search(text):
                claim = f"{text[0].upper()}{text[1:]}."
                yield Lesson(claim, sentence.quote, sentence.quote, "correction")
                break


def _instructions(sentence: str) -> Iterator[str]:
    for start in _CLAUSE.finditer(sentence):
        if text := _instruction(_trimmed(sentence[start.end() :])):
            # A request that follows the rule is for now.
            rule = text.partition(", please ")[0]
            yield sentence if start.end() and _CONDITION.match(sentence) else rule


def _instruction(clause: str) -> str | None:
    """Give the instruction in a clause, without the words around it, if it is meant to last."""
    if frame := _ASKS_TO_KEEP.match(clause):
        text = _trimmed(clause[frame.end() :])
        return text if _ORDER.match(text) or _BINDS.search(text) else None
    text = _trimmed(_SAYS_LATER.sub("", clause))
    if text != clause and _ORDER.match(text):
        return text
    if text != clause and _PRACTICE.search(text) and _BINDS.search(text):
        return text
    # A reminder mostly steers the task in hand, so it needs more.
    if frame := _REMINDS.match(text):
        text = _trimmed(text[frame.end() :])
    always = _ALWAYS.match(text)
    if always and (_PRACTICE.search(text) or _HABIT.match(text, always.end())):
        return text
    return text if _STANDING.match(text) else None


def _trimmed(text: str) -> str:
    return _SIGN_OFF.sub("", _FILLER.sub("", text, count=1))
