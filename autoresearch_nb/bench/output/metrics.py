"""Finding metrics in what a benchmark printed."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ...common.text import first_part, one_line
from . import formats
from .formats.suite import Suite
from .scanning import json_objects, matches, shortened
from .streams import Output
from .units import NUMBER, Quantity, Units, Unreadable, quantity

MOST_METRICS = 40  # kept of those that nobody has asked for
BROWSED = 64 * 1024  # how much of the end is searched for labels that nobody has asked for
METRIC_LINE = re.compile(r"METRIC(?<!\wMETRIC)[ \t]+(.*)")
NAMED_VALUE = re.compile(r"(?<!\S)([^\s=]\S{0,200}?)[ \t]*=[ \t]*([^\s=]*)(?!\S)")
LABEL = r"(?<![\w./-])([^\W\d][\w./@-]{0,80})"
ITS_VALUE = r"[ \t]*[:=][ \t]*([^\s|;]{1,400}(?: \d{3}\b)?)"
SEPARATED = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?:\.\d+)?(?![\d,])")
LARGER_PARTS = re.compile(r"(?<![\w.-])(?:\d+h)?(?:\d+m)?$")  # as before the seconds of 1m30s


@dataclass
class Reading:
    """What one run's output says, before any metric is selected or any unit converted."""

    values: dict[str, Quantity] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)  # why a name has no usable value
    benchmarks: frozenset[str] = frozenset()  # those that a benchmark tool ran
    times: frozenset[str] = frozenset()  # the names of that tool's results, which are times
    results: list[str] = field(default_factory=list)  # names, from the most explicit form printed
    metric_lines: int = 0
    # How often each name was given a value, in any form. Two forms may count the same value.
    times_given: Counter[str] = field(default_factory=Counter)
    miss_report: str = ""
    examples: object = None  # as it was printed

    def add(self, name: str, written: object, following: str = "") -> None:
        """Record a value as it was written, or why it is unreadable. A name's last value wins."""
        try:
            self.values[name] = quantity(str(written)[:400], following)
            self.problems.pop(name, None)
        except Unreadable as problem:
            self.values.pop(name, None)
            self.problems[name] = f"printed {name} as `{one_line(str(written), 40)}`, {problem}"

    def add_group(self, name: str, match: re.Match[str], group: int | str) -> None:
        """Record the value in a group of a match, with the text after it, where a unit may be."""
        self.add(name, match[group], match.string[match.end(group) : match.end(group) + 40])

    def select(self, own: dict[str, float], wanted: list[str], units: Units) -> dict[str, float]:
        """The wanted metrics, the harness's own, and a bounded number of others."""
        others = [name for name in self.values if not name.startswith("_")][:MOST_METRICS]
        run = dict(own)
        for name in wanted:
            if name in self.problems:
                raise Unreadable(self.problems[name])
            if name in self.values:
                run[name] = units.convert(name, self.values[name])
            elif name not in own:
                printed = ", ".join(others)
                found = f"It printed: {printed}" if printed else f"Print `METRIC {name}=<number>`"
                raise Unreadable(f"printed no metric `{name}`. {found}")
        for name in others:
            with suppress(Unreadable):
                run[name] = units.convert(name, self.values[name])
        return {name: run[name] for name in [*wanted, *run]}


def telling_words(wanted: Sequence[str]) -> list[bytes]:
    """Words that mark a line as worth keeping when there is too much output.

    Every line that gives a metric holds one of them, unless the user's pattern finds it.
    """
    return [word.encode() for word in ("METRIC", '"metric"', '"examples"', *formats.WORDS, *wanted)]


def read_metrics(
    output: Output,
    wanted: Sequence[str] = (),
    name: str = "",
    pattern: str | None = None,
    rates: bool = False,
) -> Reading:
    """Read the metrics in every form that we know. Each form overrides those read before it.

    A lone or unnamed value gets `name`.
    `rates` leaves a benchmark tool's throughput as it is, which is otherwise turned into a time.
    """
    reading = Reading()
    if len(output.streams) > 2:
        _, stdout, saved = output.streams
        # The file may serve only to keep the examples out of sight, while metrics are printed.
        if '"examples"' in saved:
            _browse(reading, stdout)
    _browse(reading, output.streams[-1])
    _read_labels(reading, output, wanted, name)
    reading.results = [*reading.values]
    rows = [row for read in formats.TEXTS for row in read(output.lines, wanted)]
    documents = []
    for document in (found for stream in output.streams for found in json_objects(stream)):
        if found := formats.rows_of(document):
            rows += found
        else:
            documents.append(document)
    _read_suite(reading, Suite(rows, rates))
    reading.times_given[name] += len(rows)
    _read_documents(reading, documents, name)
    _read_metric_lines(reading, output.lines)
    if pattern:
        _read_pattern(reading, output.lines, pattern, name)
    return reading


