"""What a probe prints, and when two results are the same."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import starmap
from math import isclose, isfinite, isnan
from typing import Any, NamedTuple

from ..common.text import one_line
from .snippet import readable

Key = tuple[str, int]  # an input as JSON, and how often it came before
UNREAD = re.compile(r'"\$unread": "([\w ]{1,40})"')
ROUNDING = 1e-14  # the error of a float, relative to the numbers that it was worked out from


class Parting(NamedTuple):
    """Where two results first differ, such as `result[2].total`, and what each has there."""

    place: str
    one: Any
    other: Any


@dataclass
class Cases:
    """The cases that one run of a probe printed."""

    lines: dict[Key, str] = field(default_factory=dict)  # of the cases that have a result
    hung: set[Key] = field(default_factory=set)
    raised: set[Key] = field(default_factory=set)
    unread: set[Key] = field(default_factory=set)  # a part of the result could not be described
    unread_kinds: set[str] = field(default_factory=set)  # the types of those parts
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
                    found.unread_kinds.update(UNREAD.findall(line))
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


def parting_of(one: str, other: str, tolerance: float) -> Parting | None:
    """The first place where the results of two printed cases differ. None if they do not."""
    first, second = json.loads(one), json.loads(other)
    try:
        return parting(first["result"], second["result"], tolerance, bool(first.get("typed")))
    except RecursionError:
        return Parting("result", None, None)


def parting(one: Any, other: Any, tolerance: float, typed: bool = False) -> Parting | None:
    """The first place where two results differ. None if they do not.

    Numbers may differ by the relative tolerance. In a `typed` result, as the templates print it,
    1 is not 1.0 and the order of keys counts. Plain JSON promises neither.
    """
    # A number that should be 0 comes out as the rounding error of the numbers beside it. No
    # relative tolerance covers that, so differences below a floor are allowed too.
    largest = max((abs(n) for n in _floats(one) if isfinite(n)), default=0.0)
    floor, allowed = Fraction(min(tolerance, ROUNDING) * largest), Fraction(tolerance)

    def walk(first: Any, second: Any, place: str) -> Parting | None:
        if {type(first), type(second)} <= {int, float}:
            other_type = typed and type(first) is not type(second)
            same = not other_type and _are_close(first, second, allowed, floor)
        elif type(first) is type(second) and isinstance(first, dict | list):
            if (parts := _paired(first, second, place, typed)) is not None:
                return next(filter(None, starmap(walk, parts)), None)
            same = False
        else:
            same = type(first) is type(second) and first == second
        return None if same else Parting(place, first, second)

    return walk(one, other, "result")


def _paired(first: Any, second: Any, place: str, typed: bool) -> list[tuple[Any, Any, str]] | None:
    """The parts of two lists or dictionaries side by side, with their places. None if no match."""
    if isinstance(first, list):
        if len(first) != len(second):
            return None
        return [(item, second[at], f"{place}[{at}]") for at, item in enumerate(first)]
    if first.keys() != second.keys() or (typed and [*first] != [*second]):
        return None
    tag = next(iter(first), "")
    if typed and tag in ("$DataFrame", "$column"):
        return _parts_of_table(tag, first, second, place)
    if typed and tag == "$dict":
        ours, theirs = first[tag], second[tag]
        if json.dumps([key for key, _ in ours]) != json.dumps([key for key, _ in theirs]):
            return None
        pairs = zip(ours, theirs, strict=True)
        return [(a, b, f"{place}[{one_line(readable(key), 40)}]") for (key, a), (_, b) in pairs]
    if (
        typed
        and tag.startswith("$")
        and all(isinstance(side[tag], dict) for side in (first, second))
    ):
        # An object may gain attributes, since no caller of the base can rely on their absence.
        shared = {name: second[tag][name] for name in first[tag] if name in second[tag]}
        second = second | {tag: shared}
    return [(first[key], second[key], place + _step(key)) for key in first]


def _parts_of_table(tag: str, first: Any, second: Any, place: str) -> list[tuple[Any, Any, str]]:
    """A table's columns by their labels, or a column's rows, after all that gives it its form."""
    form = [(first[key], second[key], place + _step(key)) for key in first if key != tag]
    ours, theirs = first[tag], second[tag]
    if tag == "$DataFrame":
        # Of a table that a call has changed in place, only the changed parts are described.
        index = first["columns"].get("$Index")
        labels = index["$column"]["$array"] if index else range(len(ours))
        places = [f"{place}[{one_line(readable(label), 40)}]" for label in labels]
        return form + list(zip(ours, theirs, places, strict=False))
    form.append((ours["shape"], theirs["shape"], f"{place}.shape"))
    if "$exact" in ours or len(ours["$array"]) != len(theirs["$array"]):  # It holds some rows only.
        return [*form, (ours, theirs, place)]
    rows = enumerate(zip(ours["$array"], theirs["$array"], strict=True))
    unequal = ((at, a, b) for at, (a, b) in rows if repr(a) != repr(b))
    return form + [(a, b, f"{place}, row {at}") for at, a, b in unequal]


def _step(key: str) -> str:
    """A key as a step of a place. A tag such as "$tuple" only names a type, and is no step."""
    if key == "$can":
        return ", in what can be done with it"
    if key.startswith("$"):
        return ""
    return f".{key}" if key.isidentifier() else f"[{one_line(json.dumps(key), 40)}]"


def _are_close(one: float, other: float, tolerance: Fraction, floor: Fraction) -> bool:
    if one == other:
        return True
    if any(type(n) is float and not isfinite(n) for n in (one, other)):
        return all(type(n) is float and isnan(n) for n in (one, other))
    if type(one) is type(other) is float:  # which is much quicker, for a large table
        return isclose(one, other, rel_tol=float(tolerance), abs_tol=float(floor))
    first, second = Fraction(one), Fraction(other)
    return abs(first - second) <= max(tolerance * max(abs(first), abs(second)), floor)


def _floats(value: Any) -> Iterator[float]:
    if isinstance(value, float):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _floats(item)
