"""Questions about a score over examples. They are a sample, and a gain must hold beyond it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import hypot
from statistics import fmean

from .estimate import Estimate, estimate_by_mean
from .gate import Answer, Values, raised
from .runs import EXAMPLES, Changed, Pair, Scores
from .series import Exact, Series

Z = 2.01  # with no example broken, five fixed ones reach this score and four do not
FEWEST_EXAMPLES = 10
MOST_NAMED = 50


def paired_estimate(pairs: Sequence[Values], tests: int = 1) -> Estimate:
    """Estimate a gain from each example's two scores.

    The interval holds the gains that z = Σd / √Σd² does not reject, where d is an example's
    difference. For scores of 0 and 1, that is McNemar's test.
    """
    count, squared = len(pairs), raised(Z, tests) ** 2
    return estimate_by_mean(pairs, squared * (count - 1) / count / max(count - squared, 1))


def by_example(pairs: Sequence[Pair], tables: Mapping[int, Scores]) -> dict[str, Values]:
    """Each example's mean score on both sides."""
    seen = defaultdict(list)
    for pair in pairs:
        base, candidate = (tables[int(run[EXAMPLES])] for run in pair)
        for name, score in base.items():
            seen[name].append((score, candidate[name]))
    return {name: (fmean(b for b, _ in s), fmean(c for _, c in s)) for name, s in seen.items()}


def is_pass_or_fail(scores: Scores) -> bool:
    return {*scores.values()} <= {0, 1}


class Examples:
    """A series for a score over examples. A gain must beat the seeds' noise and the sample's."""

    def __init__(self, series: Series) -> None:
        self.series, self.draws = series, series.draws
        self.metric, self.sign = series.metric, series.sign
        self.pair, self.seen, self.fill = series.pair, series.seen, series.fill

    def _scores(self) -> dict[str, Values]:
        """Each example's scores on both sides, signed so that lower is better."""
        draws, sign = self.draws, self.sign
        pairs = [draws.pair(index) for index in range(draws.used)] or [draws.solo(0)]
        return {
            name: (sign * base, sign * candidate)
            for name, (base, candidate) in by_example(pairs, draws.tables).items()
        }

    def estimate(self) -> Estimate:
        sample = paired_estimate([*self._scores().values()], self.series.tests)
        seeds = self.series.estimate()
        below = hypot(sample.gain - sample.low, seeds.gain - seeds.low)
        above = hypot(sample.high - sample.gain, seeds.high - seeds.gain)
        return sample._replace(low=sample.gain - below, high=sample.gain + above)

    def changed(self) -> Changed:
        scores = self._scores()
        gains = {name: base - candidate for name, (base, candidate) in scores.items()}
        ranked = sorted(gains, key=lambda name: -abs(gains[name]))
        fixed = [name for name in ranked if gains[name] > 0]
        broken = [name for name in ranked if gains[name] < 0]
        return Changed(
            total=len(scores),
            fixed=len(fixed),
            broken=len(broken),
            fixed_ids=fixed[:MOST_NAMED],
            broken_ids=broken[:MOST_NAMED],
            pass_or_fail={abs(score) for pair in scores.values() for score in pair} <= {0, 1},
        )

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
