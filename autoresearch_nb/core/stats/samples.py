"""Comparisons of numbers that come from Python instead of from processes."""

import math
import random
from collections.abc import Callable
from inspect import signature

from ...common.errors import InputError
from ..meaning import Direction
from .contest import Contest
from .draws import Draws
from .runs import BASE, CANDIDATE, Comparison, Method, Pair

Sample = Callable[[], float]


USE_FASTER = (
    "`compare` judges the numbers that two functions return. To find out which of them is faster, "
    "call `faster(old, new, inputs)`."
)


def _number_from(sample: Sample) -> float:
    try:
        signature(sample).bind()
    except TypeError:
        raise InputError(f"A function needs arguments. {USE_FASTER}") from None
    except ValueError:  # It is built in, and tells no signature.
        pass
    returned = sample()
    try:
        return float(returned)
    except (TypeError, ValueError):
        raise InputError(f"A function returned a {type(returned).__name__}. {USE_FASTER}") from None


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
            values = {side: _number_from(self._samples[side]) for side in order}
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
    if not isinstance(direction, str):
        raise InputError(f"The third argument is the direction. {USE_FASTER}")
    if direction not in ("lower", "higher"):
        raise InputError(f'direction must be "lower" or "higher", not {direction!r}.')
    draws = Sampled(sample_base, sample_candidate, seed)
    found = Contest(draws, "value", direction, min_gain_pct).compare_both_ways()
    if len({value for pair in found.pairs for value in pair}) == 1:
        return found.but(warnings=[f"Both always return the same number. {USE_FASTER}"])
    return found
