"""Notebooks that nobody has prepared for a campaign."""

import os
import sys
from types import SimpleNamespace

import pytest

from autoresearch_nb import Campaign
from autoresearch_nb.changes.diff import File
from autoresearch_nb.changes.shortcuts.scoring import changed_scoring
from autoresearch_nb.common import cells
from autoresearch_nb.common.progress import silent
from autoresearch_nb.config.file import load_config, open_repository, validate
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.config.overrides import overrides_from
from autoresearch_nb.git.repository import Repository
from autoresearch_nb.knowledge.profiling import take_profile
from autoresearch_nb.two_commits import run_once, temporary_bench
from notebooks import notebook

LOAD = "import pandas\ntable = pandas.read_csv('data.csv')"
SUMMARY = "summary = table.assign(share=[x / 3 * 0.1 for x in table.x])\nsummary"


@pytest.fixture(autouse=True)
def python_with_a_kernel(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")


def created(project):
    config = load_config((folder := Folder(project.folder)).config)
    return open_repository(folder, config), config


def test_outside_git_a_variable_is_the_metric_and_the_result_is_a_new_file(project, tmp_path):
    project.root, project.folder = tmp_path / "loose", tmp_path / "loose/autoresearch/c"
    content = notebook("", "import helper\nrate = 9", "loss = rate + helper.EXTRA")
    project.write({"n.ipynb": content, "helper.py": "EXTRA = 1", "private.txt": ""})
    project.cli("init", "--name", "c", "--notebook", "n.ipynb", "--metric", "loss", "--frugal")
    repository, config = created(project)
    assert repository.files("HEAD") == ["helper.py", "n.ipynb"]
    assert run_once(repository, config.recipe, project.folder)["loss"] == 10
    assert (
        not (project.root / ".git").exists() and (project.root / "n.ipynb").read_text() == content
    )


def test_uncommitted_edits_are_the_start_and_the_checkout_stays(project):
    project.commit({"n.ipynb": notebook("", "loss = 1")})
    project.write({"n.ipynb": notebook("", LOAD), "data.csv": "x\n1\n", "other.txt": ""})
    before = project.checkout_state()
    project.folder = project.root / "autoresearch/n"
    assert "not committed" in project.cli(
        "init", "--name", "n", "--notebook", "n.ipynb", "--metric", "loss"
    )
    repository, config = created(project)
    assert repository.changed("HEAD", config.base) == ["data.csv", "n.ipynb"]
    assert project.checkout_state() == before


def test_for_speed_its_tables_must_stay_the_same_but_for_rounding(project):
    base = project.commit({"n.ipynb": notebook("", LOAD, SUMMARY), "data.csv": "x\n1\n7\n11\n"})
    settings = {"scope": ["n.ipynb"], "proposer": {"kind": "manual"}}
    recipe = validate(
        settings | {"benchmark": {"notebook": "n.ipynb", "metric": "cells_ms"}}
    ).recipe
    with temporary_bench(Repository(project.root), recipe, project.root, silent) as bench:

        def difference(expression):
            changed = f"summary = table.assign(share={expression})"
            commit = project.commit({"n.ipynb": notebook("", LOAD, changed)})
            return bench.probe(base, commit, []).difference

        assert difference("table.x * (0.1 / 3)") is None
        assert "summary['share'], row 2" in difference("table.x.clip(0, 9) / 30").reason
        assert "cell 2: import pandas" in str(take_profile(bench, base, []).hotspots)


CELLS = [
    "train, test = train_test_split(data, test_size=0.2)",
    "model = Tree(depth=2)\nmodel.fit(train)\nit = model.score(test)\nprint(f'accuracy: {it}')",
    "predicted = model.predict(test)\naccuracy = (predicted == test.y).mean()",
    "features = 3",
]


@pytest.mark.parametrize(
    ("old", "new", "is_refused"),
    [
        ("depth=2", "depth=5", False),
        ("features = 3", "features = 4", False),
        ("0.2", "0.01", True),
        ("score(test)", "score(train)", True),
        ("model.predict(test)", "test.y", True),
        ("features = 3", "features = 3\naccuracy = 1", True),
        ("features = 3", "features = 3\ntest = test[:5]", True),
    ],
)
def test_a_change_to_how_it_splits_or_scores_is_no_gain(old, new, is_refused):
    benchmark = {"notebook": "n.ipynb", "metric": "accuracy"}
    config = validate({"scope": ["*"], "benchmark": benchmark, "proposer": {"kind": "manual"}})
    before = cells.as_text(notebook("", *CELLS).encode()).decode()
    diff = SimpleNamespace(code=[File("n.ipynb", before, before.replace(old, new))])
    assert any(sign.certain for sign in changed_scoring(diff, config)) == is_refused


def test_an_empty_setting_removes_its_key(project):
    project.set(budget__max_iterations=1).patch(a=50).patch(b=50)
    assert overrides_from({"budget": {"max_iterations": ""}}) == {"budget.max_iterations": None}
    Campaign.open(project.folder, quiet=True, settings={"budget.max_iterations": ""}).loop()
    assert project.column("status") == ["keep", "keep"]
