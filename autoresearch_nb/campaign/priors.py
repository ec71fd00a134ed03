"""What earlier runs tell the next measurement: how to pair, the noise, and the tip's runs."""

from ..bench.bench import Priors, SeededRun, Tallies, Tip
from ..bench.pairs.pace import curve_of
from ..core.stats.guards import base_breaches, parse_guard
from ..core.stats.noise import pooled_noise
from ..core.stats.runs import BASE, Calibration, Method, Scenario
from ..git.repository import Repository
from ..ledger.history import History
from ..ledger.records import Preflight
from ..ledger.segment import SegmentHistory
from .tip_runs import TipRuns, noise_of, side_of

RECENT = 20  # so many experiments are searched for guards that a tip breaks now and then


def priors(history: History, repository: Repository) -> Priors | None:
    """Gather from the ledger what the next measurement can rely on. None before preflight."""
    if not (history.planned and (preflight := history.planned.preflight) and history.config):
        return None
    now = history.now
    methods = _methods(now, preflight, history.config.guards)
    main, known = methods["main"], {}
    has_curve = curve_of(preflight.calibration["main"].serial.at(0)[BASE])
    if main.noise or has_curve:
        known = tip_runs(now)
    if main.noise:
        methods["main"] = main.but(noise=noise_of([*known.values()], [*main.noise.sigma]))
    needed, tree = history.config.recipe.metrics, repository.tree_of(now.tip) if known else ""
    curves = history.folder.curves if history.folder and has_curve else None
    if curves:
        curves.mkdir(exist_ok=True)
    return Priors(
        host=preflight.host,
        methods=methods,
        tips={device: _tip(runs, tree, needed) for device, runs in known.items()},
        units=now.units or {},
        tallies=_tallies(now, repository),
        sealed=now.sealed,
        probe_prints_cases=bool(now.scripts and now.scripts.probed),
        doubts_base=any(e.status == "crash" for e in now.experiments[-1:]),
        curves=curves,
    )


def tip_runs(now: SegmentHistory) -> dict[str, TipRuns]:
    """By device, for the host of preflight. Devices may differ, so none stands in for another."""
    preflight, base = now.segment.preflight, now.segment.base_commit
    assert preflight
    own = [e for e in now.experiments if e.trial.host == preflight.host]
    known = {
        d: TipRuns(base) for d in dict.fromkeys([preflight.device, *(e.trial.device for e in own)])
    }
    known[preflight.device].add_calibration(preflight.calibration["main"].serial)
    for e in sorted(now.experiments, key=lambda e: e.time):
        for device, runs in known.items():
            made_here = e.trial.host == preflight.host and e.trial.device == device
            if runs.tip != e.rival and (made_here or e.kept):  # after a ruling
                runs.move(e.rival, None)
            if made_here:
                runs.add(e.rival, e.trial.runs)
            if e.kept:
                runs.move(e.commit, e.trial.runs if made_here else None)
    for runs in known.values():
        if runs.tip != now.tip:
            runs.move(now.tip, None)
    return known


def _tip(runs: TipRuns, tree: str, needed: list[str]) -> Tip:
    """`needed` are the metrics of today's settings, of which the first is judged."""
    reference = runs.reference(needed[0])
    usable = reference if reference and reference[1].keys() >= set(needed) else None
    return Tip(tree, usable, runs.pace(needed[0]))


def _methods(
    now: SegmentHistory, preflight: Preflight, guards: list[str]
) -> dict[Scenario, Method]:
    """Each scenario's method from calibration, with what experiments have shown since."""
    methods = {}
    for scenario, found in preflight.calibration.items():
        method = _with_noise(_with_lines(found), [side_of(found.serial, BASE)])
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


def _loose_guards(guards: list[str], found: Calibration, now: SegmentHistory | None) -> list[str]:
    """The guards that the base, or a later tip, has been seen both to keep and to break."""
    pairs = found.identical_pairs()
    recent = now.experiments[-RECENT:] if now else []
    for runs in (e.trial.runs for e in recent if e.trial.runs):
        alone = [runs.solo, runs.again]
        if runs.method.pairing == "serial":
            alone.append(runs.pairs)
        pairs += [(run, run) for table in alone for _, run in side_of(table, BASE)]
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
