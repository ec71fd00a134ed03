"""Experiments an hour on one and on four stand-in devices, with a sealed run that sleeps 4 s."""

import os
import tempfile
from pathlib import Path

from sample import Project

EXPERIMENTS = 32
PROPOSER = """number=$(head -1 | tr -dc 0-9)
echo "v$number=$((number % KEEP_EVERY ? 110 : 90))" > src/v$number.sh; echo "Change $number"
"""


def rate(place, devices, keep_every):
    values = {f"v{number}": 100 for number in range(1, EXPERIMENTS + 1)}
    metric = f"100 * ({' + '.join(values)}) + AUTORESEARCH_SEED % 50"
    project = Project(place, **values).configure(metric, "sleep 4", benchmark__effort="frugal")
    script = project.folder / "bench.sh"
    script.write_text(script.read_text().replace("METRIC ms", "METRIC loss"))
    project.set(benchmark__metric="loss", sandbox__mode="auto", thresholds__min_gain_pct=0.1)
    project.set(parallel__devices=[str(device) for device in range(devices)])
    proposer = PROPOSER.replace("KEEP_EVERY", str(keep_every))
    project.propose_with(proposer, budget__max_iterations=EXPERIMENTS, budget__max_misses=99)
    project.loop()
    began = project.records("started")[0]["time"]
    return 3600 * EXPERIMENTS / (project.records("stopped")[0]["time"] - began)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = os.environ["XDG_DATA_HOME"] = scratch
        for name, keep_every in (("No change gains", 99), ("One in eight gains", 8)):
            one, four = (rate(Path(scratch, f"{n}-{keep_every}"), n, keep_every) for n in (1, 4))
            print(f"{name}: {one:.0f} and {four:.0f} an hour, {four / one:.1f} times", flush=True)
