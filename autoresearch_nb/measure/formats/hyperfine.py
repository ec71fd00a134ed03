"""hyperfine --export-json"""

from typing import Any

from .times import named_times


def read(document: dict[str, Any]) -> dict[str, float]:
    return named_times(
        (result["command"], time) for result in document["results"] for time in result["times"]
    )
