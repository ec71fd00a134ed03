"""Several things of equal standing, measured by one run."""

import json
import re

import nbformat
import pytest
from noise_models import gaussian
from scripts import JITTER, play
from suites import fails_gate, kept, share

from autoresearch_nb import InputError


def suite(project, noise="0", **settings):
    lines = "\n".join(f'echo "METRIC {n}_ms=$(({n} * 100 + {noise}))"' for n in "abc")
    chosen = {"benchmark__metric": None, "benchmark__workloads": ["*_ms"]}
    return project.configure("1", lines, **chosen | settings)


@pytest.mark.parametrize("noise", ["0", JITTER])
def test_a_gain_in_one_counts_and_a_loss_in_another_is_refused(project, noise):
    suite(project, noise, benchmark__holdout=True).patch(a=45, b=117, stacks=False).patch(c=96)
    assert project.loop() == ["discard", "keep"]
    assert re.search(r"loses over 2%: b_ms -(16\.[89]|17\.[0-2])%", project.column("reason")[0])
    assert project.finish() == {2: "kept"}
    distill = project.campaign.status()["distill"]
    gains = {row["name"]: round(row["gain_pct"]) for row in distill["workloads"]}
    assert gains == {"a_ms": 0, "b_ms": 0, "c_ms": 4} and round(distill["gain_pct"]) == 1
    assert {row["name"]: row["state"] for row in distill["assurance"]}["workloads"] == "shown"
    for notebook in (project.folder / "iterations").iterdir():
        cells = nbformat.read(notebook, 4).cells
        for said, cell in zip(cells, cells[3:], strict=False):
            if cell.cell_type == "code" and said.source.startswith("## "):
                assert f": {cell.outputs[0].text.split(':')[0]}:" in said.source
                assert said.source.count("\n- ") == 3


def test_reports_and_briefs_show_each_workload_and_secondary_metric(project):
    suite(project, benchmark__secondary={"ms": "lower"})
    briefs = play(project, (50, "Halve a"))
    assert "a_ms (10000), b_ms" in briefs[0] and "Changed: a_ms +50.0%" in briefs[1]
    project.propose_with("echo AUTORESEARCH_COMPLETE").cli("distill", project.folder)
    assert "| a_ms | +50.0% | better |" in (summary := (project.folder / "report.md").read_text())
    assert "| ms (secondary) | +0.0% | no effect |" in summary
    assert "b_ms" in (project.folder / "report.html").read_text()


def test_small_losses_do_not_add_up_past_the_limit(project):
    suite(project, thresholds__max_loss_pct=5).patch(a=80, b=103).patch(a=60, b=106)
    assert project.loop() == ["keep", "discard"] and project.campaign.verify()
    assert "with the changes kept so far" in project.column("reason")[1]


def test_distill_drops_what_takes_a_workload_past_a_lowered_limit(project):
    suite(project, thresholds__max_loss_pct=20).patch(a=50, b=110).patch(c=50).loop()
    assert project.set(thresholds__max_loss_pct=2).finish() == {1: "dropped", 2: "kept"}


def test_a_star_takes_a_tools_whole_suite_and_brackets_are_no_pattern(project):
    rows = [{"name": f"test[{n}]", "stats": {"median": f"<{n}>"}} for n in "ab"]
    document = json.dumps({"benchmarks": rows}).replace('"', r"\"")
    document = document.replace(r"\"<a>\"", "$a").replace(r"\"<b>\"", "$b")
    project.write(
        {"bench.sh": f'. src/a.sh; . src/b.sh; echo seen: 2; echo "{document}"'}, project.folder
    )
    project.set(benchmark__metric=None, benchmark__workloads=["*"]).patch(b=50).loop()
    assert [row["name"] for row in project.column("workloads")[0]] == ["test[a]", "test[b]"]
    assert project.campaign.status()["segments"][0]["unit"] == "ms"
    project.set(benchmark__workloads=["test[a]"]).campaign.plan(new_segment=True)
    assert project.campaign.status()["segments"][1]["baseline"] == 100_000


def test_a_workload_that_vanishes_or_reaches_zero_is_a_crash(project):
    suite(project).patch(a=0, stacks=False).patch(a="50; echo() { :; }")
    assert project.loop() == ["crash", "crash"] and "above 0" in project.column("reason")[0]


def test_workloads_under_frugal_effort(project):
    suite(project, JITTER, benchmark__effort="frugal").patch(a=45, b=117, stacks=False).patch(c=80)
    assert project.loop() == ["discard", "keep"] and project.finish() == {2: "kept"}


def test_a_pattern_that_matches_nothing_names_what_was_printed(project):
    with pytest.raises(InputError, match="`x\\*` matches. It printed: a_ms, b_ms"):
        suite(project, benchmark__workloads=["x*"]).campaign.plan()
    with pytest.raises(InputError, match="take the place of `metric`"):
        project.set(benchmark__metric="ms")


def test_the_error_rate_holds_for_twenty_workloads():
    assert share(kept, gaussian(2), [], 250)[0] <= 0.05
    assert share(fails_gate(2), gaussian(2), [], 30)[0] == 0
    assert share(fails_gate(2), gaussian(2), [-0.05], 40)[0] >= 0.9


def test_a_comparison_says_which_workload_its_verdict_and_its_warning_are_about(project):
    suite(project).commit({"src/a.sh": "a=1\n", "src/b.sh": "b=110\n"})
    said = project.cli("compare", "HEAD~", "HEAD", "--campaign", project.folder)
    assert said.startswith("worse on b_ms: +77.8% in the geometric mean, ")
    assert "The gain of a_ms is over 90%" in said
