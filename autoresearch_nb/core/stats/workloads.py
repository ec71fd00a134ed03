"""Questions about several metrics of equal standing, with one error rate for the whole set."""

from collections.abc import Callable, Mapping

from .estimate import Estimate
from .examples import Examples
from .gate import Answer, Values
from .runs import Conclusion, Workload
from .series import NARROW_PCT, Series


class Workloads:
    """Answers as a `Series` does, for all workloads. Its figures are of their geometric mean.

    Objectives have no mean, so the first of them stands in its place.
    """

    def __init__(
        self,
        series: Callable[[str, int], Series | Examples],
        limits: Mapping[str, float],
        lead: str,
    ) -> None:
        """`series` makes a series, given a metric and a number of tests.

        `limits` are what each workload may lose, in percent. `lead` is the metric of the figures.
        """
        # Half of the error rate goes to the mean, which sees a small change in all of them.
        self.has_mean, self.limits = lead not in limits, limits
        self.each = [series(name, (2 if self.has_mean else 1) * len(limits)) for name in limits]
        self.mean = series(lead, 2) if self.has_mean else self.each[0]
        self.metric, self.sign = lead, self.mean.sign
        self.shown: dict[str, Conclusion] = {}  # what a test has shown, by workload
        self.over_limit = ""  # a workload that has been shown to lose too much

    def pair(self, index: int) -> Values:
        return self.mean.pair(index)

    def seen(self) -> list[Values]:
        return self.mean.seen()

    def estimate(self) -> Estimate:
        return self.mean.estimate()

    def fill(self) -> None:
        self.mean.fill()
        for series in self.each:  # narrow enough to rule out a loss that matters
            limit = self.limits[series.metric]
            series.fill(max(NARROW_PCT, limit / 2), 0.7 * limit)

    def _likeliest_first(self) -> list[Series | Examples]:
        candidates = [self.mean, *self.each] if self.has_mean else self.each
        return sorted(candidates, key=lambda series: -series.promise())

    def breaks_limit(self, pct: float = 0) -> bool:
        """Whether a workload is shown to lose more than it may, and more than `pct`."""
        for series in reversed(self._likeliest_first()):
            if series in self.each and series.loses(max(pct, self.limits[series.metric])):
                self.shown[series.metric], self.over_limit = "worse", series.metric
                return True
        return False

    def gains(self, pct: float = 0) -> bool:
        winner = next((series for series in self._likeliest_first() if series.gains(pct)), None)
        if winner:
            self.shown[winner.metric] = "better"
        elif self.mean.draws.method.noise:
            return False  # Runs are too dear to spend on a change that gains nothing.
        # Losses are looked for even without a winner, so that the rows show them.
        return not self.loses(0) and winner is not None

    def loses(self, pct: float) -> bool:
        return self.breaks_limit(pct) or (self.has_mean and self.mean.loses(pct))

    def holds(self, pct: float) -> bool:
        return self.mean.holds(pct) and not self.breaks_limit(pct)

    def stays_within(self, pct: float) -> bool:
        if not self.mean.stays_within(pct):
            return False
        return all(row.verdict == "no_effect" for row in self.rows(pct))

    def earns(self, pct: float) -> Answer:
        answer: Answer = "no"
        for series in self._likeliest_first():
            if (own := series.earns(pct)) != "no":
                answer = own
            if answer == "yes":
                self.shown[series.metric] = "better"
                break
        return "no" if answer != "no" and self.loses(0) else answer

    def rows(self, margin_pct: float) -> list[Workload]:
        return [self._row(series, margin_pct) for series in self.each]

    def _row(self, series: Series | Examples, margin_pct: float) -> Workload:
        own, joint = series.estimate(), series.joint_estimate()
        verdict: Conclusion = "unresolved"
        if joint.low > 0:
            verdict = "better"
        elif joint.high < 0:
            verdict = "worse"
        elif -margin_pct <= own.low and own.high <= margin_pct:
            verdict = "no_effect"
        limit = self.limits[series.metric]
        # Testing stops at the first workload over its limit. Others go by their intervals.
        also_over = bool(self.over_limit) and joint.high < -limit
        return Workload(
            name=series.metric,
            verdict=self.shown.get(series.metric, verdict),
            gain_pct=own.gain,
            low_pct=own.low,
            high_pct=own.high,
            max_loss_pct=limit,
            over_limit=series.metric == self.over_limit or also_over,
        )
