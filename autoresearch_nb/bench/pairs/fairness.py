"""Whether running both sides at once is fair.

Neither side may wait. A duet shows only how much work is done, so either both keep to one CPU, or
both spread their work over several alike.
"""

import sys
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from ...core.stats.load import MOST_UNEQUAL_WAITING, waiting_share
from ...core.stats.runs import Pair, Run

LONGEST_RUN_S = 30
MOST_WAITING = 0.1  # as a share of a run's time
MOST_PARALLEL = 0.05  # as a share of its CPU time


class Obstacle(NamedTuple):
    why: str
    lasting: bool = False  # otherwise further runs may show that it was chance
    of_duets: bool = False  # it rules out only duets, so turns may still be fair
    of_threads: bool = False  # a duet may be fair after all, if both sides use theirs alike


def obstacle(
    solo: Sequence[Pair],
    longest_s: float = LONGEST_RUN_S,
    identical: bool = False,
    in_turns: bool = False,
    threads: bool = False,
) -> Obstacle | None:
    """What makes running both sides at once unfair, going by their solo runs. None if nothing.

    `threads` allows a duet of code that uses several CPUs.
    """
    if sys.platform != "linux" and not in_turns:
        return Obstacle("a duet needs Linux", lasting=True, of_duets=True)
    # By CPU time, which load does not stretch.
    if min(run["_cpu_s"] for pair in solo for run in pair) > longest_s:
        return Obstacle(f"a run takes over {longest_s:.0f} s", lasting=True)
    waits = []
    names = ("benchmark", "benchmark") if identical else ("base", "candidate")
    for name, runs in zip(names, zip(*solo, strict=True), strict=True):
        if (parallel := median(map(parallel_share, runs))) > MOST_PARALLEL and not (
            in_turns or threads
        ):
            why = f"the {name} uses more than one CPU"
            if all(map(_queued_for_cpu, runs)):
                why += ", though none is free here"
            lasting = parallel > 3 * MOST_PARALLEL
            return Obstacle(why, lasting, of_duets=True, of_threads=True)
        waits.append(min(map(waiting_share, runs)))  # interference only adds to it
        if waits[-1] > MOST_WAITING:
            slow = min(run["_wall_s"] for run in runs) > longest_s
            return Obstacle(f"the {name} waits for {waits[-1]:.0%} of its time", lasting=slow)
    base_waits, candidate_waits = waits
    if abs(base_waits - candidate_waits) > MOST_UNEQUAL_WAITING:
        return Obstacle("one side waits more than the other")
    return None


def _queued_for_cpu(run: Run) -> bool:
    """Whether a run took clearly longer than its work and its own waiting explain."""
    return run["_wall_s"] > 1.2 * run["_cpu_s"] + run.get("_waiting_s", 0)


def parallel_share(run: Run) -> float:
    """The share of a run's CPU time that was spent on a second CPU, or could have been.

    CPU time beyond the wall time shows overlap that is too brief for sampling.
    """
    parallel_s = max(run.get("_parallel_s", 0), run["_cpu_s"] - run["_wall_s"])
    return parallel_s / run["_cpu_s"] if parallel_s > 0 else 0
