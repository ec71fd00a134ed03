"""Runs and pairs, and the comparison that is drawn from them."""

from html import escape
from typing import Any, Literal

from ...common import text
from ...common.frozen import Frozen
from ..criteria import GEOMEAN

FACTOR_FROM_PCT = 10  # A smaller gain in a time reads better in percent alone.

Run = dict[str, float]  # by metric; names that start with `_` are the harness's own
Pair = tuple[Run, Run]
BASE, CANDIDATE = 0, 1  # the sides of a pair
Pairing = Literal["duet", "turns", "serial"]
Conclusion = Literal["better", "worse", "no_effect", "unresolved"]
Scenario = Literal["main", "holdout"]
Scores = dict[str, float]  # by example
EXAMPLES = "_examples"  # in a run: the number of its table of scores
CURVE = "_share_"  # in a run: how the names of the points of its curve begin


class Pairs(Frozen):
    """Pairs by column: for each metric, one value per seed."""

    seeds: list[int] = []
    base: dict[str, list[float]] = {}
    candidate: dict[str, list[float]] = {}

    @classmethod
    def of(cls, seeds: list[int], pairs: list[Pair]) -> "Pairs":
        base, candidate = (_columns([pair[side] for pair in pairs]) for side in (BASE, CANDIDATE))
        return cls(seeds=seeds, base=base, candidate=candidate)

    def at(self, index: int) -> Pair:
        base, candidate = (
            {name: column[index] for name, column in side.items()}
            for side in (self.base, self.candidate)
        )
        return base, candidate


def _columns(runs: list[Run]) -> dict[str, list[float]]:
    shared = [name for name in runs[0] if all(name in run for run in runs)] if runs else []
    return {name: [run[name] for run in runs] for name in shared}


class Noise(Frozen):
    """One run's standard deviation by metric, pooled over repeats. Frugal effort relies on it."""

    sigma: dict[str, float]
    degrees: int
    level: dict[str, float] = {}  # each metric's value where this was seen


class Method(Frozen):
    """How to run and compare pairs of this benchmark, as calibration and later runs have shown."""

    pairing: Pairing = "serial"
    why: str = ""  # the reason for this pairing
    threads: bool = False  # the duet is of code that uses several CPUs, alike on both sides
    exact: list[str] = []  # metrics without noise
    noise: Noise | None = None  # only under frugal effort
    metric_lines: float = 0  # the most METRIC lines that the base prints, if their number varies
    loose_guards: list[str] = []  # those that the base breaks now and then
    flaky: bool = False  # the base has been seen to fail now and then
    workloads: list[str] = []  # as the base names them
    examples: bool = False  # the metric is a score over examples, and every run scores them all
    clocked: bool = False  # the metric was printed as a time or a rate


class Workload(Frozen):
    """One workload's result in a comparison.

    The interval is for this workload alone. The verdict allows for how many were looked at.
    """

    name: str
    verdict: Conclusion
    gain_pct: float
    low_pct: float
    high_pct: float
    max_loss_pct: float
    over_limit: bool = False

    @property
    def gain(self) -> str:
        return text.gain(self.gain_pct, self.low_pct, self.high_pct)

    def __str__(self) -> str:
        return f"{text.one_line(self.name, 100)} {self.gain}"


class Changed(Frozen):
    """The examples that score better, and worse. The largest changes are named."""

    total: int
    fixed: int
    broken: int
    fixed_ids: list[str] = []
    broken_ids: list[str] = []
    pass_or_fail: bool = False
    noisy: bool = False  # scores vary from run to run so much that no example can be named

    @property
    def counts(self) -> str:
        up, down = ("fixed", "broken") if self.pass_or_fail else ("better", "worse")
        if self.noisy:
            return f"of {self.total:,} examples, none is told from the evaluator's noise"
        return f"of {self.total:,} examples, {self.fixed:,} {up} and {self.broken:,} {down}"

    @property
    def lists(self) -> list[str]:
        """A line that names the examples that score better, and one for those that score worse."""
        up, down = ("Fixed", "Broken") if self.pass_or_fail else ("Better", "Worse")
        sides = [(up, self.fixed_ids, self.fixed), (down, self.broken_ids, self.broken)]
        lines = []
        for word, names, count in sides:
            if count:
                named = ", ".join(text.one_line(name, 60) for name in names)
                more = f" and {count - len(names):,} more" if count > len(names) else ""
                lines.append(f"{word}: {named}{more}")
        return lines


class Sample(Frozen):
    """All that decisions read of the examples' scores, after some number of pairs."""

    count: int
    moments: tuple[float, float, float, float, float]  # see `moments_of`
    changed: Changed


