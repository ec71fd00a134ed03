"""What a command is for, which decides what it may do."""

from enum import StrEnum


class Role(StrEnum):
    SETUP = "setup"
    BUILD = "build"
    CHECK = "check"
    PROBE = "probe"
    BENCHMARK = "benchmark"  # also under a profiler
    PROPOSER = "proposer"
    HOOK = "hook"
