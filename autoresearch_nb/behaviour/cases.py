"""What a probe prints, and when two results are the same."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from math import isfinite
from os.path import commonprefix
from typing import Any

Key = tuple[str, int]  # an input as JSON, and how often it came before
ROUNDING = 1e-14
LONGEST_SHOWN = 1500


@dataclass
class Cases:
    """One run of a probe."""

    lines: dict[Key, str] = field(default_factory=dict)
    hung: set[Key] = field(default_factory=set)
    raised: set[Key] = field(default_factory=set)
    failure: str = ""  # how it ended, unless that was well
    output: str = ""
    seconds: float = 0

    @classmethod
    def read(cls, output: str) -> "Cases":
        """Lines that are no case are passed over, since the code may print what it likes."""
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
    # What should be 0 comes out as the rounding error of the numbers beside it.
    largest = max((abs(n) for n in _floats(one) if isfinite(n)), default=0.0)
    return _same(one, other, Fraction(tolerance), min(tolerance, ROUNDING) * largest)


def _same(one: Any, other: Any, tolerance: Fraction, floor: float) -> bool:
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        return all(_same(one[key], other[key], tolerance, floor) for key in one)
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return all(_same(a, b, tolerance, floor) for a, b in zip(one, other, strict=True))
    if not {type(one), type(other)} <= {int, float}:
        return type(one) is type(other) and bool(one == other)
    if one == other or any(type(n) is float and not isfinite(n) for n in (one, other)):
        return bool(one == other or (one != one and other != other))
    first, second = Fraction(one), Fraction(other)
    return abs(first - second) <= max(tolerance * max(abs(first), abs(second)), Fraction(floor))


def _floats(value: Any) -> Iterator[float]:
    if isinstance(value, float):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _floats(item)


def excerpts(one: str, other: str) -> tuple[str, str]:
    """Of long results, the part where they begin to differ."""
    long = max(len(one), len(other)) > LONGEST_SHOWN
    start = max(len(commonprefix([one, other])) - LONGEST_SHOWN // 5, 0) * long
    end = start + LONGEST_SHOWN
    first, second = ("…" * bool(start) + t[start:end] + "…" * (len(t) > end) for t in (one, other))
    return first, second
