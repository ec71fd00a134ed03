"""The user's last word."""

import time
from types import SimpleNamespace

import pytest

from autoresearch_nb import InputError
from autoresearch_nb.campaign import journal


def test_a_dropped_change_leaves_the_final_branch_which_is_measured_again(project):
    project.git("config", "user.name", "Test")
    project.patch(a=50).patch(b=50).finish()
    project.cli("drop", project.folder, 1, "--why", "Too <b>clever</b>")
    assert (project.final("a"), project.final("b")) == ("a=100", "b=50")
    assert project.campaign.status()["distill"]["final_value"] == 250 and project.campaign.verify()
    page = (project.folder / "report.html").read_text()
    assert "Dropped by the user (Test): Too &lt;b&gt;clever" in page


def test_after_the_last_change_is_dropped_no_merge_is_offered(project):
    project.patch(a=50).finish()
    said = project.cli("drop", project.folder, 1) + project.cli("status", project.folder)
    assert "git merge" not in said + (project.folder / "report.html").read_text()
    assert not project.git("branch", "--list", "*-final")


def test_an_accepted_change_outlives_distill_and_its_cost_is_told(project):
    project.patch(a=50).patch(b=110).finish()
    project.cli("accept", project.folder, 2, "--why", "It reads better")
    distill = project.campaign.status()["distill"]
    assert project.final("b") == "b=110" and distill["final_value"] == 260
    assert "Accepted by the user: It reads better." in distill["changes"][1]["reason"]
    assert "It reads better" in (project.folder / "report.md").read_text()
    steps = (project.folder / "iterations").glob("distill-*.ipynb")
    assert any("Experiment 2 stays" in notebook.read_text() for notebook in steps)
    assert project.campaign.verify()


def test_what_distill_dropped_can_be_accepted(project):
    assert project.patch(a=50).patch(b=99).finish() == {1: "kept", 2: "dropped"}
    project.campaign.accept(2, "Every bit counts")
    assert project.finish() == {1: "kept", 2: "kept"} and project.final("b") == "b=99"


def test_the_loop_goes_on_from_the_users_tip(project):
    project.patch(a=50).patch(b=50).loop()
    project.campaign.drop(1)
    assert project.patch(c=50).loop() == ["keep"] * 3 and project.column("value")[2] == 200
    project.campaign.accept(1, "After all")
    assert project.finish() == {1: "kept", 2: "kept", 3: "kept"}
    assert project.campaign.status()["distill"]["final_value"] == 150


def test_the_user_cannot_accept_a_fault_or_drop_what_is_not_there(project):
    project.patch(a=80).patch(a=60).patch(b="1; broken=1", stacks=False).patch(c=150).loop()
    campaign, ledger = project.campaign, (project.folder / "ledger.jsonl").read_bytes()
    refusals = {
        "Only a change that passed the checks": lambda: campaign.accept(3, "Please"),
        "Say why": lambda: campaign.accept(4, " "),
        "nothing to drop": lambda: campaign.drop(4),
        "from under experiment 2": lambda: campaign.drop(1),
        "no experiment 9": lambda: campaign.drop(9),
    }
    for message, attempt in refusals.items():
        with pytest.raises(InputError, match=message):
            attempt()
    assert (project.folder / "ledger.jsonl").read_bytes() == ledger


def test_a_line_that_has_moved_is_not_said_to_be_dropped(project):
    project.commit({"src/list.txt": "start\nend\n"})
    project.files["src/list.txt"] = "start\nend\n"
    for word in ("one", "two", "three"):
        project.patch({"src/list.txt": f"start\n{word}\nend\n"}, stacks=False)
    project.loop()
    campaign = project.campaign
    for number in (1, 2, 3):
        campaign.accept(number, "Wanted")
    campaign.drop(2)
    campaign.accept(2, "After all")
    with pytest.raises(InputError, match="cannot be taken out"):
        campaign.drop(3)
    assert project.records("ruling")[-1]["accepted"]
    assert "three" in project.git("show", "autoresearch/c:src/list.txt")


def test_the_time_before_a_ruling_is_no_work(project, monkeypatch):
    project.patch(a=50).patch(b=110).loop()
    monkeypatch.setattr(journal, "time", SimpleNamespace(time=lambda: time.time() + 8 * 3600))
    project.campaign.accept(2, "Next morning")
    assert round(project.records("ruling")[0]["idle_s"] / 3600) == 8


def test_an_accepted_change_is_not_called_dropped_on_the_way(project):
    project.configure(benchmark__holdout=True).patch(b=101).finish()
    said = project.cli("accept", project.folder, 1, "--why", "Clearer")
    assert "dropped" not in said and "far less than the main" not in said
    assert "0 kept, 1 accepted" in project.cli("status", project.folder)
