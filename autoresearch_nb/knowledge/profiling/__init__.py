"""Where the time goes: by the user's profile command, or by the language's usual profiler."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ...bench.bench import Bench
from ...bench.meter import OutOfBudget
from ...bench.run.role import Role
from ...bench.settings import CELLS_TIME, Benchmark
from ...bench.workspace import CommandFailed
from ...campaign.hiding import Hiding
from ...campaign.journal import Journal
from ...campaign.limits.budget import headline_runs
from ...campaign.measurer import Measurer
from ...common.file_kinds import needs_compiling
from ...common.text import first_part, one_line, plain
from ...ledger.records import Hotspot, Profile
from .profilers import PROFILERS, OutOfSight, Profiler
from .stacks import SHOWN, Stack, busiest_outside, hot_functions, hot_lines, hotspots

# A line such as "12.5% name" or "name 12.5%".
SHARE = re.compile(r"(?m)^[ \t]*(?:([\d.]*\d)[ \t]*%[ \t]+(\S.*)|(\S.*?)[ \t]+([\d.]*\d)[ \t]*%)$")


MOST_FUNCTIONS = 40


def profile(journal: Journal, measurer: Measurer, why: str, commit: str = "") -> None:
    """Profile a commit, by default the tip, if this benchmark is one that gets profiled."""
    project, commit = measurer.project, commit or journal.now.tip
    benchmark = project.config.benchmark
    is_cheap = benchmark.effort == "normal" or benchmark.name == CELLS_TIME
    if benchmark.profile or (is_cheap and (_profiler(benchmark) or _own_command(benchmark))):
        spared = headline_runs(project.config, journal.now)
        found = measurer.measure_leaving(
            spared, take_profile, commit, editable=project.editable(commit)
        )
        journal.record(found.but(commit=commit, why=why))


def _profiler(benchmark: Benchmark) -> Profiler | None:
    """The built-in profiler for this benchmark. None if none fits, or the user has their own."""
    fitting = (each for each in PROFILERS if each.fits(benchmark.command))
    usual = benchmark.is_clocked and not (benchmark.profile or benchmark.notebook)
    return next(fitting, None) if usual else None


def _own_command(benchmark: Benchmark) -> str:
    """The command that prints a profile: the user's, or the one for a notebook's cells."""
    of_cells = benchmark.notebook and benchmark.is_clocked
    return benchmark.profile or (f"{benchmark.command} --profile" if of_cells else "")


def take_profile(bench: Bench, commit: str, editable: Sequence[str]) -> Profile:
    benchmark, profiler = bench.benchmark, _profiler(bench.benchmark)
    empty = Profile(commit=commit, why="")
    if not (profiler or _own_command(benchmark)):
        return empty
    bench.progress("profiling")
    try:
        tree = bench.hold(commit)
    except CommandFailed as failure:
        return empty.but(output=str(failure), failed=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        line = profiler.line(benchmark.command, scratch) if profiler else _own_command(benchmark)
        env = {"AUTORESEARCH_SCENARIO": "main", "AUTORESEARCH_SEED": "1"}
        env["AUTORESEARCH_OUTPUT"] = f"{scratch}/output"
        env["AUTORESEARCH_ARTIFACTS"] = tempfile.mkdtemp(dir=scratch)
        try:
            bench.meter.begin(1)
        except OutOfBudget:
            return empty
        result = tree.executor.run(
            Role.BENCHMARK, line, benchmark.timeout_s, env, scratch=[scratch]
        )
        tree.tidy()
        if not result.ok:
            said = f"The profile {result.ending}.\n{result.tail(1000)}"
            return empty.but(output=said, failed=True)
        if profiler:
            try:
                stacks = profiler.read(scratch, tree.root, benchmark)
            except OutOfSight as why:
                return empty.but(output=str(why), failed=True)
            except (OSError, ValueError, LookupError, TypeError):
                return empty  # the program ended without leaving stacks that can be read
            caveat = profiler.of_compiled_code if any(map(needs_compiling, editable)) else ""
            return _from_stacks(empty.but(caveat=caveat), stacks, tree.root, set(editable))
    text = plain(result.stdout + result.stderr)
    return empty.but(hotspots=_printed_hotspots(text), output=first_part(text, 3000))


def _from_stacks(empty: Profile, stacks: list[Stack], root: Path, editable: set[str]) -> Profile:
    functions = hot_functions(stacks, root, editable)
    found = empty.but(
        hotspots=hotspots(stacks, root),
        lines=hot_lines(stacks, root),
        functions=functions[:MOST_FUNCTIONS],
    )
    if not stacks or any(map(needs_compiling, editable)):  # whose frames name no source file
        return found
    scope_pct = min(round(sum(function.share_pct for function in functions), 1), 100)
    return found.but(scope_pct=scope_pct, outside=busiest_outside(stacks, root, editable))


def _printed_hotspots(output: str) -> list[Hotspot]:
    """Read the largest shares of time from what the user's profile command printed."""
    found = []
    for leading_pct, trailing_name, leading_name, trailing_pct in SHARE.findall(output):
        pct, name = leading_pct or trailing_pct, trailing_name or leading_name
        if pct.count(".") < 2:
            found.append(Hotspot(name=one_line(name, 100), share_pct=float(pct)))
    return sorted(found, key=lambda spot: -spot.share_pct)[:SHOWN]


def profile_text(found: Profile, hiding: Hiding) -> str:
    """Write a profile out for a proposer, without what is hidden from it."""
    rows = []
    for spot in found.hotspots:
        callers = f", called by {', '.join(spot.callers)}" if spot.callers else ""
        rows.append(f"{spot.share_pct:5.1f}%  {spot.name}{callers}")
    lines = [
        f"{hot.share_pct:5.1f}%  {hot.file}:{hot.line}  {hot.code}"
        for hot in found.lines
        if not hiding.hides(hot.file)
    ]
    if lines:
        rows += ["Hot lines, each with the library code that it calls:", *lines]
    if found.caveat:
        rows.append(found.caveat)
    return hiding.masked("\n".join(rows) or found.output)
