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
# The half width, in percentage points, that is narrow enough: before USUAL_PAIRS, and after.
NARROW_PCT, WIDE_PCT = 0.5, 4
NARROW_SHARE = 0.1  # of the gain. A larger share would stop on lucky pairs, and bias the figure


class Series:
    """One noisy metric's values, pair by pair, signed so that lower is better."""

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
        """The estimate, with an interval so wide that those of all `tests` series hold at once."""
        return estimate(self.seen(), self.tests)

    def promise(self) -> float:
        """A score for how likely a gain is. Testing the likeliest series first spares pairs."""
        return gate.score([self.pair(index) for index in range(5)])

    def fill(self, narrow_pct: float = NARROW_PCT, wide_pct: float = WIDE_PCT) -> None:
        """Draw until the interval is narrow. Unlike the gate, that favours no side."""
        for drawn in range(max(FEWEST_PAIRS, self.draws.used), gate.MOST_PAIRS + 1):
            self.pair(drawn - 1)
            gain, low, high, relative = self.estimate()
            enough = narrow_pct if drawn < USUAL_PAIRS else max(narrow_pct, wide_pct)
            if (high - low) / 2 <= max(enough if relative else 0, NARROW_SHARE * abs(gain)):
                return

    def gains(self, pct: float = 0) -> bool:
        """Whether the candidate is shown to gain more than `pct` percent."""
        return gate.better(((improved(b, pct), c) for b, c in self._stream()), self.tests)

    def loses(self, pct: float) -> bool:
        """Whether the candidate is shown to lose more than `pct` percent."""
        return gate.better(((c, improved(b, -pct)) for b, c in self._stream()), self.tests)

    def holds(self, pct: float) -> bool:
        """Whether the candidate is shown to lose less than `pct` percent."""
        return self.gains(-pct)

    def stays_within(self, pct: float) -> bool:
        """Whether the candidate is shown to differ by less than `pct` percent, either way."""
        return self.holds(pct) and self.loses(-pct)

    def repeats(self, pct: float, noise_pct: float) -> bool:
        """Whether a few pairs are enough to show again a gain of `pct` that the loop has shown."""
        return gate.repeats(self._stream(), pct, noise_pct)

    def earns(self, pct: float) -> Answer:
        return gate.earns(self._stream(), pct, self.tests)


class Exact(Series):
    """A metric without noise. One pair tells, and a second must agree, or the gate takes over."""

    noisy = False

    def _confirmed(self) -> bool:
        """Whether a second solo pair repeats the first. If not, the metric counts as noisy."""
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
        seems_to_gain = found.gain > (pct if found.relative else 0)
        return seems_to_gain and (self._confirmed() or super().gains(pct))

    def loses(self, pct: float) -> bool:
        found = self._gain()
        seems_to_lose = found.gain < (-pct if found.relative else 0)
        return seems_to_lose and (self._confirmed() or super().loses(pct))

    def holds(self, pct: float) -> bool:
        return self._gain().gain >= 0 and (self._confirmed() or super().gains(-pct))

    def earns(self, pct: float) -> Answer:
        found = self._gain()
        if found.gain <= 0 or (found.relative and found.gain < pct):
            return "no"
        return "yes" if self._confirmed() else super().earns(pct)
