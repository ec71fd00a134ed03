import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autoresearch_nb.campaign.limits.stopping import stop_rule
from autoresearch_nb.config.settings import Config
from autoresearch_nb.core.change import Change
from autoresearch_nb.core.stats.draws import Stored
from autoresearch_nb.core.stats.runs import Comparison, Method, Pairs, Runs
from autoresearch_nb.core.verdict import Verdict, decide
from autoresearch_nb.knowledge.strategy import choose_strategy
from autoresearch_nb.ledger.records import Cost, Experiment, Reply, Segment, Trial
from autoresearch_nb.ledger.segment import SegmentHistory

BASE = {"ms": 150, "cold": 200, "queries": 200, "memory": 100, "crc": 1, "_metric_lines": 1}


def config(kind="command", budget=None, **benchmark):
    return Config(
        scope=["src"],
        guards=["crc == base"],
        benchmark={"command": "x", "metric": "ms", **benchmark},
        proposer={"kind": kind, "command": "x"},
        budget=budget or {},
    )


def verdict(candidate, change=None, exact=False, **benchmark):
    pairs = Pairs.of([0] * 40, [(BASE, BASE | candidate)] * 40)
    runs = Runs(
        method=Method(exact=list(BASE) * exact),
        solo=pairs,
        pairs=pairs,
        again=pairs,
        made=0,
        rules=2,
    )
    return decide(config(**benchmark).criteria, Change(**change or {}), Stored(runs))


SHORTER = {"added": 1, "removed": 5, "growth": -4, "code": {"lines": -4, "words": -9}}
COLD, COUNTER = {"cold_metric": "cold"}, {"counter": "queries"}


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("candidate", "change", "benchmark", "status", "reason"),
    [
        ({"ms": 147}, {}, {}, "keep", "required 2%"),
        ({"ms": 148}, {}, {}, "tentative", "required 2%"),
        ({"ms": 145}, {"growth": 16}, {}, "tentative", "required 5%"),
        ({"ms": 145}, {"flags": ["special case"]}, {}, "tentative", "required 5%"),
        ({}, {}, {}, "discard", "No effect"),
        ({"ms": 160}, {}, {}, "discard", "Slower"),
        ({"ms": 160}, {}, {"direction": "higher"}, "keep", ""),
        ({}, SHORTER, {}, "keep", "Simplification"),
        ({}, SHORTER | {"code": {}}, {}, "discard", "No effect"),
        ({"ms": 145}, {"code": {"lines": 16}}, {}, "tentative", "required 5%"),
        ({"ms": 160}, SHORTER, {}, "discard", "Slower"),
        ({}, SHORTER | {"flags": ["duplicate"]}, {}, "discard", "No effect"),
        ({"ms": 1, "crc": 2}, {}, {}, "checks_failed", "crc is 2"),
        ({"ms": 1, "_metric_lines": 2}, {}, {}, "rejected", "METRIC lines"),
        ({"ms": 1, "memory": 121}, {}, {"secondary": {"memory": "lower"}}, "discard", "memory"),
        ({"ms": 1, "memory": 119}, {}, {"secondary": {"memory": "lower"}}, "keep", ""),
        ({"ms": 100}, {}, COLD, "discard", "Warm only"),
        ({"ms": 130}, {"flags": ["cache"]}, COLD, "discard", "Warm only"),
        ({"ms": 130}, {}, COLD, "discard", "Warm only"),
        ({"ms": 130, "cold": 197}, {}, COLD, "keep", ""),
        ({"ms": 100, "cold": 190}, {}, COLD, "keep", ""),
        ({"ms": 180, "queries": 50}, {}, COUNTER, "keep", ""),
        ({"ms": 180, "queries": 50}, {}, COUNTER | COLD, "keep", ""),
        ({"queries": 199}, {}, COUNTER, "tentative", ""),
        ({"ms": 180, "queries": 190}, {}, COUNTER, "discard", "Slower"),
        ({"ms": 50, "queries": 201}, {}, COUNTER, "discard", "rose from 200 to 201"),
        ({"ms": 100}, {}, COUNTER, "keep", ""),
    ],
)
def test_the_verdict_table(candidate, change, benchmark, status, reason, exact):
    found = verdict(candidate, change, exact, **benchmark)
    assert found.status == status and reason in found.reason


@pytest.mark.parametrize(("first_cpu_s", "solo_pairs"), [(0.9, 1), (1.02, 1), (1.2, 3)])
def test_a_keep_runs_alone_again_only_after_a_cold_start(first_cpu_s, solo_pairs):
    def pairs(cpu_s):
        return Pairs.of([0] * 9, [(BASE, BASE | {"ms": 140, "_cpu_s": cpu_s})] * 9)

    method = Method(pairing="duet")
    draws = Stored(Runs(method=method, solo=pairs(first_cpu_s), pairs=pairs(1), made=0, rules=2))
    assert decide(config().criteria, Change(), draws).status == "keep"
    assert draws.solos_used == solo_pairs


