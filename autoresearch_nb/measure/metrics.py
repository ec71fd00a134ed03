"""Finding metrics in what a benchmark printed."""

import json
import math
import re
import zlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..text import first_part, one_line, plain
from .formats import DOCUMENTS, go

MOST_METRICS = 40
METRIC_LINE = re.compile(r"(?:^|[^\w])METRIC[ \t]+(.+=.*)$", re.MULTILINE)
NAMED_VALUE = re.compile(r"([^\s=][^\s]*?)[ \t]*=[ \t]*([^\s=]*)(?=\s|$)")
LABELLED = re.compile(r"(?<![\w./-])([^\W\d][\w./@-]{0,80})[ \t]*[:=][ \t]*([^\s|;]+(?: \d{3}\b)?)")
NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:[a-zA-Zµμ/]{1,5}|%)?[,.;)\]]?")


class Unreadable(Exception):
    """The output gives no usable value for a metric. The message says why."""


@dataclass
class Reading:
    values: dict[str, float] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    metric_lines: int = 0
    miss_report: str = ""

    def add(self, name: str, written: object) -> None:
        """The last value of a name wins."""
        try:
            self.values[name] = number(str(written))
            self.problems.pop(name, None)
        except Unreadable as problem:
            self.values.pop(name, None)
            self.problems[name] = f"printed {name} as `{one_line(str(written), 40)}`, {problem}"


def number(written: str) -> float:
    written = written.strip().replace("−", "-")
    if re.match(r"[-+]?\d[\d.]*[, '\u00a0\u202f]\d", written):
        raise Unreadable("which is ambiguous. Print it with a decimal point and no separators")
    match = NUMBER.fullmatch(written)
    if not match or not math.isfinite(value := float(match[1])):
        raise Unreadable("which is not a finite number")
    if match[1].isdigit() and value > 2**53:
        # A long checksum: a float would drop the digits in which two of them may differ.
        return value * (1 + zlib.crc32(match[1].encode()) % 4096 * 2**-52)
    return value


def line_filter(wanted: Collection[str], pattern: str | None) -> bytes:
    """Matches the lines that are worth keeping from output of any length."""
    names = ["METRIC", "Benchmark", '"metric"', *wanted]
    return "|".join(map(re.escape, names)).encode() if pattern is None else _or(pattern, names)


def _or(pattern: str, names: list[str]) -> bytes:
    flags = re.match(r"(?:\(\?[a-z]+\))*", pattern)
    assert flags
    rest = pattern[flags.end() :].removeprefix("^").removesuffix("$")
    return f"{flags[0]}(?:{rest})|{'|'.join(map(re.escape, names))}".encode()


def read_metrics(
    stdout: str, lines: str = "", name: str = "", pattern: str | None = None
) -> Reading:
    """`lines` are those that passed `line_filter`. A lone or unnamed value gets `name`."""
    stdout = plain(stdout).replace("\ufeff", "")
    lines = plain(lines).replace("\ufeff", "") or stdout
    reading = Reading()
    for label, written in LABELLED.findall(stdout + "\n" + lines):
        if NUMBER.match(written) or label == name or label in reading.values:
            reading.add(label, written)
    for label, value in go.read(lines).items():
        reading.add(label, value)
    for document in _documents(lines)[-1:] + _documents(stdout)[-1:]:
        _read_document(document, reading, name)
    for rest in METRIC_LINE.findall(lines):
        reading.metric_lines += 1
        for label, written in NAMED_VALUE.findall(re.sub(r"(?<=\d) (?=\d{3}\b)", ",", rest)):
            reading.add(label, written)
    if pattern:
        for match in re.finditer(pattern, lines, re.MULTILINE):
            for label, written in (match.groupdict() or {name: match[1]}).items():
                if written is not None:
                    reading.add(label, written)
    return reading


def _documents(output: str) -> list[dict[str, Any]]:
    found, end = [], 0
    for start in re.finditer(r'^[ \t]*(\{)\s*"', output, re.MULTILINE):
        if start.start(1) >= end:
            with suppress(ValueError, RecursionError):
                document, end = json.JSONDecoder().raw_decode(output, start.start(1))
                found.append(document)
    with_metric = [document for document in found if "metric" in document]
    return with_metric or found


def _read_document(document: dict[str, Any], reading: Reading, name: str) -> None:
    for read in DOCUMENTS:
        with suppress(LookupError, TypeError, AttributeError, ValueError):
            if values := read(document):
                for label, value in values.items():
                    reading.add(label, value)
                return
    nested = document.get("metrics")
    for label, value in {**(nested if isinstance(nested, dict) else {}), **document}.items():
        if type(value) in (int, float) or label in ("metric", name):
            reading.add(label, value)
    if "metric" in document and name and name not in reading.values:
        reading.add(name, document["metric"])
    if report := document.get("miss_report"):
        reading.miss_report = first_part(
            report if type(report) is str else json.dumps(report), 4000
        )


def select(reading: Reading, own: dict[str, float], wanted: list[str]) -> dict[str, float]:
    """The wanted metrics, the harness's own, and a bounded number of others."""
    known = own | reading.values
    for name in wanted:
        if name in reading.problems:
            raise Unreadable(reading.problems[name])
        if name not in known:
            printed = ", ".join(list(reading.values)[:MOST_METRICS])
            found = f"It printed: {printed}" if printed else f"Print `METRIC {name}=<number>`"
            raise Unreadable(f"printed no metric `{name}`. {found}")
    names = [*wanted, *own, *list(reading.values)[:MOST_METRICS]]
    return {name: known[name] for name in names}
