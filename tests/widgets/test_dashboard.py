import subprocess

from helpers import wait_for
from sample import CLI

from autoresearch_nb.config.folder import Folder
from autoresearch_nb.widgets.dashboard import Dashboard


def look(project):
    """A new dashboard, which refreshes only when it is asked to."""
    dashboard = Dashboard(Folder(project.folder))
    dashboard.paused = True
    return dashboard


def test_a_new_dashboard_gives_the_cause_of_a_failure_or_a_kill(project):
    project.set(checks=["false"]).cli("plan", project.folder, code=2)
    assert look(project).current.text.startswith("Preflight failed. The check `false` fails")
    project.set(checks=['touch "$AUTORESEARCH_CAMPAIGN/begun"; sleep 60'])
    planning = subprocess.Popen([*CLI, "plan", project.folder])
    wait_for((project.folder / "begun").exists)
    assert look(project).current.text.startswith("Running")
    planning.kill()
    planning.wait()
    assert "killed" in look(project).current.text and "killed" in repr(project.campaign)
    project.configure().campaign.plan()
    assert look(project).current == ("Preflight passed.", False)


def test_a_proposer_that_keeps_failing_is_no_finish(project):
    project.propose_with("echo no key >&2; exit 1").finish()
    assert (state := look(project).current).bad and "no key" in state.text


def test_only_a_current_report_is_offered_and_a_dropped_change_is_shown_so(project):
    project.patch(a=99).loop()
    project.campaign.report()
    assert "Open report" in look(project).report.value
    project.finish()
    dashboard = look(project)
    assert not dashboard.report.value
    assert ">dropped<" in dashboard.overview.value and ">tentative<" not in dashboard.overview.value
    dashboard.write_report.click()
    wait_for(lambda: dashboard.refresh() or dashboard.report.value)
    assert "No change survived" in (project.folder / "report.html").read_text()


def test_saving_steering_keeps_what_was_added_to_the_file(project):
    project.write({"steer.md": "Old\nGone"}, project.folder)
    dashboard = look(project)
    dashboard.steer.value = "Old\nTyped"
    project.write({"steer.md": "Old\nGone\nAdded"}, project.folder)
    dashboard._steer()
    assert sorted((project.folder / "steer.md").read_text().split()) == ["Added", "Old", "Typed"]


def test_by_hand_an_unsaved_edit_is_no_experiment_and_a_discard_tells_of_the_reset(project):
    tree = project.set(proposer__kind="manual").campaign.tree()
    dashboard = look(project)
    assert "Open the tree" in dashboard.current.text
    dashboard.change.value = "Slower"
    dashboard.attempt.click()
    assert "holds no edit" in dashboard.message.value
    (tree / "src/a.sh").write_text("a=200\n")
    dashboard.attempt.click()
    dashboard.attempt.click()  # A double click starts one experiment.
    wait_for(lambda: dashboard.refresh() or not dashboard.running)
    assert "The tree was reset" in dashboard.current.text and not dashboard.message.value
    assert project.column("status") == ["discard"]


def test_a_tree_that_was_edited_during_a_try_is_not_said_to_be_reset(project):
    meanwhile = '[ $a = 100 ] || echo b=1 > "$AUTORESEARCH_CAMPAIGN/tree/src/b.sh"'
    tree = project.configure(script=meanwhile, proposer__kind="manual").campaign.tree()
    (tree / "src/a.sh").write_text("a=200\n")
    project.campaign.try_change("Slower")
    assert "still holds it" in (said := look(project).current.text) and "reset" not in said


def test_a_merge_that_was_made_is_no_longer_offered(project, monkeypatch):
    monkeypatch.setattr("autoresearch_nb.widgets.dashboard.MERGE_POLL_S", 0)
    project.patch(a=50).finish()
    assert "git merge" in (dashboard := look(project)).overview.value
    project.git("merge", "autoresearch/c-final")
    dashboard.refresh()
    assert "git merge" not in dashboard.overview.value
