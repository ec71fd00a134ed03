"""JMH's -rf json. It is a list, of which each object is one benchmark."""

from typing import Any

from ..units import SECONDS
from .suite import Row

UNITS = SECONDS | {"day": 86400.0}


def read(document: dict[str, Any]) -> list[Row]:
    """Read one benchmark. Its parameters join its name, as in `demo.Rows.parse[size=10]`."""
    result, settings = document["primaryMetric"], document.get("params") or {}
    listed = ",".join(f"{name}={value}" for name, value in settings.items())
    name = document["benchmark"] + (f"[{listed}]" if listed else "")
    score = float(result["score"])
    above, _, below = result["scoreUnit"].partition("/")  # as in "ms/op" or "ops/s"
    row = Row(name, full_name=f"{name}:{document['mode']}")
    if above != "ops":
        return [row._replace(value=score * UNITS[above])]
    return [row._replace(value=UNITS[below] / score if score else 0, rate=score)]
