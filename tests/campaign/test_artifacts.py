import json

import pytest
from helpers import needs
from PIL import Image

from autoresearch_nb import InputError

LEAVE = """
cd "$AUTORESEARCH_ARTIFACTS"
echo "training $a on $AUTORESEARCH_SCENARIO" >&2
echo "$a $b" > model
"""


def test_each_experiment_keeps_its_log_and_files_and_the_best_is_the_final_trees(project):
    extra = "ln -s /etc/hostname link; [ $c = 100 ] || exit 3"
    project.configure(script=LEAVE + extra, benchmark__holdout=True)
    project.patch(a=50).patch(b=99).patch(c=1).loop()
    campaign = project.campaign
    assert (campaign.artifacts() / "model").read_text() == "50 99\n"
    assert project.finish() == {1: "kept", 2: "dropped"}
    found = [(campaign.artifacts(n) / "model").read_text() for n in (0, 2, None)]
    assert found == ["100 100\n", "50 99\n", "50 100\n"]
    assert "training 50 on main" in (campaign.artifacts(3) / "benchmark.log").read_text()
    assert sorted(path.name for path in campaign.artifacts().iterdir()) == [
        "benchmark.log",
        "model",
    ]
    assert project.cli("artifacts", project.folder, 1).strip() == str(campaign.artifacts(1))
    with pytest.raises(InputError, match="no experiment 9"):
        campaign.artifacts(9)


def test_the_limit_refuses_what_is_too_large_and_never_drops_the_final_trees(project):
    project.configure(script=LEAVE + "head -c $((b * 4000)) /dev/zero > big")
    project.set(benchmark__artifacts_mb=1).patch(a=50).patch(a=20).patch(b=900, stacks=False)
    assert project.patch(c=200, stacks=False).finish() == {1: "kept", 2: "kept"}
    assert project.column("status") == ["keep", "keep", "discard", "discard"]
    warning = "Experiment 3: The artifacts were not kept: 3.4 MB are over"
    assert any(said.startswith(warning) for said in project.campaign.status()["warnings"])
    files = [path for path in (project.folder / "artifacts-kept").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 2**20
    assert (project.campaign.artifacts() / "big").exists()
    assert "removed" in (project.campaign.artifacts(4) / "not-kept.txt").read_text()


def test_images_and_curves_are_shown_base_beside_candidate(project):
    Image.new("RGB", (30, 20), "red").save(project.folder / "plot.png")
    curve = 'printf "epoch,\\$loss^,note\\n1,$a,x\\n2,,y\\n3,1,z\\n" > curve.csv'
    files = f'{curve}; cp "$AUTORESEARCH_CAMPAIGN/plot.png" "<b>.png"; echo no > broken.png'
    project.configure(script=LEAVE + files).patch(a=50).finish()
    cells = json.loads((project.folder / "iterations/001.ipynb").read_text())["cells"]
    assert [len(cell["attachments"]) for cell in cells[-2:]] == [2, 1]
    page = project.campaign.show("chart").data
    assert "curve.csv" in page and "&lt;b&gt;.png" in page and "broken.png" not in page


@needs("bwrap")
def test_a_sealed_run_cannot_read_what_another_left(project):
    look = 'find "$AUTORESEARCH_CAMPAIGN" .. -name model | grep . && exit 1'
    project.configure(script=f"{look}\n{LEAVE}", sandbox={"mode": "required"})
    assert project.patch(a=50).finish() == {1: "kept"}
