import shutil
import subprocess
import sys

import pytest
from helpers import DATA, NBVAL, ROOT

from autoresearch_nb import Campaign


def test_under_plain_papermill_a_notebook_needs_a_campaign(tmp_path):
    command = [sys.executable, "-m", "papermill", ROOT / "notebooks/loop.ipynb", "out.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "Name the campaign's folder" in done.stderr


@pytest.mark.parametrize("shelf", [ROOT, DATA / "version-1"], ids=["current", "released"])
def test_the_notebooks_run_under_nbval(project, monkeypatch, shelf):
    monkeypatch.setenv("AUTORESEARCH_CAMPAIGN", str(project.patch(a=50).folder))
    names = [f"{name}.ipynb" for name in ("plan", "loop", "distill", "report")]
    for name in names:
        shutil.copy(shelf / "notebooks" / name, project.root)
    subprocess.run([*NBVAL, *names], cwd=project.root, check=True)
    assert project.final("a") == "a=50"


@pytest.mark.long
def test_the_tour_runs_under_nbval(tmp_path, monkeypatch):
    """Only what no noise can change is asserted."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    shutil.copy(ROOT / "notebooks/tour.ipynb", tmp_path)
    subprocess.run([*NBVAL, "tour.ipynb"], check=True, cwd=tmp_path)
    first = Campaign.open(next(tmp_path.glob("autoresearch/visitors-*")))
    assert list(first.experiments.status) == ["checks_failed", "keep"]
    campaign = Campaign.open(next(tmp_path.glob("autoresearch-demo-*/autoresearch/logs")))
    statuses = list(campaign.experiments.status)
    assert (
        len(statuses) == 8
        and statuses[2] == statuses[4] == "checks_failed"
        and "rejected" not in statuses
    )
    assert campaign.status()["state"] == "finished" and (campaign.path / "report.html").exists()
    assert campaign.show("preflight").data.count("failed, as it should") == 3
