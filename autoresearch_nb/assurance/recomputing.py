"""Comparisons and verdicts from their evidence alone, for the iteration notebooks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..bench.settings import Benchmark
from ..common.frozen import Frozen
from ..common.version import RULES
from ..config.settings import Config, Thresholds, criteria_of
from ..core.change import Change
from ..core.criteria import GEOMEAN
from ..core.meaning import Direction
from ..core.stats.contest import Contest
from ..core.stats.draws import Stored, TooFewRuns
from ..core.stats.load import CLOCKS
from ..core.stats.runs import (
    EXAMPLES,
    Comparison,
    Method,
    Noise,
    Pair,
    Pairing,
    Pairs,
    Runs,
    Sample,
)
from ..core.verdict import decide

RULES_CHANGED = (
    "The rules have changed since this was judged, so today's result may differ from the one on "
    "record."
)
BASE_TABLE, CANDIDATE_TABLE = 0, 1  # the numbers of each side's table of scores by example
Columns = Mapping[str, Mapping[str, Any]]  # by metric: its own arguments of `recompute`
Clocks = Sequence[tuple[Sequence[float], Sequence[float]]]


class StatusEvidence(Frozen):
    benchmark: Benchmark
    thresholds: Thresholds
    guards: list[str] = []
    change: Change
    allowances: dict[str, float] = {}
    runs: Runs
    rules: int | None = None  # the version of the rules that judged it


def evidence_json(
    config: Config, change: Change, allowances: Mapping[str, float], runs: Runs, rules: int
) -> str:
    """All that `recompute_status` needs, without the commands and file names that it does not."""
    return StatusEvidence(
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
    given = StatusEvidence.model_validate_json(evidence)
    criteria = criteria_of(given.benchmark, given.thresholds, given.guards)
    note = "" if given.rules == RULES else f"\n{RULES_CHANGED}"
    try:
        verdict = decide(criteria, given.change, Stored(given.runs), given.allowances)
    except TooFewRuns:
        return f"These runs are too few for a status.{note}"
    return f"{verdict.status}: {verdict.reason}{note}"


def recompute(
    *,
    solo: Sequence[tuple[float, float]],
    pairs: Sequence[tuple[float, float]],
    runs: int,
    direction: Direction = "lower",
    min_gain_pct: float = 2,
    pairing: Pairing = "serial",
    exact: bool = False,
    noise: tuple[float, int] | None = None,
    counts: tuple[float, float] | None = None,
    filled: bool = False,
    noise_at: float | None = None,
    clocks: Clocks = (),
    workloads: Columns | None = None,
    examples: Mapping[tuple[float, float], int] | None = None,
    sample: Mapping[str, Any] | None = None,
    objective: str = "",
) -> Comparison:
    """A comparison from the raw (base, candidate) values that an iteration notebook holds.

    `noise` is one run's standard deviation, with its degrees of freedom.
    `noise_at` is the metric's level where `noise` was seen.
    `filled` says that the pairs were drawn for an estimate, and not until a test was decided.
    `clocks` are each run's wall, CPU, waiting and parallel seconds, where load mattered.
    Each of `workloads` has its own `solo`, `pairs`, `exact`, `noise`, `noise_at`, `max_loss_pct`.
    `examples` counts how many have each (base, candidate) score. For scores that are noisy or
    many, `sample` sums them up instead.
    `objective` names the first of `workloads` if they are objectives, each with a `direction`.
    """
    metric = objective or (GEOMEAN if workloads else "value")
    own = {"solo": solo, "pairs": pairs, "exact": exact, "noise": noise, "noise_at": noise_at}
    columns = {metric: own, **(workloads or {})}
    method = _method(columns, pairing, noise)
    solo_pairs, drawn_pairs = (_pairs(columns, kind, counts, clocks) for kind in ("solo", "pairs"))
    draws = Stored(Runs(method=method, solo=solo_pairs, pairs=drawn_pairs, made=runs))
    draws.used = len(pairs)
    scored = list(Counter(examples).elements())
    draws.tables = {
        BASE_TABLE: {str(n): base for n, (base, _) in enumerate(scored)},
        CANDIDATE_TABLE: {str(n): candidate for n, (_, candidate) in enumerate(scored)},
    }
    if sample:
        draws.samples.update(dict.fromkeys(range(len(pairs) + 1), Sample.model_validate(sample)))
    contest = Contest(
        draws,
        metric,
        direction,
        min_gain_pct,
        counter="count" if counts else None,
        clocked=bool(clocks),
        limits=_of_each(columns, "max_loss_pct"),
        examples=bool(scored or sample),
        objectives=_of_each(columns, "direction"),
    )
    if method.noise and not method.noise.level:  # today's rules would have recorded the level
        return contest.so_far().but(warnings=[RULES_CHANGED])
    return _conclude(contest, filled)


def _conclude(contest: Contest, filled: bool) -> Comparison:
    if not filled:
        try:
            return contest.compare()
        except TooFewRuns:
            return contest.so_far().but(warnings=[RULES_CHANGED])
    with suppress(TooFewRuns):  # how many pairs to draw was decided when they were drawn
        contest.series.fill()
    return contest.summarize(fill=False)


def _method(columns: Columns, pairing: Pairing, noise: tuple[float, int] | None) -> Method:
    known = None
    if noise:
        _, degrees = noise
        sigmas = {name: sigma for name, (sigma, _) in _of_each(columns, "noise").items()}
        known = Noise(sigma=sigmas, degrees=degrees, level=_of_each(columns, "noise_at"))
    exact = [name for name, column in columns.items() if column.get("exact")]
    return Method(pairing=pairing, exact=exact, noise=known)


def _of_each(columns: Columns, key: str) -> dict[str, Any]:
    """One argument's value for each metric that has it."""
    return {name: c[key] for name, c in columns.items() if c.get(key) not in (None, ())}


def _pairs(
    columns: Columns, kind: str, counts: tuple[float, float] | None, clocks: Clocks
) -> Pairs:
    """Rebuild whole runs from each metric's values. `kind` is "solo" or "pairs"."""
    first, *_ = columns.values()
    pairs: list[Pair] = [({}, {}) for _ in first[kind]]
    for base, candidate in pairs:
        if counts:
            base["count"], candidate["count"] = counts
        base[EXAMPLES], candidate[EXAMPLES] = BASE_TABLE, CANDIDATE_TABLE
    for name, column in columns.items():
        for (base, candidate), values in zip(pairs, column[kind], strict=True):
            base[name], candidate[name] = values
    for pair, timed in zip(pairs, clocks, strict=False):
        for run, seconds in zip(pair, timed, strict=True):
            run.update(zip(CLOCKS, seconds, strict=True))
    return Pairs.of(seeds=[0] * len(pairs), pairs=pairs)
