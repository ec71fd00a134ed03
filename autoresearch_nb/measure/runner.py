"""Running the benchmark: one side alone, or both as a duet."""

import os
import random
import re
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import process
from ..config import Benchmark
from ..evidence import Run, Scenario
from .metrics import Reading, Unreadable, line_filter, read_metrics, select

LARGEST_OUTPUT_FILE = 20 * 2**20
PYPERF_INHERITS = "AUTORESEARCH_CAMPAIGN,AUTORESEARCH_SCENARIO,AUTORESEARCH_SEED,PYTHONPATH"


@dataclass(frozen=True, eq=False)
class Side:
    root: Path
    env: Mapping[str, str]
    tidy: Callable[[], bool] = lambda: False  # undoes what a run wrote; says whether it wrote


class RunFailed(Exception):
    def __init__(self, side: Side, what: str, result: process.Result) -> None:
        super().__init__(f"The benchmark {what}.")
        self.side, self.output, self.timed_out = side, result.tail(), result.timed_out


class Runner:
    def __init__(self, benchmark: Benchmark, wanted: Sequence[str], scenario: Scenario) -> None:
        self.benchmark, self.wanted, self.scenario = benchmark, list(wanted), scenario
        self.miss_reports: dict[Side, str] = {}
        self._filter = line_filter(wanted, benchmark.pattern)

    def run(self, sides: Sequence[Side], seed: int) -> list[Run]:
        """One side alone, or two on one CPU, started in the order given."""
        cpu = None
        if len(sides) > 1 and sys.platform == "linux":
            cpu = random.choice(sorted(os.sched_getaffinity(0)))
        with tempfile.TemporaryDirectory(prefix="run-", ignore_cleanup_errors=True) as scratch:
            folders = [Path(scratch, str(index)) for index in range(len(sides))]
            placed = list(zip(sides, folders, strict=True))
            commands = [self._command(side, folder, seed) for side, folder in placed]
            results = process.run_together(commands, cpu)
            return [
                self._read(side, folder, result, duet=len(sides) > 1)
                for (side, folder), result in zip(placed, results, strict=True)
            ]

    def _command(self, side: Side, scratch: Path, seed: int) -> process.Command:
        scratch.mkdir()
        env = {
            "PYTHONHASHSEED": str(seed),
            **side.env,
            "AUTORESEARCH_SCENARIO": self.scenario,
            "AUTORESEARCH_SEED": str(seed),
            "AUTORESEARCH_OUTPUT": str(scratch / "output"),
            "TMPDIR": str(scratch),
        }
        line = self.benchmark.command
        if "--inherit-environ" not in line and "--copy-env" not in line:
            # pyperf's workers would lose the scenario, the seed and the tree's import root.
            line = re.sub(
                r"\bpyperf (timeit|command)\b", rf"\g<0> --inherit-environ={PYPERF_INHERITS}", line
            )
        return process.Command(line, side.root, env, self.benchmark.timeout_s, pattern=self._filter)

    def _read(self, side: Side, scratch: Path, result: process.Result, duet: bool) -> Run:
        if not result.ok:
            raise RunFailed(side, result.ending, result)
        reading = self._reading(scratch / "output", result)
        self.miss_reports[side] = reading.miss_report
        own = {
            # A duet doubles wall time. It is used only while both sides are busy, so that CPU
            # time is what the wall time would have been.
            "wall_ms": round(1000 * (result.cpu_s if duet else result.wall_s), 3),
            "cpu_ms": round(1000 * result.cpu_s, 3),
            "memory_mb": round(result.memory_mb, 2),
            "_wall_s": round(result.wall_s, 5),
            "_cpu_s": round(result.cpu_s, 5),
            "_queued_s": round(result.queued_s, 5),
            "_metric_lines": reading.metric_lines,
        }
        if self.benchmark.metric is None:
            reading.values.pop("wall_ms", None)
        reading.values = {k: v for k, v in reading.values.items() if not k.startswith("_")}
        try:
            return select(reading, own, self.wanted)
        except Unreadable as problem:
            raise RunFailed(side, str(problem), result) from None

    def _reading(self, file: Path, result: process.Result) -> Reading:
        stdout, lines = result.stdout, result.matched
        if file.is_file():
            with file.open(encoding="utf-8", errors="replace") as opened:
                stdout = opened.read(LARGEST_OUTPUT_FILE)
            lines += "\n" + stdout
        name = self.benchmark.name if self.benchmark.metric or self.benchmark.pattern else ""
        return read_metrics(stdout, lines, name, self.benchmark.pattern)
