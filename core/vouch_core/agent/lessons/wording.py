"""The tests that a sentence of a chat must pass to be a claim, each told from its words."""

import re


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_FEWEST_WORDS, _MOST_WORDS = 5, 35
# Code, and languages without spaces, count as few words.
_MOST_CHARACTERS = 280
_CODE = re.compile(r"`[^`]*`")
_CITATION = re.compile(r"\.\w+:\d|^`[0-9a-f]{7,40}`")
_ORDINARY_OPENING = re.compile(r"(?:the|an?|every|each|all|always|never|use|run|do|don't|when) ")
_LEANS_ON_CONTEXT = any_of(
    # It opens as a continuation, or soon has a pronoun.
    r"^(?:its|that|their|there|both|everything|nothing|n?either|otherwise|instead|then|so|but|and"
    r"|or|yes|not|same|which|because|since|option|step|next|another|plus)\b",
    r"^(?:\S*[^\s,;] ){0,3}(?:it|they|them|that)\b|\b(?:to|in|of|for|from|do|like|with) that\b",
    # It points. After a semicolon, "this" means what went before it.
    r"^[^;]*\b(?:this|these|those)\b(?! (?:repo|project|codebase|machine|environment))",
    r"\b(?:above|below|earlier|such(?! as)|the (?:latter|former|rest|two|three|following))\b",
    r"\b(?:lines? |L)\d+|\.\w+:\d+|#\d+|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b|§|\[Image",
    r"\b(?:phase|step|rule|section|wave|PR|story|epic|task) \d",
    # It goes on in the next line.
    r"\b(?:the|an?|and|or|but|of|with|your|my|always|never)\.?$",
    # It is about the present moment.
    r"\b(?:now(?! on)|currently|yet|already|today|still|anyway|was|were)\b",
    r"\bdid(?:n't)?\b(?!(?: not)? ask)",
)


def stands_alone(text: str) -> bool:
    """Whether a text is one short, whole statement that needs nothing from the chat."""
    words = prose(text)
    is_long = len(words.split()) > _MOST_WORDS or len(text) > _MOST_CHARACTERS
    if is_long or text.endswith((":", "?", "…", ",")):
        return False
    if "`" in words or words.count('"') % 2 or words.count("(") != words.count(")"):
        return False
    return bool(re.match(r"[^\W\d]|[`.]", text)) and not _LEANS_ON_CONTEXT.search(words)


def is_statement(text: str) -> bool:
    """An order may have two words, but what an agent says in so few is a label."""
    return len(prose(text).split()) >= _FEWEST_WORDS and stands_alone(text)


def prose(text: str) -> str:
    """Put one letter for each piece of code, unless it cites a line or a commit."""
    text = text.replace("\u2019", "'")
    return _CODE.sub(lambda code: code[0] if _CITATION.search(code[0]) else "X", text)


def as_sentence(text: str) -> str:
    """End a text with a stop, and capitalise its first word if that is surely no name."""
    if _ORDINARY_OPENING.match(text):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "!")) else f"{text}."
