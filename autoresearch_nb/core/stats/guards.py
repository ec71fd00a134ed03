"""Limits that a candidate's metrics must keep, on every run."""

import operator
import re
from collections.abc import Sequence
from itertools import count, islice
from typing import NamedTuple

from ..meaning import is_clocked
from .draws import Seeded, SeededPair
from .runs import Method, Pair

OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
MOST_DOUBTS = 3  # the worst breaches are looked into
REPEATS = 2
BASE_CHANCES = 20  # to show that it, too, breaks a guard now and then


GUARD = re.compile(r"\s*([^\s<>=!][^<>!]*?)\s*(<=|>=|==|!=|<|>)\s*(\S.*?)\s*")

BASE_LIMIT = re.compile(r"base(?:\s*\*\s*([\d.]+))?|([\d.]+)\s*\*\s*base")


class Guard(NamedTuple):
    metric: str
    operator: str
    number: float
    of_base: bool  # the number multiplies the base's value


def parse_guard(text: str) -> Guard:
    try:
        metric, operator, limit = GUARD.fullmatch(text).groups()  # type: ignore[union-attr]
        if relative := BASE_LIMIT.fullmatch(limit):
            return Guard(metric, operator, float(relative[1] or relative[2] or 1), True)
        return Guard(metric, operator, float(limit), False)
    except (AttributeError, ValueError):
        raise ValueError(
            f"`{text}` is not a guard. Write one like `memory_mb < 512`, `output_crc == base` "
            "or `size <= base * 1.1`"
        ) from None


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


def breach_of_seed(guards: Sequence[str], draws: Seeded, seed: int, repeats: int) -> str:
    """Run the seed again, until a guard is broken that the base keeps."""
    for index in range(repeats):
        drawn = SeededPair(seed, draws.again(seed, index))
        for written in guards:
            message = (
                None if _base_breaks(written, drawn.pair) else broken_guard([written], drawn.pair)
            )
            if message and _is_the_changes_doing(written, draws, drawn, 1):
                return message
    return ""


def _base_breaks(written: str, pair: Pair) -> bool:
    return bool(broken_guard([written], (pair[0], pair[0])))


def _find_breach(written: str, draws: Seeded, newly: bool, order: int) -> Breach | None:
    guard, everything = parse_guard(written), draws.drawn()
    on_base = [_base_breaks(written, _ordered(drawn.pair, order)) for drawn in everything]
    # A guard that the base never keeps is one for the change to mend.
    must_mend = not newly and all(on_base) and written not in draws.method.loose_guards
    broken = [
        (drawn, message)
        for drawn, excused in zip(everything, on_base, strict=True)
        if must_mend or not excused
        if (message := broken_guard([written], _ordered(drawn.pair, order)))
    ]

    def excess(found: tuple[SeededPair, str]) -> float:
        pair = _ordered(found[0].pair, order)
        return abs(pair[1][guard.metric] - _limit(guard, pair))

    for drawn, message in sorted(broken, key=excess, reverse=True)[:MOST_DOUBTS]:
        certain = must_mend and not _may_be_noise(guard, drawn, draws.method)
        if certain or _is_the_changes_doing(written, draws, drawn, order, loose=any(on_base)):
            return Breach(written, drawn.seed, message)
    return None


def _is_the_changes_doing(
    written: str, draws: Seeded, drawn: SeededPair, order: int, loose: bool = False
) -> bool:
    """Look into a breach by running its seed on each side alone."""
    frugal, first = draws.method.noise is not None, _ordered(drawn.pair, order)
    repeats = (_ordered(draws.again(drawn.seed, index), order) for index in count())
    loose = loose or written in draws.method.loose_guards
    if loose or _may_be_noise(parse_guard(written), drawn, draws.method):
        return all(broken_guard([written], pair) for pair in islice(repeats, REPEATS - frugal))
    breaches = 0
    for pair in islice(repeats, 0 if frugal else BASE_CHANCES):
        if broken_guard([written], (first[0], pair[0])):  # the base against its own earlier run
            return False
        breaches += bool(broken_guard([written], pair))
        if breaches > REPEATS:
            break
    return True


def _ordered(pair: Pair, order: int) -> Pair:
    return pair if order > 0 else (pair[1], pair[0])


def base_breaches(written: str, identical: Sequence[Pair]) -> list[str]:
    """Of pairs that hold the base on both sides."""
    found = (
        broken_guard([written], pair) or broken_guard([written], pair[::-1]) for pair in identical
    )
    return [message for message in found if message]


def _may_be_noise(guard: Guard, drawn: SeededPair, method: Method) -> bool:
    """Or be the work of a duet or turns, which double any time that is read from a clock."""
    if guard.operator in ("==", "!=") or guard.metric in method.exact:
        return False
    clocked = is_clocked(guard.metric)
    return guard.of_base or clocked or (drawn.together and guard.metric != "memory_mb")
