"""Running the benchmark: one side alone, or both at once."""

import os
import random
import re
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from ...common.errors import UnclearDirection
from ...common.keys import redact
from ...common.text import last_line, one_line
from ...core.criteria import GEOMEAN
from ...core.meaning import direction_of, is_clocked
from ...core.stats.runs import EXAMPLES, Run, Scenario
from ..meter import COST, Meter
from ..output import workloads
from ..output.examples import Tables, read_scores
from ..output.formats.suite import OVERALL
from ..output.metrics import Reading, read_metrics, telling_words
from ..output.streams import read_output
from ..output.units import Units, Unreadable
from ..results import Spent
from ..run import process
from ..run.executor import Executor
from ..run.role import Role
from ..settings import Benchmark
from .keeping import FAILURE_LOG, keep_log, keep_run
from .pace import Pace, as_metrics

PYPERF_INHERITS = "AUTORESEARCH_CAMPAIGN,AUTORESEARCH_SCENARIO,AUTORESEARCH_SEED,PYTHONPATH"
PRINTED_COST = re.compile(rf"\b{COST}\"?[=:] ?(\d+(?:\.\d+)?(?:e-?\d+)?)")  # by a run that failed
RETAKES = 3  # of a run during which the machine slept


@dataclass(frozen=True, eq=False)
class Side:
    executor: Executor
    tidy: Callable[[], bool] = lambda: False  # undoes what a run wrote; says whether it wrote


class RunFailed(Exception):
    def __init__(
        self, side: Side, what: str, seed: int = 0, output: str = "", timed_out: bool = False
    ) -> None:
        super().__init__(f"The benchmark {what}.")
        self.side, self.what, self.seed = side, what, seed
        self.output, self.timed_out = output, timed_out


class RunEnded(Exception):
    """A run was far behind the tip's curve, and was not left to finish."""

    def __init__(self, result: process.Result) -> None:
        super().__init__()
        self.share, self.behind, self.curve = result.ended_at or 0, result.behind, [*result.curve]


RunOrFailure = Run | RunFailed


