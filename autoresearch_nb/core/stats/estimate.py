"""How large a gain is, with its interval. Values are (base, candidate), lower being better."""

from collections.abc import Sequence
from math import copysign, exp, log, pi, sqrt, tan
from statistics import NormalDist, covariance, fmean, median, stdev
from typing import NamedTuple

from .gate import Values

# The gate stops on what it has seen, so a nominal 96% is needed to cover the truth 90% of the time.
LEVEL = 0.98


Moments = tuple[float, float, float, float, float]


class Estimate(NamedTuple):
    """A gain and its interval: in percent of the base if `relative`, which a base of 0 is not."""

    gain: float
    low: float
    high: float
    relative: bool


def t_quantile(level: float, degrees: int) -> float:
    """Student's t: exact for 1 and 2 degrees, then Abramowitz and Stegun's series 26.7.5."""
    if degrees == 1:
        return tan(pi * (level - 0.5))
    if degrees == 2:
        return (2 * level - 1) / sqrt(2 * level * (1 - level))
    z = NormalDist().inv_cdf(level)
    terms = [
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    ]
    return float(sum(term / degrees**power for power, term in enumerate(terms)))


def trimmed_mean(values: Sequence[float], tests: int = 1) -> tuple[float, float]:
    """The 20% trimmed mean and its interval's half width (Tukey and McLaughlin, 1963)."""
    ordered, cut = sorted(values), len(values) // 5
    middle = ordered[cut : len(ordered) - cut]
    if ordered[0] == ordered[-1]:
        return ordered[0], 0.0
    winsorized = [middle[0]] * cut + middle + [middle[-1]] * cut
    # A coarse timer can leave the middle without any spread.
    spread = stdev(winsorized) or stdev(ordered)
    error = spread * sqrt(len(ordered)) / len(middle)
    return fmean(middle), t_quantile(1 - (1 - LEVEL) / tests, len(middle) - 1) * error


def estimate(pairs: Sequence[Values], tests: int = 1) -> Estimate:
    """Estimate the gain by a trimmed mean: of the log ratios, if all values have one sign.

    The interval is widened so that `tests` such intervals all hold at once.
    """
    values = [value for pair in pairs for value in pair]
    if min(values) > 0 or max(values) < 0:
        sign = 1 if values[0] > 0 else -1
        centre, width = trimmed_mean([log(candidate / base) for base, candidate in pairs], tests)
        ends = (centre, centre + sign * width, centre - sign * width)
        gain, low, high = (round(100 * sign * (1 - exp(min(end, 600))), 9) for end in ends)
        return Estimate(gain, low, high, True)
    centre, width = trimmed_mean([base - candidate for base, candidate in pairs], tests)
    return share_of(median(base for base, _ in pairs), centre, width)


def estimate_by_mean(pairs: Sequence[Values], factor: float | None = None) -> Estimate:
    """Estimate the gain by the mean of a fixed number of pairs.

    A variance times `factor` is the squared half width of an interval. By default it follows from
    Student's t.
    """
    factor = factor or t_quantile(0.95, len(pairs) - 1) ** 2 / len(pairs)
    return estimate_by_moments(moments_of(pairs), factor)


def moments_of(pairs: Sequence[Values]) -> Moments:
    """The means of base and gap, the variances of gap and base, and their covariance."""
    bases, gaps = [base for base, _ in pairs], [base - candidate for base, candidate in pairs]
    return (
        fmean(bases),
        fmean(gaps),
        covariance(gaps, gaps),
        covariance(bases, bases),
        covariance(gaps, bases),
    )


def estimate_by_moments(moments: Moments, factor: float) -> Estimate:
    base, gap, *spreads = moments
    return _of_ratio(base, gap, *(factor * spread for spread in spreads))


def estimate_by_sigma(pairs: Sequence[Values], sigma: float, t: float) -> Estimate:
    """Estimate the gain from very few pairs, given `sigma`, one run's standard deviation."""
    base, gap = fmean(b for b, _ in pairs), fmean(b - c for b, c in pairs)
    one = (t * sigma) ** 2 / len(pairs)
    return _of_ratio(base, gap, 2 * one, one, one)


def _of_ratio(base: float, gap: float, of_gap: float, of_base: float, joint: float) -> Estimate:
    """The gain `gap / base`, with Fieller's interval. That holds zero just if the gap's does.

    `of_gap` and `of_base` are the squared half widths of their intervals, and `joint` is their
    covariance on the same scale.
    """
    plain, room = share_of(base, gap, sqrt(of_gap)), base**2 - of_base
    if room <= base**2 / 4:  # the base may be near zero, where a share has no upper end
        return plain
    centre = (gap * abs(base) - copysign(1, base) * joint) / room
    width = sqrt(max(centre**2 - (gap**2 - of_gap) / room, 0)) if of_gap or of_base else 0
    low, high = (round(100 * end, 9) for end in (centre - width, centre + width))
    return plain._replace(low=min(low, plain.gain), high=max(high, plain.gain))


def share_of(base: float, centre: float, width: float) -> Estimate:
    """Express `centre` ± `width` in percent of `base`, or as it is if the base is 0."""
    scale = 100 / abs(base) if base else 1
    gain, low, high = (centre * scale, (centre - width) * scale, (centre + width) * scale)
    if base:
        gain, low, high = round(gain, 9), round(low, 9), round(high, 9)
    return Estimate(gain, low, high, base != 0)


def has_slow_tail(pairs: Sequence[Values]) -> bool:
    """Whether a candidate that wins most pairs is no better on average."""
    bases, candidates = zip(*pairs, strict=True)
    return fmean(candidates) >= fmean(bases)


def noise_pct(pairs: Sequence[Values]) -> float:
    """The standard deviation of one pair's gain."""
    size = fmean(abs(value) for pair in pairs for value in pair)
    return 100 * stdev(base - candidate for base, candidate in pairs) / size if size else 0.0
