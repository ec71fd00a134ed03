"""Google Benchmark's --benchmark_format=json"""

from posixpath import basename
from typing import Any

from ..units import SECONDS
from .suite import Row


def read(document: dict[str, Any]) -> list[Row]:
    """Read each repeat, or a benchmark's median where only its aggregates are listed."""
    rows = document["benchmarks"]
    program = basename(document.get("context", {}).get("executable", ""))
    repeated = {_name(row) for row in rows if row.get("run_type") != "aggregate"}
    return [
        Row(
            _name(row),
            row["real_time"] * SECONDS[row["time_unit"]],
            full_name=f"{program}/{row.get('family_index', 0)}/{_name(row)}",
            skipped=bool(row.get("skipped")),
            failure=(row.get("error_message") or "an error") if row.get("error_occurred") else "",
        )
        for row in rows
        if row.get("run_type") != "aggregate"
        or (row.get("aggregate_name") == "median" and _name(row) not in repeated)
    ]


def _name(row: dict[str, Any]) -> str:
    return str(row.get("run_name", row["name"]))
