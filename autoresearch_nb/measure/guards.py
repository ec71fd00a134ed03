"""Limits that a candidate's metrics must keep."""

import operator

from ..config import parse_guard
from ..evidence import Pair

OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def broken_guard(guards: list[str], pair: Pair) -> str | None:
    base, candidate = pair
    for written in guards:
        guard = parse_guard(written)
        value = candidate[guard.metric]
        limit, before = guard.number, base[guard.metric]
        if guard.of_base:  # 1.1 is a tenth above the base, also when that is negative
            limit = before * (guard.number if before >= 0 else 2 - guard.number)
        if not OPERATORS[guard.operator](value, limit):
            values = f"{guard.metric} is {value:.12g}, and {before:.12g} on the base"
            return f"The guard `{written}` is broken: {values}."
    return None
