"""Whole campaigns on mistune 3.4.0, with no [behaviour] section. Two of nine patches are wrong.

CASE is a folder with patches/, and a bench.py that defines make_input and target before its main.
It holds other people's lines, so it is not part of this project.
"""

import argparse
import json
import shlex
import sys
import tempfile
from pathlib import Path

from burners import burning
from real_library import shell

from autoresearch_nb.ledger.history import History

SETUP = """set -e
{python} -m venv env && env/bin/pip -q download --no-binary mistune --no-deps mistune==3.4.0
tar xzf mistune-3.4.0.tar.gz --no-same-owner && cd mistune-3.4.0
git init -q && git add -A && git -c user.name=b -c user.email=b@localhost commit -qm base"""
SUITES = " ".join(f"tests.test_{n}" for n in ("commonmark", "syntax", "plugins", "renderers"))
OURS = f'PATH="$PWD/../env/bin:$PATH" {sys.executable} -m autoresearch_nb'
WRONG = {5, 7}


def set_up(repository, case, name, from_template):
    flags = ["--scope", "src/mistune/**/*.py", "--check", f"python -m unittest -q {SUITES}"]
    flags += ["--name", name, "--patches", str(case / "patches")]
    own = ["--command", f"python {case / 'bench.py'}", "--metric", "time_ms"]
    flags += ["--template", "python"] if from_template else own
    shell(f"{OURS} init {shlex.join(flags)}", repository)
    folder = repository / "autoresearch" / name
    if from_template:
        functions = (case / "bench.py").read_text().partition("def main(")[0]
        ending = "import autoresearch_harness\nautoresearch_harness.main(make_input, target)\n"
        (folder / "bench.py").write_text(functions + ending)
    return folder


def campaign(repository, case, name, from_template):
    folder = set_up(repository, case, name, from_template)
    print(shell(f"{OURS} run {folder} && {OURS} verify {folder}", repository).decode())
    status = json.loads(shell(f"{OURS} status {folder} --json", repository))
    experiments = History.read(folder / "ledger.jsonl").experiments
    cases = {e.number: e.trial.difference.reason for e in experiments if e.trial.difference}
    right = {e.number for e in experiments if e.status == "checks_failed"} == {*cases} == WRONG
    final = [change["number"] for change in status["distill"]["changes"] if change["stays"]]
    seconds = [round(e.trial.probed.seconds, 1) for e in experiments if e.trial.probed]
    stones = {e.number: e.lineage.builds_on for e in experiments if e.lineage.builds_on}
    print(f"{name}: {right=}, {cases=}, {final=}, {stones=}, warnings={status['warnings']}")
    print(f"Seconds for comparing results: {seconds}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path)
    parser.add_argument("--campaigns", type=int, default=5)
    parser.add_argument("--template", action="store_true", help="Also use its probe.")
    parser.add_argument("--burners", type=int, default=0)
    options = parser.parse_args()
    if not (options.case / "bench.py").exists():
        sys.exit(f"Skipped: {options.case} holds no bench.py.")
    work = Path(tempfile.mkdtemp(prefix="mistune-"))
    shell(SETUP.format(python=sys.executable), work)
    with burning(options.burners):
        for number in range(1, options.campaigns + 1):
            campaign(
                work / "mistune-3.4.0", options.case.resolve(), f"run-{number}", options.template
            )
