"""What a probe prints, and when two results are the same."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import starmap
from math import isfinite, isnan
from os.path import commonprefix
from typing import Any

from ..common.text import one_line

Key = tuple[str, int]  # an input as JSON, and how often it came before
ROUNDING = 1e-14  # the error of a float, relative to the numbers that it was worked out from
LONGEST_SHOWN = 1500


@dataclass
class Cases:
    """The cases that one run of a probe printed."""

    lines: dict[Key, str] = field(default_factory=dict)  # of the cases that have a result
    hung: set[Key] = field(default_factory=set)
    raised: set[Key] = field(default_factory=set)
    unread: set[Key] = field(default_factory=set)  # a part of the result could not be described
    failure: str = ""  # how the probe failed, if it did
    output: str = ""
    complaints: str = ""  # the end of its standard error
    seconds: float = 0

    @classmethod
    def read(cls, output: str) -> "Cases":
        """Find the cases in a probe's output. The code may print other lines, which are skipped."""
        found, seen = cls(), Counter[str]()
        for line in output.removeprefix("\ufeff").split("\n"):
            try:
                case = json.loads(line)
                written = json.dumps(case["input"])
            except (ValueError, TypeError, KeyError, RecursionError):
                continue
            key = written, seen[written]
            seen[written] += 1
            if case.get("timed_out"):
                found.hung.add(key)
            elif "result" in case:
                found.lines[key] = line
                result = case["result"]
                if isinstance(result, dict) and [*result] in (["raised"], ["raised", "message"]):
                    found.raised.add(key)
                if '"$unread"' in line:
                    found.unread.add(key)
        return found

    @property
    def inputs(self) -> list[str]:
        return [written for written, _ in self.lines]

    def result(self, key: Key) -> str:
        """The case's result as JSON, or in words why there is none."""
        if key in self.lines:
            return json.dumps(json.loads(self.lines[key])["result"])
        if key in self.hung:
            return "(it does not finish)"
        return f"(none: the probe {self.failure or 'did not print this case'})"


def agree(one: str, other: str, tolerance: float) -> bool:
    """Whether two printed cases have the same result."""
    return one == other or parting_of(one, other, tolerance) is None


def parting_of(one: str, other: str, tolerance: float) -> str | None:
    """The first place where the results of two printed cases differ. None if they do not."""
    first, second = json.loads(one), json.loads(other)
    try:
        return parting(first["result"], second["result"], tolerance, bool(first.get("typed")))
    except RecursionError:
        return "result"


def parting(one: Any, other: Any, tolerance: float, typed: bool = False) -> str | None:
    """The first place where two results differ, such as `result[2].total`. None if they do not.

    Numbers may differ by the relative tolerance. In a `typed` result, as the templates print it,
    1 is not 1.0 and the order of keys counts. Plain JSON promises neither.
    """
    # A number that should be 0 comes out as the rounding error of the numbers beside it. No
    # relative tolerance covers that, so differences below a floor are allowed too.
    largest = max((abs(n) for n in _floats(one) if isfinite(n)), default=0.0)
    floor = Fraction(min(tolerance, ROUNDING) * largest)

    def walk(first: Any, second: Any, place: str) -> str | None:
        if isinstance(first, dict) and isinstance(second, dict):
            if first.keys() != second.keys() or (typed and [*first] != [*second]):
                return place
            parts = [(first[key], second[key], place + _step(key)) for key in first]
        elif isinstance(first, list) and isinstance(second, list):
            if len(first) != len(second):
                return place
            parts = [(item, second[at], f"{place}[{at}]") for at, item in enumerate(first)]
        elif {type(first), type(second)} <= {int, float}:
            other_type = typed and type(first) is not type(second)
            close = _are_close(first, second, Fraction(tolerance), floor)
            return place if other_type or not close else None
        else:
            return None if type(first) is type(second) and first == second else place
        return next(filter(None, starmap(walk, parts)), None)

    return walk(one, other, "result")


def _step(key: str) -> str:
    """A key as a step of a place. A tag such as "$tuple" only names a type, and is no step."""
    if key.startswith("$"):
        return ""
    return f".{key}" if key.isidentifier() else f"[{one_line(json.dumps(key), 40)}]"


def _are_close(one: float, other: float, tolerance: Fraction, floor: Fraction) -> bool:
    if one == other:
        return True
    if any(type(n) is float and not isfinite(n) for n in (one, other)):
        return all(type(n) is float and isnan(n) for n in (one, other))
    first, second = Fraction(one), Fraction(other)
    return abs(first - second) <= max(tolerance * max(abs(first), abs(second)), floor)


def _floats(value: Any) -> Iterator[float]:
    if isinstance(value, float):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _floats(item)


def excerpts(one: str, other: str) -> tuple[str, str]:
    """Two results as they are shown. Long ones are cut to where they begin to differ."""
    if max(len(one), len(other)) <= LONGEST_SHOWN:
        return one, other
    start = max(len(commonprefix([one, other])) - LONGEST_SHOWN // 5, 0)
    return _excerpt(one, start), _excerpt(other, start)


def _excerpt(text: str, start: int) -> str:
    end = start + LONGEST_SHOWN
    before = "…" if start else ""
    after = "…" if len(text) > end else ""
    return before + text[start:end] + after
