"""Both policies, with one seeded proposer that learns nothing, on three landscapes and a real task.

Every metric is exact and no clock is read, so a seed always gives the same figures.
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from statistics import mean

import packing
from landscapes import LANDSCAPES, blind_proposer
from sample import Project

from autoresearch_nb.campaign.journal import Listener
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.loop.loop import run_loop
from autoresearch_nb.proposers.function import Function
from autoresearch_nb.session.opening import open_session

POLICIES = ("greedy", "tree")
EXPERIMENTS = 60


def set_up(task, root, seed):
    if task == "packing":
        return packing.project(root), packing.mutating_proposer(seed)
    landscape = LANDSCAPES[task]
    project = Project(root, **dict.fromkeys(landscape.switches, 0)).configure(landscape.cost)
    return project, blind_proposer(landscape, seed)


def gain(task, policy, seed):
    """Of the tip over the base, in percent. No stop rule ends a campaign early."""
    with tempfile.TemporaryDirectory() as work:
        for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "AUTORESEARCH_LOCK"):
            os.environ[name] = f"{work}/{name}"
        project, propose = set_up(task, Path(work, "project"), seed)
        limits = ("max_iterations", "max_misses", "max_rejections", "max_crashes")
        project.set(explore__policy=policy, budget=dict.fromkeys(limits, EXPERIMENTS))
        with open_session(Folder(project.folder), Listener()) as session:  # writes no notebooks
            session.plan()
            run_loop(session.experimenter(Function(propose)))
            now = session.journal.now
        assert len(now.experiments) == EXPERIMENTS and project.campaign.verify()
        return 100 * (1 - now.best / now.segment.baseline)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=[*LANDSCAPES, "packing"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print("| Task | Greedy | Tree | Ratio | The tree wins, ties, loses |\n|---|---|---|---|---|")
    with ProcessPoolExecutor(options.jobs) as pool:
        for task in options.tasks:
            gains = list(pool.map(gain, *zip(*product([task], POLICIES, seeds), strict=True)))
            greedy, tree = gains[: len(seeds)], gains[len(seeds) :]
            signs = [(t > g) - (t < g) for g, t in zip(greedy, tree, strict=True)]
            counts = ", ".join(str(signs.count(sign)) for sign in (1, 0, -1))
            cells = f"{mean(greedy):.1f}% | {mean(tree):.1f}% | {mean(tree) / mean(greedy):.2f}"
            print(f"| {task} | {cells} | {counts} |", flush=True)
