"""What earlier runs tell the next measurement: how to pair, the noise, and the tip's runs."""

import random
from collections import defaultdict

from ..bench.bench import Priors, SeededRun, Tallies
from ..core.stats.guards import base_breaches, parse_guard
from ..core.stats.noise import pooled_noise, typical_runs
from ..core.stats.runs import Calibration, Method, Pairs
from ..git.repository import Repository
from ..ledger.history import History
from ..ledger.segment import SegmentHistory

RECENT = 20  # experiments


def priors(history: History, repository: Repository) -> Priors | None:
    if not (history.planned and (preflight := history.planned.preflight) and history.config):
        return None
    now = history.now
    methods = {
        scenario: _with_noise(_with_lines(found), [_side(found.serial, 0)])
        for scenario, found in preflight.calibration.items()
    }
    for scenario, found in preflight.calibration.items():
        loose = _loose_guards(history.config.guards, found, now if scenario == "main" else None)
        methods[scenario] = methods[scenario].but(loose_guards=loose)
    trials = [e.trial for e in now.experiments if e.trial.host == preflight.host]
    if any(trial.runs and trial.runs.method.flaky for trial in trials):
        methods["main"] = methods["main"].but(flaky=True)
    main, metric, units = preflight.calibration["main"], now.segment.metric, now.units or {}
    tallies = _tallies(now, repository)
    if not main.method.noise or metric in main.method.exact:
        return Priors(preflight.host, methods, {}, units, tallies, now.sealed)
    tips = _runs_of_tips(now, main, preflight.host)
    methods["main"] = _with_noise(methods["main"], list(tips.values()))
    stored = tips.get(now.tip, [])
    typical = typical_runs([run for _, run in stored], metric)
    usable = [
        s for s in stored if s[1] in typical and s[1].keys() >= {*history.config.recipe.metrics}
    ]
    tip = {repository.tree_of(now.tip): random.choice(usable)} if usable else {}
    return Priors(preflight.host, methods, tip, units, tallies, now.sealed)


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
    """By commit, oldest first. A discard's runs say nothing about the tip, and may be wild."""
    runs = defaultdict(list, {now.segment.base_commit: _side(main.serial, 0)})
    for e in now.experiments:
        if e.trial.runs and e.trial.host == host:
            # Not the solo run that passed the screen: it was picked for being good.
            if e.rival in runs:
                runs[e.rival] += _side(e.trial.runs.pairs, 0)
            if e.kept:
                runs[e.commit] += _side(e.trial.runs.pairs, 1)
    return runs


def _loose_guards(guards: list[str], found: Calibration, now: SegmentHistory | None) -> list[str]:
    """Those that the base, or a later tip, has been seen to keep and to break."""
    pairs = found.identical_pairs()
    for runs in (e.trial.runs for e in (now.experiments[-RECENT:] if now else []) if e.trial.runs):
        serial = [runs.pairs] if runs.method.pairing == "serial" else []
        pairs += [
            (run, run) for table in (runs.solo, runs.again, *serial) for _, run in _side(table, 0)
        ]
    loose = []
    for guard in guards:
        usable = [pair for pair in pairs if all(parse_guard(guard).metric in run for run in pair)]
        loose += [guard] * (0 < len(base_breaches(guard, usable)) < len(usable))
    return loose


def _with_lines(found: Calibration) -> Method:
    sides = [
        side
        for pairs in (found.serial, found.duet, found.turns)
        for side in (pairs.base, pairs.candidate)
    ]
    counts = {count for side in sides for count in side.get("_metric_lines", [])}
    return found.method.but(metric_lines=max(counts) * (len(counts) > 1))


def _with_noise(method: Method, tips: list[list[SeededRun]]) -> Method:
    if not method.noise:
        return method
    noise = pooled_noise([[run for _, run in runs] for runs in tips], list(method.noise.sigma))
    return method.but(noise=noise)


def _side(pairs: Pairs, side: int) -> list[SeededRun]:
    return [(seed, pairs.at(index)[side]) for index, seed in enumerate(pairs.seeds)]
