"""What better and worse mean: one metric, and the counter beside it if there is one."""

from collections.abc import Mapping

from ..criteria import Criteria
from ..meaning import Direction
from .draws import Draws
from .estimate import Estimate, estimate, has_slow_tail
from .examples import Examples
from .frugal import Frugal
from .gate import MOST_PAIRS, Answer
from .load import BUSY_WARNING, favoured_side, wins_by_load_alone
from .runs import Comparison, Conclusion, Workload
from .series import Exact, Series
from .workloads import Workloads

TOLERATED_TIME_LOSS_PCT = 5
SLOW_TAIL = (
    "Slow tail: the candidate wins most pairs but is no better on average. "
    "Look at its worst runs before you trust the gain."
)


def series_of(draws: Draws, metric: str, direction: Direction, tests: int = 1) -> Series:
    if metric in draws.method.exact:
        return Exact(draws, metric, direction, tests)
    if noise := draws.method.noise:
        return Frugal(draws, metric, direction, noise, tests)
    return Series(draws, metric, direction, tests)


class Contest:
    def __init__(
        self,
        draws: Draws,
        metric: str,
        direction: Direction = "lower",
        min_gain_pct: float = 2,
        counter: str | None = None,
        clocked: bool = False,
        limits: Mapping[str, float] | None = None,
        tests: int = 1,
        examples: bool = False,
    ) -> None:
        """`limits` are what each workload may lose. `tests` divides the error rate."""
        self.clocked = clocked
        self.draws, self.min_gain_pct = draws, min_gain_pct
        self.workloads = None
        if limits:
            self.workloads = Workloads(
                lambda m, n: series_of(draws, m, direction, n * tests), limits
            )
        single = series_of(draws, metric, direction, tests)
        self.examples = Examples(single) if examples else None
        self.series = self.workloads or self.examples or single
        self.counts = None
        self.saved = Estimate(0, 0, 0, True)  # the count's gain
        if counter:
            self.counts = (draws.solo(0)[0][counter], draws.solo(0)[1][counter])
            self.saved = estimate([self.counts])

    @classmethod
    def of(
        cls,
        draws: Draws,
        criteria: Criteria,
        allowances: Mapping[str, float] | None = None,
        tests: int = 1,
    ) -> "Contest":
        """The contest on the main metric.

        `allowances` are what some workloads may still lose, if not all of `max_loss_pct`.
        """
        if criteria.has_workloads and not draws.method.workloads:
            draws.solo(0)  # the base's first run names them
        left = allowances or {}
        return cls(
            draws,
            criteria.metric,
            criteria.direction,
            criteria.min_gain_pct,
            criteria.counter,
            criteria.is_clocked,
            limits={name: left.get(name, criteria.max_loss_pct) for name in draws.method.workloads},
            tests=tests,
            examples=draws.method.examples,
        )

    @classmethod
    def of_first_call(cls, draws: Draws, criteria: Criteria) -> "Contest":
        """The contest on the cold metric."""
        assert criteria.cold_metric
        least = criteria.min_gain_pct
        return cls(draws, criteria.cold_metric, "lower", least, criteria.counter, clocked=True)

    def _time_outweighs_count(self) -> bool:
        if not self.series.loses(0):
            return False
        if self.workloads and self.workloads.over_limit:
            return True
        return -self.series.estimate().gain > max(TOLERATED_TIME_LOSS_PCT, self.saved.gain)

    def _count_wins(self) -> bool:
        return self.saved.gain > 0 and not self._time_outweighs_count()

    def loses(self, pct: float) -> bool:
        if self.saved.gain < 0 and (self.saved.gain < -pct or not self.saved.relative):
            return True
        return not self._count_wins() and self.series.loses(pct)

    def holds(self, pct: float) -> bool:
        return self.saved.gain >= 0 and (self._count_wins() or self.series.holds(pct))

    def earns(self, pct: float) -> Answer:
        if self.saved.gain < 0:
            return "no"
        return "yes" if self.saved.gain >= pct and self._count_wins() else self.series.earns(pct)

    def _wins(self, side: int) -> bool:
        shown = self.series.gains() if side else self.series.loses(0)
        return shown and not (self._is_gated_timing and wins_by_load_alone(self.draws, side))

    @property
    def _is_gated_timing(self) -> bool:
        series = self.workloads.mean if self.workloads else self.series
        return self.clocked and type(series) is Series

    @property
    def is_plain(self) -> bool:
        """One noisy metric, on which the gate alone decides."""
        return type(self.series) is Series and not self.counts

    def compare(self) -> Comparison:
        """Whether it gains, on as many pairs as that needs. A loser is dropped early."""
        return self._comparison(self.saved.gain >= 0 and self._wins(1))

    def compare_both_ways(self) -> Comparison:
        """A loss, and no effect, are shown with the evidence that a gain needs."""
        verdict = "unresolved"
        if (gains := self._wins(1)) or self._wins(0):
            verdict = "better" if gains else "worse"
            # Ranks can be sure before the size is, and the two should agree.
            while self.draws.used < MOST_PAIRS and self._straddles_zero():
                self.series.pair(self.draws.used)
        elif self.series.stays_within(self.min_gain_pct) or self._is_identical():
            verdict = "no_effect"
        return self._comparison(gains).but(verdict=verdict)

    def _rows(self) -> list[Workload]:
        return self.workloads.rows(self.min_gain_pct) if self.workloads else []

    def _straddles_zero(self) -> bool:
        shown = [row for row in self._rows() if row.verdict in ("better", "worse")]
        ends = [(row.low_pct, row.high_pct) for row in shown] or [self.series.estimate()[1:3]]
        return any(low * high < 0 for low, high in ends)

    def _is_identical(self) -> bool:
        return not any([*self.series.estimate()[:3], *(row.gain_pct for row in self._rows())])

    def summarize(self, fill: bool = True) -> Comparison:
        """A figure that no test has biased. It is better if its interval lies above zero."""
        if fill:
            self.series.fill()
        found, rows = self.series.estimate(), self._rows()
        one_gains = found.high >= 0 and any(row.verdict == "better" for row in rows)
        gains = self.saved.gain >= 0 and (found.low > 0 or one_gains)
        return self._comparison(gains).but(basis="estimate")

    def so_far(self) -> Comparison:
        """The estimate from the pairs that have been drawn, which is no test."""
        return self._comparison(False)

    def _comparison(self, gains: bool) -> Comparison:
        count_wins = not gains and self._count_wins()
        found = self.series.estimate()
        if self.saved.gain < 0 or count_wins or (gains and 0 < self.saved.gain > found.gain):
            found = self.saved
        seen, sign = self.series.seen(), self.series.sign
        gain, low, high = found[:3] if found.relative else (None, None, None)
        flattered = self._is_gated_timing and favoured_side(self.draws) == int(found.gain > 0)
        slow_tail = has_slow_tail(seen) and (not self.workloads or found.low > 0)
        warnings = [SLOW_TAIL] if gains and slow_tail else []
        if flattered:
            warnings.append(BUSY_WARNING)
        return Comparison(
            verdict="better" if gains or count_wins else self._otherwise(found),
            gain_pct=gain,
            low_pct=low,
            high_pct=high,
            runs=self.draws.made,
            pairing=self.draws.method.pairing if self.draws.used else "serial",
            metric=self.series.metric,
            pairs=[(sign * base, sign * candidate) for base, candidate in seen],
            counts=self.counts,
            flattered=flattered,
            warnings=warnings,
            workloads=self._rows(),
            examples=self.examples.changed() if self.examples else None,
        )

    def _otherwise(self, found: Estimate) -> Conclusion:
        rows = self._rows()
        if found.high < 0 or any(row.over_limit for row in rows):
            return "worse"
        margin = self.min_gain_pct if found.relative else 0
        ends = [found.low, found.high, *(end for r in rows for end in (r.low_pct, r.high_pct))]
        return "no_effect" if all(abs(end) <= margin for end in ends) else "unresolved"
