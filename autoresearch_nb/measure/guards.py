"""Limits that a candidate's metrics must keep, on every run."""

import operator
from collections.abc import Sequence
from typing import NamedTuple

from ..config import RATE, TIME, Guard, parse_guard
from ..evidence import Pair
from .draws import Drawn, Seeded

OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
MOST_DOUBTS = 3  # the worst of the breaches that noise could explain are looked into
REPEATS = 2


class Breach(NamedTuple):
    guard: str
    seed: int
    message: str


def _limit(guard: Guard, pair: Pair) -> float:
    before = pair[0][guard.metric]
    # 1.1 is a tenth above the base, also when that is negative.
    factor = guard.number if before >= 0 else 2 - guard.number
    return before * factor if guard.of_base else guard.number


def broken_guard(guards: Sequence[str], pair: Pair) -> str | None:
    for written in guards:
        guard = parse_guard(written)
        before, value = (run[guard.metric] for run in pair)
        if not OPERATORS[guard.operator](value, _limit(guard, pair)):
            values = f"{guard.metric} is {value:.12g}, and {before:.12g} on the base"
            return f"The guard `{written}` is broken: {values}."
    return None


def find_breach(
    guards: Sequence[str], draws: Seeded, newly: bool = False, swapped: bool = False
) -> Breach | None:
    """With `newly`, only where the base keeps the guard. `swapped` exchanges the sides."""
    for written in guards:
        if found := _find_breach(written, draws, newly, -1 if swapped else 1):
            return found
    return None


def breach_of_seed(guards: Sequence[str], draws: Seeded, seed: int, index: int) -> str:
    """Run the seed once more. A breach that noise could explain must be there from the start."""
    drawn = Drawn(seed, draws.again(seed, index))
    for written in guards:
        doubtful = _may_be_noise(parse_guard(written), drawn, draws.method.exact)
        pairs = [draws.again(seed, n) for n in range(REPEATS)] if doubtful else [drawn.pair]
        if all(_newly_broken(written, pair) for pair in pairs):
            return _newly_broken(written, pairs[0]) or ""
    return ""


def _newly_broken(written: str, pair: Pair) -> str | None:
    return None if broken_guard([written], (pair[0], pair[0])) else broken_guard([written], pair)


def _find_breach(written: str, draws: Seeded, newly: bool, order: int) -> Breach | None:
    guard = parse_guard(written)

    def broken(pair: Pair) -> str | None:
        before, after = pair[::order]
        if newly:
            return _newly_broken(written, (before, after))
        return broken_guard([written], (before, after))

    def excess(drawn: Drawn) -> float:
        before, after = drawn.pair[::order]
        return abs(after[guard.metric] - _limit(guard, (before, after)))

    doubts = []
    for drawn in draws.drawn():
        if message := broken(drawn.pair):
            if draws.rules < 2 or not _may_be_noise(guard, drawn, draws.method.exact):
                return Breach(written, drawn.seed, message)
            doubts.append(drawn)
    for drawn in sorted(doubts, key=excess, reverse=True)[:MOST_DOUBTS]:
        repeats = range(1 if draws.method.noise else REPEATS)
        if all(broken(draws.again(drawn.seed, index)) for index in repeats):
            return Breach(written, drawn.seed, broken(draws.again(drawn.seed, 0)) or "")
    return None


def _may_be_noise(guard: Guard, drawn: Drawn, exact: list[str]) -> bool:
    """Or be the work of a duet, which doubles any time that is read from a clock."""
    if guard.operator in ("==", "!=") or guard.metric in exact:
        return False
    clocked = TIME.search(guard.metric) or RATE.search(guard.metric)
    return guard.of_base or bool(clocked) or (drawn.duet and guard.metric != "memory_mb")
