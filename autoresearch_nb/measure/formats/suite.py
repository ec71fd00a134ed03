"""The names that every tool's timings get."""

from collections.abc import Iterable
from statistics import geometric_mean, median


def named_times(seconds: Iterable[tuple[str, float]]) -> dict[str, float]:
    """Each benchmark's median in milliseconds, and `time_ms`, their geometric mean."""
    repeats: dict[str, list[float]] = {}
    for name, value in seconds:
        repeats.setdefault(name, []).append(1000 * value)
    medians = {name: median(values) for name, values in repeats.items()}
    positive = [value for value in medians.values() if value > 0]
    return {"time_ms": geometric_mean(positive), **medians} if positive else medians
