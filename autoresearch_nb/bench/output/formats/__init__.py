"""Readers of benchmark tools' own output, as JSON or as text."""

from contextlib import suppress
from typing import Any

from . import criterion, go, google, hyperfine, jmh, pyperf, pytest_benchmark, vitest
from .suite import Row

DOCUMENTS = [hyperfine.read, pyperf.read, pytest_benchmark.read, google.read, jmh.read, vitest.read]
TEXTS = [go.read, criterion.read]
# Each line that a reader of text needs holds one of these.
WORDS = [*go.WORDS, *criterion.WORDS]


def rows_of(document: dict[str, Any]) -> list[Row]:
    """The results in a JSON object. A reader raises, or returns nothing, on another tool's."""
    for read in DOCUMENTS:
        with suppress(LookupError, TypeError, AttributeError, ValueError):
            if rows := read(document):
                return rows
    return []
