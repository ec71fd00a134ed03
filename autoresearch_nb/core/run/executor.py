"""The one place where a command is put together: its folder, its variables and its role."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from . import process


class Role(StrEnum):
    SETUP = "setup"
    BUILD = "build"
    CHECK = "check"
    BENCHMARK = "benchmark"  # also under a profiler
    PROPOSER = "proposer"
    HOOK = "hook"


@dataclass(frozen=True)
class Executor:
    """Runs commands in one tree."""

    root: Path
    env: Mapping[str, str]

    def command(
        self, role: Role, line: str, timeout_s: float, env: Mapping[str, str] = {}, **options: Any
    ) -> process.Command:
        """`env` adds to the tree's variables. The options are those of a `process.Command`."""
        seeded = role == Role.BENCHMARK and "AUTORESEARCH_SEED" in env
        defaults = {"PYTHONHASHSEED": env["AUTORESEARCH_SEED"]} if seeded else {}
        return process.Command(
            line, self.root, {**defaults, **self.env, **env}, timeout_s, **options
        )

    def run(
        self, role: Role, line: str, timeout_s: float, env: Mapping[str, str] = {}, **options: Any
    ) -> process.Result:
        return process.run(self.command(role, line, timeout_s, env, **options))
