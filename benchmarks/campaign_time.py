"""Whole campaigns under this tree and under another release, in turn: the demo, and humanize.

RELEASE is a Python that has the other release installed. CASE is as for real_library.py.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from real_library import SETUP, campaign, shell

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release")
    parser.add_argument("case", type=Path, nargs="?")
    parser.add_argument("--rounds", type=int, default=2)
    options, work = parser.parse_args(), Path(tempfile.mkdtemp(prefix="campaigns-"))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if options.case:
        shell(SETUP.format(python=sys.executable), work)
    for number in range(options.rounds):
        both = [("release", options.release), ("ours", sys.executable)]
        for name, python in both[:: -1 if number % 2 else 1]:
            if options.case:
                campaign(
                    work / "humanize-4.11.0", options.case.resolve(), f"{name}-{number}", python
                )
            else:
                started = time.time()
                shell(f"{python} -P -m autoresearch_nb demo {name}-{number}", work)
                print(f"{name}-{number}: {time.time() - started:.0f} s", flush=True)
