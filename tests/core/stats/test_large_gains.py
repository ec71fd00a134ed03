"""Where a score doubles, the noise of the base counts twice in the gain."""

import random
from statistics import fmean

import pytest

from autoresearch_nb import recompute


def frugal(pairs, sigma, level):
    known = {"noise": (sigma, 12), "noise_at": level}
    return recompute(solo=[], pairs=pairs, runs=8, direction="higher", filled=True, **known)


@pytest.mark.parametrize("candidate", [0.5, 0.9])
def test_the_interval_of_a_few_pairs_holds_the_true_gain(candidate):
    rng, true = random.Random(1), 100 * (candidate / 0.45 - 1)
    trials = (
        [(rng.gauss(0.45, 0.06), rng.gauss(candidate, 0.02)) for _ in range(4)] for _ in range(1000)
    )
    found = [frugal(pairs, 0.04, candidate) for pairs in trials]
    assert 0.87 < fmean(each.low_pct <= true <= each.high_pct for each in found) < 0.94


def test_a_run_within_the_known_noise_is_no_fluke():
    pairs = [(0.54, 0.835), (0.555, 0.84), (0.35, 0.825), (0.55, 0.84)]
    assert frugal(pairs, 0.04, 0.845).gain_pct == pytest.approx(100 * (3.34 / 1.995 - 1))


def test_a_base_that_may_be_zero_still_shows_a_gain():
    pairs = [(0.02, 1.0), (-0.01, 1.01), (0.01, 0.99), (-0.01, 1.0)]
    assert frugal(pairs, 0.02, 1.0).verdict == "better"
