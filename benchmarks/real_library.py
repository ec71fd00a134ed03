"""Whole campaigns on humanize 4.11.0, with ten patches whose true effects are known.

CASE is a folder with bench.py and patches/. It holds other people's lines, so it is not part of
this project. The library is installed editable from the checkout, as a user's would be.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from burners import burning

SETUP = """set -e
{python} -m venv env && env/bin/pip -q download --no-binary humanize --no-deps humanize==4.11.0
tar xzf humanize-4.11.0.tar.gz --no-same-owner && cd humanize-4.11.0
git init -q && git add -A && git -c user.name=b -c user.email=b@localhost commit -qm base
../env/bin/pip -q install pytest freezegun coverage -e ."""
CONFIG = """goal = "Format a dashboard table faster"
scope = ["src/humanize/*.py"]
checks = ["python -m pytest -q -x"]
guards = ["output_crc == base"]
proposer = {{ kind = "patches", path = "{case}/patches" }}
memory = {{ share = "off" }}
[benchmark]
command = "python {case}/bench.py"
metric = "execution_median_ms"
unit = "ms"
cold_metric = "warmup_ms"
holdout = true
"""
CHECKOUT = "git rev-parse HEAD; cksum .git/index; git ls-files -z | xargs -0 cksum"


def shell(line, where):
    return subprocess.run(line, shell=True, cwd=where, check=True, stdout=subprocess.PIPE).stdout


def seconds_tracing(folder):
    """Distill's step for changed lines, which release 0.1.0 does not have."""
    records = map(json.loads, (folder / "ledger.jsonl").read_text().splitlines())
    return sum(b["time"] - a["time"] for a, b in pairwise(records) if b.get("question") == "lines")


def campaign(repository, case, name, python=sys.executable):
    """Returns its seconds, with and without the step for changed lines."""
    folder = repository / "autoresearch" / name
    folder.mkdir(parents=True)
    (folder / "campaign.toml").write_text(CONFIG.format(case=case))
    ours = f'PATH="$PWD/../env/bin:$PATH" {python} -m autoresearch_nb'
    before, started = shell(CHECKOUT, repository), time.time()
    print(shell(f"{ours} run {folder} && {ours} verify {folder}", repository).decode())
    seconds, status = (
        time.time() - started,
        json.loads(shell(f"{ours} status {folder} --json", repository)),
    )
    distill = status["distill"]
    final = {change["number"] for change in distill["changes"] if change["stays"]}
    right = {1, 8, 9} <= final <= {1, 2, 4, 8, 9}
    untouched = shell(CHECKOUT, repository) == before
    print(f"{name}: final {sorted(final)}, {right=}, {untouched=}, {seconds:.0f} s")
    print(f"Warnings: {status['warnings']}", flush=True)
    return seconds, seconds - seconds_tracing(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path)
    parser.add_argument("--campaigns", type=int, default=5)
    parser.add_argument("--burners", type=int, default=0)
    options = parser.parse_args()
    if not (options.case / "bench.py").exists():
        sys.exit(f"Skipped: {options.case} holds no bench.py.")
    work = Path(tempfile.mkdtemp(prefix="humanize-"))
    shell(SETUP.format(python=sys.executable), work)
    with burning(options.burners):
        for number in range(1, options.campaigns + 1):
            campaign(work / "humanize-4.11.0", options.case.resolve(), f"run-{number}")
