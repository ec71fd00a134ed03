"""What the harness itself costs: per run, per experiment, and at 1,000 experiments."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from sample import CLI, Project

from autoresearch_nb.bench.pairs.live import Live
from autoresearch_nb.bench.pairs.runner import Runner, Side
from autoresearch_nb.bench.run.executor import Executor
from autoresearch_nb.bench.settings import Benchmark
from autoresearch_nb.core.stats.runs import Method

# Noise from the seed, so that experiments hold as many pairs and plots as real ones.
NOISY = "a + b + c + (AUTORESEARCH_SEED % 9973 + $$ * 7919) % 97"


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def per_run(place):
    runner = Runner(Benchmark(command="/bin/true"), ["wall_ms"], "main")
    draws = Live(
        runner, Side(Executor(place, os.environ)), Side(Executor(place, os.environ)), Method()
    )
    bare, ours = [], []
    for index in range(200):
        bare.append(seconds(lambda: subprocess.run(["/bin/true"])))
        ours.append(seconds(lambda index=index: draws.pair(index)) / 2)
    print(f"A run: {1000 * median(ours):.1f} ms; a bare spawn: {1000 * median(bare):.1f} ms")


def per_experiment(place, experiments):
    project = Project(place / "large", a=10**4, b=100, c=100)
    project.write({f"data/{n // 100}/{n}.txt": f"{n}\n" * 50 for n in range(5000)})
    project.git("add", "data")
    project.git("commit", "-qm", "Add 5,000 files")
    project.configure(NOISY, budget__max_iterations=experiments, budget__max_misses=experiments)
    project.set(proposer__kind="manual", thresholds__min_gain_pct=0.1)
    marks = []

    def propose(tree, brief):
        marks.append((time.perf_counter(), psutil.Process().memory_info().rss / 2**20))
        (tree / "src/b.sh").write_text(f"b={100 + len(marks) % 7} # {len(marks)}\n")
        return {"description": f"Try {len(marks)}", "hypothesis": f"Idea {len(marks)} helps"}

    project.loop(propose)
    for end in (30, experiments // 2, experiments):
        took = median(marks[n][0] - marks[n - 1][0] for n in range(end - 25, end))
        print(f"Experiments {end - 25} to {end}: {took:.2f} s each, {marks[end - 1][1]:.0f} MB")
    for arguments in (["--help"], ["status", project.folder], ["status", project.folder, "--json"]):
        call = lambda a=arguments: subprocess.run([*CLI, *a], capture_output=True)  # noqa: E731
        print(f"{arguments[0]} {arguments[2:]}: {median(seconds(call) for _ in range(5)):.2f} s")
    briefs = (project.folder / "briefs").iterdir()
    print(f"Largest brief: {max(path.stat().st_size for path in briefs)} bytes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=1000)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = os.environ["XDG_DATA_HOME"] = scratch
        per_run(Path(scratch))
        per_experiment(Path(scratch), parser.parse_args().experiments)
