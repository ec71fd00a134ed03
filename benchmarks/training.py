"""The training example under our loop and under the plain one, with one stream of changes.

Both get the same minutes, side by side, and their results are then run on fresh seeds. It needs
PyTorch in this Python.
"""

import argparse
import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, stdev

from autoresearch_nb import Campaign
from autoresearch_nb.config.editing import save_settings
from autoresearch_nb.setup.demo import create_example


def score(place, source, seed):
    (place / "train.py").write_text(source)
    env = os.environ | {"AUTORESEARCH_SEED": str(seed)}
    command = [sys.executable, "train.py"]
    said = subprocess.run(command, cwd=place, env=env, capture_output=True, text=True).stdout
    found = re.search(r"METRIC val_bpb=(\S+)", said)
    return float(found[1]) if found else float("inf")


def plain(place, source, proposer, minutes):
    """One run for each change, under one seed, and it is kept if it beats the best so far."""
    until, best, tried = time.monotonic() + 60 * minutes, score(place, source, 42), 0
    for change in proposer["CHANGES"]:
        if time.monotonic() > until:
            break
        candidate, _ = proposer["changed"](source, change)
        tried += 1
        if candidate != source and (value := score(place, candidate, 42)) < best:
            source, best = candidate, value
    return source, f"{tried} changes tried, and claims {best:.4f}"


def ours(folder, root, minutes):
    save_settings(folder.config, {"budget.max_runs": 1000, "budget.max_minutes": minutes})
    subprocess.run([sys.executable, "-m", "autoresearch_nb", "run", folder.path], check=True)
    status = Campaign.open(folder.path).status()
    branch = status["distill"]["final_branch"] or "main"
    source = subprocess.check_output(["git", "show", f"{branch}:train.py"], cwd=root, text=True)
    ended = sum(bool(e["ended_at"]) for e in status["experiments"])
    tried = f"{len(status['experiments'])} changes tried, {ended} ended early"
    return source, f"{tried}, and claims {status['distill']['final_value']:.4f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=7)
    parser.add_argument("--seeds", type=int, default=6)
    options, work = parser.parse_args(), Path(tempfile.mkdtemp(prefix="training-"))
    folder = create_example("training", work / "ours")
    base, proposer = (
        (work / "ours/train.py").read_text(),
        runpy.run_path(folder.path / "propose.py"),
    )
    for name in ("Base", "Plain", "Ours"):
        (work / "runs" / name).mkdir(parents=True)
        shutil.copy(work / "ours/prepare.py", work / "runs" / name)
    with ThreadPoolExecutor(2) as pool:
        started = {
            "Plain": pool.submit(plain, work / "runs/Plain", base, proposer, options.minutes),
            "Ours": pool.submit(ours, folder, work / "ours", options.minutes),
        }
        results = {name: future.result() for name, future in started.items()}
        results["Base"] = base, "no change"

        def judged(name):
            source, how = results[name]
            values = [score(work / "runs" / name, source, seed) for seed in range(options.seeds)]
            return f"{name}: {fmean(values):.4f} ± {stdev(values) / len(values) ** 0.5:.4f}; {how}"

        print(
            "val_bpb on fresh seeds, with its standard error:", *pool.map(judged, results), sep="\n"
        )
