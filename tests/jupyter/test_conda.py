"""The installed package on conda-forge's builds of Python, which most Jupyter users have."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, needs
from library import Library

pytestmark = [pytest.mark.conda, needs("micromamba")]
LOOP = """
import sys, pathlib
from autoresearch_nb.setup.demo import create_example
from autoresearch_nb.jupyter.launcher import run_notebook
run_notebook("loop", create_example("logs", pathlib.Path(sys.argv[1])), print)
"""


@pytest.mark.parametrize(
    "python",
    [pytest.param("python=3.11", marks=pytest.mark.long), "python"],
    ids=["oldest", "newest"],
)
def test_the_demos_loop_runs(tmp_path, python):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    programs, campaign = tmp_path / "conda/bin", tmp_path / "demo/autoresearch/logs"
    run("micromamba", "create", "-qy", "-p", programs.parent, "-c", "conda-forge", python)
    uv = Path(sys.executable).with_name("uv")
    run(uv, "pip", "install", "-q", "--python", programs / "python", ROOT)
    said = run(programs / "python", "-c", LOOP, tmp_path / "demo")
    assert f"`python` is {run(programs / 'python', '-V').strip()}, at {programs}" in said
    status = json.loads(run(programs / "autoresearch-nb", "status", campaign, "--json"))
    statuses = [experiment["status"] for experiment in status["experiments"]]
    assert len(statuses) == 8 and statuses[2] == "checks_failed" and "keep" in statuses
    assert "crash" not in statuses
    assert "Report:" in run(programs / "autoresearch-nb", "report", campaign)
    assert "Verified" in run(programs / "autoresearch-nb", "verify", campaign)


def test_changed_lines_are_followed_in_the_oldest_python_that_a_project_may_use(tmp_path):
    place = tmp_path / "conda"
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", place, "-c", "conda-forge", "python=3.8"], check=True
    )
    library = Library(tmp_path / "l", behaviour__command=None)
    library.set(checks=[f"{place}/bin/python -m unittest"]).shouting("str.upper(text)").finish()
    assert library.assurance["changed_lines"][1].endswith("never run: cost.py:1.")
