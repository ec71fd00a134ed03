"""Kill campaigns at random points, and check that each ends as an undisturbed one does."""

import argparse
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from sample import CLI, Project

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]
# Paid for, so it must not be asked for a proposal that is on record.
PROPOSER = """
[ "$AUTORESEARCH_PURPOSE" = simplify ] && echo AUTORESEARCH_COMPLETE && exit
case $(head -1) in
  *" 1") echo a=50 > src/a.sh ;;
  *" 2") echo b=150 > src/b.sh ;;
  *" 3") echo broken=1 >> src/c.sh ;;
  *" 4") echo c=99 > src/c.sh ;;
  *" 5") echo b=40 > src/b.sh ;;
  *) echo AUTORESEARCH_COMPLETE ;;
esac
echo An edit
"""


def create(place):
    project = Project(place, a=100, b=100, c=100).configure(benchmark__holdout=True)
    return project.propose_with(PROPOSER, memory__share="off")


def outcome(project):
    status = project.campaign.status()
    verdicts = [(e["number"], e["status"]) for e in status["experiments"]]
    asked = [proposal["number"] for proposal in project.records("proposal")]
    assert status["state"] == "finished" and (project.folder / "report.html").exists()
    assert project.git("rev-parse", "autoresearch/c") == status["tip_commit"]
    project.campaign.verify()
    tree = project.git("rev-parse", "autoresearch/c-final^{tree}")
    return verdicts, asked, status["distill"]["changes"], tree


def survivors(marker):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("FAULT_MARKER") == marker and process.status() != "zombie":
                found.append(process)
    return found


def ledger_length(project):
    ledger = project.folder / "ledger.jsonl"
    return ledger.read_bytes().count(b"\n") if ledger.exists() else -1


def run_and_kill(project, rng, records):
    """Strike a moment after the ledger has this many records. Returns where it struck."""
    marker = str(project.root)
    command = subprocess.Popen(
        [*CLI, "run", str(project.folder)],
        env=os.environ | {"FAULT_MARKER": marker},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: [signal.signal(s, signal.SIG_DFL) for s in SIGNALS[:3]],
    )
    before = ledger_length(project)
    while command.poll() is None and ledger_length(project) < max(records, before + 1):
        time.sleep(0.005)
    time.sleep(rng.uniform(0, 0.3))
    victim, where = command, None
    with suppress(psutil.Error):
        kernels = [p for p in psutil.Process(command.pid).children() if "-f" in p.cmdline()]
        victim = rng.choice([command, *kernels])
        if command.poll() is None:
            victim.send_signal(sent := rng.choice(SIGNALS))
            where = f"{sent.name} to the {'command' if victim is command else 'kernel'}"
    command.wait(120)
    until = time.time() + 5
    while (left := survivors(marker)) and time.time() < until:
        time.sleep(0.05)
    assert not left, f"{[process.cmdline() for process in left]} outlived {where}"
    return where


def disturbed(place, seed, kills, expected, records):
    rng, project = random.Random(seed), create(place)
    before = project.checkout_state()
    struck = [run_and_kill(project, rng, at) for at in sorted(rng.choices(range(records), k=kills))]
    project.cli("run", project.folder)
    assert outcome(project) == expected, f"seed {seed}: {outcome(project)} is not {expected}"
    assert project.checkout_state() == before
    return [where for where in struck if where]


def undisturbed(place):
    project = create(place)
    project.cli("run", project.folder)
    return outcome(project), ledger_length(project) + 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    wanted, struck, seed = parser.parse_args().kills, Counter(), 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        expected, records = undisturbed(Path(scratch, "calm"))
        while struck.total() < wanted:
            seed += 1
            struck.update(disturbed(Path(scratch, str(seed)), seed, 5, expected, records))
            print(f"{struck.total()} kills in {seed} campaigns, all ending as expected", flush=True)
    print(dict(struck))
