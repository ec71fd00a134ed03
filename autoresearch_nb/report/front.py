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
    gains: bool = True  # it is shown to gain in something. Otherwise only noise sets it apart


def objectives_of(now: SegmentHistory) -> dict[str, str]:
    return {**now.segment.config.benchmark.objectives} if now.segment.config else {}


def positions(now: SegmentHistory) -> list[Position]:
    """The base, and each experiment that was measured and can be accepted."""
    names, preflight = [*objectives_of(now)], now.segment.preflight
    if len(names) < 2 or not preflight:
        return []
    base = preflight.calibration["main"].serial.base
    found = {0: Position(0, "The base", [median(base[name]) for name in names], not now.line)}
    numbers = {
        now.segment.base_commit: 0,
        **{r.commit: n for n, r in now.rulings.items() if r.accepted},
    }
    for e in now.experiments:
        rival = found.get(numbers.get(e.rival, -1))
        if (e.kept or e.status == "discard") and (values := e.values):
            moved = [values[name][1] for name in names]
            if rival:  # Each seed has its own level, so only differences carry over.
                gaps = [values[name][1] - (values[name][0] or 0) for name in names]
                moved = [level + gap for level, gap in zip(rival.values, gaps, strict=True)]
            is_tip = bool(now.line) and now.line[-1].number == e.number
            rows = e.comparison.workloads if e.comparison else []
            gains = e.kept or is_tip or any(row.verdict == "better" for row in rows)
            found[e.number] = Position(e.number, e.description, moved, is_tip, gains)
            numbers[e.commit] = e.number
    return [*found.values()]


def front_of(now: SegmentHistory) -> list[Position]:
    """The Pareto front, with the best in the first objective first."""
    signs = [1 if way == "lower" else -1 for way in objectives_of(now).values()]

    def costs(position: Position) -> list[float]:
        return [sign * value for sign, value in zip(signs, position.values, strict=True)]

    front: list[Position] = []
    # In this order, only an earlier one can be as good in everything.
    shown = [position for position in positions(now) if position.gains]
    for position in sorted(shown, key=lambda each: (costs(each), not each.is_tip)):
        pairs = (zip(costs(other), costs(position), strict=True) for other in front)
        if not any(
            all(theirs <= ours + 1e-9 * abs(ours) for theirs, ours in both) for both in pairs
        ):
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
