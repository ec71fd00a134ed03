"""hyperfine --export-json, of version 1 or 2"""

from typing import Any

from ..units import SECONDS
from .suite import Row

FAILED = "it did not exit with 0. If that is meant, end it with `; test $? = 1`"


def read(document: dict[str, Any]) -> list[Row]:
    rows = []
    for position, result in enumerate(document["results"], 1):
        name = result.get("name") or result["command"]
        times, exit_codes = _runs(result)
        row = Row(
            name,
            full_name=f"{name} #{position}",
            identity=f"command {position}",  # its text may hold the seed, or the tree's path
            failure=FAILED if set(exit_codes) - {0} else "",
        )
        rows += [row._replace(value=float(time)) for time in times]
    return rows


def _runs(result: dict[str, Any]) -> tuple[list[float], list[int | None]]:
    """The times in seconds and the exit codes of one command's runs."""
    if "times" in result:
        return result["times"], result.get("exit_codes", [])
    runs = result["measurements"]
    clocks = (run["time_wall_clock"] for run in runs)
    times = [clock["value"] * SECONDS[clock.get("unit", "second")] for clock in clocks]
    return times, [run.get("exit_code", 0) for run in runs]
