"""Whether a duet of threaded code is fair. It shows the work, and not how that is spread.

The spread is measured apart, with each side alone on one CPU. There its threads advance evenly,
whatever else the machine does, so the work that could overlap shows even under load.
"""

from collections.abc import Callable, Sequence
from math import sqrt
from statistics import fmean, median, stdev

from ...core.stats.runs import Pair
from .fairness import MOST_PARALLEL, parallel_share

FEWEST_PAIRS, MOST_PAIRS = 4, 12
SHARE_OF_THE_DIFFERENCE = 0.75  # that the spread must be shown not to undo
ALIKE_PCT = 2
STANDARD_ERRORS = 2
MOST_EXTRA_WORK = 1.15  # on several CPUs, beside the duets'. Threads that contend do more.
UNLIKE = "the two sides are not shown to use their threads alike"

Draw = Callable[[int], Pair]


def doubt_about(duets: Sequence[Pair], on_one_cpu: Draw, solo: Draw) -> str:
    """Why the difference that the duets show may not be one in time. Empty if it is."""
    work = median(candidate["_cpu_s"] / base["_cpu_s"] for base, candidate in duets)
    allowed_pct = max(SHARE_OF_THE_DIFFERENCE * 100 * abs(1 - work), ALIKE_PCT)
    return _spreads_differently(on_one_cpu, allowed_pct) or _works_differently(solo, work)


def both_use_threads(pair: Pair) -> bool:
    return min(map(parallel_share, pair)) > MOST_PARALLEL / 2


def _spreads_differently(on_one_cpu: Draw, allowed_pct: float) -> str:
    if not both_use_threads(on_one_cpu(0)):
        return "on one CPU, a side does without its threads"
    gains = []
    for index in range(MOST_PAIRS):
        # The time with CPUs to spare, for a second of work.
        base, candidate = (max(1 - parallel_share(run), 1e-3) for run in on_one_cpu(index))
        gains.append(100 * (1 - candidate / base))
        if len(gains) >= FEWEST_PAIRS:
            size, error = abs(fmean(gains)), STANDARD_ERRORS * stdev(gains) / sqrt(len(gains))
            if size + error <= allowed_pct:
                return ""
            if size - error > allowed_pct:
                break
    return UNLIKE


def _works_differently(solo: Draw, work: float) -> str:
    for count in range(2, MOST_PAIRS):
        sides = zip(*map(solo, range(count)), strict=True)
        base_s, candidate_s = (min(run["_cpu_s"] for run in runs) for runs in sides)
        if 1 / MOST_EXTRA_WORK < candidate_s / base_s / work < MOST_EXTRA_WORK:
            return ""
    return "its threads do other work on several CPUs than on one"
