"""What a probe prints, and when two results are the same."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from math import isfinite, isnan
from os.path import commonprefix
from typing import Any

Key = tuple[str, int]  # an input as JSON, and how often it came before
ROUNDING = 1e-14  # the error of a float, relative to the numbers that it was worked out from
LONGEST_SHOWN = 1500


@dataclass
class Cases:
    """The cases that one run of a probe printed."""

    lines: dict[Key, str] = field(default_factory=dict)  # of the cases that have a result
    hung: set[Key] = field(default_factory=set)
    raised: set[Key] = field(default_factory=set)
    failure: str = ""  # how the probe failed, if it did
    output: str = ""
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
                if isinstance(result := case["result"], dict) and [*result] == ["raised"]:
                    found.raised.add(key)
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
    if one == other:
        return True
    first, second = (json.loads(line)["result"] for line in (one, other))
    try:
        return same(first, second, tolerance)
    except RecursionError:
        return False


def same(one: Any, other: Any, tolerance: float) -> bool:
    """Whether two results are equal, with numbers allowed to differ by a relative tolerance."""
    # A number that should be 0 comes out as the rounding error of the numbers beside it. No
    # relative tolerance covers that, so differences below a floor are allowed too.
    largest = max((abs(n) for n in _floats(one) if isfinite(n)), default=0.0)
    return _same(one, other, Fraction(tolerance), min(tolerance, ROUNDING) * largest)


def _same(one: Any, other: Any, tolerance: Fraction, floor: float) -> bool:
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        return all(_same(one[key], other[key], tolerance, floor) for key in one)
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return all(_same(a, b, tolerance, floor) for a, b in zip(one, other, strict=True))
    if not {type(one), type(other)} <= {int, float}:
        return type(one) is type(other) and bool(one == other)
    if one == other:
        return True
    if any(type(n) is float and not isfinite(n) for n in (one, other)):
        return all(type(n) is float and isnan(n) for n in (one, other))
    first, second = Fraction(one), Fraction(other)
    return abs(first - second) <= max(tolerance * max(abs(first), abs(second)), Fraction(floor))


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
