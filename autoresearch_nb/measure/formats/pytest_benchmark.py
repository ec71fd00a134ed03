"""pytest --benchmark-json"""

from typing import Any

from .times import named_times


def read(document: dict[str, Any]) -> dict[str, float]:
    return named_times((row["name"], row["stats"]["median"]) for row in document["benchmarks"])
