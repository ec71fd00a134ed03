"""pytest --benchmark-json"""

from typing import Any

from .suite import Row


def read(document: dict[str, Any]) -> list[Row]:
    return [
        Row(row["name"], float(row["stats"]["median"]), full_name=row.get("fullname", ""))
        for row in document["benchmarks"]
    ]
