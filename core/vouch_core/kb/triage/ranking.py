"""Find the few texts that share most words with one text, among any number.

A set of texts is one big integer with a bit for each. Scores are held as bit planes, so counting a
word for every text that has it takes a handful of operations, however common the word is.

A score depends on the two texts alone, so other texts' coming and going never changes it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import islice, pairwise, takewhile
from operator import or_
from typing import NamedTuple

_PLANES = 16
# A shared word counts for 2 ** 3.
_WORD_PLANE = 3
_LONGEST = 127
MAX_SCORE = 2 ** (_PLANES - 1) - 1


def head_start(length: int) -> int:
    """Give short texts a higher first score, since a long one shares words with everything."""
    return _LONGEST - min(length, _LONGEST)


class Ranker:
    def __init__(
        self, by_start: Mapping[int, Sequence[int]], holders: Callable[[int], Iterable[int]]
    ) -> None:
        """`by_start` gives the texts with each first score, and `holders` those with a key."""
        self._size = (max(map(max, by_start.values()), default=0) // 8 + 1) * 8
        cached = lru_cache(maxsize=max(256, 100_000_000 // self._size))
        self._set = cached(lambda key: self.bitset(holders(key)))
        sets = {start: self.bitset(numbers) for start, numbers in by_start.items()}
        self._starts = [
            (sum(bits for start, bits in sets.items() if start >> plane & 1), plane)
            for plane in range(_PLANES)
        ]

    def bitset(self, numbers: Iterable[int]) -> int:
        """Lower numbers get higher bits, as only the highest bit is found without a scan."""
        size = self._size
        bits = bytearray(size // 8)
        for number in numbers:
            if number < size:
                bits[number >> 3] |= 128 >> (number & 7)
        return int.from_bytes(bits, "big")

    def members(self, bits: int) -> Iterator[int]:
        """Lowest first."""
        while length := bits.bit_length():
            yield self._size - length
            bits ^= 1 << length - 1

    def without(self, bits: int, number: int) -> int:
        return bits ^ (bits & 1 << self._size - 1 - number) if number < self._size else bits

    def scores(self, keys: set[int]) -> "Scores":
        held = list(map(self._set, keys))
        planes = _sum([*self._starts, *((bits, _WORD_PLANE) for bits in held)])
        return Scores(self, planes, reduce(or_, held, 0))


class Scores(NamedTuple):
    """How much each text shares with one text. Those that share no key are never given."""

    ranker: Ranker
    planes: list[int]
    sharing: int

    def best(self, pool: int, count: int, least: int) -> tuple[list[int], int]:
        """At most `count` texts of `pool` that score `least`, and the score needed to join them."""
        found: list[int] = []
        for texts, score in _best_first(self.planes, pool & self.sharing):
            if score < least:
                break
            found += islice(self.ranker.members(texts), count - len(found))
            if len(found) == count:
                return found, score
        return found, least

    def reaching(self, pool: int, least: int) -> int:
        """The texts of `pool` that score `least` or more."""
        levels = _best_first(self.planes, pool & self.sharing)
        return sum(texts for texts, _ in takewhile(lambda level: level[1] >= least, levels))


def _sum(terms: Iterable[tuple[int, int]]) -> list[int]:
    """The planes of a sum of (set, plane). Adding three sets at a time saves most carries."""
    columns: list[list[int]] = [[] for _ in range(_PLANES + 1)]
    for bits, plane in terms:
        if bits:
            columns[plane].append(bits)
    for column, carries in pairwise(columns):
        while len(column) > 1:
            one, other = column.pop(), column.pop()
            either, carry = one ^ other, one & other
            if column:
                third = column.pop()
                either, carry = either ^ third, carry | either & third
            column.append(either)
            if carry:
                carries.append(carry)
    return [column[0] if column else 0 for column in columns[:_PLANES]]


def _best_first(planes: list[int], pool: int) -> Iterator[tuple[int, int]]:
    """The texts of `pool` that have each score, and that score."""
    forks = [(pool, 0, _PLANES, 0)]
    while forks:
        pool, done, top, score = forks.pop()
        if pool == done:
            continue
        pool ^= done
        for plane in reversed(range(top)):
            if above := pool & planes[plane]:
                forks.append((pool, above, plane, score))
                pool, score = above, score | 1 << plane
        yield pool, score
