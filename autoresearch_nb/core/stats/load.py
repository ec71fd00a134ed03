"""What a busy machine does to serial runs: it stretches work, and leaves a sleep as it is."""

from collections.abc import Iterator, Sequence
from itertools import count
from statistics import median

from . import gate
from .draws import Draws
from .runs import Pair, Run

CLOCKS = ("_wall_s", "_cpu_s", "_waiting_s", "_parallel_s")
BUSY = 1.15  # times as long as a run would take on an idle machine
MOST_UNEQUAL_WAITING = 0.02
RESOLUTION_S = 0.002  # two samples; less waiting than that is chance
BUSY_WARNING = (
    "The machine was busy, which favours the side that waits more: its sleep does not queue. "
    "Measure again on an idle machine."
)


def waiting_share(run: Run) -> float:
    """The share of its time on an idle machine. Without samples, a queue counts as waiting."""
    waiting_s = run.get("_waiting_s", max(run["_wall_s"] - run["_cpu_s"], 0))
    return waiting_s / (waiting_s + run["_cpu_s"]) if waiting_s else 0


def _idle_s(run: Run) -> float:
    return run["_cpu_s"] - run["_parallel_s"] + run["_waiting_s"]


def were_busy(pairs: Sequence[Pair]) -> bool:
    runs = [run for pair in pairs for run in pair]
    if not runs or not all("_waiting_s" in run for run in runs):
        return False
    return sum(run["_wall_s"] for run in runs) > BUSY * sum(map(_idle_s, runs))


def favoured_side(draws: Draws) -> int | None:
    """The side that load has flattered in the pairs so far: 0 is the base, 1 the candidate."""
    pairs = [draws.pair(index) for index in range(draws.used)]
    if not were_busy(pairs):
        return None
    more = median(waiting_share(candidate) - waiting_share(base) for base, candidate in pairs)
    longer_s = median(candidate["_waiting_s"] - base["_waiting_s"] for base, candidate in pairs)
    seen = abs(more) > MOST_UNEQUAL_WAITING and abs(longer_s) > RESOLUTION_S
    return int(more > 0) if seen else None


def wins_by_load_alone(draws: Draws, side: int) -> bool:
    """Whether that side is favoured, and is not shown to be faster without the queueing."""

    def idle_times() -> Iterator[gate.Values]:
        for pair in map(draws.pair, count()):
            yield _idle_s(pair[1 - side]), _idle_s(pair[side])

    return favoured_side(draws) == side and not gate.better(idle_times())
