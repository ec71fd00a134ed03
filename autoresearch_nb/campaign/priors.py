"""What earlier runs tell the next measurement: how to pair, the noise, and the tip's runs."""

import random
from dataclasses import dataclass

from ..evidence import Method, Pairs, Run, Scenario
from ..history import History
from ..measure.calibrate import pooled_noise
from ..ratchet.repository import Repository


@dataclass(frozen=True)
class Priors:
    host: str
    methods: dict[Scenario, Method]
    runs: dict[str, tuple[int, Run]]


def priors(history: History, repository: Repository) -> Priors | None:
    now, preflight = history.now, history.now.segment.preflight
    if preflight is None or history.config is None:
        return None
    methods = {scenario: found.method for scenario, found in preflight.calibration.items()}
    main, metrics = preflight.calibration["main"], history.config.metrics
    trials = [e.trial for e in now.experiments if e.trial.host == preflight.host]
    measured = [trial.runs for trial in trials if trial.runs]
    if any(runs.method.flaky for runs in measured):
        methods["main"] = methods["main"].model_copy(update={"flaky": True})
    if not main.method.noise or now.segment.metric in main.method.exact:
        return Priors(preflight.host, methods, {})
    groups = [side for runs in measured for side in (runs.pairs.base, runs.pairs.candidate)]
    noise = pooled_noise([main.serial.base, *groups], list(main.method.noise.sigma))
    methods["main"] = methods["main"].model_copy(update={"noise": noise})
    stored = _side(main.serial, 0)
    if kept := now.kept:
        runs = kept[-1].trial.runs if kept[-1].trial.host == preflight.host else None
        # Not the run that passed the screen: it was picked for being good.
        stored = _side(runs.pairs, 1) if runs else []
    usable = [(seed, run) for seed, run in stored if all(name in run for name in metrics)]
    tip = {repository.tree_of(now.tip): random.choice(usable)} if usable else {}
    return Priors(preflight.host, methods, tip)


def _side(pairs: Pairs, side: int) -> list[tuple[int, Run]]:
    return [(seed, pairs.at(index)[side]) for index, seed in enumerate(pairs.seeds)]
