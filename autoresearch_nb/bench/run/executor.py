"""The one place where a command is put together: its folder, its variables and its seal."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import process
from .role import Role
from .seal import Seal
from .supervisor.output import frames


@dataclass(frozen=True)
class Executor:
    """Runs commands in one tree."""

    root: Path
    env: Mapping[str, str]
    seal: Seal | None = None

    def command(
        self,
        role: Role,
        line: str,
        timeout_s: float,
        env: Mapping[str, str] = {},
        scratch: Sequence[Path] = (),
        **options: Any,
    ) -> process.Command:
        """Put together a command for this tree, without running it.

        `env` adds to the tree's variables, and `scratch` are folders that it may write to.
        The options are those of a `process.Command`.
        """
        seeded = role in (Role.BENCHMARK, Role.PROBE) and "AUTORESEARCH_SEED" in env
        usual = {"PYTHONHASHSEED": env["AUTORESEARCH_SEED"]} if seeded else {}
        usual |= self.env
        if self.seal and role != Role.HOOK:  # a hook is the user's own
            usual = self.seal.environment(role, usual)
            options["wrapper"] = self.seal.wrapper(role, self.root, scratch)
        return process.Command(line, self.root, {**usual, **env}, timeout_s, **options)

    def run(
        self, role: Role, line: str, timeout_s: float, env: Mapping[str, str] = {}, **options: Any
    ) -> process.Result:
        return process.run(self.command(role, line, timeout_s, env, **options))

    def capture(
        self, role: Role, line: str, timeout_s: float, env: Mapping[str, str] = {}, **options: Any
    ) -> tuple[process.Result, str, str]:
        """Like `run`, but also return all of standard output and error, up to a spool's limit."""
        with tempfile.NamedTemporaryFile() as spool:
            result = self.run(role, line, timeout_s, env, spool=spool.name, **options)
            stdout, stderr = bytearray(), bytearray()
            for is_error, chunk in frames(spool.name):
                stream = stderr if is_error else stdout
                stream.extend(chunk)
        return result, stdout.decode(errors="replace"), stderr.decode(errors="replace")
