import shutil
import subprocess

from helpers import NBVAL, ROOT

from autoresearch_nb import Campaign


def searching(project):
    script = 'echo "METRIC size=$((200 - a)) seed=1 status=2"'
    project.configure(script=script, benchmark__holdout=True, budget__max_iterations=3)
    parameters = [{"file": "src/a.sh", "name": "a", "choices": [20, 50, 150]}]
    return project.set(proposer={"kind": "search", "parameters": parameters})


def test_the_tables_hold_every_metric_the_parameters_and_distills_outcome(project):
    assert project.campaign.runs.empty and project.campaign.experiments.empty
    searching(project).finish()
    tried, runs = project.campaign.experiments.set_index("a"), project.campaign.runs
    assert tried.loc[20, ["value", "size", "distill", "metric_status"]].tolist() == [
        220,
        180,
        "kept",
        2,
    ]
    own = runs[(runs.experiment == tried.number[20]) & (runs.side == "candidate")]
    assert {*own.ms} == {220} and {*own.metric_seed} == {1} and own.seed.min() > 1
    assert {*runs.phase} == {"preflight", "loop", "distill"} and {*runs.scenario} == {
        "main",
        "holdout",
    }


def test_the_analysis_notebook_runs_under_nbval(project, monkeypatch):
    searching(project).loop()
    Campaign.open(project.folder, into=project.folder.with_name("other"), quiet=True).plan()
    monkeypatch.setenv("AUTORESEARCH_CAMPAIGN", str(project.folder))
    shutil.copy(ROOT / "notebooks/analysis.ipynb", project.root)
    subprocess.run([*NBVAL, "analysis.ipynb"], cwd=project.root, check=True)
