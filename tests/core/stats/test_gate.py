import random

import pytest
import simulate
from hypothesis import given
from hypothesis import strategies as st
from noise_models import MODELS, Simulated, gaussian

from autoresearch_nb import InputError, compare
from autoresearch_nb.bench.pairs.fairness import obstacle
from autoresearch_nb.core.stats import gate
from autoresearch_nb.core.stats.contest import Contest
from autoresearch_nb.core.stats.estimate import t_quantile
from autoresearch_nb.core.stats.runs import Method, Noise

samples = st.lists(st.integers(1, 1000), min_size=40, max_size=40)


def compare_lists(base, candidate, factor=1, **options):
    first, second = (iter([value * factor for value in side]) for side in (base, candidate))
    return compare(first.__next__, second.__next__, **options)


@given(samples, samples, st.sampled_from([1e-9, 1e-3, 1e6]))
def test_a_unit_changes_nothing(base, candidate, factor):
    plain, scaled = compare_lists(base, candidate), compare_lists(base, candidate, factor)
    assert (plain.verdict, plain.runs) == (scaled.verdict, scaled.runs)
    assert plain.gain_pct == pytest.approx(scaled.gain_pct, abs=1e-6)


@given(samples, samples)
def test_negating_the_metric_and_the_direction_changes_nothing(base, candidate):
    lower, higher = (
        compare_lists(base, candidate),
        compare_lists(base, candidate, -1, direction="higher"),
    )
    assert (lower.verdict, lower.gain) == (higher.verdict, higher.gain)
    assert lower.low_pct <= lower.gain_pct <= lower.high_pct and 6 <= lower.runs <= 80


@given(samples, samples)
def test_no_side_is_better_than_one_that_is_better_than_it(base, candidate):
    shifted = [value + 1000 for value in candidate]
    assert compare_lists(shifted, base).verdict == "better"
    assert compare_lists(base, shifted).verdict != "better"
    assert compare_lists(base, base).verdict == "no_effect"


@pytest.mark.parametrize(
    ("base", "candidate", "direction", "verdict", "gain"),
    [
        (100, 90, "lower", "better", 10),
        (100, 90, "higher", "worse", -10),
        (-100, -110, "lower", "better", 10),
        (-100, -90, "higher", "better", 10),
        (10, -10, "lower", "better", 200),
        (10, 0, "lower", "better", 100),
        (0, 5, "higher", "better", None),
    ],
)
def test_a_gain_is_a_share_of_the_bases_size(base, candidate, direction, verdict, gain):
    found = compare(lambda: base, lambda: candidate, direction=direction)
    assert (found.verdict, found.gain_pct) == (verdict, gain)


def test_refuses_nan_and_an_unknown_direction():
    with pytest.raises(InputError, match="finite"):
        compare(lambda: 1, lambda: float("nan"))
    with pytest.raises(InputError, match="direction"):
        compare(lambda: 1, lambda: 1, direction="up")


def test_keeps_little_noise_and_most_real_gains():
    shares = [
        [simulate.kept(simulate.gate, model, gain, 100)[0] for model in MODELS.values()]
        for gain in (0, 0.1)
    ]
    assert sum(shares[0]) / 9 < 0.05 and min(shares[1]) > 0.9


def test_warns_of_a_slow_tail():
    candidate = [97, 97, 97, 250, *[97] * 36]
    found = compare_lists([100] * 40, candidate)
    assert found.verdict == "better" and "Slow tail" in found.warnings[0]
    assert not compare_lists([100] * 40, [97] * 40).warnings


def test_distill_rarely_drops_a_real_gain_or_confirms_none():
    rng = random.Random(0)

    def answers(gain):
        return [Contest(Simulated(gaussian(8)(rng), gain), "t").earns(2) for _ in range(150)]

    assert answers(0.05).count("no") <= 3 and answers(0).count("yes") <= 3


def test_a_gain_that_wins_against_every_base_run_earns_on_five_pairs():
    draws = Simulated(gaussian(2)(random.Random(0)), 0.3)
    assert (Contest(draws, "t").earns(2), draws.used) == ("yes", 5)


def test_frugal_screens_with_one_run_and_confirms_with_four():
    method = Method(noise=Noise(sigma={"t": 1}, degrees=8, level={"t": 100}))
    worse, better = (
        Simulated(lambda g: 100 * (1 - g), g, method, stored=100) for g in (-0.01, 0.04)
    )
    assert (Contest(worse, "t").compare().verdict, worse.made) == ("unresolved", 1)
    assert (Contest(better, "t").compare().verdict, better.made) == ("better", 5)


@pytest.mark.parametrize(("degrees", "table"), [(1, 12.706), (2, 4.303), (4, 2.776), (19, 2.093)])
def test_t_quantiles_match_the_table(degrees, table):
    assert t_quantile(0.975, degrees) == pytest.approx(table, rel=0.005)


@pytest.mark.parametrize("load", [1, 5])
@pytest.mark.parametrize(
    ("waiting", "parallel", "why"),
    [
        (0.01, 0.01, ""),
        (1, 0, "waits for 50%"),
        (0.05, 0, "waits more"),
        (0, 0.45, "more than one CPU"),
    ],
)
def test_a_duet_needs_both_sides_busy_on_one_cpu(load, waiting, parallel, why, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    busy = {"_wall_s": load, "_cpu_s": 1, "_waiting_s": 0, "_parallel_s": 0}
    found = obstacle([(busy, busy | {"_waiting_s": waiting, "_parallel_s": parallel})])
    assert why in found.why if why else found is None


@pytest.mark.parametrize(("wall", "cpu", "why"), [(1, 0.5, "waits"), (1, 1.8, "more than one")])
def test_without_samples_the_clocks_decide_on_a_duet(wall, cpu, why, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    busy = {"_wall_s": 1, "_cpu_s": 1}
    assert obstacle([(busy, busy)]) is None
    assert why in obstacle([(busy, {"_wall_s": wall, "_cpu_s": cpu})]).why


def test_compare_shows_a_loss_as_it_shows_a_gain_and_shows_no_effect():
    def verdicts(gain, sigma=3):
        return simulate.verdicts(gaussian(sigma), gain, 300)

    assert verdicts(-0.05)["worse"] > 0.97 and verdicts(0.05)["better"] > 0.97
    assert verdicts(0, sigma=1)["no_effect"] > 0.9 and verdicts(0)["worse"] < 0.05
    assert verdicts(-0.025)["no_effect"] < 0.02


@given(samples, samples)
def test_swapping_the_sides_swaps_better_and_worse(base, candidate):
    if compare_lists(base, candidate).verdict == "worse":
        assert compare_lists(candidate, base).verdict == "better"
    elif compare_lists(candidate, base).verdict == "better":
        assert compare_lists(base, candidate).verdict == "better"  # rare: each leads for a while


def test_a_known_gain_is_repeated_in_three_pairs_unless_one_lacks_it():
    assert gate.repeats([(100, 90)] * 3 + [None], 2, noise_pct=2)
    assert not gate.repeats([(100, 90), (100, 100), None], 2, noise_pct=2)
    assert not gate.repeats([(100, 90)] * 9, 2, noise_pct=9)


def test_a_gain_close_to_the_required_one_is_not_measured_to_the_end():
    draws = [Simulated(gaussian(0.5)(random.Random(seed)), 0.02) for seed in range(20)]
    assert {Contest(each, "t").earns(2) for each in draws} == {"yes", "no"}
    assert max(each.used for each in draws) < gate.MOST_PAIRS / 2
