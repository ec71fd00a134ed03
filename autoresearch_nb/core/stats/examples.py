"""Questions about a score over examples. They are a sample, and a gain must hold beyond it."""

from collections.abc import Sequence
from math import comb, hypot
from statistics import fmean

from .estimate import Estimate, Moments, estimate_by_moments, moments_of
from .gate import Answer, Values, raised
from .runs import EXAMPLES, Changed, Sample, Scores
from .series import Exact, Series

Z = 2.01  # with no example broken, five fixed ones reach this score and four do not
FEWEST_EXAMPLES = 10
MOST_NAMED = 50


def paired_estimate(pairs: Sequence[Values], tests: int = 1) -> Estimate:
    """Estimate a gain from each example's two scores.

    The interval holds the gains that z = Σd / √Σd² does not reject, where d is an example's
    difference. For scores of 0 and 1, that is McNemar's test.
    """
    return _from_moments(len(pairs), moments_of(pairs), tests)


def _from_moments(count: int, moments: Moments, tests: int) -> Estimate:
    squared = raised(Z, tests) ** 2
    return estimate_by_moments(moments, squared * (count - 1) / count / max(count - squared, 1))


def is_pass_or_fail(scores: Scores) -> bool:
    return {*scores.values()} <= {0, 1}


def sample_of(runs: Sequence[tuple[Scores, Scores]], sign: int, exact: bool) -> Sample:
    """Sum up both sides' scores in these pairs, signed so that lower is better."""
    names = [*runs[0][0]]
    bases, candidates = (
        [[sign * pair[side][n] for n in names] for pair in runs] for side in (0, 1)
    )
    means = [[*map(fmean, zip(*side, strict=True))] for side in (bases, candidates)]
    gaps = [base - candidate for base, candidate in zip(*means, strict=True)]
    fixed, broken = _always_lower(candidates, bases), _always_lower(bases, candidates)
    flips = len(fixed) + len(broken)
    if not exact:
        least = 2 * _flips_by_chance(bases, candidates)
        fixed, broken = (found if len(found) > least else [] for found in (fixed, broken))

    def named(places: list[int]) -> list[str]:
        return [names[at] for at in sorted(places, key=lambda at: -abs(gaps[at]))[:MOST_NAMED]]

    changed = Changed(
        total=len(names),
        fixed=len(fixed),
        broken=len(broken),
        fixed_ids=named(fixed),
        broken_ids=named(broken),
        pass_or_fail=all(is_pass_or_fail(scores) for pair in runs for scores in pair),
        noisy=bool(flips) and not (fixed or broken),
    )
    moments = moments_of([*zip(*means, strict=True)])
    return Sample(count=len(names), moments=moments, changed=changed)


def _flips_by_chance(bases: list[list[float]], candidates: list[list[float]]) -> float:
    """How many examples would seem fixed through noise alone, at most. In one pair, any may."""
    if len(bases) == 1:
        return len(bases[0])
    by_example = zip(zip(*bases, strict=True), zip(*candidates, strict=True), strict=True)
    unsteady = sum(len({*base}) > 1 or len({*candidate}) > 1 for base, candidate in by_example)
    # Of all the orders that an example's scores can fall in, one has the sides apart.
    return unsteady / (comb(2 * len(bases), len(bases)) - 1)


def _always_lower(runs: list[list[float]], others: list[list[float]]) -> list[int]:
    """The places of the examples that score lower in each of these runs than in any other."""
    highest, lowest = map(max, zip(*runs, strict=True)), map(min, zip(*others, strict=True))
    return [at for at, (high, low) in enumerate(zip(highest, lowest, strict=True)) if high < low]


class Examples:
    """A series for a score over examples. A gain must beat the seeds' noise and the sample's."""

    def __init__(self, series: Series) -> None:
        self.series, self.draws = series, series.draws
        self.metric, self.sign = series.metric, series.sign
        self.pair, self.seen, self.fill = series.pair, series.seen, series.fill
        self.promise = series.promise

    def sample(self) -> Sample:
        draws = self.draws
        if draws.used not in draws.samples:
            pairs = [draws.pair(index) for index in range(draws.used)] or [draws.solo(0)]
            runs = [
                (draws.tables[int(a[EXAMPLES])], draws.tables[int(b[EXAMPLES])]) for a, b in pairs
            ]
            exact = self.metric in draws.method.exact and not draws.used
            draws.samples[draws.used] = sample_of(runs, self.sign, exact)
        return draws.samples[draws.used]

    def estimate(self) -> Estimate:
        sample, seeds = self.sample(), self.series.estimate()
        found = _from_moments(sample.count, sample.moments, self.series.tests)
        below = hypot(found.gain - found.low, seeds.gain - seeds.low)
        above = hypot(found.high - found.gain, seeds.high - seeds.gain)
        return found._replace(low=found.gain - below, high=found.gain + above)

    joint_estimate = estimate  # whose interval allows for `tests` already

    def _above(self, pct: float) -> bool:
        found = self.estimate()
        return found.low > (pct if found.relative else 0)

    def gains(self, pct: float = 0) -> bool:
        # An exact score that falls short needs no second pair to confirm it.
        hopeless = isinstance(self.series, Exact) and not self._above(pct)
        return not hopeless and self.series.gains(pct) and self._above(pct)

    def loses(self, pct: float) -> bool:
        if not self.series.loses(pct):
            return False
        found = self.estimate()
        return found.high < (-pct if found.relative else 0)

    def holds(self, pct: float) -> bool:
        return self.series.holds(pct) and self.estimate().low >= -pct

    def stays_within(self, pct: float) -> bool:
        if not self.series.stays_within(pct):
            return False
        found = self.estimate()
        return abs(found.low) <= pct and abs(found.high) <= pct

    def earns(self, pct: float) -> Answer:
        answer = self.series.earns(pct)
        if answer == "no" or self._above(0):
            return answer
        return "no" if self.estimate().high < pct else "unresolved"
