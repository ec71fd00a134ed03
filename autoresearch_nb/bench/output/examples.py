"""The scores that a run gives for each of its examples."""

import json
from collections import OrderedDict
from math import isclose, isfinite
from statistics import fmean

from ...common.errors import InputError
from ...common.files import digest
from ...common.text import one_line
from ...core.meaning import Direction
from ...core.stats.examples import FEWEST_EXAMPLES
from ...core.stats.runs import Scores
from ..settings import Benchmark
from .units import Unreadable

MOST_EXAMPLES, LONGEST_ID = 50_000, 200
REMEMBERED = 400  # tables of scores
LARGEST_KEPT = 40_000  # bytes, about
WORST_KEPT = 100


def read_scores(given: object) -> Scores:
    """Read the scores in what a run printed as `examples`: a dictionary, or a list.

    A list's examples are named by position. Anything else, such as a count, gives no scores.
    """
    named = dict(enumerate(given)) if isinstance(given, list) else given
    if not isinstance(named, dict) or not named:
        return {}
    if not FEWEST_EXAMPLES <= len(named) <= MOST_EXAMPLES:
        raise Unreadable(
            f"printed {len(named):,} examples, and must give {FEWEST_EXAMPLES} to {MOST_EXAMPLES:,}"
        )
    for name, score in named.items():
        if not (isinstance(score, int | float) and abs(score) < 1e150 and isfinite(score)):
            said = f"`{one_line(str(name), 40)}` as {one_line(json.dumps(score), 40)}"
            raise Unreadable(f"printed the example {said}, which is not a finite number")
        if len(str(name)) > LONGEST_ID:
            raise Unreadable(f"printed an example's id of over {LONGEST_ID} characters. Shorten it")
    # Half of a surrogate pair cannot be stored as it is.
    return {
        str(name).encode(errors="backslashreplace").decode(): float(score)
        for name, score in named.items()
    }


class Tables(OrderedDict[int, Scores]):
    """The latest runs' scores. Runs that score alike share a table."""

    def add(self, scores: Scores) -> int:
        """Store these scores, and return their table's number. The oldest table may make room."""
        number = int(digest(json.dumps(scores))[:12], 16)
        self[number] = scores
        self.move_to_end(number)
        if len(self) > REMEMBERED:
            self.popitem(last=False)
        return number


def are_too_large(tables: dict[int, Scores]) -> bool:
    """Whether a comparison's tables are too large for the ledger to keep whole."""
    return sum(len(name) + 8 for scores in tables.values() for name in scores) > LARGEST_KEPT


def worst_and_best(scores: Scores, direction: Direction) -> Scores:
    """As many as a brief lists, and the best, against which those count as wrong."""
    ranked = sorted(scores, key=scores.__getitem__, reverse=direction == "lower")
    return {name: scores[name] for name in (*ranked[:WORST_KEPT], ranked[-1])}


def mean_warnings(benchmark: Benchmark, value: float, scores: Scores) -> list[str]:
    """Warn if the metric is not the examples' mean, as a share or in percent.

    That matters because gains are those of the mean. A metric that points the other way is refused.
    """

    def metric_is(share: float) -> bool:
        return any(
            isclose(value / scale, share, rel_tol=0.006, abs_tol=0.0006) for scale in (1, 100)
        )

    mean, name = fmean(scores.values()), benchmark.name
    if metric_is(mean):
        return []
    if metric_is(1 - mean):
        raise InputError(
            f"{name} is {value:g}, and its examples' mean {mean:g}, so they point opposite ways. "
            f"Score each example so that {benchmark.direction} is better, as for {name}."
        )
    return [
        f"{name} is {value:g}, and its examples' mean {mean:g}. Gains are of that mean, in which "
        f"{benchmark.direction} is better; {name} must only improve too."
    ]
