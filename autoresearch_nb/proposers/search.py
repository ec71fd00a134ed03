"""A parameter search through Optuna. The ledger is its only storage, so it resumes."""

import math
import os
from pathlib import Path

from ..common.errors import InputError, require_extra
from ..config.scope import Scope
from ..config.settings import Parameter, ProposerSettings
from ..git.repository import Repository
from ..ledger.records import Reply, Value
from .constants import describe, find_constant, labelled, set_constant
from .protocol import Proposer, Reach, Request

require_extra("optuna", "search")

import optuna  # noqa: E402
from optuna import distributions  # noqa: E402

ASKS = 50  # the search is complete once this many points in a row are not new


class Search(Proposer):
    reach = Reach.SCOPE
    takes_brief, instant = False, True

    def __init__(self, settings: ProposerSettings, campaign: Path) -> None:
        self.parameters = labelled(settings.parameters)
        self.space = {label: _distribution(p) for label, p in self.parameters.items()}
        optuna.logging.set_verbosity(optuna.logging.ERROR)

    def check(self, repository: Repository, commit: str, scope: Scope) -> None:
        files = set(repository.files(commit))
        for parameter in self.parameters.values():
            if (name := os.path.normpath(parameter.file)) not in files:
                raise InputError(f"The parameter file {name} is not committed. Check its path.")
            if objection := scope.objection(name):
                raise InputError(f"The parameter file {name} {objection}.")
            find_constant(repository.source(commit, name).decode(errors="replace"), parameter)

    def propose(self, request: Request) -> Reply:
        if request.remake:
            self._write(request.remake.parameters, request.tree.root)
            return request.remake
        seen = [tried.reply.parameters for tried in request.tried]
        study = self._study(request)
        for _ in range(ASKS):
            point = {
                label: float(f"{value:.4g}") if type(value) is float else value
                for label, value in study.ask(self.space).params.items()
            }
            if point not in seen and self._write(point, request.tree.root):
                return Reply(description=describe(point), parameters=point)
            study.sampler = optuna.samplers.RandomSampler()  # Optuna may repeat itself
        return Reply(complete=True)

    def _study(self, request: Request) -> optuna.Study:
        """Make a study that knows every point measured so far."""
        sampler = optuna.samplers.TPESampler(n_startup_trials=6, seed=len(request.tried))
        lower = request.direction == "lower"
        study = optuna.create_study(direction="minimize" if lower else "maximize", sampler=sampler)
        for reply, value in request.tried:
            if value is not None and math.isfinite(value):
                try:
                    trial = optuna.trial.create_trial(
                        params=reply.parameters, distributions=self.space, value=value
                    )
                except ValueError:
                    continue  # from before the user changed the ranges
                study.add_trial(trial)
        return study

    def _write(self, point: dict[str, Value], root: Path) -> bool:
        """Set the constants to the point's values. False if that changes nothing."""
        changed = [set_constant(root, self.parameters[name], v) for name, v in point.items()]
        return any(changed)


def _distribution(p: Parameter) -> distributions.BaseDistribution:
    if p.low is None or p.high is None:
        return distributions.CategoricalDistribution(p.choices)
    if isinstance(p.low, int) and isinstance(p.high, int):
        return distributions.IntDistribution(p.low, p.high, log=p.log)
    return distributions.FloatDistribution(p.low, p.high, log=p.log)
