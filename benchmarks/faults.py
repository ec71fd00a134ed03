"""Kill campaigns at random points, and check that each ends as an undisturbed one does.

Each is planned and run, rebased onto a later commit, has a change dropped, is deleted and restored,
and is reported on. The command that was killed is given again.
"""

import argparse
import json
import os
import random
import shutil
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
VERBS = ("plan", "run", "rebase", "drop", "restore", "report")
BY_RECORDS = ("run", "rebase", "drop")  # The others write few records, and are struck by the clock.
PHASES = {"segment": "loop", "distilling": "distill", "finalized": "report"}  # by the last record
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
    return project.propose_with(PROPOSER, memory__share="off", sandbox__mode="auto")


def arguments(project, verb):
    return [verb, str(project.folder), *(["6"] if verb == "drop" else [])]


def outcome(project, verb):
    if verb == "plan":
        return project.campaign.status()["state"]
    if verb == "restore":
        project.campaign.report()  # which is a view, and so is not kept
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


def kernels_of(command):
    found = []
    for child in psutil.Process(command.pid).children():
        with suppress(psutil.Error):  # git and the like come and go
            if "-f" in child.cmdline():
                found.append(child)
    return found


def run_and_kill(project, verb, rng, records, seconds):
    """Strike within `seconds` of the ledger having this many records. Returns where it struck."""
    marker = str(project.root)
    command = subprocess.Popen(
        [*CLI, *arguments(project, verb)],
        env=os.environ | {"FAULT_MARKER": marker},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: [signal.signal(s, signal.SIG_DFL) for s in SIGNALS[:3]],
    )
    before = ledger_length(project)
    while command.poll() is None and records and ledger_length(project) < max(records, before + 1):
        time.sleep(0.005)
    time.sleep(rng.uniform(0, seconds))
    victim, where = command, None
    with suppress(psutil.Error):
        victim = rng.choice([command, *kernels_of(command)])
        if command.poll() is None:
            victim.send_signal(sent := rng.choice(SIGNALS))
            where = f"{sent.name} to the {'command' if victim is command else 'kernel'}"
    command.wait(120)
    until = time.time() + 5
    while (left := survivors(marker)) and time.time() < until:
        time.sleep(0.05)
    assert not left, f"{[process.cmdline() for process in left]} outlived {where}"
    return where and (where, f"{verb}, {phase(project)}" if verb in BY_RECORDS else verb)


def phase(project):
    ledger = project.folder / "ledger.jsonl"
    whole_lines = ledger.read_bytes().split(b"\n")[:-1] if ledger.exists() else []
    kinds = [json.loads(line)["kind"] for line in whole_lines]
    return next((PHASES[kind] for kind in reversed(kinds) if kind in PHASES), "preflight")


def live_through(place, strike=lambda project, verb: None):
    """The outcome of each command, and how many records and seconds it took."""
    project, outcomes, sizes = create(place), {}, {}
    for verb in VERBS:
        if verb == "rebase":
            project.commit({"later.txt": "later\n"})
        if verb == "restore":
            shutil.rmtree(project.folder)
        before, length = project.checkout_state(), max(ledger_length(project), 0)
        strike(project, verb)
        began = time.monotonic()
        done = project.execute(arguments(project, verb), "")
        # One that was struck too late has done its work, and is refused the second time.
        assert done.returncode in ((0, 2) if verb in ("drop", "restore") else (0,)), done.stderr
        sizes[verb] = ledger_length(project) - length, time.monotonic() - began
        outcomes[verb] = outcome(project, verb)
        assert project.checkout_state() == before
    return project, outcomes, sizes


def disturbed(place, seed, kills, expected, sizes):
    """`kills` is for each command."""
    rng, struck = random.Random(seed), []

    def strike(project, verb):
        start, (records, seconds) = max(ledger_length(project), 0), sizes[verb]
        for at in sorted(rng.choices(range(start + 1, start + 1 + records) or [0], k=kills)):
            if verb not in BY_RECORDS:
                struck.append(run_and_kill(project, verb, rng, 0, seconds))
                continue
            struck.append(run_and_kill(project, verb, rng, at, 0.3))
            if phase(project) == "report":  # nothing is left to interrupt
                break

    _, outcomes, _ = live_through(place, strike)
    assert outcomes == expected, f"seed {seed}: {outcomes} is not {expected}"
    return [where for where in struck if where]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--each", type=int, default=5, help="kills of each command of a campaign")
    options, struck, seed = parser.parse_args(), [], 0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        calm, *expected = live_through(Path(scratch, "calm"))
        assert calm.records("experiment")[0]["trial"]["sealed"], "This needs bubblewrap."
        while len(struck) < options.kills:
            seed += 1
            struck += disturbed(Path(scratch, str(seed)), seed, options.each, *expected)
            print(f"{len(struck)} kills in {seed} campaigns, all ending as expected", flush=True)
    for column in zip(*struck, strict=True):
        print(dict(Counter(column)))
