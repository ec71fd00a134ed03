"""`bisect` beside `asv find`, on a real project's commits with losses planted in some of them.

The last commits of REPOSITORY are copied. From a random one on, the benchmark does 5% more work.
STATEMENT is Python that calls the project for about half a millisecond. Needs asv.
"""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from live import ASV, PYTHON, shell

SUBJECT = """import sys, time
{setup}
def work():
    for _ in range({units}):
        {statement}
if __name__ == "__main__":
    work()
    start = time.perf_counter()
    work()
    print(f"METRIC ms={{1000 * (time.perf_counter() - start)}}")
"""
ON_THE_PATH = (
    "import site; open(site.getsitepackages()[0] + '/p.pth', 'w')"
    ".write('{build_dir}' + chr(10) + '{build_dir}/src')"
)
COMMIT = "git -c user.name=b -c user.email=b@localhost commit -q --allow-empty -m copy"


def history(repo, trees, planted, options):
    """Commit each tree with the benchmark, which does more from each planted place on."""
    commits, units = [], 100
    for place, tree in enumerate(trees):
        units = round(1.05 * units) if place in planted else units
        shell(f"git read-tree -u --reset {tree}", repo)
        for entry in shell("git ls-files --stage", repo).splitlines():
            mode, *_, name = entry.split(maxsplit=3)
            if mode == "160000":  # a submodule, which asv would fetch from its remote
                shell(f"git rm -qf -- {shlex.quote(name)}", repo)
        source = SUBJECT.format(setup=options.setup, units=units, statement=options.statement)
        (repo / "subject.py").write_text(source)
        commits.append(shell(f"git add -f subject.py && {COMMIT} && git rev-parse HEAD", repo)[:40])
    return commits


def ours(work, commits):
    flags = ["--command", f"{PYTHON} -S subject.py", "--metric", "ms", "--json"]
    line = [PYTHON, "-m", "autoresearch_nb", "bisect", commits[0], commits[-1], *flags]
    found = json.loads(subprocess.check_output(line, cwd=work / "repo"))
    return {culprit["commit"] for culprit in found["culprits"]}


def asv(work, commits):
    said = shell(f"{PYTHON} -m asv find {commits[0]}^..{commits[-1]} time_work", work)
    named = re.search(r"Greatest regression found: (\w+)", said)
    return {commit for commit in commits if named and commit.startswith(named[1])}


def prepare(work, options):
    shell(f"git clone -q {options.repository.resolve()} repo", work)
    shell(f"git checkout -q -B main {options.end}", work / "repo")
    (work / "benchmarks").mkdir()
    timed = "import subject\n\ndef time_work():\n    subject.work()\n"
    (work / "benchmarks/__init__.py").write_text(timed)
    config = ASV | {"repo": "repo", "install_command": [f'python -c "{ON_THE_PATH}"']}
    (work / "asv.conf.json").write_text(json.dumps(config))
    if options.peer_trials:
        os.environ["HOME"] = str(work)
        shell(f"{PYTHON} -m asv machine --yes", work)
    listing = f"git log --first-parent --reverse -{options.commits + 1} --format=%T"
    return shell(listing, work / "repo").split()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("setup", help="such as an import")
    parser.add_argument("statement")
    parser.add_argument("--end", default="HEAD", help="the last of the commits")
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--trials", type=int, default=20, help="with one loss, and with none")
    parser.add_argument("--double-trials", type=int, default=5, help="with two losses")
    parser.add_argument("--peer-trials", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trees = prepare(work := Path(folder), options)
        for losses in (1, 0, 2):
            rows = {"bisect": [], "asv find": []}
            for trial in range(options.double_trials if losses == 2 else options.trials):
                planted = random.sample(range(1, len(trees)), losses)
                commits = history(work / "repo", trees, planted, options)
                with_peer = losses < 2 and trial < options.peer_trials  # It names only one.
                for name, tool in [("bisect", ours), ("asv find", asv)][: 2 if with_peer else 1]:
                    start, named = time.perf_counter(), tool(work, commits)
                    right = {commits[place] for place in planted}
                    rows[name].append((right <= named, named - right, time.perf_counter() - start))
                    places = sorted(map(commits.index, named))
                    print(f"{name}: planted {sorted(planted)}, named {places}", file=sys.stderr)
            for name, trials in rows.items():
                if trials:
                    found, others, seconds = zip(*trials, strict=True)
                    print(
                        f"{losses} planted, {name}: all found in {sum(found)} of {len(found)}, "
                        f"another named in {sum(map(bool, others))}, {median(seconds):.0f} s"
                    )
                    sys.stdout.flush()
