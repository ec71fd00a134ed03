"""What earlier releases stored opens whole, verifies and resumes."""

import shutil
import subprocess

import nbformat
import pytest
from helpers import DATA, needs
from sample import Project

from autoresearch_nb import Campaign, CampaignError
from autoresearch_nb.knowledge import store

STORED = {
    "version-1/noisy": [1, 2, 3, 4],
    "version-1/frugal": [1, 3],
    "version-2/ruled": [1, 4],
    "version-2/frugal": [1, 3],
}


def unpacked(name, place):
    project = Project(place, e=100)
    with (DATA / name / "repository.fast-export").open() as history:
        command = ["git", "fast-import", "--quiet", "--force"]
        subprocess.run(command, cwd=project.root, stdin=history, check=True)
    project.git("reset", "-q", "--hard")
    shutil.copytree(DATA / name / "campaign", project.folder)
    return project


def test_a_campaign_without_its_repository_and_the_memory_open_whole(tmp_path):
    shutil.copytree(DATA / "version-1" / "campaign", tmp_path / "old")
    campaign = Campaign.open(tmp_path / "old")
    assert list(campaign.experiments.status) == ["keep", "discard", "checks_failed", "keep"]
    assert campaign.status()["distill"]["final_branch"] == "autoresearch/c-final"
    assert "their patches match by hash" in campaign.verify()
    store.store_path().parent.mkdir(parents=True)
    shutil.copy(DATA / "version-1" / "memory.sqlite", store.store_path())
    assert [memo.new_best for memo in store.load(None)] == [1, 0, 0, 1]


@pytest.mark.parametrize(("name", "survivors"), STORED.items())
def test_a_stored_campaign_opens_verifies_and_resumes(tmp_path, name, survivors):
    project = unpacked(name, tmp_path / "p")
    before, status = (project.folder / "ledger.jsonl").read_bytes(), project.campaign.status()
    assert [c["number"] for c in status["distill"]["changes"] if c["stays"]] == survivors
    assert status["distill"]["base_value"] == pytest.approx(50_000, abs=200)
    verified = project.campaign.verify()
    assert "0 verdicts recomputed" in verified and "of an earlier release's rules" in verified
    assert "not in this repository" not in verified
    assert project.campaign.finalize() == "autoresearch/c-final"  # with no new distill

    project.patch(e=50).finish()
    assert project.column("status")[-1] == "keep" and project.final("e") == "e=50"
    assert " 0 verdicts recomputed" not in project.campaign.verify()
    after = (project.folder / "ledger.jsonl").read_bytes()
    assert after.startswith(before) and after[len(before) :].startswith(b'{"version":3,')


def test_an_edited_patch_of_an_earlier_release_fails_verify(tmp_path):
    project = unpacked("version-2/ruled", tmp_path / "p")
    patch = next((project.folder / "patches-tried").glob("001-*"))
    patch.write_text(patch.read_text().replace("a=50", "a=51"))
    with pytest.raises(CampaignError, match="experiment 1.*was edited"):
        project.campaign.verify()


@needs("bwrap")
def test_a_segment_that_began_unsealed_goes_on_so_and_the_next_is_sealed(tmp_path):
    project = unpacked("version-2/ruled", tmp_path / "p")
    project.patch(e=50).finish()
    assert not project.records("experiment")[-1]["trial"].get("sealed")
    project.set(benchmark__direction="lower").patch(e=20).loop(new_segment=True)
    assert project.records("experiment")[-1]["trial"]["sealed"]


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        ("version-1/noisy/001", False),
        ("version-1/frugal/001", True),
        ("version-2/ruled/001", True),
        ("version-2/ruled/distill-002", False),
        ("version-2/frugal/001", True),
    ],
)
def test_a_stored_notebook_runs_and_says_if_its_rules_have_changed(capsys, name, changed):
    cells = [c for c in nbformat.read(DATA / f"{name}.ipynb", 4).cells if c.cell_type == "code"]
    for cell in cells:
        exec(cell.source, {})
    printed = capsys.readouterr().out
    assert ("The rules have changed" in printed) == changed
    if name != "version-1/frugal/001":
        assert all(cell.outputs[0].text in printed for cell in cells)