def _browse(reading: Reading, stream: str) -> None:
    """Read every `label: number` near the end of a stream, though nobody asked for it."""
    for match in re.finditer(LABEL + ITS_VALUE, shortened(stream[-BROWSED:])):
        if re.match(NUMBER, match[2]):
            reading.add_group(match[1], match, 2)


def _read_labels(reading: Reading, output: Output, wanted: Sequence[str], name: str) -> None:
    """Read the last `label: value` of each wanted metric."""
    for label in wanted:
        escaped, last = re.escape(label), None
        for match in re.finditer(rf"{escaped}(?<![\w./-]{escaped}){ITS_VALUE}", output.lines):
            if last or label == name or re.match(NUMBER, match[1]):
                last = match
                reading.times_given[label] += 1
        if last:
            reading.add_group(label, last, 1)


def _read_suite(reading: Reading, suite: Suite) -> None:
    reading.values |= suite.values
    reading.problems = {n: p for n, p in reading.problems.items() if n not in suite.values}
    reading.problems |= suite.problems
    reading.times = frozenset(suite.results)
    reading.benchmarks, reading.results = suite.identities, suite.results or reading.results


def _read_documents(reading: Reading, documents: list[dict[str, Any]], name: str) -> None:
    """Read metrics from JSON objects.

    An object that holds `metric` is the result, and overrides the progress that is logged around
    it.
    """
    progress: dict[str, Any] = {}
    result: dict[str, Any] = {}
    for document in documents:
        nested = document.get("metrics")
        flat = {**(nested if isinstance(nested, dict) else {}), **document}
        if isinstance(unit := document.get("unit"), str):
            flat |= {label: f"{flat[label]} {unit}" for label in ("metric", name) if label in flat}
        if name in flat or "metric" in flat:
            reading.times_given[name] += 1
        if "metric" in document:
            result.update(flat)
        else:
            progress.update(flat)
    fields = {k: v for k, v in progress.items() if not (result and k == name)} | result
    numeric = dict.fromkeys(
        label
        for label, value in fields.items()
        if type(value) in (int, float) or (type(value) is str and re.match(NUMBER, value))
    )
    for label, value in fields.items():
        if label in ("metric", name) or label in numeric:
            reading.add(label, value)
    if numeric and not reading.benchmarks:
        reading.results = [*numeric]
    if result and name and name not in reading.values:
        reading.add(name, result["metric"])
    reading.examples = fields.get("examples")
    if report := fields.get("miss_report"):
        text = report if type(report) is str else json.dumps(report)
        reading.miss_report = first_part(text, 4000)


def _read_metric_lines(reading: Reading, lines: str) -> None:
    """Read the lines of the form `METRIC name=value ...`."""
    last: dict[str, re.Match[str]] = {}
    for rest in METRIC_LINE.findall(lines):
        if "=" in rest:
            reading.metric_lines += 1
        # "1 234" becomes "1,234", so that it is refused as ambiguous and not read as 1.
        joined = re.sub(r"(?<=\d) (?=\d{3}\b)", ",", shortened(rest))
        last |= {match[1]: match for match in NAMED_VALUE.finditer(joined)}
    for label, match in last.items():
        reading.add_group(label, match, 2)
    if last:
        of_benchmark_tool = reading.results if reading.benchmarks else []
        reading.results = [*of_benchmark_tool, *last]


def _read_pattern(reading: Reading, lines: str, pattern: str, name: str) -> None:
    """Read the user's pattern: each named group, or else the first group as `name`."""
    groups: dict[str, int] = dict(re.compile(pattern).groupindex) or {name: 1}
    last: dict[str, re.Match[str]] = {}
    for match in matches(pattern, shortened(lines)):
        reading.times_given[name] += 1
        last |= {label: match for label, group in groups.items() if match[group] is not None}
    reading.results = [*last] or reading.results
    for label, match in last.items():
        group = groups[label]
        end = match.end(group)
        reading.add(label, _whole_value(match, group), match.string[end : end + 40])


def _whole_value(match: re.Match[str], group: int) -> str:
    """The group's text, widened where the pattern caught only part of `1m30s` or of `1,234`."""
    text, written = match.string, match[group]
    start, end = match.span(group)
    larger_parts = LARGER_PARTS.search(text[max(start - 20, 0) : start])
    if larger_parts and text.startswith("s", end):
        written = larger_parts[0] + written
    if "," not in match[0] and _touches_comma(text, start, end):
        for number in SEPARATED.findall(text[max(start - 8, 0) : end + 5]):
            if written in number.split(","):
                return str(number)
    return written


def _touches_comma(text: str, start: int, end: int) -> bool:
    return text.startswith(",", end) or text.endswith(",", 0, start)
