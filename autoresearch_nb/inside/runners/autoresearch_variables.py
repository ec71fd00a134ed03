"""Reads a notebook's variables in its kernel, after its last cell. It needs only Python 3.8."""

import json
import re
from contextlib import suppress
from pathlib import Path

from autoresearch_values import Walk, described, is_array

MOST_ITEMS = 10**6  # of all variables together. Of further ones, some items are compared.


def is_table(value):
    return is_array(value) or (
        type(value).__module__.startswith("pandas") and hasattr(value, "iloc")
    )


def write_numbers(namespace, names, file):
    found = {}
    for name in names:
        with suppress(KeyError, TypeError, ValueError):
            found[name] = float(namespace[name])
    Path(file).write_text(json.dumps(found))


def write_results(namespace, names, only_tables, file):
    found, room = {}, MOST_ITEMS
    for name in names:
        if name in namespace and (is_table(namespace[name]) or not only_tables):
            size = namespace[name].size if is_table(namespace[name]) else 0
            if size <= room:
                found[name] = described(namespace[name], Walk(largest_array=MOST_ITEMS))
                room -= size
            else:
                # The checksum of all its items would allow no rounding.
                some = json.dumps(described(namespace[name], Walk(largest_array=1000)))
                some = re.sub(r'"\$exact": "\w+"', '"$exact": ""', some)
                found[name] = [json.loads(some), {"$unread": "the rest of a large table"}]
    Path(file).write_text(json.dumps(found))
