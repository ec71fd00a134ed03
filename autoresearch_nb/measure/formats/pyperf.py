"""pyperf --output"""

from typing import Any

from .times import named_times


def read(document: dict[str, Any]) -> dict[str, float]:
    return named_times(
        ({**document.get("metadata", {}), **benchmark.get("metadata", {})}["name"], value)
        for benchmark in document["benchmarks"]
        for run in benchmark["runs"]
        for value in run.get("values", [])  # a calibration run has none
    )
