"""Whether the holdout's input differs from main's. A benchmark may ignore the scenario."""

from contextlib import suppress

from ..bench.bench import Bench
from ..bench.pairs.contrast import RunUnderSeed, differ
from ..bench.pairs.runner import RunFailed
from ..core.stats.runs import Calibration, Run, Scenario


def holdout_differs(bench: Bench, base: str, main: Calibration, holdout: Calibration) -> bool:
    """Whether it can be shown on the base that the two scenarios give different results."""
    if _plainly_apart(bench.benchmark.name, main, holdout):
        return True
    bench.progress("telling the holdout from main")
    side = bench.sides(base, base)[0]

    def runs_of(scenario: Scenario) -> RunUnderSeed:
        runner = bench.runner(scenario)

        def run(seed: int) -> Run:
            try:
                return runner.run([side], seed)[0]
            finally:
                side.tidy()

        return run

    with suppress(RunFailed):  # a base that fails now and then leaves it unknown
        return differ(bench.benchmark, runs_of("main"), runs_of("holdout")) == "yes"
    return False


def _plainly_apart(metric: str, main: Calibration, holdout: Calibration) -> bool:
    """Whether the calibration's own runs already show that the two scenarios differ."""
    if main.examples.keys() != holdout.examples.keys():
        return True
    lower, upper = sorted(
        sorted(each.serial.base[metric] + each.serial.candidate.get(metric, []))
        for each in (main, holdout)
    )
    gap, spread = upper[0] - lower[-1], max(values[-1] - values[0] for values in (lower, upper))
    if main.method.clocked and spread and not main.method.noise:
        return gap > 2 * abs(lower[-1])  # drift can move a short timing, but not threefold
    return gap > spread
