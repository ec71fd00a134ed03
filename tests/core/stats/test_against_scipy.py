"""The statistics are written out so that SciPy need not be installed. It must agree with them."""

import numpy
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from autoresearch_nb.bench.pairs.blame import Blame
from autoresearch_nb.core.stats.estimate import LEVEL, estimate_by_mean, t_quantile, trimmed_mean
from autoresearch_nb.core.stats.gate import score

values = st.integers(1, 1000)
pairs = st.lists(st.tuples(values, values), min_size=3, max_size=40)


@pytest.mark.parametrize("level", [0.9, 0.95, LEVEL])
@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 5, 8, 19, 39, 200])
def test_the_t_quantile(level, degrees):
    assert t_quantile(level, degrees) == pytest.approx(stats.t.ppf(level, degrees), rel=0.01)


@given(st.lists(values, min_size=3, max_size=40, unique=True))
def test_the_trimmed_mean_and_its_interval(sample):
    centre, width = trimmed_mean(sample)
    kept = len(sample) - 2 * (len(sample) // 5)
    winsorized = stats.mstats.winsorize(numpy.array(sample), (0.2, 0.2))
    error = winsorized.std(ddof=1) * len(sample) ** 0.5 / kept
    assert centre == pytest.approx(stats.trim_mean(sample, 0.2))
    assert width == pytest.approx(stats.t.ppf(LEVEL, kept - 1) * error, rel=0.01)


@given(pairs)
def test_the_gates_score_from_mid_ranks(drawn):
    base, candidate = stats.rankdata(drawn).reshape(-1, 2).T
    leads = base - candidate
    assume(leads.any())
    assert score(drawn) == pytest.approx(leads.sum() / (leads**2).sum() ** 0.5)


@given(pairs)
def test_the_interval_of_a_few_pairs(drawn):
    base, candidate = numpy.array(drawn).T
    assume(len(set(base - candidate)) > 1)
    found = estimate_by_mean(drawn)
    assert found.gain == pytest.approx(100 * (1 - candidate.mean() / base.mean()), abs=1e-6)
    assume(stats.ttest_1samp(base, 0).confidence_interval(0.9).low > base.mean() / 5)
    for end in (found.low, found.high):  # a gain of just that size is rejected at 10%
        left = base * (1 - end / 100) - candidate
        assume(left.std() > 1e-3)
        assert stats.ttest_1samp(left, 0).pvalue == pytest.approx(0.1, abs=0.005)


@given(st.integers(0, 12), st.integers(1, 25))
def test_the_sign_test_of_failures(base, candidate):
    blame = Blame(flaky=True, frugal=False)
    blame.base_only, blame.candidate_only = base, candidate
    expected = stats.binomtest(candidate, base + candidate, alternative="greater").pvalue
    assert blame._chance() == pytest.approx(expected)
