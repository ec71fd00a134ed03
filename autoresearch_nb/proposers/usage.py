"""Tokens, and what they cost."""

from collections.abc import Iterable
from typing import NamedTuple

from ..config.settings import Prices
from ..ledger.records import Cost

CACHED_SHARE, STORED_SHARE = 0.1, 1.25  # of the input price, as the large providers charge
DEAREST = Prices(input=15, output=75)


class Usage(NamedTuple):
    fresh: int = 0
    written: int = 0
    cached: int = 0  # read from a cache
    stored: int = 0  # put into one

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        return cls(*map(sum, zip(*parts, strict=True)))

    @classmethod
    def including(cls, read: int, written: int, cached: int = 0, stored: int = 0) -> "Usage":
        """From a count of input that includes what was cached."""
        return cls(max(read - cached - stored, 0), written, cached, stored)

    def dollars(self, prices: Prices) -> float:
        cached = prices.input * CACHED_SHARE if prices.cached is None else prices.cached
        read = (self.fresh + self.stored * STORED_SHARE) * prices.input + self.cached * cached
        return (read + self.written * prices.output) / 1e6


def cost_of(usage: Usage | None, usd: float | None, prices: Prices | None) -> Cost:
    """`usd` is what the proposer itself reports."""
    if usage is None:
        return Cost(usd=usd)
    if prices or not (any(usage) or usd):
        usd = usage.dollars(prices or DEAREST)
    bound = usage.dollars(DEAREST) if usd is None else None
    return Cost(usd=usd, tokens=sum(usage), bound_usd=bound)