def test_a_simplification_may_lose_a_little_time_but_nothing_exact():
    assert verdict({"ms": 151}, SHORTER).status == "keep"
    assert verdict({"ms": 151}, SHORTER, exact=True).status == "discard"


@settings(max_examples=300)
@given(st.integers(1, 200), st.integers(1, 99), st.integers(150, 220), st.data())
def test_with_a_cold_metric_too_a_better_result_never_fares_worse(ms, less, cold_ms, data):
    change = data.draw(st.sampled_from([{}, {"flags": ["cache"]}, SHORTER]))
    fresh, exact = data.draw(st.booleans()), data.draw(st.booleans())

    def rank(ms, cold_ms):
        measured = {"ms": ms, "cold": cold_ms}
        found = verdict(measured, change, exact, cold_metric="cold", fresh_input=fresh)
        return ["discard", "tentative", "keep"].index(found.status)

    assert rank(ms, cold_ms) >= rank(ms + less, cold_ms)
    assert rank(ms, cold_ms) >= rank(ms, cold_ms + less)


@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 40), st.booleans())
def test_a_better_result_or_a_smaller_change_never_fares_worse(ms, queries, growth, exact):
    def rank(ms, growth):
        status = verdict(
            {"ms": ms, "queries": queries}, {"growth": growth}, exact, **COUNTER
        ).status
        return ["discard", "tentative", "keep"].index(status)

    assert rank(ms, 0) >= rank(ms, growth) >= rank(ms + 9, growth)
    assert queries <= 200 or rank(ms, growth) == 0


def test_a_flag_that_decides_is_shown_with_its_line():
    flagged = {"flags": ["cache"], "signs": {"cache": "app.py: `@cache`"}}
    found = verdict({"ms": 145}, flagged)
    assert found.status == "tentative" and "cache (app.py: `@cache`)" in found.reason


def stop_reason(*arguments, **options):
    stop = stop_rule(*arguments, **options)
    return stop and stop.reason


def stretch(story):
    """k keeps, d discards, n is a near miss, c crashes and r is rejected.

    s is kept as a simplification, and t for a tiny gain.
    """
    statuses = {
        "k": "keep",
        "s": "keep",
        "t": "tentative",
        "d": "discard",
        "n": "discard",
        "c": "crash",
        "r": "rejected",
    }
    now = SegmentHistory(Segment(name="", metric="ms", direction="lower", baseline=100))
    for number, letter in enumerate(story, 1):
        gain = {"k": 10, "n": 1, "s": 0.5, "t": 0.1}.get(letter, -1)
        found = Comparison(
            verdict="unresolved", gain_pct=gain, low_pct=0, high_pct=0, runs=0, pairing="serial"
        )
        trial = Trial(
            verdict=Verdict(
                status=statuses[letter], reason="", comparison=found, simplification=letter == "s"
            )
        )
        now.land(
            Experiment(number=number, reply=Reply(), trial=trial, value=90, commit=str(number))
        )
    return now


@pytest.mark.parametrize(
    ("story", "kind", "budget", "reason"),
    [
        ("kd" * 15, "command", {}, "max_iterations"),
        ("kd" * 15, "patches", {}, None),
        ("kd" * 15, "manual", {}, "max_iterations"),
        ("d" * 10, "command", {}, "max_misses"),
        ("d" * 10, "manual", {}, None),
        ("dd", "patches", {"max_misses": 2}, "max_misses"),
        ("kccc", "command", {}, "max_crashes"),
        ("ccdc", "command", {}, None),
        ("rrr", "command", {}, "rejected in a row"),
        ("k", "command", {"target": 90}, "target"),
        ("k", "command", {"target": 89}, None),
        ("kddddd", "command", {"plateau_pct": 1}, None),
        ("kdddddd", "command", {"plateau_pct": 1}, "Plateau"),
        ("kdddddk", "command", {"plateau_pct": 1}, None),
        ("kdddddd", "command", {"converged_pct": 1}, "Converged"),
        ("sdsdsd", "command", {"plateau_pct": 1}, "Plateau"),
        ("tdtdtd", "command", {"plateau_pct": 1}, "Plateau"),
        ("tttttt", "command", {"converged_pct": 1}, "Converged"),
        ("kkkkkk", "command", {"converged_pct": 1}, None),
        ("sd" * 5, "command", {}, "max_misses"),
    ],
)
def test_stop_rules(story, kind, budget, reason):
    found = stop_reason(config(kind, budget), stretch(story), None)
    assert reason in found if reason else found is None


def test_budgets_count_money_and_work_in_flight():
    now, limits = stretch("kk"), config(budget={"max_cost_usd": 3})
    assert stop_reason(limits, now, Cost(usd=2)) is None
    assert "max_cost_usd" in stop_reason(limits, now, Cost(usd=2), in_flight=1)


@pytest.mark.parametrize(
    ("story", "name"),
    [
        ("cccc", "explore"),
        ("ccccdk", "exploit"),
        ("knnddd", "combine"),
        ("kndddd", "ablation"),
        ("kdkdd", "exploit"),
        ("ddddk", "explore"),
    ],
)
def test_strategy(story, name):
    assert choose_strategy(stretch(story).experiments).name == name
