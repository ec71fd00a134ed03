"""A notebook as the experiment, and as a file in scope."""

import json
import os
import subprocess
import sys

import pytest
from helpers import needs
from sample import Project

from autoresearch_nb import InputError
from autoresearch_nb.common import cells
from autoresearch_nb.jupyter import experiment
from autoresearch_nb.setup.demo import create_example
from notebooks import notebook, sources

PARAMETERS = 'seed = 0\nscenario = "main"\nrate = 9'
BETWEEN = "one = 1\ntwo = 2\nthree = 3"
SCORE = 'print(f"loss: {rate + extra}")\nprint("on", scenario, seed > 0)'
CELLS = [PARAMETERS, BETWEEN, "extra = 9", SCORE]


@pytest.fixture(autouse=True)
def python_with_a_kernel(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")


def edit(project, *turns):
    """Each turn replaces text, and saves the notebook as if it had been run elsewhere."""
    turns = list(turns)

    def propose(tree, brief):
        content = (tree / "train.ipynb").read_bytes()
        assert not cells.has_outputs(content)
        if not turns:
            return None
        old, new = turns.pop(0)
        edited = [source.replace(old, new) for source in sources(content)]
        (tree / "train.ipynb").write_text(notebook(*edited, outputs=True, indent=2) if old else new)
        return f"Use {new}"

    return project.loop(propose)


def as_a_file(project, outputs):
    """The benchmark reads the notebook's numbers, which is quicker than a kernel."""
    project.commit({"train.ipynb": notebook(*CELLS, outputs=outputs)})
    script = """eval $(grep -oE '(rate|extra) = [0-9]+' train.ipynb | tr -d ' ')"""
    return project.configure("100 * rate + extra", script + "; : ${rate:?}", scope=["*.ipynb"])


def final(project):
    return project.git("show", "autoresearch/c-final:train.ipynb").encode()


@pytest.mark.parametrize("outputs", [True, False])
def test_only_cells_count_and_the_final_branch_has_no_stale_output(project, outputs):
    turns = [("rate", "rate"), ("extra = 9", "extra = 8"), ("rate = 9", "rate = 1"), ("", "{")]
    statuses = edit(as_a_file(project, outputs).set(thresholds__min_gain_pct=5), *turns)
    assert statuses == ["rejected", "tentative", "keep", "rejected"]
    assert "not the JSON of a notebook" in project.column("reason")[3]
    (patch,) = (project.folder / "patches-tried").glob("002-*")
    assert len(text := patch.read_text()) < 700 and "\n-extra = 9\n+extra = 8\n" in text
    assert project.records("experiment")[1]["change"]["added"] == 1
    assert project.finish(split=True) == {2: "dropped", 3: "kept"}
    assert sources(final(project)) == [PARAMETERS.replace("9", "1"), *CELLS[1:]]
    assert cells.has_outputs(final(project)) == outputs == (b"loss: 10" in final(project))
    assert b"stale" not in final(project) and b"papermill" not in final(project)
    assert project.git("rev-list", "--count", "main..autoresearch/c-final", "--") == "1"


def test_a_notebook_that_cannot_be_executed_loses_its_outputs_with_a_warning(project):
    edit(as_a_file(project, True), ("rate = 9", "rate = 1; 1 / 0"))
    project.finish()
    assert not cells.has_outputs(final(project))
    assert "cell 1 of train.ipynb: ZeroDivision" in project.campaign.status()["warnings"][0]


def test_a_rebase_carries_a_change_over_a_notebook_that_was_run_again(project):
    edit(as_a_file(project, False), ("rate = 9", "rate = 1"))
    project.finish()
    project.commit({"train.ipynb": notebook(*CELLS, "later = 1", indent=None)})
    project.campaign.rebase()
    assert project.finish() == {2: "kept"} and sources(final(project))[-1] == "later = 1"


@needs("bwrap")
def test_init_runs_it_sealed_with_the_seed_and_a_failure_gives_the_cell(tmp_path):
    project = Project(tmp_path / "p")
    project.commit({"train.ipynb": notebook(*CELLS, outputs=True)})
    project.cli("init", "--name", "c", "--notebook", "train.ipynb", "--metric", "loss", "--frugal")
    statuses = edit(project, ("rate = 9", "rate = 1"), *[("extra = 9", "extra = nine")] * 2)
    assert statuses == ["keep", "crash"] and project.column("value")[0] == 10
    assert "failed in cell 3 of train.ipynb: NameError" in project.column("reason")[1]
    assert project.records("experiment")[0]["trial"]["sealed"]
    assert "on main True" in (project.campaign.artifacts() / "benchmark.log").read_text()


def test_it_runs_on_the_projects_python(tmp_path, monkeypatch):
    (python := tmp_path / "python").write_text("#!/bin/sh\nexit 1\n")
    python.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert experiment._kernel_of(json.loads(notebook("")))[0] == str(python)
    other = {"metadata": {"kernelspec": {"name": "absent", "language": "R"}}}
    with pytest.raises(SystemExit, match="kernel absent is not installed"):
        experiment._kernel_of(other)


def test_mistakes_in_naming_it_are_refused(project):
    assert "new.ipynb" in project.cli("init", "--notebook", "new.ipynb", "--metric", "ms", code=2)
    with pytest.raises(InputError, match="takes the place of `command`"):
        project.set(benchmark__notebook="new.ipynb")


def test_the_examples_patches_apply_and_its_outputs_match_its_code(tmp_path):
    create_example("notebook", root := tmp_path / "demo")
    committed = json.loads((root / "train.ipynb").read_text())["cells"]
    experiment_line = [sys.executable, "-m", experiment.__name__, "train.ipynb", "fresh.ipynb"]
    said = subprocess.check_output(experiment_line, cwd=root, text=True)
    assert "".join(committed[-1]["outputs"][0]["text"]) in said
    (root / "train.ipynb").write_bytes(cells.as_text((root / "train.ipynb").read_bytes()))
    for name in ("01-smooth", "03-neighbours"):
        subprocess.check_call(
            ["git", "apply", f"autoresearch/notebook/patches/{name}.patch"], cwd=root
        )
