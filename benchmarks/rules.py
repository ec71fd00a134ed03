"""The decision rules of other tools, over two callables that each return one run's time."""

from math import sqrt
from statistics import median


def single_run(base, candidate):
    """One run, kept if it beats one stored run of the base."""
    return base() > candidate()


def fixed_rule(base, candidate):
    """10 pairs in alternating order. Keep at 2 standard errors; from 1, decide on 20 new pairs."""
    errors = _standard_errors(base, candidate, 10)
    if 1 <= errors < 2:
        errors = _standard_errors(base, candidate, 20)
    return errors >= 2


def _standard_errors(base, candidate, pairs):
    gains = [base() - candidate() if n % 2 else -candidate() + base() for n in range(pairs)]
    centre = median(gains)
    spread = median(abs(gain - centre) for gain in gains)
    return centre / max(1.858 * spread / sqrt(pairs), 0.01)
