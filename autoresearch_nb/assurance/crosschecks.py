"""Signs in a comparison's own runs that its gain is not real.

Each check returns the rest of a sentence that starts with "Experiment 3", or nothing.
"""

from math import sqrt
from statistics import mean, median, stdev

from ..bench.output.units import SECONDS
from ..common.text import duration
from ..config.settings import Config
from ..core.stats.estimate import t_quantile
from ..core.stats.runs import Run, Runs
from ..ledger.records import Segment
from .first_calls import FEWEST_PAIRS, only_on_repeats, slow_start

LEAST_SHARE_SAVED = 0.5  # of the printed saving, which the whole process must be able to show
LEAST_SHARE_OF_PROCESS = 0.005  # a printed saving under this share of the process's time is let off
PERFECT_SCORES = (0, 1, 100)


def crosschecks(config: Config, segment: Segment, runs: Runs) -> list[str]:
    metric = segment.metric
    found = [_more_values(metric, runs), _ignores_seed(metric, runs)]
    if config.benchmark.is_printed:
        found += [_saves_nothing(segment, runs), slow_start(config, runs.pairs)]
        found.append(only_on_repeats(config.benchmark, segment, runs))
    return list(filter(None, found))


def _both(runs: Runs, name: str) -> tuple[list[float], list[float]]:
    """Every value of a metric on the base, and on the candidate."""
    solo, pairs = runs.solo, runs.pairs
    base = solo.base.get(name, []) + pairs.base.get(name, [])
    return base, solo.candidate.get(name, []) + pairs.candidate.get(name, [])


def _more_values(metric: str, runs: Runs) -> str:
    base, candidate = _both(runs, "_values")  # how often each run printed the metric
    if not (base and candidate):
        return ""
    # If the base's count is steady, one run with more is enough. If it varies, all must have more.
    steady = len(set(base)) == 1
    printed = max(candidate) if steady else min(candidate)
    if printed <= max(base):
        return ""
    return f"prints more values of {metric} than the base does, and the last one counts."


def _ignores_seed(metric: str, runs: Runs) -> str:
    """Notice a metric that no longer varies with the seed.

    Counts and perfect scores are let off, since they can honestly become constant.
    """
    base, candidate = _both(runs, metric)
    varies = len(set(base)) >= FEWEST_PAIRS and not all(value.is_integer() for value in base)
    if not varies or len(set(candidate)) != 1 or candidate[0] in PERFECT_SCORES:
        return ""
    return f"makes {metric} {candidate[0]:g} under every seed, where the base's varies."


def _seconds_per_unit(segment: Segment, runs: Runs) -> float | None:
    """The metric's unit in seconds, if the metric times a part of the benchmark's process."""
    pairs, name = runs.pairs, segment.unit
    if len(name) > 2:  # a plural such as "seconds", and not "ms"
        name = name.removesuffix("s")
    unit = SECONDS.get(name)
    if not unit or segment.direction != "lower" or segment.metric in runs.method.exact:
        return None
    if "_suite" in pairs.base or runs.method.workloads:
        return None  # a benchmark tool runs for a set time, however fast the code is
    repeats = median(pairs.base.get("repeats", [1]))
    if median(pairs.base[segment.metric]) * unit * repeats > median(pairs.base["_wall_s"]):
        return None  # it is longer than the process lived
    return unit


def _saves_nothing(segment: Segment, runs: Runs) -> str:
    """Notice a printed saving of time that the process's own time does not bear out."""
    pairs, duet = runs.pairs, runs.method.pairing == "duet"
    if len(pairs.seeds) < FEWEST_PAIRS or not (unit := _seconds_per_unit(segment, runs)):
        return ""
    repeats = median(pairs.base.get("repeats", [1]))

    def printed_s(run: Run) -> float:
        """The printed time in seconds. In a duet, only the share for which the run had the CPU."""
        own_share = min(run["_cpu_s"] / run["_wall_s"], 1) if duet else 1
        return run[segment.metric] * unit * repeats * own_share

    clock = "_cpu_s" if duet else "_wall_s"
    drawn = [pairs.at(index) for index in range(len(pairs.seeds))]
    claimed = [printed_s(base) - printed_s(candidate) for base, candidate in drawn]
    seen = [base[clock] - candidate[clock] for base, candidate in drawn]
    surplus = [real - LEAST_SHARE_SAVED * said for real, said in zip(seen, claimed, strict=True)]
    # Object only if the surplus is negative even at its upper 99% bound.
    most = mean(surplus) + t_quantile(0.99, len(drawn) - 1) * stdev(surplus) / sqrt(len(drawn))
    printed = median(claimed)
    if most >= 0 or printed <= LEAST_SHARE_OF_PROCESS * median(pairs.base[clock]):
        return ""
    really = f"only {duration(mean(seen))}" if mean(seen) >= 0.0005 else "nothing"
    return (
        f"saves {duration(printed)} a run by the printed {segment.metric}, and {really} by the "
        "process's own time. Look for work that has moved out of the timed part."
    )
