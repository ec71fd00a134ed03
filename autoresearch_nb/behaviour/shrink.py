"""Shorter forms of an input, among which a smaller case may show the same difference."""

import json
import re
from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

MOST_FORMS = 400
MOST_BYTES = 2**21
CUTS = 14


def size(written: str) -> tuple[bool, int]:
    """A template's reference to a whole sample is short, and explains nothing."""
    return '"$sample"' in written, len(written)


def shorter_forms(written: str) -> list[str]:
    most = min(MOST_FORMS, MOST_BYTES // len(written))
    forms = dict.fromkeys(map(json.dumps, islice(_shorter(json.loads(written)), 5 * most)))
    ranked = sorted(forms, key=len)
    return ranked[:: len(ranked) // max(most, 1) + 1]


def _shorter(value: Any) -> Iterator[Any]:
    """Only texts and lists lose parts. A record keeps its fields."""
    if isinstance(value, str | list):
        cuts = {len(value) * step // CUTS for step in range(CUTS + 1)}
        if isinstance(value, str):
            cuts |= {line.end() for line in islice(re.finditer("\n", value), 6)}
        for start, end in combinations(sorted(cuts), 2):
            yield value[:start] + value[end:]  # type: ignore[operator]
            if end - start < len(value):
                yield value[start:end]
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], part, *value[index + 1 :]] for part in _shorter(item))
    if isinstance(value, dict) and "$sample" not in value:
        for key in [key for key in value if key.startswith("$")] or value:
            parts = _shorter(value[key])
            fixed = key == "$tuple" and isinstance(value[key], list)
            yield from (value | {key: p} for p in parts if not fixed or len(p) == len(value[key]))
