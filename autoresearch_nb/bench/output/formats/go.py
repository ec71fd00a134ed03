"""go test -bench"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from .suite import Row

WORDS = ["Benchmark", "ns/op", "pkg: ", "FAIL"]
# What a benchmark prints comes between its name and its result.
LINE = re.compile(
    r"^(?:pkg: (?P<package>\S+)|[ \t]*(?:--- FAIL: |FAIL\t)(?P<failed>\S+)"
    r"|(?P<name>Benchmark\S*+)?(?:[ \t]*+\d++[ \t]++(?P<results>[\d.e+]++[ \t]++[^\d\s].*))?)",
    re.MULTILINE,
)
VALUE = re.compile(r"(?<!\S)(\d++(?:\.\d++)?(?:e[-+]?\d+)?)[ \t]+(\S+)")
SUFFIX = re.compile(r"-\d+$")


def read(output: str, wanted: Sequence[str]) -> list[Row]:
    """Read times under the benchmark's name, and other units as `BenchmarkSort:allocs/op`."""
    lines = list(_lines(output)) if "Benchmark" in output else []
    with_results = {name for _, name, results in lines if results}
    if not with_results:
        return []
    names = _without_cpu_count(with_results, wanted)
    rows: list[Row] = []
    for package, printed, results in lines:
        name = names.get(printed, printed)
        if not results:
            rows.append(Row(name, failure="see its output"))
        for value, unit in VALUE.findall(results):
            if unit == "ns/op":
                rows.append(Row(name, float(value) / 1e9, "s", f"{package}.{name}"))
            else:
                rows.append(Row(f"{name}:{unit}", float(value), "", f"{package}.{name}:{unit}"))
    return rows


def _lines(output: str) -> Iterator[tuple[str, str, str]]:
    """Yield each benchmark's package, name and results. One that failed has no results."""
    package = name = ""
    for line in LINE.finditer(output):
        package, name = line["package"] or package, line["name"] or name
        if line["failed"]:
            yield package, line["failed"], ""
        elif name and line["results"] and (line["name"] or "/op" in line["results"]):
            yield package, name, line["results"]
            name = ""


def _without_cpu_count(names: set[str], wanted: Sequence[str]) -> dict[str, str]:
    """Map names to what they are without the number of CPUs, where that is safe.

    Go ends every name in `-N` for N CPUs, but in nothing for one CPU, as in a duet.
    """
    short = {name: SUFFIX.sub("", name) for name in names}
    # A function's name holds no dash, but that of a sub-benchmark can end in `-1000`.
    chosen = {metric.rpartition(":")[0] or metric for metric in wanted}
    suffix_is_meant = all("/" in name for name in names) and bool(names & chosen)
    suffixes = {name.removeprefix(short[name]) for name in names}
    if len(suffixes) == 1 and not suffix_is_meant:
        return short
    uses = Counter(short.values())
    return {name: cut for name, cut in short.items() if "/" not in name and uses[cut] == 1}
