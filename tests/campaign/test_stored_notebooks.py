"""Notebooks that jupytext pairs with a script, or that Git LFS holds."""

import json

import pytest

from autoresearch_nb import InputError
from notebooks import notebook

SCRIPT = '# A note of its own\n\n# %% tags=["parameters"]\nrate = 1\n\n# %%\ncost = 100\n'
FORMATS = "ipynb,py:percent"


def costing(project):
    command = "grep -o 'cost = [0-9]*' train.ipynb | sed 's/cost = /METRIC ms=/'"
    return project.set(scope=["train.ipynb"], benchmark__command=command, budget__max_iterations=1)


def halve(tree, brief):
    path = tree / "train.ipynb"
    path.write_text(path.read_text().replace("cost = 100", "cost = 50"))
    return "Halve the cost"


@pytest.mark.parametrize("by", ["metadata", "config"])
def test_a_paired_script_changes_with_its_notebook(project, by):
    content = json.loads(notebook("rate = 1", "cost = 100"))
    if by == "metadata":
        content["metadata"]["jupytext"] = {"formats": FORMATS}
    else:
        project.commit({"jupytext.toml": f'formats = "{FORMATS}"\n'})
    project.commit({"train.ipynb": json.dumps(content), "train.py": SCRIPT})
    assert costing(project).loop(halve) == ["keep"] and project.finish() == {1: "kept"}
    script = project.git("show", "autoresearch/c-final:train.py")
    assert script == SCRIPT.replace("100", "50").strip()


def test_a_change_is_refused_where_the_paired_script_has_gone_its_own_way(project):
    project.commit(
        {"jupytext.toml": f'formats = "{FORMATS}"\n', "train.py": SCRIPT.replace("100", "7")}
    )
    project.commit({"train.ipynb": notebook("rate = 1", "cost = 100")})
    assert costing(project).loop(halve) == ["rejected"]
    assert "jupytext --sync" in project.column("reason")[0]


def test_a_notebook_in_lfs_is_refused_by_that_name(project):
    project.commit({"train.ipynb": "version https://git-lfs.github.com/spec/v1\noid sha256:0\n"})
    with pytest.raises(InputError, match="Git LFS"):
        costing(project).campaign.plan()
    assert "Git LFS" in project.cli("init", "--notebook", "train.ipynb", "--metric", "cost", code=2)
