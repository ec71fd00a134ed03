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
from ..core.stats.runs import EXAMPLES, Comparison, Method, Noise, Pairing, Pairs, Runs
from ..core.verdict import decide

RULES_CHANGED = (
    "The rules have changed since this was judged, so today's result may differ from the one on "
    "record."
)


class StatusEvidence(Frozen):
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
    clocks: Sequence[tuple[Sequence[float], Sequence[float]]] = (),
    workloads: Mapping[str, Mapping[str, Any]] | None = None,
    examples: Mapping[tuple[float, float], int] | None = None,
) -> Comparison:
    """A comparison from the raw (base, candidate) values that an iteration notebook holds.

    `noise_at` is the metric's level where `noise` was seen.
    `clocks` are each run's wall, CPU, waiting and parallel seconds, where load mattered.
    Each of `workloads` has its `max_loss_pct`, and its own values of the arguments before that.
    `examples` counts how many have each (base, candidate) score.
    """
    metric = GEOMEAN if workloads else "value"
    own = {"solo": solo, "pairs": pairs, "exact": exact, "noise": noise, "noise_at": noise_at}
    columns = {metric: own, **(workloads or {})}

    def table(kind: str) -> Pairs:
        extra = [{"count": count} for count in counts] if counts else [{}, {}]
        rows = [
            ({**extra[0], EXAMPLES: 0}, {**extra[1], EXAMPLES: 1}) for _ in columns[metric][kind]
        ]
        for name, column in columns.items():
            for row, values in zip(rows, column[kind], strict=True):
                row[0][name], row[1][name] = values
        for row, timed in zip(rows, clocks, strict=False):
            for run, seconds in zip(row, timed, strict=True):
                run.update(zip(CLOCKS, seconds, strict=True))
        return Pairs.of([0] * len(rows), rows)

    def of_each(key: str) -> dict[str, Any]:
        return {name: c[key] for name, c in columns.items() if c.get(key) not in (None, ())}

    level, sigma = of_each("noise_at"), {name: n[0] for name, n in of_each("noise").items()}
    known = Noise(sigma=sigma, degrees=noise[1], level=level) if noise else None
    method = Method(
        pairing=pairing, exact=[n for n, e in of_each("exact").items() if e], noise=known
    )
    draws = Stored(Runs(method=method, solo=table("solo"), pairs=table("pairs"), made=runs))
    draws.used = len(pairs)
    scored = list(Counter(examples).elements())
    draws.tables = {side: {str(n): s[side] for n, s in enumerate(scored)} for side in (0, 1)}
    counter, limits = "count" if counts else None, of_each("max_loss_pct")
    contest = Contest(
        draws, metric, direction, min_gain_pct, counter, bool(clocks), limits, 1, bool(scored)
    )
    if noise and not level:  # today's rules would have recorded it
        return contest.so_far().but(warnings=[RULES_CHANGED])
    if not filled:
        try:
            return contest.compare()
        except TooFewRuns:
            return contest.so_far().but(warnings=[RULES_CHANGED])
    with suppress(TooFewRuns):  # how many pairs to draw was decided when they were drawn
        contest.series.fill()
    return contest.summarize(fill=False)
