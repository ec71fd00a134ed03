"""Benchmark tools' own output. A reader of JSON raises or returns nothing on another tool's."""

from contextlib import suppress
from typing import Any

from . import go, google, hyperfine, pyperf, pytest_benchmark
from .suite import Row

DOCUMENTS = [hyperfine.read, pyperf.read, pytest_benchmark.read, google.read]
TEXTS = [go.read]
WORDS = go.WORDS  # each line that a reader of text needs holds one of these


def rows_of(document: dict[str, Any]) -> list[Row]:
    for read in DOCUMENTS:
        with suppress(LookupError, TypeError, AttributeError, ValueError):
            if rows := read(document):
                return rows
    return []
