"""Comparisons of numbers that come from Python instead of from processes."""

import math
import random
from collections.abc import Callable

from ...common.errors import InputError
from ..meaning import Direction
from .contest import Contest
from .draws import Draws
from .runs import BASE, CANDIDATE, Comparison, Method, Pair

Sample = Callable[[], float]


class Sampled(Draws):
    """Draws that call two functions, in random order within each pair."""

    def __init__(self, base: Sample, candidate: Sample, seed: int | None) -> None:
        self.method = Method()
        self._samples, self._coin = (base, candidate), random.Random(seed)
        self._pairs: list[Pair] = []

    def solo(self, index: int) -> Pair:
        return self._pair(index)

    def _pair(self, index: int) -> Pair:
        while len(self._pairs) <= index:
            order = self._coin.sample((BASE, CANDIDATE), 2)
            values = {side: float(self._samples[side]()) for side in order}
            if not all(map(math.isfinite, values.values())):
                raise InputError("A sample was NaN or infinite. Return finite numbers.")
            self._pairs.append(({"value": values[BASE]}, {"value": values[CANDIDATE]}))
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
    return Contest(draws, "value", direction, min_gain_pct).compare_both_ways()
