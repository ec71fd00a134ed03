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
        limit = guard.number * base[guard.metric] if guard.of_base else guard.number
        if not OPERATORS[guard.operator](value, limit):
            before = f", and {base[guard.metric]:.12g} on the base" if guard.of_base else ""
            return f"The guard `{written}` is broken: {guard.metric} is {value:.12g}{before}."
    return None
