"""Which of the things that a run prints are its workloads, and their geometric mean."""

import re
from collections.abc import Collection, Sequence
from statistics import geometric_mean

from ...common.text import one_line
from ...core.stats.runs import Run
from .metrics import Reading
from .units import Unreadable

MOST_WORKLOADS = 200
NO_RESULT = re.compile(r"(?i)(?<![a-z])(crc|checksum|cksum|hash|digest|seed|repeats)\d*$")


def choose(patterns: Sequence[str], reading: Reading, taken: Collection[str]) -> list[str]:
    """The names of the printed results that the patterns match.

    Only `*` is special, since names such as `test_sort[10]` hold brackets. It does not match what
    has another role: a checksum, a seed, or a metric in `taken`.
    """
    offered = [n for n in reading.results if n not in taken and not NO_RESULT.search(n)]
    chosen: list[str] = []
    for pattern in patterns:
        parts = map(re.escape, re.split(r"\*+", pattern))
        matches = re.compile(".*".join(parts), re.DOTALL).fullmatch
        literal = "*" not in pattern or pattern in reading.values
        if not (found := [pattern] if literal else list(filter(matches, offered))):
            printed = f"It printed: {one_line(', '.join(offered), 400) or 'no result'}"
            raise Unreadable(f"printed nothing that the workload `{pattern}` matches. {printed}")
        chosen += found
    chosen = [*dict.fromkeys(chosen)]
    if len(chosen) > MOST_WORKLOADS:
        raise Unreadable(
            f"has {len(chosen)} workloads, and the limit is {MOST_WORKLOADS}. Choose fewer"
        )
    return chosen


def mean_of(run: Run, names: Sequence[str]) -> float:
    if name := next((name for name in names if not run[name] > 0), None):
        raise Unreadable(
            f"printed {name} as {run[name]:g}, and a workload must be above 0. For a count that "
            "can reach 0, use a guard or `secondary`"
        )
    return float(f"{geometric_mean(run[name] for name in names):.12g}")
