"""The metrics that a benchmark tool's results give, whichever tool it is."""

from collections.abc import Sequence
from statistics import geometric_mean, median
from typing import NamedTuple

from ....common.text import one_line
from ..units import Quantity, Unreadable

OVERALL = "time_ms"


class Row(NamedTuple):
    """One result of one benchmark. Several of the same benchmark are repeats."""

    name: str
    value: float = 0
    unit: str = "s"  # any other is no time, and takes no part in `time_ms`
    full_name: str = ""  # tells benchmarks of one name apart
    identity: str = ""  # what stays the same from run to run, if the names do not
    skipped: bool = False
    failure: str = ""
    rate: float | None = None  # the tool's own figure, where that is a throughput


def _by_name(rows: Sequence[Row]) -> dict[str, dict[str, list[Row]]]:
    """Each benchmark's repeats, by its name and then by its full name."""
    grouped: dict[str, dict[str, list[Row]]] = {}
    for row in rows:
        grouped.setdefault(row.name, {}).setdefault(row.full_name or row.name, []).append(row)
    return grouped


class Suite:
    """Each benchmark's median in milliseconds, and `time_ms`, their geometric mean."""

    def __init__(self, rows: Sequence[Row], rates: bool = False) -> None:
        """`rates` keeps a throughput as its tool states it, and not as the time of one call."""
        if failed := next((row for row in rows if row.failure), None):
            raise Unreadable(f"says that {one_line(f'{failed.name} failed: {failed.failure}')}")
        self.values: dict[str, Quantity] = {}
        self.problems: dict[str, str] = {}
        self.results: list[str] = []
        identities, times = set(), {}
        for name, benchmarks in _by_name(rows).items():
            if len(benchmarks) > 1:
                choices = one_line(" or ".join(benchmarks))
                self.problems[name] = f"has several benchmarks named {name}. Choose {choices}"
            for full_name, repeats in benchmarks.items():
                shown = full_name if len(benchmarks) > 1 else name
                if any(row.skipped for row in repeats):
                    self.problems[shown] = f"skipped {shown}"
                    continue
                value = median(row.value for row in repeats)
                if repeats[0].unit == "s":
                    times[shown] = value = 1000 * value
                    identities.add(repeats[0].identity or shown)
                    self.results.append(shown)
                if rates and repeats[0].rate is not None:
                    value = median(row.rate or 0 for row in repeats)
                self.values[shown] = Quantity(value)
        self.identities = frozenset(identities)
        self._add_overall(times, any_rows=bool(rows))

    def _add_overall(self, times: dict[str, float], any_rows: bool) -> None:
        if instant := [name for name, time in times.items() if not time > 0]:
            self.problems |= dict.fromkeys([OVERALL, *instant], f"says {instant[0]} took no time")
        elif times:
            self.values = {OVERALL: Quantity(geometric_mean(times.values())), **self.values}
        elif any_rows and not self.values:
            self.problems[OVERALL] = "skipped every benchmark"
