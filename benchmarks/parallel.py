"""Experiments an hour on 1 and on 4 workers, with a proposer that takes 10 s."""

import os
import tempfile
import time
from pathlib import Path

from sample import Project

EXPERIMENTS = 16
# Every other change is a gain, each in a file of its own.
PROPOSER = """number=$(head -1 | tr -dc 0-9); sleep 10
echo "v$number=$((number % 2 ? 10 : 200))" > src/v$number.sh; echo "Change $number"
"""


def campaign(place, workers):
    values = {f"v{number}": 100 for number in range(1, EXPERIMENTS + 1)}
    project = Project(place, **values).configure(" + ".join(values), parallel__workers=workers)
    project.propose_with(PROPOSER, budget__max_iterations=EXPERIMENTS, memory__share="off")
    start = time.perf_counter()
    project.loop()
    rate = 3600 * EXPERIMENTS / (time.perf_counter() - start)
    tree = project.git("rev-parse", "autoresearch/c^{tree}")
    print(f"{workers} workers: {rate:.0f} experiments an hour, preflight included; tree {tree:.8}")
    return rate, tree


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        one, four = (campaign(Path(scratch, str(workers)), workers) for workers in (1, 4))
    print(f"{four[0] / one[0]:.1f} times as many; the same final tree: {one[1] == four[1]}")
