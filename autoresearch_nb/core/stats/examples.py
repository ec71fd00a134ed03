"""Questions about a score over examples. They are a sample, and a gain must hold beyond it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import hypot
from statistics import fmean

from .estimate import Estimate, estimate_by_mean
from .gate import Answer, Values, raised
from .runs import EXAMPLES, Changed, Pair, Scores
from .series import Exact, Series

Z = 2.01  # five fixed and none broken pass, and four do not
FEWEST_EXAMPLES = 10
MOST_NAMED = 50


def paired_estimate(pairs: Sequence[Values], tests: int = 1) -> Estimate:
    """The gains that z = Σd / √Σd² does not reject. For 0 and 1, that is McNemar's test."""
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
    """It answers as a `Series` does. A gain must beat both the seeds' noise and the sample's."""

    def __init__(self, series: Series) -> None:
        self.series, self.draws = series, series.draws
        self.metric, self.sign = series.metric, series.sign
        self.pair, self.seen, self.fill = series.pair, series.seen, series.fill

    def _scores(self) -> dict[str, Values]:
        draws, sign = self.draws, self.sign
        pairs = [draws.pair(index) for index in range(draws.used)] or [draws.solo(0)]
        return {
            name: (sign * b, sign * c) for name, (b, c) in by_example(pairs, draws.tables).items()
        }

    def estimate(self) -> Estimate:
        sample = paired_estimate([*self._scores().values()], self.series.tests)
        seeds = self.series.estimate()
        below = hypot(sample.gain - sample.low, seeds.gain - seeds.low)
        above = hypot(sample.high - sample.gain, seeds.high - seeds.gain)
        return sample._replace(low=sample.gain - below, high=sample.gain + above)

    def changed(self) -> Changed:
        scores = self._scores()
        ranked = sorted(scores, key=lambda name: -abs(scores[name][0] - scores[name][1]))
        fixed = [name for name in ranked if scores[name][1] < scores[name][0]]
        broken = [name for name in ranked if scores[name][1] > scores[name][0]]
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
        return found.low > pct * found.relative

    def gains(self, pct: float = 0) -> bool:
        hopeless = isinstance(self.series, Exact) and not self._above(pct)  # which spares two runs
        return not hopeless and self.series.gains(pct) and self._above(pct)

    def loses(self, pct: float) -> bool:
        return self.series.loses(pct) and (found := self.estimate()).high < -pct * found.relative

    def holds(self, pct: float) -> bool:
        return self.series.holds(pct) and self.estimate().low >= -pct

    def stays_within(self, pct: float) -> bool:
        return self.series.stays_within(pct) and all(
            abs(end) <= pct for end in self.estimate()[1:3]
        )

    def earns(self, pct: float) -> Answer:
        answer = self.series.earns(pct)
        if answer == "no" or self._above(0):
            return answer
        return "no" if self.estimate().high < pct else "unresolved"
