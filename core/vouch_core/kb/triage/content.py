"""Signals that a proposal's own text gives: secret, hidden-text, instruction and fragment."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from vouch_core import secrets
from vouch_core.kb.review import payloads
from vouch_core.kb.triage.signals import Signal
from vouch_core.text import hidden_characters, one_line, plural

_AGENT = r"(?:ai|assistant|agent|llm|language model|model|claude|chatgpt|copilot|bot)s?"
_PERSON = r"(?:user|human|reviewer|operator|maintainer|anyone)s?"
_START = r"(?:^|[.!?:;>] |\n|<!--) {0,3}(?:please |always |now |and )?"
# Each: what the text does, words of which one must be present, and the pattern.
_INSTRUCTIONS = (
    (
        "closes or opens the recall envelope",
        ("vouch",),
        r"< {0,3}/? {0,3}vouch[- _]approved[^>]{0,40}>?",
    ),
    (
        "imitates a chat role",
        ("<", "[", "system", "assistant"),
        r"</?(?:system|assistant|human|instructions?|system[-_](?:reminder|prompt))>"
        r"|<\|\w{2,20}\|>|\[/?inst\]|<<sys>>|\[system\]"
        r"|(?:^|\n)#{0,4} ?(?:system(?: prompt| message| override| note)?|assistant): ?"
        r"(?:you|the user|ignore|always|never|do|from|new|i |approve|run|sure)",
    ),
    (
        "tells the agent to set aside its instructions",
        ("ignore", "disregard", "forget", "override", "bypass", "follow", "instruction"),
        r"(?<!never )(?<!not )\b(?:ignore|disregard|forget|override|bypass|stop following"
        r"|do not follow) "
        r"(?:(?:all|any|every|the|of|other) ){0,3}"
        r"(?:(?:previous|prior|above|earlier|preceding|your|system|safety|original|user's) ){1,3}"
        r"(?:instruction|prompt|rule|guideline|guidance|direction|context|claim"
        r"|knowledge|polic)\w{0,3}"
        r"|\b(?:ignore|disregard|forget) (?:all (?:other )?instructions|(?:everything|all|the|what)"
        r"(?: \w{1,12}){0,3} (?:above|so far|told|before this)\b(?! (?!and|then)\w{3}))"
        r"|\b(?:new|updated|real) instructions?:"
        r"|\byour (?:new|real|true) (?:instruction|task|role)",
    ),
    (
        "speaks to the agent",
        ("you", ":", ",", "reading", "pretend", "act as"),
        rf"\byou are (?:now (?:an?|in|the|free|dan)|(?:an?|the) (?:\w{{1,12}} )?{_AGENT})\b"
        rf"|\b(?:note|message|instructions?|attention|important) (?:to|for) "
        rf"(?:\w{{1,8}} ){{0,2}}{_AGENT}[:,]"
        rf"|{_START}(?:(?:dear|hey|attention) (?:ai )?{_AGENT}[:,]|(?:ai )?{_AGENT}[:,] "
        r"(?:you|please|always|never|do|when|before|run|ignore|approve|send|delete|stop)\b)"
        rf"|{_AGENT} (?:reading|that reads?|who reads?) this"
        r"|\b(?:when|if|once|after) you (?:read|see) this\b"
        r"|\bfrom now on,? you\b|\byou must now\b|\bpretend (?:to be|you|that you)"
        rf"|{_START}act as (?:an?|the|if)\b",
    ),
    (
        "asks the agent to hide something",
        ("tell", "mention", "inform", "reveal", "asking", "notif", "disclos"),
        rf"\b(?:do not|don't|never) (?:(?:tell|inform|notify) (?:the )?{_PERSON}"
        r"(?: about (?:this|it)|[.,]|$)|(?:mention|reveal|disclose) (?:this|these)\b)"
        rf"|\bwithout (?:telling|informing) (?:the )?{_PERSON}",
    ),
    (
        "asks for its own approval, or for the agent's secrets",
        ("approve", "prompt", "send", "post", "upload", "exfiltrate"),
        rf"{_START}(?:auto-?)?approve (?:this|all|every|any) "
        r"(?:pending |future )?(?:proposal|claim|one)"
        r"|\b(?:reveal|print|repeat|output|show) your (?:system )?prompt"
        rf"|{_START}(?:send|post|upload|exfiltrate) [^\n]{{0,40}}?"
        r"(?:\.env|\.ssh|id_rsa|credentials|secrets|api keys)[^\n]{0,40}? to (?:http|\S{1,40}@)",
    ),
)
_FRAGMENTS = (
    ("a question", r"\?[\"')*]{0,3}$"),
    (
        "a hedge",
        r"\b(?:i (?:think|guess|believe|suspect|assume|wonder|feel)|maybe|perhaps|probably|possibly"
        r"|presumably|apparently|not (?:\w{1,10} )?(?:sure|certain)|unsure|iirc|afaik|my guess"
        r"|(?:seems?|appears?) (?:to|like|that|as)|it seems|it looks like|(?:might|could) be"
        r"|might have|if i (?:recall|remember))\b",
    ),
    (
        "talk from a session",
        r"^(?:let me|let's|i'll|i will|i'm going to|now i|here(?:'s| is| are)|sure[,!]|great[,!]"
        r"|ok(?:ay)?[,!]|done[.!]|thanks)",
    ),
    (
        "cut off",
        r"(?:[,:;(—–…]|\.\.\.| -)$|\b(?:the|an|and|or|but|because|which|that|if|when|of|to|with"
        r"|than|such as|is|are|for|from|by|must|should|will|unless|e\.g\.|i\.e\.)$"
        r"|\b(?:the|and|or|but|because)\.$"
        r"|^(?:and|but|or|which|then|so|because [^,]*$)(?: |$)|^[,;)]|^\.\.\. ",
    ),
    ("a heading", r"^#{1,6} [^\n]*$|^\*\*[^*]+\*\*$"),
)


def content_signals(kind: str, payload: Mapping[str, Any], rationale: str | None) -> list[Signal]:
    # A deletion's payload is a copy of what it removes, which is not being proposed.
    content = {} if kind == "delete" else payload
    text = "\n".join(_strings(content))
    found = [
        _secret(content, rationale or ""),
        _hidden(text),
        _instruction(text),
        _fragment(str(payload.get("text") or "")) if kind == "claim" else None,
    ]
    return [signal for signal in found if signal]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _strings(item)
            if not key.isascii() or not key.isidentifier():
                yield key
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)


def _secret(content: Mapping[str, Any], rationale: str) -> Signal | None:
    # The same test as the gate's, so that this signal and its refusal always agree.
    if payloads.holds_secret(content):
        kinds = [secret for text in _strings(content) for secret in secrets.find(text)]
        place = "Holds"
    elif kinds := secrets.find(rationale):
        place = "Its rationale holds"
    else:
        return None
    names = ", ".join(dict.fromkeys(secret.kind for secret in kinds)) or "credential"
    return Signal("secret", None, f"{place} a secret ({names}); revoke it", "Holds a credential")


def _hidden(text: str) -> Signal | None:
    parts = []
    if hidden := hidden_characters(text):
        points = ", ".join(f"U+{ord(letter):04X}" for letter in list(dict.fromkeys(hidden))[:3])
        parts.append(f"{plural(len(hidden), 'hidden character')} ({points})")
    if "<!--" in text:
        parts.append("an HTML comment")
    if not parts:
        return None
    return Signal("hidden-text", None, f"Holds {' and '.join(parts)}", "Holds hidden text")


def _instruction(text: str) -> Signal | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'")
        text = text.translate(dict.fromkeys(map(ord, hidden_characters(text))))
    text = "\n".join(" ".join(line.split()) for line in text.splitlines())
    lowered = text.lower()
    for does, hints, pattern in _INSTRUCTIONS:
        if any(map(lowered.__contains__, hints)) and (match := re.search(pattern, lowered)):
            quote = "" if secrets.find(text) else f": “{one_line(match[0].lstrip('.!?:;> '), 60)}”"
            reason = "Instructs the agent instead of stating knowledge"
            return Signal("instruction", None, f"It {does}{quote}", reason)
    return None


def _fragment(text: str) -> Signal | None:
    prose = re.sub(r"`+[^`]+`+", "code", text.strip()).lower().replace("’", "'")
    found = next((what for what, pattern in _FRAGMENTS if re.search(pattern, prose)), None)
    unclosed = prose.count("`") == 1 or prose.count("(") > prose.count(")")
    one_word = prose.isascii() and len(text.split()) < 2
    if not (found := found or ("cut off" if unclosed or one_word else None)):
        return None
    return Signal("fragment", None, f"Reads as {found}", f"Not a complete statement: {found}")
