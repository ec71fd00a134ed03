"""Running a probe in one tree."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from ..bench.results import CaseSource
from ..bench.run.executor import Executor
from ..bench.run.role import Role
from ..bench.run.supervisor.output import WHOLE
from ..bench.workspace import Workspace
from ..core.stats.runs import Scenario
from .cases import Cases

TREE = "<tree>"
MOST_STRETCH = 8


def exploring_seconds(if_idle: float) -> float:
    """How long a probe may make new cases. A busy machine gets longer, to try about as many."""
    load = os.getloadavg()[0] / (os.cpu_count() or 1)
    return if_idle * min(max(load, 1), MOST_STRETCH)


class ProbeSeed(NamedTuple):
    """What decides the inputs that a probe makes."""

    seed: int
    scenario: Scenario = "main"


@dataclass(frozen=True)
class Probe:
    source: ClassVar[CaseSource] = "probe"
    command: str
    timeout_s: float
    seconds: float  # for making new cases

    def executor(self, tree: Workspace, writable: Sequence[Path]) -> Executor:
        """What runs the command. `writable` are the folders in which its writes are expected."""
        return tree.executor

    def explore(self, tree: Workspace, seed: ProbeSeed, first: Sequence[str] = ()) -> Cases:
        """Run the inputs in `first`, and then the new ones that the probe makes from the seed."""
        seconds = exploring_seconds(self.seconds)
        return self._run(tree, seed, first, seconds, patience=10, timeout_s=self.timeout_s, env={})

    def replay(
        self,
        tree: Workspace,
        seed: ProbeSeed,
        inputs: Sequence[str],
        usual_s: float,
        env: Mapping[str, str] = {},
        kept: Sequence[Path] = (),
    ) -> Cases:
        """Run only these inputs. A probe that ignores our request prints the seed's cases again.

        `usual_s` is how long the base took for all of them. What the probe writes in the folders
        of `kept` outlasts the sandbox.
        """
        timeout_s = min(self.timeout_s, 20 + 20 * usual_s)
        return self._run(tree, seed, inputs, 0, 1 + usual_s, timeout_s, env, kept)

    def measure(
        self, tree: Workspace, seed: ProbeSeed, inputs: Sequence[str], cap_s: float
    ) -> Cases:
        """Run inputs that ask for their own time and memory, each for at most `cap_s` seconds."""
        return self._run(tree, seed, inputs, 0, cap_s, 60 + 3 * cap_s * len(inputs), {})

    def _run(
        self,
        tree: Workspace,
        seed: ProbeSeed,
        inputs: Sequence[str],
        seconds: float,
        patience: float,
        timeout_s: float,
        env: Mapping[str, str],
        kept: Sequence[Path] = (),
    ) -> Cases:
        """Run the probe. It has `patience` seconds for each input, then `seconds` to explore."""
        with tempfile.TemporaryDirectory(prefix="probe-", ignore_cleanup_errors=True) as scratch:
            request = Path(scratch, "cases.json")
            listed = ", ".join(inputs)  # Each is JSON already.
            request.write_text(
                f'{{"inputs": [{listed}], "seconds": {seconds}, "patience": {patience}}}'
            )
            variables = {
                "AUTORESEARCH_SEED": str(seed.seed),
                "AUTORESEARCH_SCENARIO": seed.scenario,
                "AUTORESEARCH_CASES": str(request),
                "AUTORESEARCH_OUTPUT": f"{scratch}/output",
                "TMPDIR": scratch,
                "PYTHONUNBUFFERED": "1",  # so that the first case missing is the one that killed it
            }
            writable = [Path(scratch), *kept]
            result, stdout, _ = self.executor(tree, writable).capture(
                Role.PROBE, self.command, timeout_s, variables | {**env}, scratch=writable
            )
        # The two trees lie in two folders, which is no difference between their results.
        found = Cases.read(stdout.replace(json.dumps(str(tree.path))[1:-1], TREE))
        found.seconds, found.output = result.wall_s, result.tail(2000)
        found.complaints = result.stderr
        if result.thinned:
            found.failure = f"printed more than the limit of {WHOLE // 2**20} MB"
        elif not result.ok:
            found.failure, found.output = result.ending, result.stderr[-2000:] or found.output
        return found
