"""A parameter search through Optuna. The ledger is its only storage, so it resumes."""

import json
import math
import os
import re
from pathlib import Path

from ..config.scope import Scope
from ..config.settings import Parameter, ProposerSettings
from ..core.errors import InputError, require_extra
from ..core.git.repository import Repository
from ..ledger.records import Reply, Value
from .protocol import Proposer, Reach, Request

require_extra("optuna", "search")

import optuna  # noqa: E402
from optuna import distributions  # noqa: E402

LITERAL = r"""[-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|"[^"\n]*"|'[^'\n]*'|[A-Za-z][\w.-]*"""
ASKS = 50


class Search(Proposer):
    reach = Reach.SCOPE
    takes_brief, instant = False, True

    def __init__(self, settings: ProposerSettings, campaign: Path) -> None:
        self.parameters = {_label(p, settings.parameters): p for p in settings.parameters}
        self.space = {label: _distribution(p) for label, p in self.parameters.items()}
        optuna.logging.set_verbosity(optuna.logging.ERROR)

    def check(self, repository: Repository, commit: str, scope: Scope) -> None:
        files = set(repository.files(commit))
        for parameter in self.parameters.values():
            if (name := os.path.normpath(parameter.file)) not in files:
                raise InputError(f"The parameter file {name} is not committed. Check its path.")
            if objection := scope.objection(name):
                raise InputError(f"The parameter file {name} {objection}.")
            find_constant(repository.read(commit, name).decode(errors="replace"), parameter)

    def propose(self, request: Request) -> Reply:
        if request.again:
            self._write(request.again.parameters, request.tree.root)
            return request.again
        seen = [tried.reply.parameters for tried in request.tried]
        study = self._study(request)
        for _ in range(ASKS):
            point = {
                label: float(f"{value:.4g}") if type(value) is float else value
                for label, value in study.ask(self.space).params.items()
            }
            if point not in seen and self._write(point, request.tree.root):
                shown = ", ".join(f"{label} = {value}" for label, value in point.items())
                return Reply(description=f"Set {shown}", parameters=point)
            study.sampler = optuna.samplers.RandomSampler()  # Optuna may repeat itself
        return Reply(complete=True)

    def _study(self, request: Request) -> optuna.Study:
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
        changed = [set_constant(root, self.parameters[name], v) for name, v in point.items()]
        return any(changed)


def _label(parameter: Parameter, everyone: list[Parameter]) -> str:
    shared = sum(other.name == parameter.name for other in everyone) > 1
    return f"{parameter.file}:{parameter.name}" if shared else parameter.name


def _distribution(p: Parameter) -> distributions.BaseDistribution:
    if p.low is None or p.high is None:
        return distributions.CategoricalDistribution(p.choices)
    if isinstance(p.low, int) and isinstance(p.high, int):
        return distributions.IntDistribution(p.low, p.high, log=p.log)
    return distributions.FloatDistribution(p.low, p.high, log=p.log)


def find_constant(text: str, parameter: Parameter) -> re.Match[str]:
    """In `NAME = literal`, `"name": literal` or `#define NAME literal`. Its group is the value."""
    name = re.escape(parameter.name)
    declared = rf"""^[ \t]*(?:[\w<>]+[ \t]+)*\$?{name}(?:[ \t]*:[ \t]*\w+)?[ \t]*=(?!=)"""
    keyed = rf"""(?:^[ \t]*{name}|["']{name}["'])[ \t]*(?::|=>)|^#define[ \t]+{name}\b"""
    ending = r"(?=[ \t]*(?:[,;})#\r]|//|$))"
    found = list(re.finditer(rf"(?m)(?:{declared}|{keyed})[ \t]*({LITERAL}){ending}", text))
    if len(found) != 1:
        raise InputError(
            f"{parameter.file} must set {parameter.name} to a plain value exactly once, and does "
            f"so {len(found)} times. Give the constant a line and a name of its own."
        )
    return found[0]


def set_constant(root: Path, parameter: Parameter, value: Value) -> bool:
    path = root / parameter.file
    text = path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""
    found = find_constant(text, parameter)
    old, new = found[1], json.dumps(value)
    if isinstance(value, bool) and path.suffix == ".py":
        new = str(value)
    elif isinstance(value, float) and "." not in new:
        new = new.replace("e", ".0e")  # or YAML would read it as text
    edited = text[: found.start(1)] + new + text[found.end(1) :]
    if old.strip("\"'") == new.strip('"'):
        return False
    path.write_bytes(edited.encode(errors="surrogateescape"))
    return True
