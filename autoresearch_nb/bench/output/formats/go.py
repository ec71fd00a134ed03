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
    """Times under the benchmark's name; other units as in `BenchmarkSort:allocs/op`."""
    lines = list(_lines(output)) if "Benchmark" in output else []
    names = _without_cpu_count({name for _, name, results in lines if results}, wanted)
    rows: list[Row] = []
    for package, printed, results in lines if any(results for *_, results in lines) else []:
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
    """Each result with its package and name. One that failed has none."""
    package = name = ""
    for line in LINE.finditer(output):
        package, name = line["package"] or package, line["name"] or name
        if line["failed"]:
            yield package, line["failed"], ""
        elif name and line["results"] and (line["name"] or "/op" in line["results"]):
            yield package, name, line["results"]
            name = ""


def _without_cpu_count(names: set[str], wanted: Sequence[str]) -> dict[str, str]:
    """Go ends every name in `-N` for N CPUs, but in nothing for one, as in a duet."""
    short = {name: SUFFIX.sub("", name) for name in names}
    # A function's name holds no dash, but that of a sub-benchmark can end in `-1000`.
    chosen = {metric.rpartition(":")[0] or metric for metric in wanted}
    meant = all("/" in name for name in names) and bool(names & chosen)
    if len({name.removeprefix(short[name]) for name in names}) == 1 and not meant:
        return short
    uses = Counter(short.values())
    return {name: cut for name, cut in short.items() if "/" not in name and uses[cut] == 1}
