"""The duet beside CPU burners: is it chosen, and does it find a 3% gain and a 3% loss?

The benchmark is the Python template as it comes, timing by the wall clock, on a loop whose work is
proportional to a constant.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from burners import burning
from sample import Project

from autoresearch_nb.bench.settings import Recipe
from autoresearch_nb.common.package import INSIDE, TEMPLATES
from autoresearch_nb.two_commits import compare_refs

APP = """def work(data):
    return sum(len(f"{{n:,}}".replace(",", " ")) for n in (data * 4)[:{count}])
"""
COUNTS = {"base": 60_000, "3% gain": 58_200, "3% loss": 61_800}
AVERAGES = {"mean": "sum(times[1:]) / REPEATS", "median": "sorted(times[1:])[REPEATS // 2]"}
UNFILLED = 'raise SystemExit("Fill in make_input and target in bench.py.")'
PLAIN = f"{sys.executable} bench.py"
COMMANDS = {
    "sh -c": f"sh -c '{PLAIN}; true'",
    "a wrapper script": "./wrapper",
    "a && list": f"cd . && {PLAIN} && true",
}


def create(place, average="mean"):
    project = Project(place, a=1)
    bench = (TEMPLATES / "bench.py").read_text().replace(UNFILLED, "return app.work(data)")
    kit = {path.name: path.read_text() for path in INSIDE.glob("autoresearch_*.py")}
    harness = kit["autoresearch_harness.py"].replace("sum(times[1:]) / REPEATS", AVERAGES[average])
    project.write({"wrapper": f"#!/usr/bin/env bash\nhere=$(dirname $0)\n{PLAIN}\nexit\n"})
    (project.root / "wrapper").chmod(0o755)
    project.git("add", "wrapper")
    project.commit(kit | {"bench.py": f"import app\n{bench}", "autoresearch_harness.py": harness})
    commits = {name: project.commit({"app.py": APP.format(count=n)}) for name, n in COUNTS.items()}
    return project, commits


def choices(project, command, trials):
    """What preflight chooses, and the smallest gain that it expects to detect."""
    found = []
    for _ in range(trials):
        project.folder = Path(tempfile.mkdtemp(dir=project.root, prefix="campaign-"))
        benchmark = {"command": command, "metric": "time_ms", "canary": False}
        project.set(scope=["app.py"], benchmark=benchmark, proposer={"kind": "manual"})
        project.campaign.plan()
        found.append(project.records("segment")[0]["preflight"]["calibration"]["main"])
    duets = sum(each["method"].get("pairing") == "duet" for each in found)
    detectable = median(each["detectable_pct"] for each in found)
    return f"duet in {duets} of {trials}; smallest detectable gain {detectable:.1f}%"


def verdicts(project, base, candidate, trials):
    found = []
    for trial in range(trials):
        benchmark = {"command": [*COMMANDS.values()][trial % 3], "metric": "time_ms"}
        recipe = Recipe(benchmark=benchmark)
        found.append(compare_refs(project.root, base, candidate, recipe))
    counts = dict(Counter((each.verdict, each.pairing) for each in found))
    gain, runs = median(each.gain_pct for each in found), median(each.runs for each in found)
    return f"{counts}; median {gain:+.1f}% in {runs:.0f} runs"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--burners", type=int, default=4)
    parser.add_argument("--preflights", type=int, default=10)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--average", default="mean", choices=["mean", "median"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, burning(options.burners):
        os.environ["XDG_CACHE_HOME"] = scratch
        project, commits = create(Path(scratch, "p"), options.average)
        for name in ("3% gain", "3% loss") if options.trials else ():
            print(
                name, verdicts(project, commits["base"], commits[name], options.trials), flush=True
            )
        for name, command in COMMANDS.items() if options.preflights else ():
            print(f"Behind {name}:", choices(project, command, options.preflights), flush=True)
