"""An experiment's status from its evidence alone, for its notebook."""

from collections.abc import Mapping

from ..config.settings import Config, ProposerSettings, Thresholds
from ..core.frozen import Frozen
from ..core.settings import Benchmark
from ..core.stats.draws import Stored, TooFewRuns
from ..core.stats.runs import Runs
from ..core.stats.samples import RULES_CHANGED
from ..core.version import RULES
from ..ledger.records import Change
from .verdict import decide


class Evidence(Frozen):
    benchmark: Benchmark
    thresholds: Thresholds
    guards: list[str] = []
    change: Change
    allowances: dict[str, float] = {}
    runs: Runs
    rules: int | None = None  # those that judged it


def evidence_json(
    config: Config, change: Change, allowances: Mapping[str, float], runs: Runs, rules: int
) -> str:
    return Evidence(
        benchmark=config.benchmark.but(command="-", notebook=None, profile=None),
        thresholds=config.thresholds,
        guards=config.guards,
        change=change.but(files=[], suspicions=[]),
        allowances=dict(allowances),
        runs=runs,
        rules=rules,
    ).model_dump_json(exclude_defaults=True)


def recompute_status(evidence: str) -> str:
    """The status and its reason, from the JSON that an iteration notebook holds."""
    given = Evidence.model_validate_json(evidence)
    settings = {name: getattr(given, name) for name in ("benchmark", "thresholds", "guards")}
    config = Config(scope=["*"], proposer=ProposerSettings(kind="manual"), **settings)
    note = "" if given.rules == RULES else f"\n{RULES_CHANGED}"
    try:
        verdict = decide(config, given.change, Stored(given.runs), given.allowances)
    except TooFewRuns:
        return f"These runs are too few for a status.{note}"
    return f"{verdict.status}: {verdict.reason}{note}"
