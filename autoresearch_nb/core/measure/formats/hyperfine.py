"""hyperfine --export-json"""

from typing import Any

from .suite import Row

FAILED = "it did not exit with 0. If that is meant, end it with `; test $? = 1`"


def read(document: dict[str, Any]) -> list[Row]:
    return [
        Row(
            result["command"],
            float(time),
            full_name=f"{result['command']} #{position}",
            identity=f"command {position}",  # its text may hold the seed, or the tree's path
            failure=FAILED if set(result.get("exit_codes", [])) - {0} else "",
        )
        for position, result in enumerate(document["results"], 1)
        for time in result["times"]
    ]
