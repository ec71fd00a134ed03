"""`a` is the accuracy, and `b` the cost."""

import json

import pytest
from scripts import JITTER, play

from autoresearch_nb import InputError

OBJECTIVES = {"accuracy": "higher", "cost_usd": "lower"}


def with_objectives(project, accuracy="a", **settings):
    script = f'echo "METRIC accuracy=$(({accuracy}))"; echo "METRIC cost_usd=${{b}}e-4"'
    return project.configure(
        script=script, benchmark__metric=None, benchmark__objectives=OBJECTIVES, **settings
    )


def test_a_gain_in_one_at_no_loss_is_kept_and_a_trade_off_can_be_accepted(project):
    with_objectives(project)
    turns = [{"b": 50}, {"a": 120, "b": 200}, {"a": 99, "b": 10}, {"a": 90}, {"a": 105}]
    briefs = play(project, *((turn, f"Try {turn}") for turn in turns))
    assert project.column("status") == ["keep", "discard", "discard", "discard", "keep"]
    assert ["trade-off" in reason for reason in project.column("reason")] == [0, 1, 1, 0, 0]
    assert "accuracy (higher is better), cost_usd (lower is better)" in briefs[0]
    assert "accuracy 120 (tip 100), cost_usd 0.02 (tip 0.005)" in project.cli(
        "status", project.folder
    )
    assert project.finish() == {1: "kept", 5: "kept"}
    gain = project.campaign.status()["distill"]["assurance"][0]
    assert gain["state"] == "shown" and "accuracy +5.0%, cost_usd +50.0%" in gain["detail"]
    front = project.campaign.show("chart").data.partition("Trade-offs")[2].partition("</table>")[0]
    assert ["&#39;a&#39;: 90" in front, "&#39;a&#39;: 120" in front, "(the tip)" in front] == [
        0,
        1,
        1,
    ]

    project.campaign.accept(2, "Accuracy matters most")
    project.campaign.distill()
    project.campaign.finalize()
    assert (project.final("a"), project.final("b")) == ("a=120", "b=200")
    assert project.campaign.status()["distill"]["assurance"][0]["state"] == "doubt"
    project.campaign.verify()
    project.campaign.report()


def test_a_noisy_objective_need_not_be_shown_equal(project):
    with_objectives(
        project, f"1000 * a + ({JITTER}) / 9 - 1 + (b == 50)", benchmark__pairing="serial"
    )
    assert project.patch(a=90, b=40, stacks=False).patch(b=50).loop() == ["discard", "keep"]
    cells = json.loads((project.folder / "iterations/001.ipynb").read_text())["cells"]
    assert next(c["outputs"][0]["text"] for c in cells if c.get("outputs")).startswith(
        "worse on acc"
    )


def test_examples_belong_to_the_first_objective(project):
    scores = '$(seq 60 | awk -v a=$a \'{ printf "%s%d", (NR > 1 ? "," : ""), NR <= a - 70 }\')'
    script = f'echo "{{\\"examples\\": [{scores}], \\"cost_usd\\": $b}}"'
    project.configure(script=script, benchmark__metric=None, benchmark__objectives=OBJECTIVES)
    assert project.patch(a=102, stacks=False).patch(a=112).loop() == ["discard", "keep"]


def test_a_discard_for_a_secondary_metric_shows_its_score(project):
    project.configure("a", 'echo "METRIC size=$b"', benchmark__secondary={"size": "lower"})
    assert project.patch(a=10, b=200).loop() == ["discard"]
    assert "ms 10 (tip 100), size 200 (tip 100)" in project.cli("status", project.folder)


def test_objectives_take_the_metrics_place(project):
    with pytest.raises(InputError, match="take the place of `metric`"):
        project.set(benchmark__objectives=OBJECTIVES).campaign.plan()
