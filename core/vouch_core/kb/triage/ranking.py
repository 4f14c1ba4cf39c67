"""Find the few texts that share most with one text, among any number.

A set of texts is one big integer with a bit for each. Scores are held as bit planes, so adding a
word's weight to every text that has it takes a handful of operations, however common the word is.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

_PLANES = 11
_LONGEST = 127


def bitset(numbers: Iterable[int], size: int) -> int:
    """The set of those `numbers` that are below `size`."""
    bits = bytearray(size // 8 + 1)
    for number in numbers:
        if number < size:
            bits[number >> 3] |= 1 << (number & 7)
    return int.from_bytes(bits, "little")


def members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


class Ranker:
    def __init__(self, lengths: dict[int, int], holders: Callable[[int], Iterable[int]]) -> None:
        """`lengths` gives each text's count of keys, and `holders` the texts that have a key."""
        self.size = max(lengths, default=0) + 1
        self._holders = holders
        self._count = len(lengths)
        self._set = lru_cache(maxsize=max(256, 100_000_000 // self.size))(self._read)
        by_bonus: dict[int, list[int]] = {}
        for number, length in lengths.items():
            by_bonus.setdefault(_bonus(length), []).append(number)
        self._bonus = [0] * _PLANES
        for bonus, numbers in by_bonus.items():
            bits = bitset(numbers, self.size)
            for plane in members(bonus):
                self._bonus[plane] |= bits

    def closest(self, keys: set[int], pools: Iterable[tuple[int, int]]) -> list[int]:
        """From each (set, count) of `pools`, at most that many of the texts nearest to `keys`."""
        planes, total = self._bonus[:], 0
        for bits, plane in map(self._set, keys):
            if bits:
                _add(planes, bits, plane)
                total += 1 << plane
        floor = _bonus(len(keys)) + max(1, 0.4 * total - (10 if len(keys) < 10 else 4))
        found: list[int] = []
        for pool, wanted in pools:
            least, wanted, whole = floor, wanted + len(found), pool
            while pool and len(found) < wanted:
                best, score = _highest(planes, pool)
                if score < least:
                    break
                # Measured from the second best, since an exact repeat outscores every relative.
                if pool != whole:
                    least = max(least, score - 0.3 * total)
                found += (
                    n for n, _ in zip(members(best), range(wanted - len(found)), strict=False)
                )
                pool ^= best
        return found

    def sharing(self, keys: set[int], pool: int) -> int:
        """The texts of `pool` that have enough of `keys` for a comparison to find anything."""
        planes = [0] * _PLANES
        for bits, _ in map(self._set, keys):
            _add(planes, bits & pool, 0)
        found = 0
        while pool:
            best, score = _highest(planes, pool)
            if score < max(1, len(keys) // 4):
                break
            found, pool = found | best, pool ^ best
        return found

    def _read(self, key: int) -> tuple[int, int]:
        """The key's texts, and its weight as a power of two: more for a rarer key."""
        bits = bitset(self._holders(key), self.size)
        holders = bits.bit_count()
        share = holders / max(self._count, 1000)
        return bits, 0 if holders == 1 else 3 if share < 0.01 else 2 if share < 0.08 else 1


def _bonus(length: int) -> int:
    """A long text shares words with everything, so a short one starts ahead."""
    return (_LONGEST - min(length, _LONGEST)) // 2


def _add(planes: list[int], carry: int, plane: int) -> None:
    while carry and plane < _PLANES:
        planes[plane], carry = planes[plane] ^ carry, planes[plane] & carry
        plane += 1


def _highest(planes: list[int], pool: int) -> tuple[int, int]:
    score = 0
    for plane in reversed(range(_PLANES)):
        if above := pool & planes[plane]:
            pool, score = above, score | 1 << plane
    return pool, score
