"""One run's noise, from repeats of the tip and of the tips just before it."""

from collections.abc import Sequence
from math import sqrt
from statistics import median, stdev, variance

from .runs import Noise, Run

FEWEST_DEGREES = 3
ENOUGH_DEGREES = 12
FLUKE = 10  # standard deviations


def is_typical(value: float, among: Sequence[float], sigma: float = 0) -> bool:
    """Whether a value lies close enough to the others to be no fluke.

    A few values can lie close by chance, so no less noise than `sigma` is assumed.
    """
    centre = median(among)
    # The median deviation, scaled to a normal's. Where most values are equal it tells nothing.
    spread = 1.4826 * median(abs(other - centre) for other in among) or abs(centre) / 100
    return len(among) < 4 or not spread or abs(value - centre) <= FLUKE * max(spread, sigma)


def typical_runs(runs: Sequence[Run], metric: str) -> list[Run]:
    values = [run[metric] for run in runs]
    return [run for run in runs if is_typical(run[metric], values)]


def is_near(value: float, level: float, sigma: float) -> bool:
    """Whether noise that was seen at one level can be expected at the other."""
    return abs(value - level) <= max(min(abs(value), abs(level)) / 2, 5 * sigma)


def pooled_noise(tips: Sequence[Sequence[Run]], metrics: Sequence[str]) -> Noise:
    """Pool the noise of the latest tips, as far back as their values are of a like size.

    `tips` holds each tip's runs under different seeds, oldest tip first. The first metric is the
    one that is judged.
    """
    judged = metrics[0]
    repeated = [typical_runs(runs, judged) for runs in reversed(tips)]
    repeated = [runs for runs in repeated if len(runs) > 1]
    metrics = [name for name in metrics if all(name in run for runs in repeated for run in runs)]
    level = {name: median(run[name] for run in repeated[0]) for name in metrics}
    pool, degrees = [], 0
    for runs in repeated:
        values = [run[judged] for run in runs]
        if degrees >= ENOUGH_DEGREES or not is_near(median(values), level[judged], stdev(values)):
            break
        pool.append(runs)
        degrees += len(runs) - 1

    def sigma(name: str) -> float:
        return sqrt(
            sum(variance(r[name] for r in runs) * (len(runs) - 1) for runs in pool) / degrees
        )

    return Noise(sigma={name: sigma(name) for name in metrics}, degrees=degrees, level=level)
