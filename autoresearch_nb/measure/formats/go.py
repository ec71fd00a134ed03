"""go test -bench"""

import re
from statistics import median

from .times import named_times

LINE = re.compile(r"^(Benchmark\S*?)(?:-\d+)?[ \t]+\d+[ \t]+(\d.*)$", re.MULTILINE)
VALUE = re.compile(r"(\d+(?:\.\d+)?(?:e[-+]?\d+)?)[ \t]+(\S+)")


def read(output: str) -> dict[str, float]:
    """Times under the benchmark's name; other units as in `BenchmarkSort:allocs/op`."""
    times = []
    others: dict[str, list[float]] = {}
    for name, rest in LINE.findall(output):
        for value, unit in VALUE.findall(rest):
            if unit == "ns/op":
                times.append((name, float(value) / 1e9))
            else:
                others.setdefault(f"{name}:{unit}", []).append(float(value))
    return named_times(times) | {name: median(values) for name, values in others.items()}
