"""Our compare beside the fixed rule, the single run, hyperfine and pyperf, on known gains.

Every tool gets the same two commands; the candidate does 0, 1, 3 or 10% less work. Tools take
turns, so that all meet the same machine. Needs gcc, node, hyperfine and pyperf.
"""

import argparse
import json
import multiprocessing
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rules import fixed_rule, single_run

from autoresearch_nb.core.compare import compare_refs
from autoresearch_nb.core.settings import Recipe

HERE = Path(__file__).resolve().parent
GAINS = (0, 1, 3, 10)
# The command, and the metric that it prints. C is timed as a whole command.
WORKLOADS = {
    "Python": (f"{sys.executable} -S {HERE}/workloads/work.py", "ms"),
    "Node": (f"node {HERE}/workloads/work.js", "ms"),
    "C": ("{scratch}/work", None),
}


def shell(line, where):
    return subprocess.run(line, shell=True, cwd=where, check=True, capture_output=True, text=True)


def ours(command, metric, gain, scratch):
    benchmark = {"command": f"read n < units; exec {command} $n", "metric": metric}
    recipe = Recipe(benchmark=benchmark)
    found = compare_refs(scratch, "less-0", f"less-{gain}", recipe)
    return found.verdict == "better", found.runs


def by_rule(rule):
    def tool(command, metric, gain, scratch):
        runs = []

        def sample(units):
            runs.append(start := time.perf_counter())
            output = shell(f"{command} {units}", scratch).stdout
            took = 1000 * (time.perf_counter() - start)
            return float(re.search(r"ms=(\S+)", output)[1]) if metric else took

        return rule(lambda: sample(1000), lambda: sample(1000 - 10 * gain)), len(runs)

    return tool


def hyperfine(command, metric, gain, scratch):
    """It gives no verdict. Kept when the `R ± E times faster` that it prints excludes 1."""
    both = f"'{command} 1000' '{command} {1000 - 10 * gain}'"
    shell(f"hyperfine -N --warmup 1 --runs 10 --export-json h.json {both}", scratch)
    base, candidate = json.loads((scratch / "h.json").read_text())["results"]
    ratio = base["mean"] / candidate["mean"]
    error = ratio * sum((side["stddev"] / side["mean"]) ** 2 for side in (base, candidate)) ** 0.5
    return ratio - error > 1, 22


def pyperf(command, metric, gain, scratch):
    """Kept when compare_to calls the candidate significantly faster."""
    tool = f"{sys.executable} -m pyperf"
    for name, units in (("a", 1000), ("b", 1000 - 10 * gain)):
        size = "-q --processes 2 --values 5 --warmups 1 --loops 1"
        shell(f"rm -f {name}.json; {tool} command {size} -o {name}.json {command} {units}", scratch)
    return "faster" in shell(f"{tool} compare_to a.json b.json", scratch).stdout, 24


TOOLS = {
    "autoresearch-nb": ours,
    "fixed rule": by_rule(fixed_rule),
    "single run": by_rule(single_run),
    "hyperfine": hyperfine,
    "pyperf": pyperf,
}


def bursts():
    while True:
        until = time.perf_counter() + random.uniform(0.05, 0.6)
        while time.perf_counter() < until:
            pass
        time.sleep(random.uniform(0.05, 0.6))


def prepare(scratch):
    shell(f"gcc -O1 -o work {HERE}/workloads/work.c && git init -q", scratch)
    for gain in GAINS:
        (scratch / "units").write_text(f"{1000 - 10 * gain}\n")
        commit = "git -c user.name=b -c user.email=b@localhost commit -qm units"
        shell(f"git add units && {commit} && git tag less-{gain}", scratch)


def one_round(scratch, load, tools, output):
    neighbours = [multiprocessing.Process(target=bursts, daemon=True) for _ in range(2 * load)]
    for neighbour in neighbours:
        neighbour.start()
    for workload, (command, metric) in WORKLOADS.items():
        for gain in GAINS:
            for name in random.sample(tools, len(tools)):
                start = time.perf_counter()
                kept, runs = TOOLS[name](command.format(scratch=scratch), metric, gain, scratch)
                row = {"tool": name, "workload": workload, "gain": gain, "load": load}
                row |= {"kept": kept, "runs": runs, "seconds": time.perf_counter() - start}
                with output.open("a") as file:
                    print(json.dumps(row), file=file)
    for neighbour in neighbours:
        neighbour.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="gets one line a trial; see live_summary.py")
    parser.add_argument("--rounds", type=int, default=10, help="quiet and loaded take turns")
    parser.add_argument("--tools", nargs="+", default=list(TOOLS), choices=list(TOOLS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        for number in range(options.rounds):
            one_round(Path(folder), bool(number % 2), options.tools, options.output)
