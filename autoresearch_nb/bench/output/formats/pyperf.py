"""pyperf --output"""

from typing import Any

from .suite import Row


def read(document: dict[str, Any]) -> list[Row]:
    rows = []
    for benchmark in document["benchmarks"]:
        about = {**document.get("metadata", {}), **benchmark.get("metadata", {})}
        unit = "s" if about.get("unit", "second") == "second" else ""
        for run in benchmark["runs"]:  # a calibration run has no values
            rows += [Row(about["name"], float(value), unit) for value in run.get("values", [])]
    return rows
