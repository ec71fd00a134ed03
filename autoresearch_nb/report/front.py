"""With several objectives: the experiments that no other beats in all of them."""

from statistics import median
from typing import NamedTuple

from ..common import text
from ..ledger.segment import SegmentHistory


class Position(NamedTuple):
    """Where a tree stands."""

    number: int  # 0 for the base
    description: str
    values: list[float]  # one for each objective
    is_tip: bool


def objectives_of(now: SegmentHistory) -> dict[str, str]:
    return {**now.segment.config.benchmark.objectives} if now.segment.config else {}


def positions(now: SegmentHistory) -> list[Position]:
    """The base, and each experiment that was measured and can be accepted."""
    names, preflight = [*objectives_of(now)], now.segment.preflight
    if len(names) < 2 or not preflight:
        return []
    base = preflight.calibration["main"].serial.base
    found = [Position(0, "The base", [median(base[name]) for name in names], not now.line)]
    for e in now.experiments:
        if (e.kept or e.status == "discard") and (values := e.values):
            is_tip = bool(now.line) and now.line[-1].number == e.number
            found.append(Position(e.number, e.description, [values[n][1] for n in names], is_tip))
    return found


def front_of(now: SegmentHistory) -> list[Position]:
    """The Pareto front, with the best in the first objective first."""
    signs = [1 if way == "lower" else -1 for way in objectives_of(now).values()]

    def costs(position: Position) -> list[float]:
        return [sign * value for sign, value in zip(signs, position.values, strict=True)]

    front: list[Position] = []
    # In this order, only an earlier one can be as good in everything.
    for position in sorted(positions(now), key=lambda each: (costs(each), not each.is_tip)):
        pairs = (zip(costs(other), costs(position), strict=True) for other in front)
        if not any(all(theirs <= ours for theirs, ours in both) for both in pairs):
            front.append(position)
    return front


def front_table(now: SegmentHistory) -> tuple[list[str], list[list[str]]]:
    """The headings, and a row for each point of the front."""
    rows = [
        [
            str(position.number or "—"),
            position.description + (" (the tip)" if position.is_tip else ""),
            *map(text.value, position.values),
        ]
        for position in front_of(now)
    ]
    return ["#", "Change", *objectives_of(now)], rows
