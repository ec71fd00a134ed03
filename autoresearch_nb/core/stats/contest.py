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
from .runs import BASE, CANDIDATE, Comparison, Conclusion, Workload
from .series import Exact, Series
from .workloads import Workloads

TOLERATED_TIME_LOSS_PCT = 5
SLOW_TAIL = (
    "Slow tail: the candidate wins most pairs but is no better on average. "
    "Look at its worst runs before you trust the gain."
)


def series_of(draws: Draws, metric: str, direction: Direction, tests: int = 1) -> Series:
    """The kind of series that suits how this metric is measured: exact, frugal or noisy."""
    if metric in draws.method.exact:
        return Exact(draws, metric, direction, tests)
    if noise := draws.method.noise:
        return Frugal(draws, metric, direction, noise, tests)
    return Series(draws, metric, direction, tests)


class Contest:
    """The statistical comparison of a candidate with its base. It draws pairs as it needs them.

    A counter is an exact count of work, such as queries. A candidate that raises it never wins. One
    that lowers it wins unless it is shown to cost too much time.
    """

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
        objectives: Mapping[str, Direction] = {},
    ) -> None:
        """Set up the contest on `metric`.

        `clocked` says that the metric is a time or a rate. `limits` are what each workload may
        lose, in percent. `tests` is how many contests share one error rate. `examples` says that
        the metric is a score over examples. `objectives` are workloads with their own directions.
        """
        self.clocked = clocked
        self.draws, self.min_gain_pct = draws, min_gain_pct
        self.examples: Examples | None = None

        def series(name: str, shares: int) -> Series | Examples:
            plain = series_of(draws, name, objectives.get(name, direction), shares * tests)
            if examples and name == metric:
                self.examples = Examples(plain)
                return self.examples
            return plain

        self.workloads = Workloads(series, limits, metric) if limits else None
        self.series = self.workloads or series(metric, 1)
        self.counts = None
        self.saved = Estimate(0, 0, 0, True)  # the gain in the counter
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
            draws.solo(0)  # the base's first run tells which workloads there are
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
            objectives=criteria.objectives,
        )

    @classmethod
    def of_first_call(cls, draws: Draws, criteria: Criteria) -> "Contest":
        """The contest on the cold metric, which is the time of the first call."""
        assert criteria.cold_metric
        least = criteria.min_gain_pct
        return cls(draws, criteria.cold_metric, "lower", least, criteria.counter, clocked=True)

    def _time_outweighs_count(self) -> bool:
        """Whether the metric is shown to lose more than the counter's gain makes up for."""
        if not self.series.loses(0):
            return False
        if self.workloads and self.workloads.over_limit:
            return True
        return -self.series.estimate().gain > max(TOLERATED_TIME_LOSS_PCT, self.saved.gain)

    def _count_wins(self) -> bool:
        return self.saved.gain > 0 and not self._time_outweighs_count()

    def loses(self, pct: float) -> bool:
        """Whether the candidate is shown to lose more than `pct` percent."""
        if self.saved.gain < 0 and (self.saved.gain < -pct or not self.saved.relative):
            return True
        return not self._count_wins() and self.series.loses(pct)

    def holds(self, pct: float) -> bool:
        """Whether the candidate is shown to lose less than `pct` percent."""
        return self.saved.gain >= 0 and (self._count_wins() or self.series.holds(pct))

    def earns(self, pct: float) -> Answer:
        """Whether the gain reaches `pct` percent, in the counter or in the metric."""
        if self.saved.gain < 0:
            return "no"
        return "yes" if self.saved.gain >= pct and self._count_wins() else self.series.earns(pct)

    def _wins(self, side: int) -> bool:
        """Whether this side is shown to be better, and not only because the machine is busy."""
        shown = self.series.gains() if side == CANDIDATE else self.series.loses(0)
        return shown and not (self._is_gated_timing and wins_by_load_alone(self.draws, side))

    @property
    def _is_gated_timing(self) -> bool:
        """Whether the metric is a timing that is neither exact nor measured frugally."""
        series = self.workloads.mean if self.workloads else self.series
        return self.clocked and type(series) is Series

    @property
    def is_plain(self) -> bool:
        """Whether there is just one noisy metric, on which the gate alone decides."""
        return type(self.series) is Series and not self.counts

    def compare(self) -> Comparison:
        """Test for a gain, on as many pairs as that needs. A loser is dropped early."""
        return self._comparison(self.saved.gain >= 0 and self._wins(CANDIDATE))

    def compare_both_ways(self) -> Comparison:
        """Test for a gain, a loss and no effect, each with the evidence that a gain needs."""
        verdict = "unresolved"
        gains = self._wins(CANDIDATE)
        if gains or self._wins(BASE):
            verdict = "better" if gains else "worse"
            # The gate can be sure while the interval still holds zero. Draw until they agree.
            while self.draws.used < MOST_PAIRS and self._straddles_zero():
                self.series.pair(self.draws.used)
        elif self.series.stays_within(self.min_gain_pct) or self._is_identical():
            verdict = "no_effect"
        return self._comparison(gains).but(verdict=verdict)

    def _rows(self) -> list[Workload]:
        return self.workloads.rows(self.min_gain_pct) if self.workloads else []

    def _straddles_zero(self) -> bool:
        shown = [row for row in self._rows() if row.verdict in ("better", "worse")]
        if shown:
            return any(row.low_pct * row.high_pct < 0 for row in shown)
        found = self.series.estimate()
        return found.low * found.high < 0

    def _is_identical(self) -> bool:
        found, row_gains = self.series.estimate(), [row.gain_pct for row in self._rows()]
        return not any([found.gain, found.low, found.high, *row_gains])

    def summarize(self, fill: bool = True) -> Comparison:
        """Estimate the gain without the bias of a test that stops when it is sure.

        The verdict is `better` if the interval lies above zero. With `fill`, pairs are first drawn
        until the interval is narrow.
        """
        if fill:
            self.series.fill()
        found, rows = self.series.estimate(), self._rows()
        one_gains = found.high >= 0 and any(row.verdict == "better" for row in rows)
        gains = self.saved.gain >= 0 and (found.low > 0 or one_gains)
        if self.workloads and not self.workloads.has_mean:  # No objective makes up for another.
            gains = gains and not any(row.verdict == "worse" for row in rows)
        return self._comparison(gains).but(basis="estimate")

    def so_far(self) -> Comparison:
        """The estimate from the pairs that have been drawn, which is no test."""
        return self._comparison(False)

    def _comparison(self, gains: bool) -> Comparison:
        """Sum up the pairs drawn so far. `gains` says that the metric was shown to gain."""
        count_wins = not gains and self._count_wins()
        found = self.series.estimate()
        if self.saved.gain < 0 or count_wins or (gains and 0 < self.saved.gain > found.gain):
            found = self.saved
        seen, sign = self.series.seen(), self.series.sign
        leader = CANDIDATE if found.gain > 0 else BASE
        flattered = self._is_gated_timing and favoured_side(self.draws) == leader
        slow_tail = has_slow_tail(seen) and (not self.workloads or found.low > 0)
        warnings = [SLOW_TAIL] if gains and slow_tail else []
        if flattered:
            warnings.append(BUSY_WARNING)
        return Comparison(
            verdict="better" if gains or count_wins else self._conclusion_without_gain(found),
            gain_pct=found.gain if found.relative else None,
            low_pct=found.low if found.relative else None,
            high_pct=found.high if found.relative else None,
            runs=self.draws.made,
            pairing=self.draws.method.pairing if self.draws.used else "serial",
            metric=self.series.metric,
            pairs=[(sign * base, sign * candidate) for base, candidate in seen],
            counts=self.counts,
            flattered=flattered,
            warnings=warnings,
            workloads=self._rows(),
            examples=self.examples.sample().changed if self.examples else None,
        )

    def _conclusion_without_gain(self, found: Estimate) -> Conclusion:
        rows = self._rows()
        if found.high < 0 or any(row.over_limit for row in rows):
            return "worse"
        margin = self.min_gain_pct if found.relative else 0
        ends = [found.low, found.high, *(end for r in rows for end in (r.low_pct, r.high_pct))]
        return "no_effect" if all(abs(end) <= margin for end in ends) else "unresolved"
