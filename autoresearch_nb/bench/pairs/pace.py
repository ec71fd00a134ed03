"""A run's curve, and the pace that a candidate must keep with the tip's."""

from collections.abc import Sequence
from statistics import fmean, median, stdev
from typing import NamedTuple

from ...core.stats.runs import CURVE, Run
from ..run.supervisor.progress import SLOTS, Point, value_at

# The margin, in standard deviations of what a point tells about the end. The first runs differ
# only by their seeds, and ideas differ far more, so it starts wide.
MARGIN, WIDER_AT_FIRST = 1.2, 10
LEAST_MARGIN, MARGIN_WITHOUT_NOISE = 0.0005, 0.02  # as shares of the value
ALIKE = 2.5  # standard deviations, within which a curve has the shape of the tip's
RECENT = 40  # runs


class Pace(NamedTuple):
    """The arguments of the supervisor's `Progress`."""

    expected: Sequence[Point] = ()
    margin: Sequence[Point] = ()


def as_metrics(curve: Sequence[Point]) -> Run:
    """A curve as entries of its run."""
    run: Run = {}
    for share, value in curve:
        slot = int(SLOTS * share)
        run |= {f"{CURVE}{slot}": share, f"_value_{slot}": value}
    return run


def curve_of(run: Run) -> list[Point]:
    slots = [slot for slot in range(SLOTS + 1) if f"{CURVE}{slot}" in run]
    return [(run[f"{CURVE}{slot}"], run[f"_value_{slot}"]) for slot in slots]


def pace_of(tip: Run, finished: Sequence[Run], metric: str) -> Pace:
    """Where a run that ends level with the tip should lie, by the runs that have finished.

    A point lies some way above the value that its run ends on. How much that varies from run to
    run is how little the point tells.
    """
    others = [(curve_of(run), run[metric]) for run in finished[-RECENT:]]
    expected, margin = [], []
    for share, own in curve_of(tip):
        seen = [(value_at(curve, share), end) for curve, end in others]
        heights = [value - end for value, end in seen if value is not None]
        spread = _spread(heights)
        # The tip's own point is noisy, so curves of its shape are averaged with it.
        alike = [h for h in heights if abs(h - (own - tip[metric])) <= ALIKE * spread]
        expected.append((share, tip[metric] + fmean(alike) if alike else own))
        width = spread * (MARGIN + WIDER_AT_FIRST / max(len(heights), 1))
        floor = abs(own) * (LEAST_MARGIN if spread > 1e-9 * abs(own) else MARGIN_WITHOUT_NOISE)
        margin.append((share, max(width, floor)))
    return Pace(expected, margin)


def _spread(values: list[float]) -> float:
    """The standard deviation. Of many values it is taken so that a wild one does not move it."""
    if len(values) < 8:
        return stdev(values) if len(values) > 1 else 0
    centre = median(values)
    return 1.4826 * median(abs(value - centre) for value in values) or stdev(values)
