"""One pair's noise in each pairing, on identical code. The pairings alternate. Needs node."""

import argparse
import os
import sys
from math import log
from pathlib import Path
from statistics import stdev

from live import neighbours

from autoresearch_nb.bench.pairs.runner import Runner, Side
from autoresearch_nb.bench.run.executor import Executor
from autoresearch_nb.bench.settings import Benchmark

HERE = Path(__file__).resolve().parent / "workloads"
PROGRAMS = {
    "Python, one thread": f"{sys.executable} -S subjects.py library",
    "Node, with its helper threads": "node work.js 1000",
    "Two threads on two cores": f"{sys.executable} -S subjects.py threaded",
}


def noise(command, pairs):
    runner = Runner(Benchmark(command=command, metric="ms"), ["ms"], "main")
    sides, ratios = [Side(Executor(HERE, os.environ)) for _ in range(2)], {}
    for seed in range(1, pairs + 1):
        drawn = {
            "serial": [runner.run([side], seed)[0] for side in sides],
            "turns": runner.attempt(sides, seed, in_turns=True),
            "duet": runner.run(sides, seed),
        }
        for name, (one, other) in drawn.items():
            ratios.setdefault(name, []).append(100 * log(one["ms"] / other["ms"]))
    return [stdev(values) for values in ratios.values()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=25)
    pairs = parser.parse_args().pairs
    print("| Program | Serial | Turns | Duet |\n|---|---|---|---|")
    for loaded in (False, True):
        for name, command in PROGRAMS.items():
            with neighbours(2 * loaded):
                cells = " | ".join(f"{each:.1f}%" for each in noise(command, pairs))
            print(f"| {name}{', loaded' * loaded} | {cells} |", flush=True)
