"""Shorter forms of an input, among which a smaller case may show the same difference."""

import json
import re
from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

MOST_FORMS = 400
MOST_BYTES = 2**21
CUTS = 14  # A text or a list is cut at this many even steps.


def size(written: str) -> tuple[bool, int]:
    """A key for sorting inputs, with the one that is best to show first.

    An input that only refers to a sample comes last: it is short, but explains nothing.
    """
    return '"$sample"' in written, len(written)


def shorter_forms(written: str) -> list[str]:
    """Inputs made by leaving out parts of this one, spread evenly from short to long."""
    most = min(MOST_FORMS, MOST_BYTES // len(written))
    forms = dict.fromkeys(map(json.dumps, islice(_shorter(json.loads(written)), 5 * most)))
    ranked = sorted(forms, key=len)
    return ranked[:: len(ranked) // max(most, 1) + 1]


def _shorter(value: Any) -> Iterator[Any]:
    """Yield the value with a part left out. Only texts and lists shrink; no field is lost."""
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
        # In a form such as {"$array": [1], "dtype": "int8"}, only the tagged part is content.
        tags = [key for key in value if key.startswith("$")]
        for key in tags or value:
            keeps_length = key == "$tuple" and isinstance(value[key], list)
            for part in _shorter(value[key]):
                if not keeps_length or len(part) == len(value[key]):
                    yield value | {key: part}
