"""`faster`: is this faster, and still the same?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any, Literal

from ..bench.settings import ROUNDING_IN_NOTEBOOKS
from ..common import text
from ..common.errors import InputError
from ..common.lock import host_lock
from ..common.progress import silent
from ..core.criteria import FIRST_CALL
from ..core.stats.contest import Contest
from ..core.stats.draws import TooFewRuns
from ..core.stats.runs import Comparison, Conclusion
from ..core.verdict import LIKE_A_CACHE_PCT
from .apart import Ended, can_fork
from .inputs import Arguments, Given, Inputs, numbers_in
from .pairs import METRIC, Timed
from .sameness import Comparer, Sameness

CAUTION = 2  # half of the gate's usual error rate, since this is asked often
SMALLEST_PCT = 1  # Where two copies of one function lie in memory can make less of a difference.
# Shares of a repeated call's saving that the first call has. Warm-up alone can take a part of it.
LEAST_SHARE, WHOLE_SHARE = 0.5, 0.85


@dataclass(frozen=True, repr=False)
class Faster:
    """The answer. Code that gives other results is not timed."""

    verdict: Conclusion | Literal["differs"]
    same: bool | None  # None if the results could not be compared
    line: str
    comparison: Comparison | None = None
    difference: str | None = None
    input: Arguments | None = field(default=None, compare=False)  # for which the results differ

    @property
    def gain_pct(self) -> float | None:
        return self.comparison.gain_pct if self.comparison else None

    def __repr__(self) -> str:
        return self.line

    def _repr_html_(self) -> str:
        from ..report.html import render
        from ..report.pictures.figures import pairs_plot

        found = self.comparison
        # Each side counted its own time, so the plot needs no word on what a duet does to clocks.
        plot = (
            pairs_plot(found.but(pairing="serial"), "ms a call", ("old", "new")) if found else None
        )
        return render("parts.answer", self.line, plot, bad=self.same is False)


def faster(
    old: Callable[..., Any],
    new: Callable[..., Any],
    inputs: Given = None,
    *,
    tolerance: float = ROUNDING_IN_NOTEBOOKS,
    neighbours: bool = True,
    seconds: float = 30,
    names: Sequence[str] = (),
) -> Faster:
    """Compare two functions' results on the inputs and their neighbours, and then their times.

    `inputs` is a list of argument tuples, or a function that makes one from a `random.Random`.
    Numbers may differ by the relative `tolerance`. Timing stops soon after `seconds`. `names` label
    the arguments in a message.
    """
    if not (callable(old) and callable(new)):
        raise InputError("Pass the two functions themselves, as in faster(old, new, [(data,)]).")
    given = Inputs(inputs, numbers_in(old, new))
    results = Comparer(old, new, given, tolerance, names).compare(neighbours)
    if results.seed is not None:
        line = f"Not the same. {results.difference}"
        differing = given.neighbour(results.seed)
        return Faster("differs", False, line, difference=results.difference, input=differing)
    timed = [given.given(index) for index in range(results.timed)]
    try:
        with host_lock(silent):
            draws = Timed((old, new), timed, results.alters_input or not can_fork(), seconds)
            found, note = _judged(draws)
    except Ended as end:
        raise InputError(f"A call could not be timed, as {end}.") from None
    line = f"{_of_time(found)}; {_of_results(results)}. {note}".strip()
    return Faster(found.verdict, results.same, line, found)


def _compared(draws: Timed, metric: str) -> Comparison:
    contest = Contest(draws, metric, clocked=True, tests=CAUTION)
    try:
        found = contest.compare_both_ways()
    except TooFewRuns:  # The calls are slow, so go by the interval of the pairs that there are.
        found = contest.summarize(fill=False)
    ends = (found.low_pct or 0, found.high_pct or 0)
    if abs(found.gain_pct or 0) < SMALLEST_PCT and found.verdict in ("better", "worse"):
        return found.but(verdict="no_effect" if max(map(abs, ends)) <= 2 else "unresolved")
    return found


def _judged(draws: Timed) -> tuple[Comparison, str]:
    """The comparison, and a note on it. A gain that only repeated calls have does not count."""
    found = _compared(draws, METRIC)
    old, new = (text.span(median(side) / 1000) for side in zip(*found.pairs, strict=True))
    notes = [f"A call took {old}, and takes {new}.", *found.warnings]
    is_large = found.verdict == "better" and (found.gain_pct or 0) >= LIKE_A_CACHE_PCT
    if is_large and _first_call_tells(draws):
        first = _compared(draws, METRIC + FIRST_CALL)
        share = _saved_ms(first) / _saved_ms(found)
        if first.verdict != "better" or share < LEAST_SHARE:
            repeated = text.times_as_fast(found.gain_pct or 0)
            return first, f"That is the first call. On the same input again, it is {repeated}."
        if share < WHOLE_SHARE:
            notes.append(f"The first call is only {text.times_as_fast(first.gain_pct or 0)}.")
    return found, " ".join(notes)


def _saved_ms(found: Comparison) -> float:
    """The time saved. Unlike a percentage, it leaves out the warm-up that both sides have."""
    return median(old - new for old, new in found.pairs)


def _first_call_tells(draws: Timed) -> bool:
    """Whether the first call is long enough to tell. A very short one is all overhead."""
    olds = [draws.pair(index)[0] for index in range(draws.used)]
    return median(old[METRIC + FIRST_CALL] / old[METRIC] for old in olds) < 5


def _of_time(found: Comparison) -> str:
    if found.verdict in ("better", "worse"):
        return text.times_as_fast(found.gain_pct or 0, found.low_pct, found.high_pct)
    opening = "No faster" if found.verdict == "no_effect" else "Not shown to be faster"
    return f"{opening}: {found.gain}"


def _of_results(results: Sameness) -> str:
    if not results.same:
        return f"results not compared, as {results.why_unknown}"
    inputs = f"{results.compared:,} input{'' if results.compared == 1 else 's'}"
    return f"same results on {inputs}{', but for rounding' if results.rounded else ''}"
