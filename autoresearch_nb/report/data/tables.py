"""The ledger as tables for pandas."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas

from ...core.stats.runs import Pairs, Runs
from ...ledger.history import History
from ...ledger.segment import SegmentHistory
from .as_json import experiment_rows
from .export import COLUMNS

Row = dict[str, Any]
RUN_COLUMNS = "experiment side scenario seed segment phase step pairing".split()


def experiments(history: History) -> pandas.DataFrame:
    """A row for each experiment: the fixed columns, a search's parameters, then every metric."""
    rows, fixed = experiment_rows(history), [*COLUMNS, "distill"]
    taken = {*fixed, *(name for row in rows for name in row["metrics"])}
    return _frame(
        [
            {name: row[name] for name in fixed}
            | _without_clashes(row["parameters"], taken, "parameter")
            | _without_clashes(row["metrics"], {*fixed}, "metric")
            for row in rows
        ],
        fixed,
    )


def runs(history: History) -> pandas.DataFrame:
    rows = [
        row | {"segment": index}
        for index, now in enumerate(history.segments, 1)
        for row in _of_segment(now)
    ]
    return _frame(rows, RUN_COLUMNS).astype({"experiment": "Int64"})


def _frame(rows: list[Row], first: list[str]) -> pandas.DataFrame:
    """A table that starts with the columns `first`, and has them even if there are no rows."""
    columns = dict.fromkeys([*first, *(name for row in rows for name in row)])
    return pandas.DataFrame(rows, columns=[*columns])


def _without_clashes(values: Mapping[str, Any], taken: set[str], kind: str) -> Row:
    """Put `kind` before each name that is taken, so that a metric `seed` is `metric_seed`."""
    return {f"{kind}_{name}" if name in taken else name: value for name, value in values.items()}


def _of_segment(now: SegmentHistory) -> Iterator[Row]:
    preflight = now.segment.preflight
    for scenario, found in preflight.calibration.items() if preflight else ():
        for pairing in ("serial", "duet", "turns"):
            for row in _rows(getattr(found, pairing), pairing):
                yield row | {"phase": "preflight", "scenario": scenario, "side": "base"}
    for e in (*now.first_trials.values(), *now.experiments):
        for row in _of_comparison(e.trial.runs) if e.trial.runs else ():
            yield row | {"phase": "loop", "scenario": "main", "experiment": e.number}
    for step in now.steps.values():
        for name, made in step.runs.items():
            where = {"step": step.title, "scenario": "holdout" if name == "holdout" else "main"}
            yield from (row | where | {"phase": "distill"} for row in _of_comparison(made))


def _of_comparison(made: Runs) -> Iterator[Row]:
    yield from _rows(made.solo, "serial")
    yield from _rows(made.pairs, made.method.pairing)
    yield from _rows(made.again, "serial")
    yield from _rows(made.void, "void")


def _rows(pairs: Pairs, pairing: str) -> Iterator[Row]:
    for index, seed in enumerate(pairs.seeds):
        for side, run in zip(("base", "candidate"), pairs.at(index), strict=True):
            if printed := {name: value for name, value in run.items() if not name.startswith("_")}:
                where = {"side": side, "seed": seed, "pairing": pairing}
                yield where | _without_clashes(printed, {*RUN_COLUMNS}, "metric")
