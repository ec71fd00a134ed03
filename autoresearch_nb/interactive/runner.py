"""The benchmark and the probe of a campaign that `optimize` has made. It runs in each tree."""

import json
import os
import random
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from time import perf_counter
from typing import Any

from ..common.imports import import_inside
from .carried import SUBJECTS, Carried, load
from .inputs import copied, has_tables
from .timing import Passes

MOST_GIVEN_CASES = 500


def main() -> None:
    tree, seed = Path.cwd(), int(os.environ.get("AUTORESEARCH_SEED", "1"))
    carried = load(Path(os.environ["AUTORESEARCH_CAMPAIGN"]))
    if "--cases" in sys.argv and "--serve" not in sys.argv:
        os.chdir(tree)  # The probe's second process starts from here.
    source = (file := tree / SUBJECTS[carried.kind]).read_text(encoding="utf-8")
    if carried.evaluate:
        _score(carried.evaluate, json.loads(source) if carried.kind == "search" else source, seed)
        return
    start = perf_counter()
    function = carried.callable_of(source, str(file))
    if "--cases" in sys.argv:
        _probe(carried, function, seed)
    else:
        _time(carried, function, seed, perf_counter() - start)


def _score(evaluate: Callable[[Any, int], Any], candidate: object, seed: int) -> None:
    found = evaluate(candidate, seed)
    printed = dict(found) if isinstance(found, Mapping) else {"metric": float(found)}
    written = json.dumps(printed, default=lambda number: number.tolist())  # NumPy's
    Path(os.environ["AUTORESEARCH_OUTPUT"]).write_text(written)


def _probe(carried: Carried, function: Callable[..., Any], seed: int) -> None:
    inputs = carried.inputs
    assert inputs
    import_inside("probe").main(
        lambda seed: copied(inputs.varied(abs(seed))),
        lambda arguments: function(*arguments),
        seed,
        first_seeds=range(min(inputs.count, MOST_GIVEN_CASES)),
        mutates=not has_tables(inputs.given(0)),
    )


def _time(carried: Carried, function: Callable[..., Any], seed: int, defining_s: float) -> None:
    inputs, rng = carried.inputs, random.Random(seed)
    assert inputs

    def passes(indexes: Any) -> Passes:
        return Passes(function, [*map(inputs.given, indexes)], carried.copies, perf_counter)

    if inputs.draw:  # Each call has an input of its own, so that a cache gains nothing.
        first_s = passes([rng.randrange(2**31)]).first()
        took_s, calls = passes(rng.sample(range(2**31), carried.passes)).first(), carried.passes
    else:
        repeated = passes(range(inputs.count))
        first_s = repeated.first()
        took_s = repeated.further(carried.passes) if carried.passes else first_s
        calls = max(carried.passes, 1) * inputs.count
    print(f"\nMETRIC time_ms={1000 * took_s / calls} repeats={calls}")
    print(f"METRIC cold_ms={1000 * (defining_s + first_s)}")
