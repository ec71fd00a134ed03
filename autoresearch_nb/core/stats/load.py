"""What a busy machine does to serial runs: it stretches work, and leaves a sleep as it is."""

from collections.abc import Iterator, Sequence
from itertools import count
from statistics import median

from . import gate
from .draws import Draws
from .runs import BASE, CANDIDATE, Pair, Run

CLOCKS = ("_wall_s", "_cpu_s", "_waiting_s", "_parallel_s")
BUSY = 1.15  # times as long as a run would take on an idle machine
MOST_UNEQUAL_WAITING = 0.02
RESOLUTION_S = 0.002  # two samples; less waiting than that is chance
BUSY_WARNING = (
    "The machine was busy, which favours the side that waits more: its sleep does not queue. "
    "Measure again on an idle machine."
)


def waiting_share(run: Run) -> float:
    """The share of its time that a run would spend waiting on an idle machine.

    If the run was not sampled, queueing for a CPU counts as waiting too.
    """
    waiting_s = run.get("_waiting_s", max(run["_wall_s"] - run["_cpu_s"], 0))
    return waiting_s / (waiting_s + run["_cpu_s"]) if waiting_s else 0


def _idle_s(run: Run) -> float:
    """How long the run would have taken on an idle machine."""
    return run["_cpu_s"] - run["_parallel_s"] + run["_waiting_s"]


def were_busy(pairs: Sequence[Pair]) -> bool:
    runs = [run for pair in pairs for run in pair]
    if not runs or not all("_waiting_s" in run for run in runs):
        return False
    return sum(run["_wall_s"] for run in runs) > BUSY * sum(map(_idle_s, runs))


def favoured_side(draws: Draws) -> int | None:
    """The side, BASE or CANDIDATE, that load has flattered in the pairs so far, if any."""
    pairs = [draws.pair(index) for index in range(draws.used)]
    if not were_busy(pairs):
        return None
    more = median(waiting_share(candidate) - waiting_share(base) for base, candidate in pairs)
    longer_s = median(candidate["_waiting_s"] - base["_waiting_s"] for base, candidate in pairs)
    if abs(more) > MOST_UNEQUAL_WAITING and abs(longer_s) > RESOLUTION_S:
        return CANDIDATE if more > 0 else BASE
    return None


def wins_by_load_alone(draws: Draws, side: int) -> bool:
    """Whether that side is favoured, and is not shown to be faster without the queueing."""
    other = BASE if side == CANDIDATE else CANDIDATE

    def idle_times() -> Iterator[gate.Values]:
        for pair in map(draws.pair, count()):
            yield _idle_s(pair[other]), _idle_s(pair[side])

    return favoured_side(draws) == side and not gate.better(idle_times())