class Runs(Frozen):
    """Everything that was run for one question. Solo pairs warm up and give absolute values."""

    method: Method
    solo: Pairs
    pairs: Pairs
    made: int  # the number of runs
    again: Pairs = Pairs()  # seeds that were run once more, each side alone
    void: Pairs = Pairs()  # duets from before the comparison went serial
    doubled: list[int] = []  # the pairs that ran beside the one before, on another CPU
    prepared: int = 0  # how many solo pairs came before the first pair
    tables: dict[int, Scores] = {}
    # Large tables are stored only as far as decisions read them, and with their worst examples.
    samples: dict[int, Sample] = {}

    def alone(self, metric: str, side: int) -> list[float]:
        """A side's values from runs that had the machine to themselves, and so are absolute."""
        pairs = self.pairs if self.method.pairing == "serial" and self.pairs.seeds else self.solo
        return (pairs.base, pairs.candidate)[side].get(metric, [])


class Comparison(Frozen):
    """The result of a contest. The gain and its interval are None if the base's value is 0."""

    verdict: Conclusion
    gain_pct: float | None
    low_pct: float | None
    high_pct: float | None
    runs: int
    pairing: Pairing
    metric: str = ""
    pairs: list[tuple[float, float]] = []
    counts: tuple[float, float] | None = None  # the counter, on the base and on the candidate
    flattered: bool = False  # by a busy machine, which favours the side that waits more
    warnings: list[str] = []
    workloads: list[Workload] = []  # the figures above are of their mean, or the first objective
    examples: Changed | None = None
    # A test draws pairs until the gate decides. An estimate draws them whatever they show.
    basis: Literal["test", "estimate"] = "test"

    @property
    def gain(self) -> str:
        return text.gain(self.gain_pct, self.low_pct, self.high_pct)

    def factor(self, interval: bool = False) -> str:
        """The gain, taken to be in a time, as "6.0× faster". Empty if it is small, or a count's."""
        if self.counts or not self.gain_pct or abs(self.gain_pct) < FACTOR_FROM_PCT:
            return ""
        ends = (self.low_pct, self.high_pct) if interval else ()
        return text.times_as_fast(self.gain_pct, *ends)

    @property
    def best_pct(self) -> float | None:
        """The gain, or a larger one of a workload that is shown better."""
        shown = [row.gain_pct for row in self.workloads if row.verdict == "better"]
        return None if self.gain_pct is None else max([self.gain_pct, *shown])

    @property
    def over_limit(self) -> Workload | None:
        """The worst of the workloads that lose more than they may."""
        over = (row for row in self.workloads if row.over_limit)
        return min(over, key=lambda row: row.gain_pct, default=None)

    @property
    def moved(self) -> str:
        """The examples that changed, or the workloads that did, the largest changes first."""
        if self.examples and not self.workloads:
            return self.examples.counts
        rows = [row for row in self.workloads if row.verdict in ("better", "worse")]
        rows.sort(key=lambda row: (row.verdict != "worse", -abs(row.gain_pct)))
        return text.some([str(row) for row in rows], most=4)

    def __str__(self) -> str:
        rows = [f"  {row.verdict.replace('_', ' '):11}{row}" for row in self.workloads]
        rows += [f"  {self.examples.counts}"] if self.examples else []
        finding = self.verdict.replace("_", " ")
        if self.verdict == "worse" and (worst := self.over_limit):
            finding += f" on {text.one_line(worst.name, 100)}"
        gain = f"{self.gain} in the geometric mean" if self.metric == GEOMEAN else self.gain
        line = f"{finding}: {gain}, {text.count(self.runs, 'run')}, {self.pairing}"
        return "\n".join([line, *rows, *self.warnings])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": str(self), "text/html": f"<pre><b>{escape(str(self))}</b></pre>"}


class Calibration(Frozen):
    """What comparing the base with itself has shown: its noise, and how to pair its runs."""

    method: Method
    value: float
    noise_pct: float
    detectable_pct: float
    run_s: float
    serial: Pairs
    duet: Pairs
    turns: Pairs = Pairs()
    units: dict[str, str] | None = None  # as the base prints them; None if not recorded
    examples: Scores = {}  # of one run
    warnings: list[str] = []

    def identical_pairs(self) -> list[Pair]:
        """The serial pairs. Frugal effort runs one side only, which then stands for both."""
        return [
            (one, other or one) for one, other in map(self.serial.at, range(len(self.serial.seeds)))
        ]
