"""Limits that a candidate's metrics must keep, on every run."""

import operator
import re
from collections.abc import Sequence
from itertools import count, islice
from typing import NamedTuple

from ..meaning import is_clocked
from .draws import Seeded, SeededPair
from .runs import BASE, CANDIDATE, Method, Pair

OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
MOST_DOUBTS = 3  # only so many breaches of a guard, the worst, are run again
REPEATS = 2  # further breaches that confirm one which may be noise
BASE_CHANCES = 20  # repeats in which the base may show that it, too, breaks a guard now and then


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
    before = pair[BASE][guard.metric]
    # 1.1 is a tenth above the base, also when that is negative.
    factor = guard.number if before >= 0 else 2 - guard.number
    return before * factor if guard.of_base else guard.number


def broken_guard(guards: Sequence[str], pair: Pair) -> str | None:
    """Say which guard this pair breaks, and by what values. None if it keeps them all."""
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
    """Find a guard that the change breaks, in the pairs drawn so far.

    With `newly`, a breach counts only where the base keeps the guard. `swapped` treats the
    candidate as the base, and the base as the candidate.
    """
    for written in guards:
        if found := _find_breach(written, draws, newly, swapped):
            return found
    return None


def breach_of_seed(guards: Sequence[str], draws: Seeded, seed: int, repeats: int) -> str:
    """Repeat a seed until it breaks a guard that the base keeps, and say which. Empty if none."""
    for index in range(repeats):
        drawn = SeededPair(seed, draws.again(seed, index))
        for written in guards:
            if _base_breaks(written, drawn.pair):
                continue
            message = broken_guard([written], drawn.pair)
            if message and _is_the_changes_doing(written, draws, drawn, swapped=False):
                return message
    return ""


def _base_breaks(written: str, pair: Pair) -> bool:
    return bool(broken_guard([written], (pair[BASE], pair[BASE])))


def _find_breach(written: str, draws: Seeded, newly: bool, swapped: bool) -> Breach | None:
    guard, everything = parse_guard(written), draws.drawn()
    on_base = [_base_breaks(written, _ordered(drawn.pair, swapped)) for drawn in everything]
    # A guard that the base never keeps is one for the change to mend.
    must_mend = not newly and all(on_base) and written not in draws.method.loose_guards
    broken = [
        (drawn, message)
        for drawn, excused in zip(everything, on_base, strict=True)
        if must_mend or not excused
        if (message := broken_guard([written], _ordered(drawn.pair, swapped)))
    ]

    def excess(found: tuple[SeededPair, str]) -> float:
        drawn, _ = found
        pair = _ordered(drawn.pair, swapped)
        return abs(pair[CANDIDATE][guard.metric] - _limit(guard, pair))

    for drawn, message in sorted(broken, key=excess, reverse=True)[:MOST_DOUBTS]:
        certain = must_mend and not _may_be_noise(guard, drawn, draws.method)
        if certain or _is_the_changes_doing(written, draws, drawn, swapped, loose=any(on_base)):
            return Breach(written, drawn.seed, message)
    return None


def _is_the_changes_doing(
    written: str, draws: Seeded, drawn: SeededPair, swapped: bool, loose: bool = False
) -> bool:
    """Whether a breach is still the change's fault when its seed is run on each side alone.

    `loose` says that the base has broken this guard too.
    """
    frugal, first = draws.method.noise is not None, _ordered(drawn.pair, swapped)
    repeats = (_ordered(draws.again(drawn.seed, index), swapped) for index in count())
    loose = loose or written in draws.method.loose_guards
    if loose or _may_be_noise(parse_guard(written), drawn, draws.method):
        needed = REPEATS - 1 if frugal else REPEATS
        return all(broken_guard([written], pair) for pair in islice(repeats, needed))
    breaches = 0
    for pair in islice(repeats, 0 if frugal else BASE_CHANCES):
        if broken_guard([written], (first[BASE], pair[BASE])):  # the base against its earlier run
            return False
        if broken_guard([written], pair):
            breaches += 1
        if breaches > REPEATS:
            break
    return True


def _ordered(pair: Pair, swapped: bool) -> Pair:
    return (pair[CANDIDATE], pair[BASE]) if swapped else pair


def base_breaches(written: str, identical: Sequence[Pair]) -> list[str]:
    """The breaches of a guard in pairs that hold the base on both sides, read either way."""
    found = (
        broken_guard([written], pair) or broken_guard([written], pair[::-1]) for pair in identical
    )
    return [message for message in found if message]


def _may_be_noise(guard: Guard, drawn: SeededPair, method: Method) -> bool:
    """Whether a breach may come from noise, or from the way in which the pair was run.

    A duet or turns double any time that is read from a clock.
    """
    if guard.operator in ("==", "!=") or guard.metric in method.exact:
        return False
    clocked = is_clocked(guard.metric)
    return guard.of_base or clocked or (drawn.together and guard.metric != "memory_mb")
