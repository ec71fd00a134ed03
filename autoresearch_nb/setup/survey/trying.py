"""Trying a benchmark once, in a tree of the last commit, before it is chosen."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...bench.output.metrics import read_metrics
from ...bench.output.streams import Output, read_output
from ...bench.run.role import Role
from ...bench.workspace import Workspace
from ...common.errors import InputError
from ...common.package import RUNNERS
from .project import Choice

LONGEST_TRY_S = 180


class Unfit(InputError):
    """A benchmark cannot be used, so the next one is tried."""


class Tried(NamedTuple):
    output: Output
    seconds: float

    @property
    def times_ms(self) -> dict[str, float]:
        """Each result that it printed, by name."""
        reading = read_metrics(self.output)
        return {n: reading.values[n].number for n in reading.results if n in reading.values}


def try_in(tree: Workspace, command: str, timeout_s: float = LONGEST_TRY_S) -> Tried:
    with tempfile.TemporaryDirectory() as scratch:
        spool, file = Path(scratch, "spool"), Path(scratch, "output")
        env = {"AUTORESEARCH_SCENARIO": "main", "AUTORESEARCH_SEED": "1"}
        env |= {"AUTORESEARCH_OUTPUT": str(file), "AUTORESEARCH_ARTIFACTS": scratch}
        result = tree.executor.run(Role.BENCHMARK, command, timeout_s, env, spool=str(spool))
        if not result.ok:
            raise Unfit(f"it {result.ending}.\n{result.tail(1500)}")
        return Tried(read_output(result, spool, file, whole=False), result.wall_s)


@dataclass(frozen=True)
class Offer:
    """A benchmark that the project seems to have."""

    name: str
    whole: Choice  # as it is before it has been tried
    fit: Callable[[Workspace], Choice]  # tries it in a tree, and cuts it down. Raises `Unfit`


def runner(name: str) -> tuple[str, dict[str, str]]:
    """One of our scripts: how a command names it, and the file for the campaign's folder."""
    return in_campaign(name), {name: (RUNNERS / name).read_text(encoding="utf-8")}


def in_campaign(name: str) -> str:
    return f'"$AUTORESEARCH_CAMPAIGN/{name}"'
