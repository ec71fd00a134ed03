"""Whether two ways of running the benchmark give different results at all.

The canary asks this of an intact and a broken tree, and preflight of main and the holdout.
"""

import random
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count

from ...core.stats import gate
from ...core.stats.gate import Answer, Values
from ...core.stats.runs import EXAMPLES, Run
from ..settings import OWN_TIME, Benchmark
from .live import new_seed

RunUnderSeed = Callable[[int], Run]
CHECKSUM = re.compile(r"(?i)(?<![a-z])(crc|checksum|cksum|hash|digest|md5|sha|adler)\d*$")
MEASURED_BY_US = (OWN_TIME, "cpu_ms", "memory_mb")
REPEATS = 3  # after which a coarse, noisy value is unlikely to pass for a steady one
CAUTION = 50  # a false "yes" is to be this many times rarer than the gate's usual errors


def is_checksum(metric: str) -> bool:
    return bool(CHECKSUM.search(metric))


def differ(benchmark: Benchmark, one: RunUnderSeed, other: RunUnderSeed) -> Answer:
    """Whether two ways of running give different results.

    The answer is "no" only if both print the very same, and "unresolved" if noise hides it.
    """
    answer = _differ_steadily(benchmark, one, other)
    if answer == "unresolved" and benchmark.effort == "normal":
        return "yes" if _differ_beyond_noise(benchmark.name, one, other) else answer
    return answer


def _differ_steadily(benchmark: Benchmark, one: RunUnderSeed, other: RunUnderSeed) -> Answer:
    """Whether, under one seed, each repeats a value that is not the other's."""
    seed, frugal = new_seed(), benchmark.effort == "frugal"
    first, second = one(seed), other(seed)
    printed = [n for n in first if not n.startswith("_") and n not in MEASURED_BY_US]
    # One repeat is all that frugal effort can afford, which is too few to trust any other value.
    others = filter(is_checksum, printed) if frugal else printed
    names = [n for n in (benchmark.name, EXAMPLES, *others) if first.get(n) != second.get(n)]
    if not names:
        return "no"
    for _ in range(1 if frugal else REPEATS):
        for run, earlier in ((one, first), (other, second)):
            again = run(seed)
            names = [name for name in names if again.get(name) == earlier.get(name)]
            if not names:
                return "unresolved"
    return "yes"


def _differ_beyond_noise(metric: str, one: RunUnderSeed, other: RunUnderSeed) -> bool:
    """Whether the gate finds either one better, on pairs that both directions share."""

    @cache
    def pair(index: int) -> Values:
        seed = new_seed()
        values = {run: run(seed)[metric] for run in random.sample([one, other], 2)}
        return values[one], values[other]

    def pairs(sign: int) -> Iterator[Values]:
        return ((sign * a, sign * b) for a, b in map(pair, count()))

    return gate.better(pairs(1), CAUTION) or gate.better(pairs(-1), CAUTION)
