"""What better and worse mean: one metric, and the counter beside it if there is one."""

from math import prod
from typing import Literal

from ..settings import Benchmark, Direction
from .draws import Draws
from .estimate import Estimate, estimate, has_slow_tail
from .frugal import Frugal, FrugalVersion1
from .gate import MOST_PAIRS, Answer
from .load import BUSY_WARNING, favoured_side, wins_by_load_alone
from .runs import Comparison
from .series import Exact, Series

TOLERATED_TIME_LOSS_PCT = 5
SLOW_TAIL = (
    "Slow tail: the candidate wins most pairs but is no better on average. "
    "Look at its worst runs before you trust the gain."
)


def series_of(draws: Draws, metric: str, direction: Direction) -> Series:
    if metric in draws.method.exact:
        return Exact(draws, metric, direction)
    if noise := draws.method.noise:
        return (Frugal if draws.rules > 1 else FrugalVersion1)(draws, metric, direction, noise)
    return Series(draws, metric, direction)


class Judge:
    def __init__(
        self,
        draws: Draws,
        metric: str,
        direction: Direction = "lower",
        min_gain_pct: float = 2,
        counter: str | None = None,
        clocked: bool = False,
    ) -> None:
        self.clocked = clocked
        self.draws, self.min_gain_pct = draws, min_gain_pct
        self.series = series_of(draws, metric, direction)
        self.counts = None
        self.saved = Estimate(0, 0, 0, True)  # the count's gain
        if counter:
            self.counts = (draws.solo(0)[0][counter], draws.solo(0)[1][counter])
            self.saved = estimate([self.counts])

    @classmethod
    def of(cls, draws: Draws, b: Benchmark, min_gain_pct: float = 2, cold: bool = False) -> "Judge":
        if cold and b.cold_metric:
            return cls(draws, b.cold_metric, "lower", min_gain_pct, b.counter, clocked=True)
        return cls(draws, b.name, b.direction, min_gain_pct, b.counter, b.is_clocked)

    def _time_outweighs_count(self) -> bool:
        if not self.series.loses(0):
            return False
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
        return self.clocked and type(self.series) is Series

    def compare(self) -> Comparison:
        """Whether it gains, on as many pairs as that needs. A loser is dropped early."""
        return self._comparison(self.saved.gain >= 0 and self._wins(1))

    def compare_both_ways(self) -> Comparison:
        """A loss, and no effect, are shown with the evidence that a gain needs."""
        verdict = "unresolved"
        if (gains := self._wins(1)) or self._wins(0):
            verdict = "better" if gains else "worse"
            # Ranks can be sure before the size is, and the two should agree.
            while self.draws.used < MOST_PAIRS and prod(self.series.estimate()[1:3]) < 0:
                self.series.pair(self.draws.used)
        elif self.series.stays_within(self.min_gain_pct) or not any(self.series.estimate()[:3]):
            verdict = "no_effect"
        return self._comparison(gains).but(verdict=verdict)

    def summarize(self) -> Comparison:
        """What a fixed number of pairs shows. It is better if its interval lies above zero."""
        self.series.fill()
        return self._comparison(self.saved.gain >= 0 and self.series.estimate().low > 0)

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
            warnings=[SLOW_TAIL] * (gains and has_slow_tail(seen)) + [BUSY_WARNING] * flattered,
        )

    def _otherwise(self, found: Estimate) -> Literal["worse", "no_effect", "unresolved"]:
        if found.high < 0:
            return "worse"
        margin = self.min_gain_pct if found.relative else 0
        return "no_effect" if -margin <= found.low and found.high <= margin else "unresolved"
