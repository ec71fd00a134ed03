"""Google Benchmark's --benchmark_format=json"""

from typing import Any

from .times import named_times

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}


def read(document: dict[str, Any]) -> dict[str, float]:
    rows = document["benchmarks"]
    measured = [row for row in rows if row.get("run_type") != "aggregate"]
    medians = [row for row in rows if row.get("aggregate_name") == "median"]
    if any(row.get("error_occurred") for row in rows):
        return {}
    return named_times(
        (row.get("run_name", row["name"]), row["real_time"] * SECONDS[row["time_unit"]])
        for row in measured or medians
    )