class Runner:
    def __init__(
        self,
        benchmark: Benchmark,
        wanted: Sequence[str],
        scenario: Scenario,
        units: Mapping[str, str] | None = None,
        tables: Tables | None = None,
        meter: Meter | None = None,
    ) -> None:
        """`units` are those in which earlier runs were kept."""
        self.benchmark, self.wanted, self.scenario = benchmark, list(wanted), scenario
        self.units = Units(units, {benchmark.name: benchmark.unit})
        self.meter = meter or Meter()
        self.workloads = [*benchmark.objectives]  # otherwise the first run names them
        self.tables = Tables() if tables is None else tables
        self.scores_examples: bool | None = None  # None until the first run has told
        self.clocked: bool | None = None  # whether the first run gave a time or a rate
        self.keep: dict[Side, Path] = {}  # where a side's first good run is saved
        self.paces: dict[Side, Pace] = {}  # that a side's next run must keep, if it runs alone
        self.curve_files: dict[Side, Path] = {}  # where a side's curve is shown as it grows
        self._kept: set[Side] = set()
        self.miss_reports: dict[Side, str] = {}
        self._lock = threading.Lock()
        self._suites: dict[float, frozenset[str]] = {}  # benchmarks' names, by a run's `_suite`

    def expect(self, workloads: Sequence[str]) -> None:
        """Require these workloads of every run. Any others that it prints take no part."""
        self.workloads = list(workloads)
        self.wanted = [*dict.fromkeys([*self.wanted, *workloads])]
        self.units.declared = {
            **self.units.declared,
            **dict.fromkeys(workloads, self.benchmark.unit),
        }

    def run(self, sides: Sequence[Side], seed: int) -> list[Run]:
        """Like `attempt`, but raises the first failure."""
        runs = []
        for outcome in self.attempt(sides, seed):
            if isinstance(outcome, RunFailed):
                raise outcome
            runs.append(outcome)
        return runs

    def attempt_duets(
        self, duets: Sequence[Sequence[Side]], seeds: Sequence[int]
    ) -> list[list[RunOrFailure]]:
        """Run several duets at once, each on a CPU of its own."""
        cpus = random.sample(sorted(os.sched_getaffinity(0)), len(duets))
        with ThreadPoolExecutor() as pool:
            try:
                started = [
                    pool.submit(self.attempt, sides, seed, cpu=cpu)
                    for sides, seed, cpu in zip(duets, seeds, cpus, strict=True)
                ]
                return [each.result() for each in started]
            except KeyboardInterrupt:
                process.end_running()
                raise

    def attempt(
        self,
        sides: Sequence[Side],
        seed: int,
        sampled: bool = False,
        in_turns: bool = False,
        cpu: int | None = None,
    ) -> list[RunOrFailure]:
        """Run one side alone, or two on one CPU or in turns, started in the order given."""
        if cpu is None and len(sides) > 1 and sys.platform == "linux" and not in_turns:
            cpu = random.choice(sorted(os.sched_getaffinity(0)))
        for retakes_left in reversed(range(RETAKES + 1)):
            with tempfile.TemporaryDirectory(prefix="run-", ignore_cleanup_errors=True) as scratch:
                placed = [(side, Path(scratch, str(index))) for index, side in enumerate(sides)]
                commands = [self._command(side, folder, seed, sampled) for side, folder in placed]
                booked = self.meter.begin(len(sides))
                results = process.run_together(commands, cpu, in_turns)
                if not (retakes_left and any(result.paused for result in results)):
                    outcomes = [
                        self._outcome(side, folder, seed, result, duet=len(sides) > 1)
                        for (side, folder), result in zip(placed, results, strict=True)
                    ]
                    for (side, folder), outcome, result in zip(
                        placed, outcomes, results, strict=True
                    ):
                        self._keep(side, folder, isinstance(outcome, RunFailed))
                        self._settle(side, booked, outcome, result, len(sides))
                    break
            for side in sides:  # the machine slept, so the runs are made again
                with self._lock:
                    side.tidy()
        return outcomes

    def _settle(
        self, side: Side, booked: Spent, outcome: RunOrFailure, result: process.Result, sides: int
    ) -> None:
        """Book what a run has really spent. Raises if it was ended early."""
        self.paces.pop(side, None)
        seconds = result.wall_s / sides
        if not isinstance(outcome, RunFailed):
            self.meter.end(booked, seconds, outcome.get(COST), 1)
            return
        printed = PRINTED_COST.findall(result.stdout)
        self.meter.end(booked, seconds, float(printed[-1]) if printed else None, result.ended_at)
        if result.ended_at is not None and not result.timed_out:
            side.tidy()
            raise RunEnded(result)

    def _keep(self, side: Side, scratch: Path, failed: bool) -> None:
        """Save a side's runs until one has worked. Of a later failure, save only the output."""
        place, spool = self.keep.get(side), scratch.with_suffix(".spool")
        with self._lock:
            if place and side not in self._kept:
                keep_run(scratch / "artifacts", spool, place, self.benchmark.artifacts_mb)
                if not failed:
                    self._kept.add(side)
            elif place and failed:
                keep_log(spool, place / FAILURE_LOG)

    def other_benchmarks(self, base: Run, candidate: Run) -> str:
        """How the candidate's set of benchmarks differs from the base's, if that matters."""
        before, after = (self._suites.get(run.get("_suite", 0)) for run in (base, candidate))
        if self.scores_examples:
            ids, others = (self.tables[int(run[EXAMPLES])].keys() for run in (base, candidate))
            if odd := sorted(ids ^ others):
                return f"scored other examples than the base, such as `{one_line(odd[0], 60)}`"
        if self.workloads:  # each is wanted by name
            return ""
        if before and (missing := before - (after or frozenset())):
            return f"did not run {one_line(', '.join(sorted(missing)))}, which the base runs"
        if before and after and after != before and OVERALL in self.wanted:
            added = one_line(", ".join(sorted(after - before)))
            return f"ran {added}, which the base does not, so {OVERALL} would not compare"
        return ""

    @property
    def _sought(self) -> list[str]:
        """The names to look for in the output: wanted metrics, and workloads without a `*`."""
        named = [name for name in self.benchmark.workloads if "*" not in name]
        return [*dict.fromkeys([*self.wanted, *named])]

    def _command(self, side: Side, scratch: Path, seed: int, sampled: bool) -> process.Command:
        (scratch / "artifacts").mkdir(parents=True)
        env = {
            "AUTORESEARCH_SCENARIO": self.scenario,
            "AUTORESEARCH_SEED": str(seed),
            "AUTORESEARCH_OUTPUT": str(scratch / "output"),
            "AUTORESEARCH_ARTIFACTS": str(scratch / "artifacts"),
            "TMPDIR": str(scratch),
        }
        line = self.benchmark.command
        if "--inherit-environ" not in line and "--copy-env" not in line:
            # pyperf's workers would lose the scenario, the seed and the tree's import root.
            line = re.sub(
                r"\bpyperf (timeit|command)\b", rf"\g<0> --inherit-environ={PYPERF_INHERITS}", line
            )
        spool, words = str(scratch.with_suffix(".spool")), telling_words(self._sought)
        reading = {"spool": spool, "words": words, "sampled": sampled}
        if not self.benchmark.is_clocked:
            reading["progress"] = self._progress_of(side)
            env["PYTHONUNBUFFERED"] = "1"  # or PROGRESS lines would come only at the end
        return side.executor.command(
            Role.BENCHMARK, line, self.benchmark.timeout_s, env, [scratch], **reading
        )

    def _progress_of(self, side: Side) -> dict[str, object]:
        """How the supervisor is to follow a run's PROGRESS lines."""
        settings: dict[str, object] = {"metric": self.benchmark.name}
        if file := self.curve_files.get(side):
            file.unlink(missing_ok=True)
            settings["file"] = str(file)
        if pace := self.paces.get(side):
            settings |= pace._asdict() | {"sign": 1 if self.benchmark.direction == "lower" else -1}
        return settings

    def _outcome(
        self, side: Side, scratch: Path, seed: int, result: process.Result, duet: bool
    ) -> RunOrFailure:
        if not result.ok:
            return RunFailed(side, self._ending(result), seed, result.tail(), result.timed_out)
        try:
            reading = self._reading(scratch, result)
            self.miss_reports[side] = reading.miss_report
            run = self._run_of(reading, self._own(reading, result, duet))
        except Unreadable as problem:
            return RunFailed(side, str(problem), seed, result.tail())
        if self.clocked is None:
            self._learn_what_is_measured(reading)
        return run

    def _run_of(self, reading: Reading, own: Run) -> Run:
        if not self.benchmark.workloads:
            return reading.select(own | self._examples(reading), self.wanted, self.units)
        if not self.workloads:
            self.expect(workloads.choose(self.benchmark.workloads, reading, self.wanted))
        run = reading.select(own, [n for n in self.wanted if n != GEOMEAN], self.units)
        return run | {GEOMEAN: workloads.mean_of(run, self.workloads)}

    def _learn_what_is_measured(self, reading: Reading) -> None:
        """Learn from the first run's names and units whether it gives a time or a rate.

        Raises if the direction was only assumed, and they do not bear it out.
        """
        benchmark, clocked = self.benchmark, False
        for name in self.workloads or [benchmark.name]:
            printed = reading.values[name].unit if name in reading.values else ""
            if name in reading.times:  # a benchmark tool's result is a time, whatever its name
                meant, unit = "time", ""
            else:
                meant, unit = name, printed or benchmark.unit
            if not benchmark.states_direction and direction_of(meant, unit) != benchmark.direction:
                raise UnclearDirection(name)
            clocked |= is_clocked(meant, unit)
        self.clocked = clocked

    def _examples(self, reading: Reading) -> Run:
        """Store the scores of a run's examples, and return the entry that names their table.

        Their mean is added to the reading if the metric is not printed.
        """
        if self.scores_examples is False or not self.benchmark.is_printed:
            return {}
        scores = read_scores(reading.examples)
        if self.scores_examples and not scores:
            raise Unreadable("printed no examples, as earlier runs did")
        self.scores_examples = bool(scores)
        if not scores:
            return {}
        if self.benchmark.name not in (*reading.values, *reading.problems):
            reading.add(self.benchmark.name, fmean(scores.values()))
        return {EXAMPLES: self.tables.add(scores)}

    def _ending(self, result: process.Result) -> str:
        """How a failed run ended. For a notebook, our runner's last line may say it better."""
        said = one_line(last_line(result.stderr), 300)
        if self.benchmark.notebook and result.exit_code == 1 and said.startswith("failed"):
            return redact(said).rstrip(".")
        return result.ending

    def _reading(self, scratch: Path, result: process.Result) -> Reading:
        metric, pattern = self.benchmark.metric, self.benchmark.pattern
        spool, file = scratch.with_suffix(".spool"), scratch / "output"
        output = read_output(result, spool, file, whole=bool(pattern))
        name = self.benchmark.name if metric or pattern or self.benchmark.objectives else ""
        rates = self.benchmark.direction == "higher"
        reading = read_metrics(output, self._sought, name, pattern, rates)
        if metric is None:  # so that a printed `wall_ms` does not replace the time that we took
            reading.values.pop("wall_ms", None)
        return reading

    def _own(self, reading: Reading, result: process.Result, duet: bool) -> Run:
        """The metrics that we take of every run ourselves, whatever it prints."""
        # A duet doubles wall time. It is used only while both sides are busy, so that CPU time is
        # what the wall time would have been.
        elapsed_s = result.cpu_s if duet else result.wall_s
        own = {
            "wall_ms": round(1000 * (result.turns_s or elapsed_s), 3),
            "cpu_ms": round(1000 * result.cpu_s, 3),
            "memory_mb": round(result.memory_mb, 2),
            "_wall_s": round(result.wall_s, 5),
            "_cpu_s": round(result.cpu_s, 5),
            "_metric_lines": reading.metric_lines,
            "_values": reading.times_given[self.benchmark.name],
        }
        if result.waiting_s is not None and result.parallel_s is not None:
            own["_waiting_s"] = round(result.waiting_s, 5)
            own["_parallel_s"] = round(result.parallel_s, 5)
        own |= as_metrics(result.curve)
        if result.unread_progress:
            own["_unread_progress"] = 1
        if result.strayed:
            own["_strayed"] = 1
        if reading.benchmarks:
            own["_suite"] = zlib.crc32("\n".join(sorted(reading.benchmarks)).encode())
            self._suites[own["_suite"]] = reading.benchmarks
        return own
