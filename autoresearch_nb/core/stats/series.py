"""Questions about one metric, answered by the gate or, where the metric is exact, by one run."""

from collections.abc import Iterator
from itertools import count
from math import inf

from ..meaning import Direction
from . import gate
from .draws import Draws
from .estimate import Estimate, estimate
from .gate import Answer, Values, improved
from .runs import Pair

FEWEST_PAIRS, USUAL_PAIRS = 8, 20  # for a figure that is quoted
# Half the width that is narrow enough, in points: at first, and after the usual pairs.
NARROW_PCT, WIDE_PCT = 0.5, 4
NARROW_SHARE = 0.1  # of the gain. A larger share would stop on lucky pairs, and bias the figure


class Series:
    """A noisy metric."""

    def __init__(self, draws: Draws, metric: str, direction: Direction, tests: int = 1) -> None:
        """`tests` is how many series share one error rate."""
        self.draws, self.metric, self.tests = draws, metric, tests
        self.sign = 1 if direction == "lower" else -1

    def _oriented(self, pair: Pair) -> Values:
        return self.sign * pair[0][self.metric], self.sign * pair[1][self.metric]

    def solo(self, index: int = 0) -> Values:
        return self._oriented(self.draws.solo(index))

    def pair(self, index: int) -> Values:
        return self._oriented(self.draws.pair(index))

    def _stream(self) -> Iterator[Values]:
        return map(self.pair, count())

    def seen(self) -> list[Values]:
        """The values that the estimate rests on."""
        return [self.pair(index) for index in range(self.draws.used)] or [self.solo()]

    def estimate(self) -> Estimate:
        return estimate(self.seen())

    def joint_estimate(self) -> Estimate:
        """Its interval holds together with those of the other series."""
        return estimate(self.seen(), self.tests)

    def promise(self) -> float:
        """How likely it is to show a gain. Asking the likeliest first spares pairs."""
        return gate.score([self.pair(index) for index in range(5)])

    def fill(self, narrow_pct: float = NARROW_PCT, wide_pct: float = WIDE_PCT) -> None:
        """Draw until the interval is narrow. Unlike the gate, that favours no side."""
        for drawn in range(max(FEWEST_PAIRS, self.draws.used), gate.MOST_PAIRS + 1):
            self.pair(drawn - 1)
            gain, low, high, relative = self.estimate()
            enough = narrow_pct if drawn < USUAL_PAIRS else max(narrow_pct, wide_pct)
            if (high - low) / 2 <= max(enough * relative, NARROW_SHARE * abs(gain)):
                return

    def gains(self, pct: float = 0) -> bool:
        """Shown to gain more than this."""
        return gate.better(((improved(b, pct), c) for b, c in self._stream()), self.tests)

    def loses(self, pct: float) -> bool:
        """Shown to lose more than this."""
        return gate.better(((c, improved(b, -pct)) for b, c in self._stream()), self.tests)

    def holds(self, pct: float) -> bool:
        """Shown to lose less than this."""
        return self.gains(-pct)

    def stays_within(self, pct: float) -> bool:
        """Shown to gain less than this, and to lose less."""
        return self.holds(pct) and self.loses(-pct)

    def earns(self, pct: float) -> Answer:
        return gate.earns(self._stream(), pct, self.tests)


class Exact(Series):
    """One run tells, and a second must agree. If it does not, the gate takes over."""

    noisy = False

    def _confirmed(self) -> bool:
        self.noisy = self.solo(1) != self.solo(0)
        return not self.noisy

    def _gain(self) -> Estimate:
        return estimate([self.solo()])

    def seen(self) -> list[Values]:
        return super().seen() if self.noisy else [self.solo()]

    def promise(self) -> float:
        return inf if self._gain().gain > 0 else -inf

    def fill(self, narrow_pct: float = NARROW_PCT, wide_pct: float = WIDE_PCT) -> None:
        if not self._confirmed():
            super().fill(narrow_pct, wide_pct)

    def gains(self, pct: float = 0) -> bool:
        found = self._gain()
        looks = found.gain > (pct if found.relative else 0)
        return looks and (self._confirmed() or super().gains(pct))

    def loses(self, pct: float) -> bool:
        found = self._gain()
        looks = found.gain < (-pct if found.relative else 0)
        return looks and (self._confirmed() or super().loses(pct))

    def holds(self, pct: float) -> bool:
        return self._gain().gain >= 0 and (self._confirmed() or super().gains(-pct))

    def earns(self, pct: float) -> Answer:
        found = self._gain()
        if found.gain <= 0 or (found.relative and found.gain < pct):
            return "no"
        return "yes" if self._confirmed() else super().earns(pct)
