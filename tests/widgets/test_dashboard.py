import subprocess

import pytest
from helpers import wait_for
from sample import CLI
from scripts import play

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


def settled(dashboard):
    wait_for(lambda: dashboard.refresh() or not dashboard.running)
    return dashboard


def is_shown(widget):
    return widget.layout.display != "none"


def test_a_holdout_that_blocks_the_branch_is_named_with_the_ways_on(project):
    flip = '[ "$AUTORESEARCH_SCENARIO" = main ] || a=$((201 - a))'
    project.configure(script=flip, benchmark__holdout=True).patch(a=50).loop()
    project.campaign.accept(1, "I want it")
    project.finish()
    dashboard = look(project)
    for said in (
        dashboard.current.text,
        repr(project.campaign),
        project.campaign.show("headline").data,
    ):
        assert "because the holdout is worse" in said and "--accept-holdout-regression" in said
    assert is_shown(dashboard.anyway) and not is_shown(dashboard.distill)
    dashboard.anyway.click()
    assert settled(dashboard).current.text.startswith("Finished") and project.final("a") == "a=50"


def test_rulings_by_hand_show_everywhere_and_move_the_tree(project):
    campaign = project.set(proposer__kind="manual").campaign
    for name, value in (("a", 50), ("b", 110), ("c", 40)):
        (campaign.tree() / f"src/{name}.sh").write_text(f"{name}={value}\n")
        campaign.try_change(f"Set {name}")
    campaign.drop(3, "Too clever")
    campaign.accept(2, "Clearer")
    assert [(project.folder / f"tree/src/{n}.sh").read_text() for n in "bc"] == [
        "b=110\n",
        "c=100\n",
    ]
    dashboard = look(project)
    assert "3: Dropped by" in dashboard.current.text and "was kept" not in dashboard.current.text
    now = dashboard.history.now
    assert now.values_by_commit()[now.tip] == pytest.approx(260)
    campaign.distill()
    dashboard.refresh()
    views = [dashboard.overview.value, campaign.show("experiments").data, repr(campaign)]
    for view in [*views, (project.folder / "research.md").read_text()]:
        assert "accepted" in view and "dropped" in view and "discard" not in view
        assert "Distill dropped" not in view
    assert project.column("ruling") == [None, "accepted", "dropped"]
    assert "Experiment 2 makes it worse" in campaign.show("headline").data
    offered = []
    for number in (1, 2, 3):
        dashboard.which.value = number
        offered.append((is_shown(dashboard.drop), is_shown(dashboard.accept)))
    assert offered == [(True, True), (True, False), (False, True)]


def test_a_ruling_that_is_refused_leaves_the_campaign_and_the_reason_as_they_were(project):
    project.patch(a=50).patch(b=150).finish()
    dashboard = look(project)
    dashboard.which.value, dashboard.why.value = 2, "My reason"
    dashboard.drop.click()
    assert (
        "nothing to drop" in settled(dashboard).message.value and dashboard.why.value == "My reason"
    )
    assert dashboard.current.text.startswith("Finished") and "early" not in repr(project.campaign)


def test_crashes_after_a_keep_still_finish_and_known_costs_add_up(project):
    crash = "1; [ $0 = tests/check.sh ] || exit 1"
    first = (50, {"description": "Halve", "cost_usd": 0.25})
    play(
        project,
        first,
        *[(f"{n}{crash}", {"description": f"Crash {n}", "tokens": 9}) for n in range(9)],
    )
    project.campaign.distill()
    project.campaign.finalize()
    dashboard = look(project)
    assert project.column("status") == ["keep", "crash", "crash", "crash"]
    assert dashboard.current.text.startswith("Finished") and not dashboard.current.bad
    assert "cost $0.250, and 9 calls of unknown cost" in dashboard.overview.value
