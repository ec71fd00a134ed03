import subprocess
import sys

import pytest
from helpers import ROOT

from autoresearch_nb import Campaign, InputError
from autoresearch_nb.config.overrides import overrides_from, parse_assignments


def test_a_setting_holds_for_one_run_and_is_on_the_record(project):
    config = (project.patch(a=50).patch(b=50).folder / "campaign.toml").read_text()
    project.cli("run", project.folder, "--set", "budget.max_iterations=1")
    assert project.column("status") == ["keep"] and project.final("b") == "b=100"
    assert project.records("started")[0]["config"]["budget"] == {"max_iterations": 1}
    assert "budget.max_iterations = 1" in (project.folder / "report.html").read_text()
    assert (project.folder / "campaign.toml").read_text() == config
    assert project.loop() == ["keep", "keep"] and project.campaign.verify()


def test_a_sweep_through_papermill_leaves_the_source_alone(project):
    project.patch(a=70)
    into = project.folder.with_name("least-5")
    given = ["-p", "campaign", project.folder, "-p", "into", into]
    given += ["-p", "settings", "thresholds.min_gain_pct=5"]
    for name in ("loop", "distill"):
        notebook = ROOT / f"notebooks/{name}.ipynb"
        command = [sys.executable, "-m", "papermill", notebook, into.parent / "out.ipynb"]
        subprocess.run([*command, *given], check=True, capture_output=True)
    assert Campaign.open(into).experiments.distill[0] == "kept"
    settings = {"thresholds.min_gain_pct": 20}
    stricter = Campaign.open(project.folder, settings=settings, into=into.with_name("least-20"))
    stricter.loop()
    stricter.distill()
    assert stricter.finalize() is None and stricter.experiments.distill[0] == "dropped"
    assert not (project.folder / "ledger.jsonl").exists()
    assert project.git("branch", "--list", "*-final") == "autoresearch/least-5-final"


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"max_iterations": 4}, "dotted"),
        ({"budget.max_iteration": 4}, "Did you mean `max_iterations`"),
        ({"budget.max_iterations": "many"}, "integer"),
        ({"scope.x": 1}, "no section"),
        ("4", "not KEY=VALUE"),
        ([1], "mapping"),
    ],
)
def test_a_wrong_setting_is_named_and_makes_no_campaign(project, settings, said):
    with pytest.raises(InputError, match=said):
        Campaign.open(project.folder, settings=settings, into=project.root / "new")
    assert not (project.root / "new").exists()


def test_a_folder_of_the_users_is_not_taken(project):
    with pytest.raises(InputError, match="not empty"):
        Campaign.open(project.folder, into=project.root / "src")


def test_every_way_to_write_them_means_the_same():
    wanted = {"proposer.model": "a:b=c", "budget.target": 0.5, "checks": ["x"], "lcov": None}
    typed = ["proposer.model=a:b=c", "budget = {target = 0.5}", 'checks=["x"]', "lcov="]
    assert parse_assignments(typed) == overrides_from(wanted) == wanted
    assert overrides_from('{"budget": {"target": 1}}') == {"budget.target": 1}
