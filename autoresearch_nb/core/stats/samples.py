"""Comparisons of numbers that come from Python instead of from processes."""

import math
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..errors import InputError
from ..meaning import Direction
from ..settings import GEOMEAN
from .draws import Draws, Stored, TooFewRuns
from .judge import Judge
from .load import CLOCKS
from .runs import EXAMPLES, Comparison, Method, Noise, Pair, Pairing, Pairs, Runs

Sample = Callable[[], float]
RULES_CHANGED = (
    "The rules have changed since this was judged, so today's result may differ from the one on "
    "record."
)


class Sampled(Draws):
    def __init__(self, base: Sample, candidate: Sample, seed: int | None) -> None:
        self.method = Method()
        self._samples, self._coin = (base, candidate), random.Random(seed)
        self._pairs: list[Pair] = []

    def solo(self, index: int) -> Pair:
        return self._pair(index)

    def _pair(self, index: int) -> Pair:
        while len(self._pairs) <= index:
            values = {side: float(self._samples[side]()) for side in self._coin.sample((0, 1), 2)}
            if not all(map(math.isfinite, values.values())):
                raise InputError("A sample was NaN or infinite. Return finite numbers.")
            self._pairs.append(({"value": values[0]}, {"value": values[1]}))
            self.made += 2
        return self._pairs[index]


def compare(
    sample_base: Sample,
    sample_candidate: Sample,
    direction: Direction = "lower",
    seed: int | None = 0,
    *,
    min_gain_pct: float = 2,
) -> Comparison:
    """Call both in random order, pair by pair, until a gain, a loss or no effect is shown."""
    if direction not in ("lower", "higher"):
        raise InputError(f'direction must be "lower" or "higher", not {direction!r}.')
    draws = Sampled(sample_base, sample_candidate, seed)
    return Judge(draws, "value", direction, min_gain_pct).compare_both_ways()


def recompute(
    *,
    solo: Sequence[tuple[float, float]],
    pairs: Sequence[tuple[float, float]],
    runs: int,
    direction: Direction = "lower",
    min_gain_pct: float = 2,
    pairing: Pairing = "serial",
    exact: bool = False,
    noise: tuple[float, int] | None = None,
    counts: tuple[float, float] | None = None,
    filled: bool = False,
    noise_at: float | None = None,
    clocks: Sequence[tuple[Sequence[float], Sequence[float]]] = (),
    workloads: Mapping[str, Mapping[str, Any]] | None = None,
    examples: Mapping[tuple[float, float], int] | None = None,
) -> Comparison:
    """A comparison from the raw (base, candidate) values that an iteration notebook holds.

    `noise_at` is the metric's level where `noise` was seen.
    `clocks` are each run's wall, CPU, waiting and parallel seconds, where load mattered.
    Each of `workloads` has its `max_loss_pct`, and its own values of the arguments before that.
    `examples` counts how many have each (base, candidate) score.
    """
    metric = GEOMEAN if workloads else "value"
    own = {"solo": solo, "pairs": pairs, "exact": exact, "noise": noise, "noise_at": noise_at}
    columns = {metric: own, **(workloads or {})}

    def table(kind: str) -> Pairs:
        extra = [{"count": count} for count in counts] if counts else [{}, {}]
        rows = [
            ({**extra[0], EXAMPLES: 0}, {**extra[1], EXAMPLES: 1}) for _ in columns[metric][kind]
        ]
        for name, column in columns.items():
            for row, values in zip(rows, column[kind], strict=True):
                row[0][name], row[1][name] = values
        for row, timed in zip(rows, clocks, strict=False):
            for run, seconds in zip(row, timed, strict=True):
                run.update(zip(CLOCKS, seconds, strict=True))
        return Pairs.of([0] * len(rows), rows)

    def of_each(key: str) -> dict[str, Any]:
        return {name: c[key] for name, c in columns.items() if c.get(key) not in (None, ())}

    level, sigma = of_each("noise_at"), {name: n[0] for name, n in of_each("noise").items()}
    known = Noise(sigma=sigma, degrees=noise[1], level=level) if noise else None
    method = Method(
        pairing=pairing, exact=[n for n, e in of_each("exact").items() if e], noise=known
    )
    draws = Stored(Runs(method=method, solo=table("solo"), pairs=table("pairs"), made=runs))
    draws.used = len(pairs)
    scored = list(Counter(examples).elements())
    draws.tables = {side: {str(n): s[side] for n, s in enumerate(scored)} for side in (0, 1)}
    counter, limits = "count" if counts else None, of_each("max_loss_pct")
    judge = Judge(
        draws, metric, direction, min_gain_pct, counter, bool(clocks), limits, 1, bool(scored)
    )
    if noise and not level:  # today's rules would have recorded it
        return judge.so_far().but(warnings=[RULES_CHANGED])
    if not filled:
        try:
            return judge.compare()
        except TooFewRuns:
            return judge.so_far().but(warnings=[RULES_CHANGED])
    with suppress(TooFewRuns):  # how many pairs to draw was decided when they were drawn
        judge.series.fill()
    return judge.summarize(fill=False)
