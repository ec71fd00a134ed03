"""What earlier runs tell the next measurement: how to pair, the noise, and the tip's runs."""

import random
from collections import defaultdict

from ..bench.bench import Priors, SeededRun, Tallies
from ..core.stats.guards import base_breaches, parse_guard
from ..core.stats.noise import pooled_noise, typical_runs
from ..core.stats.runs import BASE, CANDIDATE, Calibration, Method, Pairs, Scenario
from ..git.repository import Repository
from ..ledger.history import History
from ..ledger.records import Preflight
from ..ledger.segment import SegmentHistory

RECENT = 20  # so many experiments are searched for guards that a tip breaks now and then


def priors(history: History, repository: Repository) -> Priors | None:
    """Gather from the ledger what the next measurement can rely on. None before preflight."""
    if not (history.planned and (preflight := history.planned.preflight) and history.config):
        return None
    now = history.now
    methods = _methods(now, preflight, history.config.guards)
    main, metric, units = preflight.calibration["main"], now.segment.metric, now.units or {}
    tallies, has_probe = _tallies(now, repository), bool(now.scripts and now.scripts.probed)
    if not main.method.noise or metric in main.method.exact:
        return Priors(preflight.host, methods, {}, units, tallies, now.sealed, has_probe)
    # Under frugal effort, a stored run of the tip spares a new one.
    tips = _runs_of_tips(now, main, preflight.host)
    methods["main"] = _with_noise(methods["main"], list(tips.values()))
    stored = tips.get(now.tip, [])
    typical = typical_runs([run for _, run in stored], metric)
    needed = set(history.config.recipe.metrics)
    usable = [(seed, run) for seed, run in stored if run in typical and run.keys() >= needed]
    tip = {repository.tree_of(now.tip): random.choice(usable)} if usable else {}
    return Priors(preflight.host, methods, tip, units, tallies, now.sealed, has_probe)


def _methods(
    now: SegmentHistory, preflight: Preflight, guards: list[str]
) -> dict[Scenario, Method]:
    """Each scenario's method from calibration, with what experiments have shown since."""
    methods = {}
    for scenario, found in preflight.calibration.items():
        method = _with_noise(_with_lines(found), [_side(found.serial, BASE)])
        loose = _loose_guards(guards, found, now if scenario == "main" else None)
        methods[scenario] = method.but(loose_guards=loose)
    trials = [e.trial for e in now.experiments if e.trial.host == preflight.host]
    if any(trial.runs and trial.runs.method.flaky for trial in trials):
        methods["main"] = methods["main"].but(flaky=True)
    return methods


def _tallies(now: SegmentHistory, repository: Repository) -> Tallies:
    """The counts of tests on the base and the tip, where they are on record."""
    segment = now.segment
    assert segment.preflight
    counted = [(segment.base_commit, segment.preflight.checks)]
    counted += [(e.commit, e.trial.checks) for e in now.kept if e.commit == now.tip]
    return {
        (repository.tree_of(commit), check.command): check.tests
        for commit, checks in counted
        for check in checks
        if check.tests
    }


def _runs_of_tips(now: SegmentHistory, main: Calibration, host: str) -> dict[str, list[SeededRun]]:
    """The runs on this host of each commit that has been the tip, oldest first.

    A discard's runs say nothing about the tip, and may be wild.
    """
    runs = defaultdict(list, {now.segment.base_commit: _side(main.serial, BASE)})
    for e in now.experiments:
        if e.trial.runs and e.trial.host == host:
            # Not the solo run that passed the screen: it was picked for being good.
            if e.rival in runs:
                runs[e.rival] += _side(e.trial.runs.pairs, BASE)
            if e.kept:
                runs[e.commit] += _side(e.trial.runs.pairs, CANDIDATE)
    return runs


def _loose_guards(guards: list[str], found: Calibration, now: SegmentHistory | None) -> list[str]:
    """The guards that the base, or a later tip, has been seen both to keep and to break."""
    pairs = found.identical_pairs()
    recent = now.experiments[-RECENT:] if now else []
    for runs in (e.trial.runs for e in recent if e.trial.runs):
        alone = [runs.solo, runs.again]
        if runs.method.pairing == "serial":
            alone.append(runs.pairs)
        pairs += [(run, run) for table in alone for _, run in _side(table, BASE)]
    loose = []
    for guard in guards:
        usable = [pair for pair in pairs if all(parse_guard(guard).metric in run for run in pair)]
        if 0 < len(base_breaches(guard, usable)) < len(usable):
            loose.append(guard)
    return loose


def _with_lines(found: Calibration) -> Method:
    """The calibrated method, with the most METRIC lines that the base prints if that varies."""
    sides = [
        side
        for pairs in (found.serial, found.duet, found.turns)
        for side in (pairs.base, pairs.candidate)
    ]
    counts = {count for side in sides for count in side.get("_metric_lines", [])}
    return found.method.but(metric_lines=max(counts) if len(counts) > 1 else 0.0)


def _with_noise(method: Method, tips: list[list[SeededRun]]) -> Method:
    if not method.noise:
        return method
    noise = pooled_noise([[run for _, run in runs] for runs in tips], list(method.noise.sigma))
    return method.but(noise=noise)


def _side(pairs: Pairs, side: int) -> list[SeededRun]:
    return [(seed, pairs.at(index)[side]) for index, seed in enumerate(pairs.seeds)]
