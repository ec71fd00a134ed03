"""Benchmark tools' own output. A reader of JSON raises or returns nothing on another tool's."""

from . import google, hyperfine, pyperf, pytest_benchmark

DOCUMENTS = [hyperfine.read, pyperf.read, pytest_benchmark.read, google.read]
