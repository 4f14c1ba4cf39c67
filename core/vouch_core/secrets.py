"""Find and mask credentials.

This runs in the per-call hook, so a pattern is compiled only once one of its cheap substrings has
been seen. Every repeat is bounded, or possessive and anchored at the start of a word, so time is
linear in the text.
"""

import re
from collections import namedtuple
from collections.abc import Callable, Iterator

TYPE_CHECKING = False  # Importing `typing` would cost the hook more than all the rest.
if TYPE_CHECKING:
    from typing import NamedTuple

    class Secret(NamedTuple):
        kind: str
        start: int
        end: int

else:
    Secret = namedtuple("Secret", "kind start end")

MASK = "[redacted-secret]"

# Tokens that name their issuer: kind, lower-case substrings, pattern.
_ISSUED = (
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{20,}+(?:[_.][\w-]{9,}+)*"),
    ("GitHub token", "github_pat_", r"github_pat_(?=[a-z_]{0,80}[A-Z\d]|[a-z]{20})\w{20,}+"),
    ("GitLab token", "glpat- glrt- gldt- glptt-", r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}+(?:\.\w++)*"),
    ("API key", "sk-", r"sk-(?=(?:[\w]{1,19}[-_]){0,6}[A-Za-z0-9]{16}|ant-|proj-)[\w-]{20,}+"),
    ("API key", "gsk_ xai- pplx- r8_ hf_", r"(?:gsk_|xai-|pplx-|r8_|hf_)[A-Za-z0-9]{30,}+"),
    ("API key", "cpk_ lin_api_ ntn_ sbp_", r"(?:cpk|lin_api|ntn|sbp)_[A-Za-z0-9]{30}[\w.]*+"),
    ("API key", "dapi pmak- atatt", r"(?:dapi[a-f\d]{32}|PMAK-[a-f\d]{24}|ATATT3\w)[\w=-]*+"),
    ("Stripe key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}+"),
    ("Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-(?=\d|\w{10})[\w-]{10,}+"),
    ("AWS access key", "akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("Google key", "aiza ya29. gocspx-", r"(?:AIza|ya29\.|GOCSPX-)[\w-]{28,}+"),
    ("registry token", "npm_ pypi-ag", r"(?:npm_[A-Za-z0-9]{30}|pypi-Ag[\w-]{30})[\w-]*+"),
    ("registry token", "dckr_pat_ rubygems_", r"(?:dckr_pat_[\w-]{20,}+|rubygems_[a-f\d]{48})"),
    ("cloud token", "_v1_ shpat_ shpss_", r"(?:do[opr]_v1|shpat|shpss)_[a-f\d]{32,}+"),
    ("cloud token", "hvs. glsa_ tskey-", r"(?:hvs\.|glsa_|tskey-)[\w-]{24,}+"),
    ("SendGrid key", "sg.", r"SG\.[\w-]{16,32}\.[\w-]{30,}+"),
    ("Telegram token", ":aa", r"(?:bot)?\d{8,10}:AA[\w-]{30,}+"),
    ("signed web token", "eyj", r"(?<![-_])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+"),
    ("private key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+"),
    ("wallet key", "prv", r"[xyzt]prv[1-9A-HJ-NP-Za-km-z]{100,}+"),
)

_VALUE = r"""(?:\\?"(?P<double>[^"\n]{1,4096}?)\\?"|'(?P<single>[^'\n]{1,4096}+)'|["'`]?(?P<bare>[^\s"'`&;]++))"""  # noqa: E501
_NAMES = (
    r"pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|auth|(?<![a-z])pat"
    r"|(?:api|access|account|app|auth|client|deploy|encryption|license|master|private|priv"
    r"|secret|service|session|signing|storage|subscription)[ _.-]?key|_key"
)
_NAME_HINTS = "pass pwd secret token credential auth key _pat"
_PLACEHOLDER = (
    r"(?i)^[$<{%\[(*@]\W*+[a-z_ .:/-]*+\W*$|^\$[{(]|^\$[a-z_]\w*$|^\{\{|^<.*>$|^\W*$"
    r"|xxxx|\*\*\*|\.\.\.|…"
    r"|^(?:your|my|some|the)[-_ ]?(?:[a-z]+[-_ ])*(?:pass|secret|token|key|api)[a-z_-]*$|[-_]here$"
    r"|redacted|placeholder|change[-_]?(?:me|it)|^(?:example|dummy|fake|sample|test)[a-z_-]*$"
    r"|^(?:pass(?:word|wd)?|pwd|pw|secret|token|x-oauth-basic|true|false|yes|no|on|off|none|null"
    r"|nil|unset|empty|required|optional|string|str|todo|tbd)$"
)
# Code, a path, a variable's name, a version or a digest, rather than a value.
_REFERENCE = (
    r"[\w.]*[(\[].*|[A-Za-z_]+\d?(?:(?:\.|::|->)[A-Za-z_]+\d?)+|[A-Z]+\d*(?:_[A-Z]+\d*)+"
    r"|(?:~|\.{0,2})/[a-z_.][\w.-]*(?:/[\w.-]+)*/?|[\w./-]+\.[a-z]{2,4}|\w+://.*|v?\d+(?:[.-]\d+)+"
    r"|(?i:sha\d+|md5|arn)[:-].*"
)
_NOT_WALLET = r"hash|digest|sha-?\d|keccak|checksum|commit|\btx|transaction|public|pubkey|cache"
_NOT_SEED_WORDS = {"the", "and", "are", "for", "not", "with", "should", "from", "was", "has"}


def find(text: str) -> list[Secret]:
    """The credentials in `text`, in order and not overlapping."""
    lowered = text.lower()
    if not any(map(lowered.__contains__, _ALL_HINTS)):
        return []
    found = [
        Secret(kind, *match.span())
        for kind, hints, pattern in _ISSUED
        if _mentions(lowered, hints)
        for match in re.finditer(rf"(?:(?<![A-Za-z0-9])|(?<=\\n)|(?<=%3D))(?:{pattern})", text)
        if not re.search(r"(?i)[-_](?:x{8,}|your[a-z_-]*)$", match[0][-200:])
    ]
    for kind, hints, pattern, accept in _PLACED:
        if _mentions(lowered, hints):
            found += (Secret(kind, *span) for span in _values(pattern, text, accept))
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return merged


def mask(text: str) -> str:
    """`text` with each credential replaced by `MASK`."""
    kept, position = [], 0
    for secret in find(text):
        kept.append(text[position : secret.start])
        position = secret.end
    return MASK.join([*kept, text[position:]])


def mask_bytes(data: bytes) -> bytes:
    """`mask`, for content that need not be UTF-8. All other bytes stay as they are."""
    return mask(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _mentions(lowered: str, hints: str) -> bool:
    return any(map(lowered.__contains__, hints.split(" ")))


def _values(
    pattern: str, text: str, accept: Callable[[str, re.Match[str]], bool]
) -> Iterator[tuple[int, int]]:
    """The spans of the accepted values. A pattern's value is its last named group."""
    search, position = re.compile(pattern).search, 0
    while match := search(text, position):
        start, end = match.span(match.lastgroup or 0)
        if match.lastgroup == "bare":
            end = start + len(text[start:end].rstrip(".,:)]}\\"))
        value = text[start : min(end, start + 200)]
        if not re.search(_PLACEHOLDER, value) and accept(value, match):
            yield start, end
            position = match.end()
        else:
            # A harmless value can hold the next name, as in `auth: token=...`.
            position = max(match.start() + 1, start, match.end() - 200)


def _always(value: str, match: re.Match[str]) -> bool:
    return True


def _is_random(value: str, match: re.Match[str], shortest: int = 12) -> bool:
    """Whether a value looks made up by a machine or as a password, rather than like words."""
    if len(value) < shortest or " " in value or re.fullmatch(_REFERENCE, value):
        return False
    if re.fullmatch(r"(?:[A-Za-z]?[a-z]*\d{0,3}[-_/:.])+[A-Za-z]?[a-z]*\d{0,3}", value):
        return False
    if re.search(r"[\d!#%^*@]", value):
        return bool(re.search("[A-Za-z]", value))
    return len(re.findall("[a-z][A-Z]", value)) * 5 >= len(value) >= 16


def _is_password(value: str, match: re.Match[str]) -> bool:
    if re.fullmatch(r"(?i)(?:argon|pbkdf|sha|md|aes|base|utf|oauth|ed|x)-?\d+\w{0,2}", value):
        return False
    return _is_random(value, match, 6) or bool(re.fullmatch(r"(?:[a-z]+[-_])+[a-z]*\d+", value))


def _is_assigned(value: str, match: re.Match[str]) -> bool:
    name, suffix, sign = match["name"], match["suffix"], match["sign"]
    before = match.string[max(0, match.start() - 24) : match.start()]
    if re.search(
        r"(?i)(?:public|pub|cache|primary|foreign|sort|partition|idempotency|page|next|ssh_host)"
        r"[_.-]?$|(?:by|com|sur)$",
        before,
    ) or re.search(
        r"(?i)file|path|dir|ur[il]|name|id$|hash|sha|digest|type|addr|contract|env|var|algo",
        suffix,
    ):
        return False
    if re.fullmatch(r"0x[0-9a-fA-F]{40}", value):  # A token's contract address.
        return False
    lowered = name.lower()
    is_password = lowered.startswith(("passw", "passp")) or (
        lowered in ("pass", "pwd") and before[-1:] in ("_", ";")
    )
    if (lowered == "pass" and not is_password) or re.match(r"[A-Za-z_]{1,20}=[^=]", value):
        return False
    if suffix or not (is_password or lowered.endswith(("secret", "token", "key"))):
        return _is_random(value, match)
    if re.fullmatch(_REFERENCE, value) or lowered == "_key":
        return _is_random(value, match, 16)
    in_shell = sign == "=" and (name.isupper() or before.endswith(("-", ";", "?", "&")))
    if is_password:
        # `password: x` is a setting only where it has the line to itself; otherwise it is prose.
        alone = sign[0] == ":" and re.search(r"(?:^|\n)[ \t-]*[\w.]*$", before)
        alone = alone and match.string[match.end() : match.end() + 1] in ("", "\r", "\n")
        literal = in_shell or alone or match.lastgroup != "bare"
        return (bool(literal) and len(value) >= 4) or _is_password(value, match)
    if in_shell and name.isupper() and len(value) >= 8 and not value.isdigit():
        return True
    return _is_random(value, match, 8 if in_shell or match.lastgroup != "bare" else 12)


def _is_flag_value(value: str, match: re.Match[str]) -> bool:
    if "pass" in match["name"] and match.lastgroup != "bare":
        return True
    return value[0] != "-" and _is_password(value, match)


def _is_stated(value: str, match: re.Match[str]) -> bool:
    if re.search(_NOT_WALLET + "|finger|\\bid\\b", match["between"].lower()):
        return False
    if match["name"].lower().startswith("pass"):
        return _is_password(value, match)
    is_hash = re.fullmatch(r"(?:0x)?[0-9a-f]{40}|[0-9a-f]{64}", value)
    if is_hash and (value.startswith("0x") or match["between"].strip() not in ("", "is")):
        return False
    return _is_random(value, match, 16)


def _is_wallet_key(value: str, match: re.Match[str]) -> bool:
    """Such a key has the shape of a digest, so the nearest label before it decides."""
    before = match.string[max(0, match.start() - 80) : match.start()].lower()
    before = re.split(r"\. |\n\n", before)[-1]
    labels = re.findall(
        rf"({_NOT_WALLET})(?:[ _-]?key)?|priv|secret|(?<![a-z])(?:key|pk|seed|wif)\b",
        before,
    )
    return not labels[-1] if labels else "wallet" in before or "signer" in before


def _is_seed_phrase(value: str, match: re.Match[str]) -> bool:
    return _NOT_SEED_WORDS.isdisjoint(value.split()[:12])


# Values that their place gives away: kind, lower-case substrings, pattern, test of the value.
_PLACED: tuple[tuple[str, str, str, Callable[[str, re.Match[str]], bool]], ...] = (
    (
        "private key",
        "-----begin",
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:\s|\\[rn])++(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,200}+){0,4}"
        r"(?:(?:(?:\s|\\[rn])*+[A-Za-z0-9+/=.]++){1,999}+"
        r"(?:\s|\\[rn])*+-----END [A-Z0-9 ]{1,40}-----"
        r"|(?:(?:\s|\\[rn])*+[A-Za-z0-9+/=]{16,}+)++)",
        _always,
    ),
    (
        "wallet key",
        "key priv secret wallet signer seed pk wif",
        r"(?<![A-Za-z0-9])(?:(?:0x)?[0-9a-fA-F]{64}|[5KL][1-9A-HJ-NP-Za-km-z]{50,51}"
        r"|[1-9A-HJ-NP-Za-km-z]{87,88})(?![A-Za-z0-9])|\[(?:\d{1,3}, ?){63}\d{1,3}\]",
        _is_wallet_key,
    ),
    (
        "wallet seed phrase",
        "mnemonic seed recovery",
        r"(?i:mnemonic|seed|recovery[ _-](?:phrase|words))(?:[^\n:=]{0,40}?(?:[:=]| is| are))?"
        r"(?:[ _-]phrase)?[\s\"'`:]{1,4}(?P<words>[a-z]{3,8}(?: [a-z]{3,8}\b){11,23})",
        _is_seed_phrase,
    ),
    (
        "password in a URL",
        "://",
        r"://[^\s/:@\"']{0,200}+:(?P<value>[^\s/\"']{1,200})@[\w\[]",
        _always,
    ),
    ("token in a URL", "://", r"://(?P<value>[\w-]{20,200}+)(?::[\w-]{0,20})?@\w", _is_random),
    (
        "token in a URL",
        "sig= signature= key= code=",
        r"(?i)[?&](?:sig|(?:x-amz-|x-goog-)?signature|key|code)=(?P<value>[\w%+/=.-]{16,}+)",
        _is_random,
    ),
    (
        "webhook URL",
        "hooks.slack.com /api/webhooks/",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<value>[\w/-]{24,}+)",
        _always,
    ),
    (
        "authorization header",
        "authorization",
        r"(?i)authorization[\"']?[:=] ?[\"']?(?:(?:bearer|basic|token|bot|apikey) )?"
        r"(?P<value>[\w.~+/=:-]{6,}+)",
        lambda value, match: value.endswith("=") or _is_random(value, match, 6) or len(value) > 23,
    ),
    ("bearer token", "bearer", r"(?i)bearer +(?P<value>[\w.~+/=-]{12,}+)", _is_random),
    (
        "cookie",
        "cookie",
        r"(?i)cookie(?:: ?| [\"']?)"
        r"(?P<value>[\w.-]{1,80}+=[^\s\"';]{8,}+(?:; ?[\w.-]++=[^\s\"';]++)*+)",
        _always,
    ),
    (
        "credential",
        _NAME_HINTS,
        rf"(?P<name>(?i:{_NAMES}))(?P<suffix>(?:[_-][A-Za-z0-9]{{1,12}}){{0,2}})(?:\\?[\"'])?\]?"
        rf"(?P<sign>[ \t]{{0,20}}(?::=|=>|=(?!=)|:(?!:))[ \t]{{0,20}}|>){_VALUE}",
        _is_assigned,
    ),
    (
        "credential",
        _NAME_HINTS,
        rf"(?:--[a-z-]{{0,20}}?|_)(?P<name>(?i:{_NAMES})) +{_VALUE}",
        _is_flag_value,
    ),
    (
        "credential",
        "pass secret token key",
        r"(?i)\b(?P<name>pass(?:word|phrase)|secret|token"
        r"|(?:api|access|secret|license|signing) key)"
        r"(?P<between>(?: (?:for|of|on|to) [^\n:=]{1,40}?)?(?: is| was|:)(?: now| set to)?|) "
        + _VALUE,
        _is_stated,
    ),
    (
        "password",
        "curl",
        r"\s(?:-u ?|--(?:proxy-)?user[ =])[\"']?[^\s:\"']{0,100}+:(?P<value>[^\s\"']{3,}+)",
        lambda value, match: not value.isdigit(),
    ),
    (
        "password",
        "mysql mariadb sshpass login redis-cli mongo",
        r"(?:\b(?:mysql|mariadb)[^\n|;&]{0,200}? -p|\bsshpass -p ?|\bredis-cli[^\n|;&]{0,200}? -a "
        r"|\b(?:(?:docker|podman|registry|az|oc) login|mongo(?:sh|dump)? )[^\n|;&]{0,200}?-p )"
        + _VALUE,
        _always,
    ),
    (
        "password",
        "--password-stdin --with-token sudo",
        r"\b(?:echo|printf)(?: -n)? [\"']?(?P<value>[^\s\"'|]{4,200}+)[\"']? ?\|"
        r"[^\n|]{0,200}?(?:--password-stdin|--with-token|sudo -S)",
        _always,
    ),
    ("password", "identified", r"(?i)identified by '(?P<value>[^'\n]{1,200}+)'", _always),
    ("credential", "secret", rf"\bgh secret set \w{{1,80}} (?:-b|--body)[ =]{_VALUE}", _always),
)
_ALL_HINTS = {hint for rule in _ISSUED + _PLACED for hint in rule[1].split(" ")}


def hide(key: str, text: str) -> str:
    """`text` without one known key, whatever its form."""
    # Local servers take placeholders such as "x" for a key; hiding those would mangle plain text.
    key = key.strip()
    return text.replace(key, "<key>") if len(key) >= 8 else text
