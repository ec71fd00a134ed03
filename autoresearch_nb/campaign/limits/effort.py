"""How many runs each part of a campaign usually takes. Budgets are planned by these."""

from typing import NamedTuple

from ...bench.settings import Benchmark
from ...core.stats.runs import Method


class Effort(NamedTuple):
    preflight: float  # the least
    experiment: float
    each_change: float  # in distill
    pruning: float  # in distill, however many changes there are
    headline: float

    def plus(self, other: "Effort") -> "Effort":
        return Effort(*map(sum, zip(self, other, strict=True)))


# For each way to measure: the main input's runs, and those that a holdout adds.
GATE = Effort(30, 22, 16, 0, 34), Effort(22, 0, 10, 0, 24)
EXACT = Effort(13, 2, 4, 4, 4), Effort(13, 0, 4, 0, 4)
FRUGAL = Effort(6, 3, 6, 6, 8), Effort(6, 0, 6, 0, 10)
# Only a holdout makes it worth judging a change alone: the largest, which may be a leak.
EXPLORING = Effort(4, 1, 0, 0, 6), Effort(4, 0, 0, 16, 12)


def effort_of(benchmark: Benchmark, method: Method, explores: bool) -> Effort:
    if benchmark.name in method.exact:
        return _for(benchmark, EXACT)
    if method.noise:
        return _for(benchmark, EXPLORING if explores else FRUGAL)
    return _for(benchmark, GATE)


def least_runs(benchmark: Benchmark) -> float:
    """For preflight, one verdict and the headline, as far as can be told before any run."""
    if benchmark.effort == "frugal":
        effort = _for(benchmark, FRUGAL if benchmark.is_clocked else EXPLORING)
    else:
        effort = _for(benchmark, EXACT)  # Only runs can tell that it is noisy, and needs more.
    return effort.preflight + effort.experiment + effort.headline


def _for(benchmark: Benchmark, efforts: tuple[Effort, Effort]) -> Effort:
    main, holdout = efforts
    return main.plus(holdout) if benchmark.holdout else main
