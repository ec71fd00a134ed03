"""Where the time goes: by the user's profile command, or by the language's usual profiler."""

import re
import tempfile
from pathlib import Path

from ...bench.bench import Bench
from ...bench.run.role import Role
from ...bench.settings import Benchmark
from ...bench.workspace import CommandFailed
from ...campaign.hiding import Hiding
from ...campaign.journal import Journal
from ...campaign.measurer import Measurer
from ...common.text import first_part, one_line, plain
from ...ledger.records import Hotspot, Profile
from .profilers import PROFILERS, Profiler
from .stacks import SHOWN, hot_lines, hotspots

SHARE = re.compile(r"(?m)^[ \t]*(?:([\d.]*\d)[ \t]*%[ \t]+(\S.*)|(\S.*?)[ \t]+([\d.]*\d)[ \t]*%)$")


def profile(benchmark: Benchmark, journal: Journal, measurer: Measurer, why: str) -> None:
    if benchmark.profile or (benchmark.effort == "normal" and _profiler(benchmark)):
        tip = journal.now.tip
        journal.record(measurer.measure(take_profile, tip).but(commit=tip, why=why))


def _profiler(benchmark: Benchmark) -> Profiler | None:
    fitting = (each for each in PROFILERS if each.fits(benchmark.command))
    usual = benchmark.is_clocked and not (benchmark.profile or benchmark.notebook)
    return next(fitting, None) if usual else None


def take_profile(bench: Bench, commit: str) -> Profile:
    benchmark, profiler = bench.benchmark, _profiler(bench.benchmark)
    empty = Profile(commit=commit, why="")
    if not (profiler or benchmark.profile):
        return empty
    bench.progress("profiling")
    try:
        tree = bench.hold(commit)
    except CommandFailed as failure:
        return empty.but(output=str(failure))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        line = profiler.line(benchmark.command, scratch) if profiler else str(benchmark.profile)
        env = {"AUTORESEARCH_SCENARIO": "main", "AUTORESEARCH_SEED": "1"}
        env["AUTORESEARCH_OUTPUT"] = f"{scratch}/output"
        env["AUTORESEARCH_ARTIFACTS"] = tempfile.mkdtemp(dir=scratch)
        result = tree.executor.run(
            Role.BENCHMARK, line, benchmark.timeout_s, env, scratch=[scratch]
        )
        tree.tidy()
        if not result.ok:
            return empty.but(output=f"The profile {result.ending}.\n{result.tail(1000)}")
        if profiler:
            try:
                stacks = profiler.read(scratch, tree.root, benchmark)
            except (OSError, ValueError, LookupError, TypeError):  # it left in its own way
                return empty
            return empty.but(
                hotspots=hotspots(stacks, tree.root), lines=hot_lines(stacks, tree.root)
            )
    text = plain(result.stdout + result.stderr)
    shares = [(a or d, b or c) for a, b, c, d in SHARE.findall(text) if (a or d).count(".") < 2]
    found = [Hotspot(name=one_line(name, 100), share_pct=float(pct)) for pct, name in shares]
    ranked = sorted(found, key=lambda spot: -spot.share_pct)
    return empty.but(hotspots=ranked[:SHOWN], output=first_part(text, 3000))


def profile_text(found: Profile, hiding: Hiding) -> str:
    """For a proposer."""
    rows = [
        f"{spot.share_pct:5.1f}%  {spot.name}"
        + f", called by {', '.join(spot.callers)}" * bool(spot.callers)
        for spot in found.hotspots
    ]
    lines = [
        f"{hot.share_pct:5.1f}%  {hot.file}:{hot.line}  {hot.code}"
        for hot in found.lines
        if not hiding.hides(hot.file)
    ]
    heading = ["Hot lines, each with the library code that it calls:"] * bool(lines)
    return hiding.masked("\n".join([*rows, *heading, *lines]) or found.output)
