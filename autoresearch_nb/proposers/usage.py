"""Tokens, and what they cost."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..config.settings import Prices
from ..ledger.records import Cost

# Reading from and writing to a cache, as shares of the input price at the large providers.
CACHED_SHARE, STORED_SHARE = 0.1, 1.25
DEAREST = Prices(input=15, output=75)  # gives an upper bound where the prices are unknown


class Usage(NamedTuple):
    """Counts of tokens."""

    fresh: int = 0  # input that no cache was involved in
    written: int = 0  # output
    cached: int = 0  # read from a cache
    stored: int = 0  # put into one

    @classmethod
    def total(cls, parts: Iterable["Usage | None"]) -> "Usage | None":
        """Add up the parts. None if any of them is unknown."""
        listed = list(parts)
        known = [part for part in listed if part is not None]
        return cls(*map(sum, zip(*known, strict=True))) if known == listed else None

    @classmethod
    def named(cls, fields: Mapping[str, Any], *names: str) -> "Usage | None":
        """Read the counts under `names`, given in our order. None if input or output is missing."""
        if not all(isinstance(fields.get(name), int | float) for name in names[:2]):
            return None
        return cls(*(fields.get(name) or 0 for name in names))

    @classmethod
    def including(cls, read: int, written: int, cached: int = 0, stored: int = 0) -> "Usage":
        """Make a Usage from a count of input, `read`, that includes the cache's tokens."""
        return cls(max(read - cached - stored, 0), written, cached, stored)

    def dollars(self, prices: Prices) -> float:
        cached = prices.input * CACHED_SHARE if prices.cached is None else prices.cached
        read = (self.fresh + self.stored * STORED_SHARE) * prices.input + self.cached * cached
        return (read + self.written * prices.output) / 1e6


def cost_of(usage: Usage | None, usd: float | None, prices: Prices | None) -> Cost:
    """The cost by the user's `prices`, or else by `usd`, which the proposer itself reports."""
    if usage is None:
        return Cost(usd=usd or None)
    if any(usage) and not usd:  # agents report 0 for a model whose price they do not know
        usd = None
    if prices or not (any(usage) or usd):
        usd = usage.dollars(prices or DEAREST)
    bound = usage.dollars(DEAREST) if usd is None else None
    return Cost(usd=usd, tokens=sum(usage), bound_usd=bound)
