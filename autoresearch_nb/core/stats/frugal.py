"""Questions about a metric whose runs take minutes: one run screens, and a few pairs confirm."""

from contextlib import suppress
from math import sqrt

from ..criteria import Criteria
from ..meaning import Direction
from .draws import Draws, TooFewRuns
from .estimate import Estimate, estimate, estimate_by_mean, estimate_by_sigma, t_quantile
from .gate import Answer, Values, improved
from .noise import FEWEST_DEGREES, FLUKE, is_near, is_typical
from .runs import CANDIDATE, CURVE, Method, Noise
from .series import Series

MOST_PAIRS = 4
OWN_PAIRS = 5  # drawn when the pooled noise does not fit, so that the pairs must show their own
# A lead of this share of the interval's half width is worth another pair (one-sided, about 90%).
PROMISING = 0.7


# By how many standard deviations one run must beat the tip's. The tip's run was mostly chosen for
# being good, which is a margin too. benchmarks/night.py shows what this buys.
LEAD = 0.3
# Ending hopeless runs lets more ideas be tried, and so gives luck more tries.
LEAD_WITH_CURVES = 0.55
ENOUGH_LEAD_PCT = 1  # The noise is that between seeds, which may be far more than under one.
SURPRISING_PCT = 2  # A gain of this size that is also far beyond the noise may be a fluke.


def explores(criteria: Criteria, method: Method) -> bool:
    """Whether one run, set beside a stored run of the tip, decides an experiment.

    A timing drifts, so an old run is no measure for it. Several metrics, or a sample of examples,
    would give chance too many tries.
    """
    is_plain = not (method.workloads or method.examples or criteria.counter or criteria.cold_metric)
    is_noisy = method.noise is not None and criteria.metric not in method.exact
    return is_plain and is_noisy and not (criteria.is_clocked or method.clocked)


class Frugal(Series):
    """A series that spares runs by relying on the noise that earlier runs have shown."""

    def __init__(
        self, draws: Draws, metric: str, direction: Direction, noise: Noise, tests: int = 1
    ) -> None:
        super().__init__(draws, metric, direction, tests)
        self.sigma, self.degrees = noise.sigma.get(metric, 0.0), noise.degrees
        self.level, self.filled = self.sign * noise.level.get(metric, 0.0), False

    def _fits(self, pairs: list[Values]) -> bool:
        """Whether the pooled noise describes these pairs. It does not if a run diverged."""
        gaps = [base - candidate for base, candidate in pairs]
        return (
            self.degrees >= FEWEST_DEGREES
            and all(is_near(base, self.level, self.sigma) for base, _ in pairs)
            and max(gaps) - min(gaps) <= 2 * self.sigma * t_quantile(0.999, self.degrees)
        )

    def _draw(self, count: int) -> Estimate:
        """Estimate from `count` pairs, or from more if the pooled noise does not fit them."""
        self.pair(count - 1)
        if not self._fits(self.seen()):
            self.pair(OWN_PAIRS - 1)
        return self.joint_estimate()

    def joint_estimate(self) -> Estimate:
        found, degrees = self.estimate(), min(self.degrees, MOST_PAIRS)
        if self.tests == 1:
            return found
        wider = t_quantile(1 - 0.05 / self.tests, degrees) / t_quantile(0.95, degrees)
        low, high = (found.gain + wider * (end - found.gain) for end in (found.low, found.high))
        return found._replace(low=low, high=high)

    def promise(self) -> float:
        return estimate([self.solo()]).gain

    def estimate(self) -> Estimate:
        pairs = self.seen()
        is_own_spread_known = len(pairs) >= (MOST_PAIRS - 1 if self.filled else MOST_PAIRS)
        if is_own_spread_known and (self.filled or not self._fits(pairs)):
            found = estimate_by_mean(_without_flukes(pairs, self.sigma))
        else:
            found = estimate_by_sigma(pairs, self.sigma, t_quantile(0.95, self.degrees))
        # A positive value that should be low cannot gain more than 100%.
        can_only_vanish = self.sign > 0 and min(map(min, pairs)) > 0
        return found._replace(high=min(found.high, 100)) if can_only_vanish else found

    def fill(self, narrow_pct: float = 0, wide_pct: float = 0) -> None:
        self.filled = True
        self.pair(MOST_PAIRS - 2)
        with suppress(TooFewRuns):  # A tight budget leaves three pairs.
            self.pair(MOST_PAIRS - 1)

    def leads(self) -> bool:
        """Whether the candidate's run is ahead. A fluke would block all later ideas."""
        base, candidate, sigma = self._screen()
        if candidate < min(improved(base, SURPRISING_PCT), base - FLUKE * sqrt(2) * self.sigma):
            with suppress(TooFewRuns):  # With no runs left, there are no later ideas either.
                base, candidate = self.pair(0)
        has_curve = any(name.startswith(CURVE) for name in self.draws.solo(0)[CANDIDATE])
        lead = (LEAD_WITH_CURVES if has_curve else LEAD) * sigma
        return candidate < max(base - lead, improved(base, ENOUGH_LEAD_PCT))

    def keeps_level(self) -> bool:
        base, candidate = self.seen()[-1]
        return candidate <= base + LEAD * self.sigma

    def _shown(self, pct: float, sign: int) -> bool:
        """Whether the interval lies above `pct`, or with a negative sign below it."""
        for count in range(2, MOST_PAIRS + 1):
            found = self._draw(count)
            near_end = found.low if sign > 0 else found.high
            lead, width = sign * (found.gain - pct), abs(found.gain - near_end)
            if lead > width or lead <= PROMISING * width:
                break
        return lead > width

    def _screen(self) -> tuple[float, float, float]:
        """The first solo pair's values, and the noise, which is 0 if unknown at their level."""
        base, candidate = self.solo()
        return base, candidate, self.sigma if is_near(base, self.level, self.sigma) else 0

    def gains(self, pct: float = 0) -> bool:
        base, candidate, sigma = self._screen()
        return candidate < improved(base, pct) - sigma / 2 and self._shown(pct, 1)

    def loses(self, pct: float) -> bool:
        base, candidate, sigma = self._screen()
        return candidate > improved(base, -pct) + sigma / 2 and self._shown(-pct, -1)

    def holds(self, pct: float) -> bool:
        base, candidate = self.solo()
        return candidate <= improved(base, -pct) + self.sigma and self._shown(-pct, 1)

    def earns(self, pct: float) -> Answer:
        for count in (2, MOST_PAIRS):
            found = self._draw(count)
            if found.low > pct or found.high < pct or found.high <= 0:
                return "yes" if found.low > pct else "no"
        if found.low > 0:
            return "yes" if found.gain >= pct else "no"
        return "unresolved"


def _without_flukes(pairs: list[Values], sigma: float) -> list[Values]:
    """Leave out pairs with a wild value, as long as three pairs remain.

    A candidate's bad runs stay, because those may be the change's doing.
    """
    bases, candidates = zip(*pairs, strict=True)
    usual = sorted(candidates)[len(pairs) // 2]
    sound = [
        (base, candidate)
        for base, candidate in pairs
        if is_typical(base, bases, sigma)
        and (candidate > usual or is_typical(candidate, candidates, sigma))
    ]
    return sound if len(sound) > 2 else pairs
