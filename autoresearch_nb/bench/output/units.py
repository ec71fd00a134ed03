"""Numbers as programs print them, and their units. A tool may change the unit with the value."""

import math
import re
import zlib
from collections.abc import Mapping
from typing import NamedTuple

SECONDS = {
    **dict.fromkeys(["ps", "picosecond"], 1e-12),
    **dict.fromkeys(["ns", "nsec", "nanosecond"], 1e-9),
    **dict.fromkeys(["us", "µs", "μs", "usec", "µsec", "microsecond"], 1e-6),
    **dict.fromkeys(["ms", "msec", "millisecond"], 1e-3),
    **dict.fromkeys(["s", "sec", "second"], 1.0),
    **dict.fromkeys(["m", "min", "minute"], 60.0),
    **dict.fromkeys(["h", "hr", "hour"], 3600.0),
}
BYTES = {
    "b": 1.0,
    "byte": 1.0,
    **{f"{prefix}b": 1000.0**power for power, prefix in enumerate("kmgt", 1)},
    **{f"{prefix}ib": 1024.0**power for power, prefix in enumerate("kmgt", 1)},
}
NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
WORD = r"(?:[a-zA-Zµμ°/]+|%)"
WITH_UNIT = re.compile(rf"({NUMBER})({WORD})?[,.;)\]]?")
NEXT_WORD = re.compile(
    rf"(?:[ \t]*(?:±|\+/?-)[ \t]*{NUMBER})?[ \t]*[(\[]?({WORD})(?![\w-]|[ \t]*[:=])"
)
CLOCK = re.compile(r"(?:(\d+) ?h ?)?(?:(\d+) ?m(?:in)? ?)?(?:(\d+(?:\.\d+)?) ?s(?:ec)?)?(?<!\s)\b")
SCALED = re.compile(r"(?i)kilo|mega|giga|milli|micro|nano|thousand|billion|percent")
SYMBOL = re.compile(
    r"(?!OK$)(?=.*[A-Zµμ°%]).{1,3}|[kmc]?[mg]|k|mi|ft|[kmgKMG]?(bps|bits?)|[qrf]ps|ops"
)
NAMED_UNIT = re.compile(r"(?i)_([num]?s|secs?|seconds|[kmg]i?b|bytes)$")


class Unreadable(Exception):
    """The output gives no usable value for a metric. The message says why."""


class Quantity(NamedTuple):
    number: float
    unit: str = ""


def quantity(written: str, following: str = "") -> Quantity:
    """Read a number with its unit. `following` is the text after it, where the unit may be."""
    written = written.strip().replace("−", "-")
    if re.match(r"[-+]?\d[\d.]*[, '\u00a0\u202f]\d", written):
        raise Unreadable("which is ambiguous. Print it with a decimal point and no separators")
    clock = CLOCK.match(written + following)
    if clock and clock.groups().count(None) < 2:  # two parts or more, as in 1m30s
        hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        return Quantity(3600 * hours + 60 * minutes + seconds, "s")
    first, space, rest = written.partition(" ")
    match = WITH_UNIT.fullmatch(first)
    if not match or not _can_be_unit(match[2] or "") or not math.isfinite(value := float(match[1])):
        in_hex = re.fullmatch(r"(?i)(0x)?[\da-f]+", first)
        hint = ". Print a checksum in decimal" if in_hex else ""
        raise Unreadable(f"which is not a finite number{hint}")
    if match[1].isdigit() and value > 2**53:
        # A long checksum: a float would drop the digits in which two of them may differ.
        value *= 1 + zlib.crc32(match[1].encode()) % 4096 * 2**-52
    if first == match[1]:  # nothing is attached to the number
        return Quantity(value, _unit_after(space + rest + following))
    return Quantity(value, match[2] or "")


def _can_be_unit(attached: str) -> bool:
    """Whether letters at the end of a number can be its unit, and are no hex digits or word."""
    in_hex = re.fullmatch("[a-f]{2,}|[A-F]{2,}", attached)
    return not in_hex and (len(attached) <= 5 or "/" in attached or _is_known(attached))


def _unit_after(text: str) -> str:
    """The unit that a text begins with. Empty if its first word reads as prose."""
    word = match[1] if (match := NEXT_WORD.match(text)) else ""
    if word == "min" and re.match(r"\s*min\s+[-\d]", text):  # a minimum, as in "min 3"
        return ""
    known = "/" in word or _is_known(word) or SCALED.match(word) or SYMBOL.fullmatch(word)
    return word if known else ""


def _measure(unit: str) -> tuple[str, float]:
    """What a unit measures, and its size."""
    above, per, below = unit.partition("/")
    if per:
        (what, size), (of_what, of_size) = _measure(above), _measure(below)
        return f"{what}/{of_what}", size / of_size
    name = unit.removesuffix("s") if len(unit) > 2 else unit
    if seconds := SECONDS.get(name.lower() if len(name) > 2 else name):
        return "(time)", seconds
    in_bits = re.fullmatch("[KMGT]i?b", unit)
    if not in_bits and (size := BYTES.get(name.lower(), 0)):
        return "(size)", size
    return name, 1


def _is_known(unit: str) -> bool:
    what, _ = _measure(unit)
    return what in ("(time)", "(size)")


class Units:
    """The unit in which each metric is kept: the one declared for it, or else the first printed."""

    def __init__(
        self,
        known: Mapping[str, str] | None = None,
        declared: Mapping[str, str] | None = None,
        as_printed: bool = False,
    ) -> None:
        self.known, self.declared = dict(known or {}), declared or {}
        self.as_printed = as_printed

    def convert(self, metric: str, found: Quantity) -> float:
        """The number in the unit that this metric is kept in. The first call settles that unit."""
        named = NAMED_UNIT.search(metric)
        declared = self.declared.get(metric) or (named[1].lower() if named else "")
        if metric not in self.known:
            # A name that ends in `_mb` may mean MiB, so a unit that is this near stays as printed.
            factor = None if self.as_printed else _factor(found.unit, declared)
            self.known[metric] = declared if factor and not 0.9 < factor < 1.1 else found.unit
        kept = self.known[metric]
        if found.unit == kept:
            return found.number
        if factor := _factor(found.unit or declared, kept or declared):
            return float(f"{found.number * factor:.15g}")
        now, before = (f"the unit `{unit}`" if unit else "no unit" for unit in (found.unit, kept))
        raise Unreadable(
            f"printed {metric} with {now}, and earlier with {before}. Only times and sizes are "
            "converted: print it in one unit"
        )


def _factor(unit: str, into: str) -> float | None:
    """What converts one unit into another. None if they measure different things."""
    (what, size), (other, other_size) = _measure(unit), _measure(into)
    return size / other_size if what == other else None
