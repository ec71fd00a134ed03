"""Signs in the time of the first call that a gain comes from a cache, or from work done earlier.

As with the other crosschecks, a finding is the rest of a sentence that starts with "Experiment 3".
"""

from statistics import median

from ..bench.settings import Benchmark
from ..config.settings import Config
from ..core.criteria import FIRST_CALL
from ..core.stats.estimate import Estimate, estimate
from ..core.stats.runs import Pairs, Runs
from ..ledger.records import Experiment, Segment

FEWEST_PAIRS = 3
COLD_LOSS_PCT = 5
LARGE_GAIN_PCT = 25  # a gain this large would show in the first call too, despite its noise
HUGE_GAIN_PCT = 75  # Remembered answers nearly always gain this much, and other changes seldom do.
LEAST_SHARE = 0.5  # of the time that a repeated call saves, which the first must save too


def only_on_repeats(benchmark: Benchmark, segment: Segment, runs: Runs) -> str:
    """Notice a large gain that the first call lacks, or that no first call can vouch for."""
    pairs = runs.pairs
    if benchmark.fresh_input or segment.direction != "lower" or len(pairs.seeds) < FEWEST_PAIRS:
        return ""
    for name in runs.method.workloads or [segment.metric]:
        if not (repeated := _gain(pairs, name)) or repeated.low <= LARGE_GAIN_PCT:
            continue
        gains = f"gains {repeated.gain:.0f}% in {name} on repeated calls"
        first_name = benchmark.cold_metric or name + FIRST_CALL
        if first := _gain(pairs, first_name):
            # A first call does other work too, such as importing, which thins its gain.
            same_work = min(median(pairs.base[name]) / median(pairs.base[first_name]), 1)
            if first.high < LEAST_SHARE * same_work * repeated.low:
                return f"{gains}, and {first.gain:.0f}% on the first. Look for a cache."
        elif benchmark.repeats_input and repeated.low > HUGE_GAIN_PCT:
            return f"{gains}, and the benchmark does not time a first call. Look for a cache."
    return ""


def warm_only(config: Config, e: Experiment) -> list[str]:
    """Notice a large gain on repeated calls that the first call does not show.

    The verdict lets it pass, since the first call's time is too noisy to count against it.
    """
    cold = e.trial.verdict.cold
    if config.benchmark.fresh_input or not cold or cold.verdict == "better":
        return []
    if (e.gain_pct or 0) <= LARGE_GAIN_PCT:
        return []
    return [f"gains {e.figure} on repeated calls, and nothing that shows on the first."]


def slow_start(config: Config, pairs: Pairs) -> str:
    name = config.benchmark.cold_metric
    if not name or name not in pairs.base or len(pairs.seeds) < 5:
        return ""
    found = estimate(list(zip(pairs.base[name], pairs.candidate[name], strict=True)))
    if not found.relative or found.high > -COLD_LOSS_PCT:
        return ""
    return f"makes the first call slower: {name} is {-found.gain:.0f}% worse."


def _gain(pairs: Pairs, name: str) -> Estimate | None:
    """The gain in a time. None unless every run has printed one."""
    base, candidate = pairs.base.get(name), pairs.candidate.get(name)
    if not (base and candidate) or min(base) <= 0:
        return None
    return estimate(list(zip(base, candidate, strict=True)))
