"""Guards and failures hold on every run, and only the side at fault is blamed."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from autoresearch_nb import recompute
from autoresearch_nb.bench.pairs import live
from autoresearch_nb.bench.pairs.runner import RunFailed, Runner, Side
from autoresearch_nb.bench.run.executor import Executor
from autoresearch_nb.bench.settings import Benchmark
from autoresearch_nb.config.settings import Config
from autoresearch_nb.core.change import Change
from autoresearch_nb.core.stats.contest import Contest
from autoresearch_nb.core.stats.draws import Stored
from autoresearch_nb.core.stats.load import CLOCKS
from autoresearch_nb.core.stats.runs import Method
from autoresearch_nb.core.verdict import decide

BASE, CANDIDATE = Side(Executor(Path("base"), {})), Side(Executor(Path("candidate"), {}))
BUSY = {"_wall_s": 1, "_cpu_s": 1, "_waiting_s": 0, "_parallel_s": 0, "_metric_lines": 1}


class Scripted(Runner):
    """`script(is_candidate, seed, in_duet)` gives further metrics, or None for a crash."""

    def __init__(self, script):
        super().__init__(Benchmark(command="x", metric="ms"), ["ms"], "main")
        self.script, self.saw_crash = script, False

    def attempt(self, sides, seed, sampled=False, in_turns=False):
        return [self.outcome(side, seed, len(sides) > 1) for side in sides]

    def attempt_duets(self, duets, seeds):
        return list(map(self.attempt, duets, seeds))

    def outcome(self, side, seed, duet):
        if (metrics := self.script(side is CANDIDATE, seed, duet)) is None:
            self.saw_crash |= side is CANDIDATE
            return RunFailed(side, "exited with 1")
        ms = random.gauss(90 if side is CANDIDATE else 100, 3) * (1 + duet)
        return BUSY | {"ms": ms} | metrics


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    random.seed(1)
    monkeypatch.setattr(live, "new_seed", lambda: random.randrange(1, 2**31))
    monkeypatch.setattr(live, "can_double", lambda *_: random.random() < 0.5)
    monkeypatch.setattr("sys.platform", "linux")


def trials(script, guards=(), count=200, **method):
    """The verdict (None for a crash) and the draws of each trial of a change that gains 10%."""
    config = Config(
        scope=["src"],
        guards=list(guards),
        benchmark={"command": "x", "metric": "ms"},
        proposer={"kind": "manual"},
    )
    for _ in range(count):
        draws, verdict = live.Live(Scripted(script), BASE, CANDIDATE, Method(**method)), None
        with suppress(RunFailed):
            verdict = draws.ask(lambda drawn: decide(config.criteria, Change(), drawn))
            stored = Stored(draws.runs())
            again = decide(config.criteria, Change(), stored)
            assert (again.reason, stored.drawn()) == (verdict.reason, draws.drawn())
        yield verdict, draws


def kept_share(found):
    found = list(found)
    return sum(bool(verdict and verdict.status == "keep") for verdict, _ in found) / len(found)


def crashing(by, candidate, base=0.0):
    def script(is_candidate, seed, _):
        chance = seed % 100 / 100 if by == "seed" and is_candidate else random.random()
        return None if chance < (candidate if is_candidate else base) else {}

    return script


@pytest.mark.parametrize("pairing", ["duet", "serial"])
@pytest.mark.parametrize("by", ["seed", "chance"])
def test_a_candidate_that_was_seen_to_crash_is_never_kept(pairing, by):
    seen = [t for t in trials(crashing(by, 0.1), pairing=pairing) if t[1].runner.saw_crash]
    assert len(seen) > 50 and kept_share(seen) == 0


@pytest.mark.parametrize("pairing", ["duet", "serial"])
@pytest.mark.parametrize(("by", "share"), [("seed", 0.1), ("seed", 0.4), ("chance", 0.4)])
def test_a_flaky_base_is_no_cover_for_a_candidate_that_fails_more(pairing, by, share):
    found = trials(crashing(by, share, base=0.05), pairing=pairing, flaky=True)
    assert kept_share(t for t in found if t[1].runner.saw_crash) < 0.1


@pytest.mark.parametrize("pairing", ["duet", "serial"])
@pytest.mark.parametrize(
    "script", [crashing("chance", 0.15, 0.15), lambda _, seed, __: {} if seed % 7 else None]
)
def test_a_candidate_that_fails_as_the_base_does_is_not_blamed(pairing, script):
    assert kept_share(trials(script, pairing=pairing, flaky=True)) > 0.93


@pytest.mark.parametrize("victim", [lambda is_candidate: is_candidate, lambda is_candidate: True])
def test_what_fails_only_beside_its_twin_is_measured_serially(victim):
    found = list(trials(lambda c, _, duet: None if duet and victim(c) else {}, pairing="duet"))
    assert kept_share(found) > 0.97
    assert all("two copies" in draws.method.why for _, draws in found)


@pytest.mark.parametrize("pairing", ["duet", "serial"])
@pytest.mark.parametrize("guard", ["size == base", "size <= base * 1.1", "size < 15"])
def test_a_guard_holds_on_every_run(pairing, guard):
    def script(is_candidate, seed, _):
        return {"size": 20 if is_candidate and seed % 10 == 0 else 10}

    for verdict, draws in trials(script, [guard], 60, pairing=pairing):
        seeds = [drawn.seed for drawn in draws.drawn()]
        assert (verdict.status == "checks_failed") == any(seed % 10 == 0 for seed in seeds)


def test_a_breach_that_does_not_repeat_counts_where_noise_cannot_explain_it():
    def script(is_candidate, *_):
        return {"errors": int(is_candidate and random.random() < 0.2)}

    for verdict, draws in trials(script, ["errors <= 0"], 60, pairing="duet", exact=["errors"]):
        broke = any(drawn.pair[1]["errors"] for drawn in draws.drawn())
        assert (verdict.status == "checks_failed") == broke


@pytest.mark.parametrize("guard", ["ms < 120", "p99_ms <= base * 1.1"])
def test_neither_a_duets_doubled_times_nor_noise_break_a_guard(guard):
    found = trials(lambda *_: {"p99_ms": random.gauss(100, 4)}, [guard], pairing="duet")
    assert kept_share(found) > 0.97


def test_an_extra_metric_line_is_noticed_on_any_run():
    def script(is_candidate, _, duet):
        return {"_metric_lines": 1 + (is_candidate and duet)}

    assert {v.status for v, _ in trials(script, count=5, pairing="duet")} == {"rejected"}


def timing(load, base, candidate):
    """Each side is its CPU time and its sleep. Load stretches the first and not the second."""

    def script(is_candidate, *_):
        cpu, sleep = (part * random.gauss(1, 0.02) for part in (base, candidate)[is_candidate])
        wall = load * cpu + sleep
        return {"ms": 1000 * wall, "_wall_s": wall, "_cpu_s": cpu, "_waiting_s": sleep}

    return script


@pytest.mark.parametrize("pairing", ["duet", "serial"])
@pytest.mark.parametrize(
    ("load", "sleep", "kept"), [(1, 0.7, 0), (3, 0.7, 0), (3, 0.5, 0), (1, 0.2, 1), (3, 0.2, 1)]
)
def test_work_traded_for_a_sleep_gains_only_if_it_would_on_an_idle_machine(
    pairing, load, sleep, kept
):
    found = trials(timing(load, (1, 0), (0.5, sleep)), count=100, pairing=pairing)
    assert kept_share(found) == pytest.approx(kept, abs=0.07)


def test_a_sleep_traded_for_less_work_is_not_called_a_loss_on_a_busy_machine():
    draws = live.Live(Scripted(timing(3, (0.5, 0.7), (1, 0))), BASE, CANDIDATE, Method())
    found = Contest.of(draws, draws.runner.benchmark.criteria).compare_both_ways()
    assert found.verdict == "unresolved" and "busy" in found.warnings[0]


def test_a_notebook_recomputes_a_gain_that_load_explains():
    draws = live.Live(Scripted(timing(3, (1, 0), (0.5, 0.7))), BASE, CANDIDATE, Method())
    found = Contest.of(draws, draws.runner.benchmark.criteria).compare()
    pairs = [draws.pair(index) for index in range(draws.used)]
    clocks = [[[run[name] for name in CLOCKS] for run in pair] for pair in pairs]
    again = recompute(solo=[], pairs=found.pairs, runs=found.runs, clocks=clocks)
    assert str(again) == str(found) and found.verdict != "better" and found.gain_pct > 20


@pytest.mark.parametrize("guard", ["errors == 0", "errors == base", "errors < 1"])
@pytest.mark.parametrize(("share", "known"), [(0.03, True), (0.2, False)])
def test_a_guard_that_the_base_breaks_as_often_blames_no_change(guard, share, known):
    found = trials(
        lambda *_: {"errors": int(random.random() < share)}, [guard], loose_guards=[guard] * known
    )
    assert kept_share(found) > (0.97 if known else 0.7)


def test_a_seed_on_which_the_base_breaks_a_guard_too_blames_no_change():
    def script(_, seed, __):
        return {"size": 80 if seed % 5 == 0 else 10}

    assert kept_share(trials(script, ["size < 50"], loose_guards=["size < 50"])) > 0.97


def test_a_guard_that_the_base_breaks_now_and_then_still_catches_a_change():
    def script(is_candidate, seed, _):
        return {"errors": int(is_candidate or random.random() < 0.03)}

    assert kept_share(trials(script, ["errors == 0"], loose_guards=["errors == 0"])) == 0
