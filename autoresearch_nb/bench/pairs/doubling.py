"""Whether two duets can run at once, each on a CPU of its own. Each tree is then used twice."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...core.stats.runs import Pair
from .runner import Side

MOST_MEMORY_MB = 256  # of one run
MOST_FILES = 20_000
CLOCK_TICK_NS = 10**7  # file times lag the clock by up to this
CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def can_double(sides: Sequence[Side], first: Pair, since_ns: int) -> bool:
    """Whether there are CPUs and memory for two duets, and runs leave their trees unchanged.

    `first` is a duet that began at `since_ns`.
    """
    if _cpus() < 2 or max(run["memory_mb"] for run in first) > MOST_MEMORY_MB:
        return False
    return all(side.executor.seal or _unwritten(side.executor.root, since_ns) for side in sides)


def _cpus() -> float:
    allowed = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):  # "max" is no number
        quota, period = map(int, CPU_QUOTA.read_text().split())
        return min(allowed, quota / period)
    return allowed


def _unwritten(root: Path, since_ns: int) -> bool:
    """Whether nothing under `root` has changed since then. False if it is too large to tell.

    A file that came and went shows in its folder's time.
    """
    with suppress(OSError):
        times = list(islice(_change_times(root), MOST_FILES + 1))
        return len(times) <= MOST_FILES and max(times) < since_ns - CLOCK_TICK_NS
    return False


def _change_times(root: Path) -> Iterator[int]:
    for folder, _, names in os.walk(root):
        for name in (".", *names):
            yield os.lstat(f"{folder}/{name}").st_ctime_ns
