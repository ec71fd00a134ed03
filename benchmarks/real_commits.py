"""`compare` on public commits that were meant as speed-ups, with only a pytest check.

TABLE has the columns id, label, repo, parent, commit and tests. CLONES holds a clone of each
repository, as OWNER+NAME. PYTHON has pytest and what the tests need.
"""

import argparse
import csv
import subprocess
import sys
import time
from pathlib import Path

DIFFERS = "The result differs"


def compare(clone, row, python, candidate):
    """Returns what it printed. The benchmark is exact, so that only behaviour takes time."""
    check = f"{python} -m pytest -q -p no:cacheprovider {row['tests']}"
    flags = ["--check", check, "--command", "echo METRIC time_ms=1", "--metric", "time_ms"]
    command = [sys.executable, "-m", "autoresearch_nb", "compare", row["parent"], candidate]
    done = subprocess.run(
        [*command, *flags, "--no-canary"], cwd=clone, capture_output=True, text=True
    )
    return done.stdout + done.stderr


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("python")
    parser.add_argument("--only", nargs="*", help="These ids.")
    options = parser.parse_args()
    with options.table.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in rows:
        if options.only and row["id"] not in options.only:
            continue
        clone, began = options.clones / row["repo"].replace("/", "+"), time.monotonic()
        said = compare(clone, row, options.python, row["commit"])
        found = "a difference" if DIFFERS in said else "none"
        print(f"## {row['id']} ({row['label']}): {found}, in {time.monotonic() - began:.0f} s")
        print(said.strip(), flush=True)
