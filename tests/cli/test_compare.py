import json
import subprocess
import sys

from sample import Project


def test_compare_needs_no_campaign(tmp_path):
    project = Project(tmp_path / "plain", a=100)
    project.commit({"src/a.sh": "a=80\n"})
    command = ["--command", ". src/a.sh; echo METRIC ms=$a", "--metric", "ms"]
    found = json.loads(project.cli("compare", "HEAD~", "HEAD", *command, "--json"))
    assert (found["verdict"], found["gain_pct"], found["low_pct"]) == ("better", 20, 20)
    assert "worse" in project.cli("compare", "HEAD~", "HEAD", *command, "--direction", "higher")
    assert "not a commit" in project.cli("compare", "x", "HEAD", *command, code=2)
    assert len(project.git("worktree", "list").splitlines()) == 1


def test_compare_shows_a_loss_and_no_effect_between_refs(tmp_path):
    project = Project(tmp_path / "plain", a=1000)
    project.commit({"src/a.sh": "a=1050\n"})
    command = ["--command", ". src/a.sh; echo ms: $((a + AUTORESEARCH_SEED % 9))", "--metric", "ms"]
    assert project.cli("compare", "HEAD~", "HEAD", *command).startswith("worse: -5.0%")
    same = project.cli("compare", "HEAD", "HEAD", *command)
    assert same.startswith("no effect") and "Both sides hold the same files" in same


def test_compare_says_when_the_command_does_not_run_the_changed_code(tmp_path):
    project = Project(tmp_path / "plain", a=100)
    project.commit({"src/a.sh": "a=200\n"})
    flags = ["--build", f"cp src/a.sh {tmp_path}", "--metric", "ms", "--command"]
    said = project.cli(
        "compare", "HEAD~", "HEAD", *flags, f". {project.root}/src/a.sh; echo ms: $a"
    )
    assert "not running this tree's code" in said and "ms, where lower is better" in said


def test_the_core_compares_two_refs_and_loads_nothing_else_of_ours(tmp_path):
    project = Project(tmp_path / "plain", a=100)
    project.commit({"src/a.sh": "a=80\n"})
    code = """
import pathlib, sys
from autoresearch_nb.two_commits import compare_refs
from autoresearch_nb.bench.settings import Recipe
recipe = Recipe(benchmark={"command": ". src/a.sh; echo ms: $a", "metric": "ms"})
print(compare_refs(pathlib.Path.cwd(), "HEAD~", "HEAD", recipe).gain_pct)
print(*{name.split(".")[1] for name in sys.modules if name.startswith("autoresearch_nb.")})
"""
    said = subprocess.check_output([sys.executable, "-c", code], cwd=project.root, text=True)
    assert said.split()[0] == "20.0" and not {"config", "ledger", "campaign"} & set(said.split())
