"""Where the time goes: by the user's profile command, or by cProfile for a Python benchmark."""

import pstats
import re
import shlex
import tempfile
from pathlib import Path

from ...core.bench import Bench
from ...core.run.role import Role
from ...core.settings import Benchmark
from ...core.text import first_part, one_line, plain
from ...core.workspace import CommandFailed
from ...ledger.records import Hotspot, Profile
from ..journal import Journal
from ..measurer import Measurer

PYTHON = re.compile(r"""(\S*python[\d.]*)\s+((?:-m\s+\w|["'$\w./])[^|;&<>]*)""")
SHARE = re.compile(r"(?m)^[ \t]*(?:([\d.]*\d)[ \t]*%[ \t]+(\S.*)|(\S.*?)[ \t]+([\d.]*\d)[ \t]*%)$")
SHOWN = 12


def profile(benchmark: Benchmark, journal: Journal, measurer: Measurer, why: str) -> None:
    if can_profile(benchmark):
        tip = journal.now.tip
        hotspots, output = measurer.measure(take_profile, tip)
        journal.record(Profile(commit=tip, why=why, hotspots=hotspots, output=output))


def can_profile(benchmark: Benchmark) -> bool:
    timed = benchmark.is_time and benchmark.effort == "normal"
    return bool(benchmark.profile or (timed and PYTHON.fullmatch(benchmark.command)))


def take_profile(bench: Bench, commit: str) -> tuple[list[Hotspot], str]:
    benchmark = bench.benchmark
    bench.progress("profiling")
    try:
        tree = bench.hold(commit)
    except CommandFailed as failure:
        return [], str(failure)
    with tempfile.TemporaryDirectory() as scratch:
        stats = Path(scratch, "profile")
        profiled = rf"-m cProfile -o {shlex.quote(str(stats))}"
        line = benchmark.profile or PYTHON.sub(
            lambda m: f"{m[1]} {profiled} {m[2]}", benchmark.command
        )
        env = {"AUTORESEARCH_SCENARIO": "main", "AUTORESEARCH_SEED": "1"}
        env["AUTORESEARCH_OUTPUT"] = f"{scratch}/output"
        result = tree.executor.run(
            Role.BENCHMARK, line, benchmark.timeout_s, env, scratch=[Path(scratch)]
        )
        tree.tidy()
        if not result.ok:
            return [], f"The profile {result.ending}.\n{result.tail(1000)}"
        if stats.exists():
            return _from_cprofile(stats, tree.root), ""
    text = plain(result.stdout + result.stderr)
    shares = [(a or d, b or c) for a, b, c, d in SHARE.findall(text) if (a or d).count(".") < 2]
    found = [Hotspot(name=one_line(name, 100), share_pct=float(pct)) for pct, name in shares]
    return sorted(found, key=lambda spot: -spot.share_pct)[:SHOWN], first_part(text, 3000)


def _from_cprofile(path: Path, root: Path) -> list[Hotspot]:
    """By time spent in the function itself."""
    try:
        rows = pstats.Stats(str(path)).stats  # type: ignore[attr-defined]
    except (ValueError, TypeError, EOFError):
        return []
    total, found = sum(row[2] for row in rows.values()) or 1, []
    for (file, line, function), (_, calls, own_s, *_) in rows.items():
        place = Path(file).relative_to(root) if Path(file).is_relative_to(root) else Path(file).name
        name = function if file == "~" else f"{function} ({place}:{line})"
        found.append(Hotspot(name=name[:100], share_pct=round(100 * own_s / total, 1), calls=calls))
    return sorted(found, key=lambda spot: -spot.share_pct)[:SHOWN]
