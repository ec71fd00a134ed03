"""The sequential tests. Each takes (base, candidate) values, lower being better, as it needs them.

They use ranks alone, so no unit or scale changes a result. docs/verdicts.md gives the method and
benchmarks/simulate.py the error rates.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import comb, sqrt
from statistics import NormalDist, fmean, median
from typing import Literal

Values = tuple[float, float]
Answer = Literal["yes", "no", "unresolved"]
MOST_PAIRS = 40
MOST_REPEATS, SURE = 6, 3.3  # pairs, and standard errors
PLAIN_LEAD_PCT = 10  # a lead so wide that stopping on it adds no errors to speak of


def score(pairs: Sequence[Values]) -> float:
    """How clearly the candidate ranks lower, pair by pair. About standard normal if it does not."""
    pooled = sorted(value for pair in pairs for value in pair)

    def rank(value: float) -> int:
        return bisect_left(pooled, value) + bisect_right(pooled, value)

    leads = [rank(base) - rank(candidate) for base, candidate in pairs]
    return sum(leads) / sqrt(sum(lead**2 for lead in leads)) if any(leads) else 0.0


def _growing(pairs: Iterable[Values], fewest: int) -> Iterator[list[Values]]:
    """Yield the pairs so far after each new one, from `fewest` up to MOST_PAIRS."""
    seen = []
    for pair in islice(pairs, MOST_PAIRS):
        seen.append(pair)
        if len(seen) >= fewest:
            yield seen


def raised(z: float, tests: int) -> float:
    """The score that any of so many tests reaches as rarely as one reaches `z` (Bonferroni)."""
    return z if tests == 1 else -NormalDist().inv_cdf(NormalDist().cdf(-z) / tests)


def _apart(seen: Sequence[Values], tests: int) -> bool:
    """Whether every candidate run beats every base run, in enough pairs for that to be rare.

    For one test, five pairs are enough.
    """
    rare = comb(2 * len(seen), len(seen)) >= comb(10, 5) * tests
    return rare and max(candidate for _, candidate in seen) < min(base for base, _ in seen)


def better(pairs: Iterable[Values], tests: int = 1) -> bool:
    """Whether the candidate is shown to be better. `tests` such questions share one error rate."""
    enough = raised(2.4, tests)
    for seen in _growing(pairs, 3):
        z, n = score(seen), len(seen)
        if n >= 5 and (z >= enough or _apart(seen, tests)):
            return True
        # Give up once the score is too low to be likely to get there in the pairs that are left.
        if z <= 0.65 * sqrt(n) - 2.1 + (enough - 2.4) * n / MOST_PAIRS:
            break
    return False


def improved(base: float, pct: float) -> float:
    """The value that is `pct` percent better than `base`."""
    return base - abs(base) * pct / 100


def _shifted(pairs: Sequence[Values], pct: float) -> list[Values]:
    return [(improved(base, pct), candidate) for base, candidate in pairs]


def _near_enough(seen: Sequence[Values], required_pct: float, enough: float) -> Answer | None:
    """Let the median decide, once the gain is shown not to be far on the line's other side.

    So close to the line, either answer is about as good, and being sure would take most runs.
    """
    if median(base - candidate for base, candidate in _shifted(seen, required_pct)) >= 0:
        return "yes" if score(_shifted(seen, required_pct / 2)) >= enough else None
    return "no" if score(_shifted(seen, 1.5 * required_pct)) <= -enough else None


def repeats(pairs: Iterable[Values], required_pct: float, noise_pct: float) -> bool:
    """Whether a few pairs repeat a gain that is known, given how noisy a pair has been before.

    False says nothing: the usual test must then decide.
    """
    gains = []
    for base, candidate in islice(pairs, MOST_REPEATS):
        gains.append(100 * (base - candidate) / abs(base) if base else 0)
        if gains[-1] <= required_pct / 2:
            return False
        if len(gains) >= 3 and fmean(gains) >= max(
            required_pct, SURE * noise_pct / sqrt(len(gains))
        ):
            return True
    return False


def earns(pairs: Iterable[Values], required_pct: float, tests: int = 1) -> Answer:
    """Whether the gain reaches what is required. A lack of evidence is not a no.

    A yes by the score needs at least seven pairs. A lead far beyond the required gain needs five.
    """
    seen: list[Values] = []
    z, enough = 0.0, raised(2.5, tests)
    for seen in _growing(pairs, 5):
        if _apart(_shifted(seen, required_pct + PLAIN_LEAD_PCT), tests):
            return "yes"
        z = score(_shifted(seen, required_pct))
        if z >= enough or z <= -2.5:
            return "yes" if z > 0 else "no"
        if near := _near_enough(seen, required_pct, raised(2.7, tests)):
            return near
    if score(seen) >= enough:
        return "yes" if z >= 0 else "no"
    return "no" if z <= -2 else "unresolved"
