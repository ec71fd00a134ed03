"""How often a change that only picks another random seed is kept, on the digits example."""

import argparse
import os
import tempfile
from itertools import count
from pathlib import Path

from autoresearch_nb import Campaign
from autoresearch_nb.config.editing import save_settings
from autoresearch_nb.setup.demo import create_example

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=60)
    offsets = count(1)

    def another_seed(tree, brief):
        with (tree / "settings.py").open("a") as settings:
            print(f"SEED_OFFSET = {next(offsets)}", file=settings)
        return "Pick another seed"

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        folder = create_example("digits", Path(scratch, "digits"))
        most = parser.parse_args().experiments
        save_settings(folder.config, {"budget.max_iterations": most, "benchmark.holdout": False})
        campaign = Campaign.open(folder.path, quiet=True)
        campaign.loop(another_seed)
        table = campaign.experiments
    kept = table.status.isin(["keep", "tentative"]).sum()
    print(f"Kept {kept} of {len(table)}, with {table.runs.mean():.1f} runs an experiment")
