"""What the seal costs: time beside a run, time inside it, and noise in a duet.

Sealed and unsealed runs take turns, so that both meet the same machine.
"""

import argparse
import os
import sys
import tempfile
import time
from math import log
from pathlib import Path
from statistics import median, quantiles

from autoresearch_nb.bench.pairs.runner import Runner, Side
from autoresearch_nb.bench.run.executor import Executor
from autoresearch_nb.bench.run.seal import Seal
from autoresearch_nb.bench.settings import Benchmark, Sandbox

WORK = "sum(len(str(n)) for n in range(600_000)); block = b'x' * 2**25"


def sides(place, sealed):
    for name in ("one", "two"):
        (tree := place / "trees" / "c" / name).mkdir(parents=True, exist_ok=True)
        seal = Seal(Sandbox(), tree, tree.with_suffix(".builds"), place, place)
        yield Side(Executor(tree, os.environ, seal if sealed else None))


def sample(command, both, rounds, duet):
    runner, found = Runner(Benchmark(command=command), ["wall_ms"], "main"), {}
    for seed in range(rounds):
        for name, pair in both.items():
            began = time.perf_counter()
            runs = runner.run(pair[:: (-1) ** seed] if duet else pair[:1], seed)
            found.setdefault(name, []).append((1000 * (time.perf_counter() - began), runs))
    return found


def main(rounds):
    with tempfile.TemporaryDirectory() as scratch:
        both = {name: list(sides(Path(scratch), name == "sealed")) for name in ("open", "sealed")}
        for name, taken in sample("true", both, rounds, duet=False).items():
            wall, cpu = (median(runs[0][m] for _, runs in taken) for m in ("wall_ms", "cpu_ms"))
            whole = median(ms for ms, _ in taken)
            print(
                f"{name}: `true` takes {whole:.1f} ms, measured as {wall:.1f} ms, {cpu:.1f} of CPU"
            )
        for name, taken in sample(f'{sys.executable} -c "{WORK}"', both, rounds, duet=True).items():
            ratios = [100 * log(one["cpu_ms"] / other["cpu_ms"]) for _, (one, other) in taken]
            low, _, high = quantiles(ratios)
            cpu, memory = (median(runs[0][m] for _, runs in taken) for m in ("cpu_ms", "memory_mb"))
            noise = (high - low) / 1.349  # a standard deviation that odd pairs do not sway
            print(f"{name}: a duet's noise is {noise:.2f}%, at {cpu:.0f} ms and {memory:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=300)
    main(parser.parse_args().rounds)
