"""Counts what the runs of one measurement spend, and refuses a run that the budget cannot pay."""

import threading
import time
from collections.abc import Callable
from math import inf
from typing import NamedTuple

from ..core.stats.draws import TooFewRuns
from .results import Spent

COST = "cost_usd"  # the metric in which a benchmark prints what its run has cost


class Allowance(NamedTuple):
    """What may still be spent, under the name of the setting that limits it."""

    max_runs: float = inf
    max_cost_usd: float = inf
    max_minutes: float = inf


class Price(NamedTuple):
    """Of one whole run."""

    usd: float = 0
    seconds: float = 0

    def of(self, runs: float) -> Allowance:
        return Allowance(runs, runs * self.usd, runs * self.seconds / 60)


def exceeded(needed: Allowance, left: Allowance) -> str:
    """The name of the first limit that does not leave what is needed. Empty if all do."""
    limits = zip(Allowance._fields, needed, left, strict=True)
    return next((name for name, wanted, there in limits if wanted > there + 1e-9), "")


class OutOfBudget(TooFewRuns):
    def __init__(self, limit: str, price: Price) -> None:
        super().__init__(limit, price)
        self.limit, self.price = limit, price


class Meter:
    def __init__(
        self,
        left: Allowance = Allowance(),  # noqa: B008 (a tuple)
        price: Price | None = None,
        least_runs: float = 0,
        tell: Callable[[Spent], None] = lambda _: None,
    ) -> None:
        """`price` is what earlier runs have taken. `tell` hears of each change in what is spent.

        With `least_runs`, it gives up as soon as it is clear that so many cannot be paid.
        """
        self.left, self.least_runs, self.tell = left, least_runs, tell
        self.price, self.spent = price or Price(), Spent()
        self._began, self._lock = time.monotonic(), threading.Lock()

    @property
    def is_limited(self) -> bool:
        return min(self.left) < inf

    def require(self, runs: float) -> None:
        """Raise unless this many further runs can be paid."""
        more = self.price.of(max(runs, self.least_runs - self.spent.runs))
        minutes = (time.monotonic() - self._began) / 60
        needed = Allowance(
            self.spent.runs + more.max_runs,
            self.spent.usd + more.max_cost_usd,
            minutes + more.max_minutes,
        )
        if limit := exceeded(needed, self.left):
            raise OutOfBudget(limit, self.price)

    def begin(self, runs: int) -> Spent:
        """Book runs before they start, so that they count also if we are killed. Returns each's."""
        self.require(runs)
        self._add(Spent(runs=runs, usd=runs * self.price.usd))
        return Spent(runs=1, usd=self.price.usd)

    def end(self, booked: Spent, seconds: float, usd: float | None, share: float | None) -> None:
        """Correct a booking. `share` is 1 for a whole run, and None for one that failed.

        A run that printed no cost is taken to have cost its share of the usual.
        """
        if share == 1:
            self.price = Price(self.price.usd if usd is None else usd, seconds)
        if usd is None:
            by_time = min(seconds / self.price.seconds, 1) if self.price.seconds else 1
            usd = self.price.usd * (by_time if share is None else share)
        self._add(Spent(runs=(1 if share is None else share) - 1, usd=usd - booked.usd))

    def _add(self, more: Spent) -> None:
        with self._lock:
            self.spent = self.spent.plus(more)
            if more.runs or more.usd:
                self.tell(more)
