"""The one place where a command is put together: its folder, its variables and its role."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from . import process
from .supervisor.output import frames


class Role(StrEnum):
    SETUP = "setup"
    BUILD = "build"
    CHECK = "check"
    PROBE = "probe"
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
        seeded = role in (Role.BENCHMARK, Role.PROBE) and "AUTORESEARCH_SEED" in env
        defaults = {"PYTHONHASHSEED": env["AUTORESEARCH_SEED"]} if seeded else {}
        return process.Command(
            line, self.root, {**defaults, **self.env, **env}, timeout_s, **options
        )

    def run(
        self, role: Role, line: str, timeout_s: float, env: Mapping[str, str] = {}, **options: Any
    ) -> process.Result:
        return process.run(self.command(role, line, timeout_s, env, **options))

    def capture(
        self, role: Role, line: str, timeout_s: float, env: Mapping[str, str] = {}
    ) -> tuple[process.Result, str, str]:
        """Also gives standard output and error from their start, up to a spool's limit."""
        with tempfile.NamedTemporaryFile() as spool:
            result = self.run(role, line, timeout_s, env, spool=spool.name)
            streams = bytearray(), bytearray()
            for is_error, chunk in frames(spool.name):
                streams[is_error].extend(chunk)
        return result, streams[0].decode(errors="replace"), streams[1].decode(errors="replace")
