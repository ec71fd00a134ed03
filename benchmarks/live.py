"""Our compare beside asv and pyperf, on known gains and losses.

They have their defaults, but that asv reports changes from 1% and not only those over 10%.

Every tool gets the same two commits, of which the second does up to 10% less or more work. Trials
run in random order, so that all tools meet the same machine. Needs asv and pyperf.
"""

import argparse
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path

from autoresearch_nb.bench.settings import Recipe
from autoresearch_nb.two_commits import compare_refs

SOURCE = Path(__file__).resolve().parent / "workloads/subjects.py"
SUBJECTS, GAINS = ("library", "threaded"), (0, 1, -1, 3, -3, 10, -10)
PYTHON = sys.executable
PLACE = "import shutil, site; shutil.copy('{build_dir}/subjects.py', site.getsitepackages()[0])"
ASV = {
    "version": 1,
    "project": "subjects",
    "repo": ".",
    "branches": ["main"],
    "environment_type": "virtualenv",
    "build_command": [],
    "install_command": [f'python -c "{PLACE}"'],
    "uninstall_command": [],
}


def shell(line, where, check=True):
    done = subprocess.run(line, shell=True, cwd=where, capture_output=True, text=True)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout


def ours(subject, gain, work, calls=1):
    benchmark = {"command": f"{PYTHON} -S subjects.py {subject} {calls}", "metric": "ms"}
    found = compare_refs(work / "repo", "by0", f"by{gain}", Recipe(benchmark=benchmark))
    verdict = found.verdict if found.verdict in ("better", "worse") else "neither"
    return {
        "verdict": verdict,
        "runs": found.runs,
        "pairing": found.pairing,
        "read": found.gain_pct,
    }


def asv(subject, gain, work):
    other = f"by{gain}" if gain else "by0-again"
    line = f"{PYTHON} -m asv continuous --factor 1.01 -b {subject} by0 {other}"
    said = shell(line, work / "repo", False)
    assert "PERFORMANCE" in said or "NOT SIGNIFICANTLY CHANGED" in said, said
    assert "failed" not in said, said
    return {"verdict": _by_words(said, "PERFORMANCE INCREASED", "PERFORMANCE DECREASED")}


def pyperf(subject, gain, work):
    for name, change in random.sample([("a", 0), ("b", gain)], 2):
        timed = f"-o ../{name}.json -s 'import subjects' 'subjects.{subject}()'"
        shell(f"rm -f ../{name}.json; {PYTHON} -m pyperf timeit -q {timed}", work / f"by{change}")
    said = shell(f"{PYTHON} -m pyperf compare_to a.json b.json", work)
    return {"verdict": _by_words(said, "faster", "slower")}


def _by_words(said, better, worse):
    return "better" if better in said else "worse" if worse in said else "neither"


TOOLS = {"autoresearch-nb": ours, "asv": asv, "pyperf": pyperf}


def prepare(work, tools):
    (suite := work / "repo/benchmarks").mkdir(parents=True)
    repo, commit = suite.parent, "git -c user.name=b -c user.email=b@localhost commit -qm units"
    timed = "".join(f"\n\ndef time_{name}():\n    subjects.{name}()\n" for name in SUBJECTS)
    (suite / "__init__.py").write_text(f"import subjects\n{timed}")
    (repo / "asv.conf.json").write_text(json.dumps(ASV))
    (repo / ".git-excluded").write_text("env\nresults\n__pycache__\n")
    shell("git init -q -b main && mv .git-excluded .git/info/exclude", repo)
    for gain in GAINS:
        text = SOURCE.read_text().replace("UNITS = 100", f"UNITS = {100 - gain}")
        (work / f"by{gain}").mkdir()
        for folder in (repo, work / f"by{gain}"):
            (folder / "subjects.py").write_text(text)
        shell(f"git add -A && {commit} && git tag by{gain}", repo)
        if not gain:  # asv wants two commits
            shell(f"{commit} --allow-empty && git tag by0-again", repo)
    if "asv" in tools:  # its environment is made once, and is no part of its time
        os.environ["HOME"] = str(work)
        shell(f"{PYTHON} -m asv machine --yes && {PYTHON} -m asv run --quick by0^!", repo)


def bursts():
    parent = os.getppid()
    os.setsid()  # Linux shares the CPU between sessions first
    while os.getppid() == parent:
        until = time.perf_counter() + random.uniform(0.05, 0.6)
        while time.perf_counter() < until:
            pass
        time.sleep(random.uniform(0.05, 0.6))


@contextmanager
def neighbours(count):
    started = [multiprocessing.Process(target=bursts, daemon=True) for _ in range(count)]
    for process in started:
        process.start()
    yield
    for process in started:
        process.terminate()


def plan(options):
    """Each trial, as (loaded, tool, subject, gain)."""

    def repeats(tool, gain):
        if tool != "autoresearch-nb":
            return options.peer_trials if gain else 2 * options.peer_trials
        return options.trials if gain else options.identical

    cells = product(
        [True] if options.only_loaded else [False, True],
        options.tools,
        options.subjects,
        options.gains,
    )
    trials = [cell for cell in cells for _ in range(repeats(cell[1], cell[3]))]
    return random.sample(trials, len(trials))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="gets one line a trial; see live_summary.py")
    parser.add_argument("--trials", type=int, default=20, help="of ours, for each change")
    parser.add_argument("--identical", type=int, default=60, help="for each subject and load")
    parser.add_argument("--peer-trials", type=int, default=5, help="twice as many if identical")
    parser.add_argument("--tools", nargs="+", default=list(TOOLS), choices=list(TOOLS))
    parser.add_argument("--subjects", nargs="+", default=SUBJECTS, choices=SUBJECTS)
    parser.add_argument("--gains", nargs="+", type=int, default=GAINS, choices=GAINS)
    parser.add_argument("--calls", type=int, default=5, help="that each of our runs averages")
    parser.add_argument("--only-loaded", action="store_true")
    options = parser.parse_args()
    TOOLS["autoresearch-nb"] = partial(ours, calls=options.calls)
    with tempfile.TemporaryDirectory() as folder, options.output.open("a") as output:
        prepare(Path(folder), options.tools)
        for loaded, tool, subject, gain in plan(options):
            with neighbours(2 * loaded):
                start = time.perf_counter()
                found = TOOLS[tool](subject, gain, Path(folder))
                seconds = round(time.perf_counter() - start, 2)
            row = {"tool": tool, "subject": subject, "loaded": loaded, "gain": gain}
            print(json.dumps(row | found | {"seconds": seconds}), file=output, flush=True)
