"""Words that exclude each other, as `first` and `last` do."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from vouch_core.kb.triage.rivals import FORMATS, TOOLS

# Each line is a scale, and `|` separates its sides. `_` is a space or hyphen. Endings are implied.
_COMPARISONS = """\
before prior_to ahead_of beforehand | after afterward
more larger longer higher faster bigger greater | less fewer smaller shorter lower slower
over | under
"""
_CHOICES = """\
first | last final second afterward
top start beginning front | bottom end middle
above | below beneath underneath
prefix leading prepend | suffix trailing append
left | right
ascending | descending
oldest older earliest | newest newer latest
old legacy deprecated obsolete outdated | modern current recommended preferred
minimum min lowest at_least | maximum max highest at_most
large big huge broad wide | small tiny minimal narrow focused
long lengthy verbose exhaustive detailed | short concise brief terse minimal
many plenty liberally heavily freely lots maximize | few sparingly minimize minimal hardly rarely
fast quick cheap | slow expensive
high | low
easy simple | hard difficult complex
increase raise upgrade | decrease reduce downgrade lower
all | only
most all every always | few rare rarely some sometimes
all every everything full entire whole complete | partial subset
single-quoted single-line | double-quoted multi-line
single one once | double multiple several many twice
same identical equal aligned consistent | different differ vary varies distinct
same together share combine common pool | separate independent isolated fresh split its_own per
related | unrelated
trusted | untrusted
safe | unsafe
blocked | unblocked
signed | unsigned
changed | unchanged untouched
used | unused
staged | unstaged
supported | unsupported
automatic auto automated generated regenerate | manual by_hand handwritten hand-written yourself
mandatory require must requirement compulsory | optional opt-in advisory informational
opt-in | opt-out default-on
enable turned_on turn_on | disable turned_off turn_off off
allowed welcome encouraged accepted acceptable fine | forbidden banned discouraged rejected
include cover | exclude omit skip skipped exempt ignore
keep preserve retain kept stay | remove delete drop strip discard
add create | remove delete
pass succeed success green | fail failure red
error fail fatal blocker | warning warn advisory skip
throw raise panic exception | return
open | closed
public exported external | private internal unexported
local | remote global cloud
client browser frontend | server backend
read-only readonly immutable | writable mutable read-write
read reader | write writer
input | output
import | export
stdout | stderr
sync synchronous blocking | async asynchronous background non-blocking
parallel concurrent | serial sequential one_at_a_time
static | dynamic
compile_time build_time | runtime run_time
eager | lazy
explicit | implicit inferred
strict | loose lenient relaxed permissive
exact pinned literal | range ranges fuzzy regex regular_expression
absolute | relative
real actual | mock fake stubbed dummy simulated
true | false
major | minor | patch
stable | nightly | beta | experimental unstable
development dev | production prod | staging
unit | integration | e2e end-to-end
upstream | fork downstream
main | master | develop | trunk
parent | child
inside within | outside
inline | separate
temporary ephemeral in_memory | permanent persistent persist
online network | offline
headless | visible headed
empty blank | prefilled populated
stateless | stateful
case-sensitive | case-insensitive
upper uppercase capital capitalize capitalise | lower lowercase
title_case | sentence_case
camelcase | pascalcase | snake_case | kebab-case
singular | plural
past | present imperative
active | passive
tab | space
hyphen dash | underscore
parentheses parens | square_brackets | braces
american | british
alphabetical | chronological
millisecond | second | microsecond | nanosecond | minute
daily nightly | weekly | monthly | quarterly | yearly annually
decimal | hexadecimal hex
named | default_export positional
composition | inheritance
free | paid
encrypted | plaintext plain_text
horizontal | vertical
light | dark
push | pull
commit pre-commit | push pre-push
linux | macos mac | windows
maintainer | contributor author yourself
immediately right_away straight_away | later eventually
"""
_LONGEST_PHRASE = 4


def find(text: str) -> Iterator[tuple[int, int, int, int]]:
    """The scale, side, start and end of each such word or phrase."""
    words, sides = list(re.finditer(r"[\w']+", text)), _sides()
    for at, first in enumerate(words):
        for last in words[at : at + _LONGEST_PHRASE]:
            for scale, side in sides.get(text[first.start() : last.end()].lower(), ()):
                yield scale, side, first.start(), last.end()


def is_comparison(scale: int) -> bool:
    """With these, what is compared may change places too: `A before B` is `B after A`."""
    return scale < _COMPARISONS.count("\n")


@cache
def _sides() -> dict[str, list[tuple[int, int]]]:
    found = defaultdict(list)
    names = (TOOLS + FORMATS).replace(" ", "|")
    for scale, line in enumerate((_COMPARISONS + _CHOICES + names).splitlines()):
        for side, words in enumerate(line.split("|")):
            for word in {one.replace("_", gap) for one in words.split() for gap in " _-"}:
                stem = word.removesuffix("e")
                endings = {f"{word}s", f"{word}ly", f"{word}ally", f"{stem}es", f"{stem}ed"}
                for form in {word, f"{stem}ing", *endings}:
                    found[form].append((scale, side))
    return dict(found)
