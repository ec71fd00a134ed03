"""Whole campaigns under this tree and under another release, in turn: the demo, and humanize.

RELEASE is a Python that has the other release installed. CASE is as for real_library.py.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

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
    library, times = work / "humanize-4.11.0", {"release": [], "ours": []}
    for number in range(options.rounds):
        both = [("release", options.release), ("ours", sys.executable)]
        for name, python in both[:: -1 if number % 2 else 1]:
            label = f"{name}-{number}"
            if options.case:
                times[name].append(campaign(library, options.case.resolve(), label, python))
            else:
                started = time.time()
                shell(f"{python} -P -m autoresearch_nb demo {label}", work)
                print(f"{label}: {time.time() - started:.0f} s", flush=True)
    for index, what in enumerate(["As it runs", "Less changed lines"] if options.case else []):
        release, ours = (fmean(each[index] for each in times[name]) for name in times)
        print(f"{what}: {ours:.0f} s against {release:.0f} s, {ours / release:.0%}")
