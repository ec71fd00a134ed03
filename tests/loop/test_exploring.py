"""Frugal effort on a score: one run an idea, and hopeless runs ended early."""

import json
from statistics import fmean

import night
import pytest
from costly import LOSS, logged_runs, training
from hypothesis import given
from hypothesis import strategies as st
from scripts import COUNT, play

from autoresearch_nb.bench.run.supervisor.progress import Progress
from autoresearch_nb.campaign.tip_runs import MISSES_UNTIL_RUN_AGAIN, TipRuns
from autoresearch_nb.config.folder import Folder
from autoresearch_nb.core.stats.runs import Method, Pairs, Runs
from autoresearch_nb.ledger.history import History
from autoresearch_nb.report.overview import live_curves_html

# A run with b = 99 starts far behind. The first runs of the two bad starts wait to be ended.
CURVE = f"""wait=0
case $a,$b,$c in 120,*|100,99,100) mkdir "$AUTORESEARCH_CAMPAIGN/ran$a" && wait=30;; esac
for share in 0.2 0.4 0.7; do
  echo "PROGRESS $share loss=$(({LOSS} + 500 + 5000 * (b == 99))) step=1"
  [ $share != 0.4 ] || sleep $wait
done; echo "steps: $((9 * a))"; echo done >> "$AUTORESEARCH_CAMPAIGN/ends"
"""


def test_a_diverged_run_costs_no_run_of_the_base_until_it_happens_twice(project):
    training(project, "[ $a -le 100 ] || { echo METRIC loss=nan; exit; }").campaign.plan()
    before = len(logged_runs(project))
    assert project.patch(a=101, stacks=False).patch(a=102, stacks=False).loop() == ["crash"] * 2
    assert [a for a, *_ in logged_runs(project)[before:]] == ["101", "102", "100"]


def test_a_fluke_is_not_kept_and_a_change_that_does_nothing_is_not_either(project):
    training(project, COUNT, f"{LOSS} - 9000 * (n == 7)").campaign.plan()
    (project.folder / "n").write_text("6")
    project.patch({"src/d.sh": "d=1\n"}, stacks=False).patch({"src/e.sh": "e=1\n"}, stacks=False)
    assert project.patch(a=99).loop() == ["discard", "discard", "keep"]


def test_changes_that_only_luck_kept_get_no_branch(project):
    training(project, COUNT, f"{LOSS} - 100 * (n == 7)").campaign.plan()
    (project.folder / "n").write_text("6")
    assert project.patch({"src/d.sh": "d=1\n"}).finish() == {1: "dropped"}
    assert project.column("status") != ["discard"]


def test_a_hopeless_run_is_ended_and_a_slow_starter_has_two_ways_through(project):
    slow, declared = {"b": 99}, json.dumps({"description": "Slow", "slow_start": True})
    training(project, CURVE, budget__max_runs=100, benchmark__direction="lower")
    briefs = play(
        project, (120, "Worse"), (slow, "Slow"), (slow, "Again"), ({"c": 99, "b": 99}, declared)
    )
    assert project.column("ended_at") == [0.4, 0.4, None, None]
    assert project.column("status") == ["discard", "discard", "keep", "keep"]
    assert "Ended at 40% of its run" in project.column("reason")[0]
    assert (project.folder / "ends").read_text().count("done") < len(logged_runs(project))
    assert project.campaign.status()["runs"] % 1 == pytest.approx(0.8)
    assert "- Experiment 1: " in briefs[1] and " at 40%" in briefs[1] and "slow_start" in briefs[1]
    assert "steps 900" in briefs[3]
    assert History.read(project.folder / "ledger.jsonl").experiments[0].undecided  # no dead end
    project.campaign.verify()


def test_the_dashboard_draws_a_running_curve(project):
    seen = 'cat "$AUTORESEARCH_CAMPAIGN"/.state/curves/* > "$AUTORESEARCH_CAMPAIGN/seen"'
    waits = f'[ $a = 100 ] || until {seen} && grep -q 0.7 "$AUTORESEARCH_CAMPAIGN/seen"; do :; done'
    training(project, f"{CURVE}\n{waits}").patch(a=99).loop()
    folder, history = Folder(project.folder), History.read(project.folder / "ledger.jsonl")
    assert not live_curves_html(folder, history.now)
    (running,) = history.now.experiments
    history.now.pending[1] = running
    (project.folder / "seen").rename(folder.curves / running.commit)
    assert "<img" in live_curves_html(folder, history.now)


def following(*values, sign=1):
    level = [(share / 10, 100) for share in range(11)]
    progress = Progress("loss", sign, level, [(share, 1) for share, _ in level])
    for share, value in enumerate(values, 1):
        progress.add(share / 10, value)
    return progress.ended_at


def test_a_run_is_ended_only_if_it_is_behind_and_not_catching_up():
    assert following(*[105] * 9) == 0.3 and following(*[95] * 9, sign=-1) == 0.3
    assert following(*[100.5] * 9) is None and following(*[95] * 9) is None
    assert following(130, 120, 112, 107, 104, 102, 101) is None
    assert following(130, 120, 112, 111, 111, 111) == 0.6
    assert following(100, float("nan")) == 0.2 and following(float("nan"), 100) == 0.1


@given(st.lists(st.integers(0, 120)))
def test_progress_lines_are_read_however_the_output_is_cut(cuts):
    output = b"x\rPROGRESS 25% val_loss=9 loss=1.5\r\nloss=7\n"
    output += b"PROGRESS .5 loss: 1e-1, step=3\nPROGRESS 2 loss=1\n"
    progress, edges = Progress("loss"), [0, *sorted(cuts), len(output)]
    for start, end in zip(edges, edges[1:], strict=False):
        progress.read(False, output[start:end])
    assert progress.curve == [(0.25, 1.5), (0.5, 0.1)]


def test_a_tip_that_only_its_lucky_run_tells_of_is_run_again_after_many_misses():
    def runs(base, candidate, seed=7):
        solo = Pairs.of([seed], [({"loss": base}, {"loss": candidate})])
        return Runs(method=Method(), solo=solo, pairs=Pairs(), made=1)

    known = TipRuns("base")
    known.move("tip", runs(10, 5))
    for _ in range(MISSES_UNTIL_RUN_AGAIN):
        assert known.reference("loss") == (7, {"loss": 5})
        known.add("tip", runs(5, 9))
    assert known.reference("loss") is None
    known.add("tip", runs(9, 9.5, seed=8))
    assert known.reference("loss") == (8, {"loss": 9})


def test_a_simulated_night_with_progress_beats_the_plain_loop():
    ours, plain = (
        [loop(seed, 0.2, night.THIRDS, 0) for seed in range(8)]
        for loop in (night.ours, night.plain)
    )
    assert fmean(each.gain for each in ours) > 1.1 * fmean(each.gain for each in plain)
    assert abs(fmean(each.headline - each.gain for each in ours)) < 0.3


def test_progress_lines_that_cannot_be_read_are_named_and_give_no_result(project):
    training(project, "trap 'echo PROGRESS 20 loss=1' EXIT").campaign.plan()
    status = project.campaign.status()
    assert any("`PROGRESS 0.33 loss=1.21`" in warning for warning in status["warnings"])
    assert status["segments"][0]["baseline"] >= 30_000


def test_seeds_that_differ_widely_hide_no_gain_under_one_seed(project):
    training(project, loss="100 * a + AUTORESEARCH_SEED % 10000", budget__max_runs=14)
    assert project.patch(a=95).finish() == {1: "unresolved"}
    assert project.campaign.status()["distill"]["final_branch"]
