"""Amounts, always in integer minor units."""

import re
from typing import NamedTuple

DECIMALS = {"usdc": 6, "usd": 2}


class Money(NamedTuple):
    amount: int
    currency: str

    def __str__(self) -> str:
        decimals = DECIMALS.get(self.currency)
        if decimals is None:
            return f"{self.amount:,} minor {self.currency.upper()}"
        whole, part = divmod(self.amount, 10**decimals)
        fraction = f"{part:0{decimals}}".rstrip("0").ljust(2, "0")
        return f"{whole:,}.{fraction} {self.currency.upper()}"


def parse(text: str) -> Money:
    """An amount as people write it: `10 USDC`, `USD 1,250.50`, `$10`. Raises `ValueError`."""
    found = re.fullmatch(
        r"(usdc?)?\s*+(\$)?\s*+([0-9][0-9,]{0,20})(?:\.([0-9]{1,20}))?\s*+(usdc?)?",
        text.strip().strip("*`").lower(),
    )
    if not found or (found[1] and found[5]) or not (found[1] or found[2] or found[5]):
        raise ValueError(f"{text!r} is not an amount; write it like 10 USDC or 12.50 USD")
    currency, whole, fraction = found[1] or found[5] or "usd", found[3], found[4] or ""
    decimals = DECIMALS[currency]
    could_be_decimal = whole.count(",") == 1 and not fraction and decimals >= 3
    if "," in whole and (could_be_decimal or not re.fullmatch(r"\d{1,3}(,\d{3})+", whole)):
        raise ValueError(f"the comma in {text!r} is ambiguous; write it like 1000 or 10.50")
    if len(fraction.rstrip("0") if decimals >= 3 else fraction) > decimals:
        raise ValueError(f"{text!r} has more than {decimals} decimals")
    return Money(int(whole.replace(",", "") + fraction.ljust(decimals, "0")[:decimals]), currency)
