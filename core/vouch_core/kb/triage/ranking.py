"""Find the few texts that share most with one text, among any number.

A set of texts is one big integer with a bit for each. Scores are held as bit planes, so adding a
word's weight to every text that has it takes a handful of operations, however common the word is.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice, pairwise

_PLANES = 11
_LONGEST = 127


class Ranker:
    def __init__(
        self, lengths: Iterable[tuple[int, int]], holders: Callable[[int], Iterable[int]]
    ) -> None:
        """`lengths` gives each text's count of keys, and `holders` the texts that have a key."""
        by_bonus: defaultdict[int, array[int]] = defaultdict(lambda: array("I"))
        for number, length in lengths:
            by_bonus[_bonus(length)].append(number)
        self._size = (max(map(max, by_bonus.values()), default=0) // 8 + 1) * 8
        self._count = sum(map(len, by_bonus.values()))
        self._holders = holders
        self._set = lru_cache(maxsize=max(256, 100_000_000 // self._size))(self._read)
        sets = {bonus: self.bitset(numbers) for bonus, numbers in by_bonus.items()}
        self._bonus = [
            sum(bits for bonus, bits in sets.items() if bonus >> plane & 1)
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

    def closest(self, keys: set[int], pools: Iterable[tuple[int, int]]) -> list[int]:
        """From each (set, count) of `pools`, at most that many of the texts nearest to `keys`."""
        held = [(bits, plane) for bits, plane in map(self._set, keys) if bits]
        total = sum(1 << plane for _, plane in held)
        planes = _sum([*zip(self._bonus, range(_PLANES), strict=True), *held])
        floor = _bonus(len(keys)) + max(1, 0.4 * total - (10 if len(keys) < 10 else 4))
        found: list[int] = []
        for pool, wanted in pools:
            least, wanted = floor, wanted + len(found)
            for place, (best, score) in enumerate(_best_first(planes, pool)):
                if score < least:
                    break
                # Measured from the second best, since an exact repeat outscores every relative.
                if place:
                    least = max(least, score - 0.3 * total)
                found += islice(self.members(best), wanted - len(found))
                if len(found) == wanted:
                    break
        return found

    def sharing(self, keys: set[int], pool: int) -> int:
        """The texts of `pool` that have enough of `keys` for a comparison to find anything."""
        found = 0
        for best, score in _best_first(_sum((self._set(key)[0], 0) for key in keys), pool):
            if score < max(1, len(keys) // 4):
                break
            found |= best
        return found

    def _read(self, key: int) -> tuple[int, int]:
        """The key's texts, and its weight as a power of two: more for a rarer key."""
        bits = self.bitset(self._holders(key))
        holders = bits.bit_count()
        share = holders / max(self._count, 1000)
        return bits, 0 if holders == 1 else 3 if share < 0.01 else 2 if share < 0.08 else 1


def _bonus(length: int) -> int:
    """A long text shares words with everything, so a short one starts ahead."""
    return (_LONGEST - min(length, _LONGEST)) // 2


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
