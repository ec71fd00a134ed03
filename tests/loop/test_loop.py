import os
import random
import sys

import nbformat
import pytest
from scripts import BUSY, COUNT, JITTER, counting

from autoresearch_nb import CampaignError
from autoresearch_nb.common.errors import InputError

NOISE = "(AUTORESEARCH_SEED % 50)"


def test_each_change_gets_its_verdict_patch_and_notebook(project, capsys):
    project.patch(a=50).patch(b=150, stacks=False).patch(broken=1, stacks=False).patch(c=99)
    project.patch({"src/b.sh": "b=100\n[ $0 = tests/check.sh ] || exit 3\n"}, stacks=False)
    project.patch({"notes.txt": "x\n"}).patch(b=150, stacks=False)
    project.write({"patches/8.patch": "not a patch", "patches/README": "ignored"}, project.folder)
    project.write({"src/a.sh": "a=1 # uncommitted\n"})
    before = project.checkout_state()
    expected = ["keep", "discard", "checks_failed", "tentative", "crash", *["rejected"] * 3]
    assert project.loop() == expected
    assert project.column("reason")[5:] == [
        "notes.txt is outside the scope.",
        "It repeats the patch of experiment 2.",
        "The patch holds no unified diff. Make it with `git diff` or `git format-patch`.",
    ]
    status = project.campaign.status()
    assert (status["segments"][0]["baseline"], status["segments"][0]["best"]) == (300, 249)
    assert project.git("rev-parse", "autoresearch/c") == status["tip_commit"]
    assert project.column("runs")[:2] == [4, 1] and "uncommitted" in status["warnings"][0]
    assert project.checkout_state() == before and project.git("status", "--short") == "M src/a.sh"
    assert len(list(project.folder.glob("patches-tried/*"))) == 7
    assert len(list(project.folder.glob("iterations/*"))) == 8
    assert project.loop() == expected


@pytest.mark.parametrize(
    "settings",
    [{}, {"metric": f"a + {NOISE}"}, {"metric": f"a + {NOISE} / 9", "benchmark__effort": "frugal"}],
    ids=["exact", "noisy", "frugal"],
)
def test_a_notebook_recomputes_its_comparison(project, capsys, settings):
    project.configure(**settings).patch(a=20).finish()
    recomputed = []
    for path in project.folder.glob("iterations/*.ipynb"):
        notebook = nbformat.read(path, 4)
        nbformat.validate(notebook)
        for cell in [cell for cell in notebook.cells if cell.cell_type == "code"]:
            recomputed.append(path.stem)
            exec(cell.source, {})
            printed = capsys.readouterr().out
            assert printed == cell.outputs[0].text
            if "recompute_status" in cell.source:
                assert printed == "keep: Better by at least the required 2%.\n"
            else:
                assert printed.startswith("better")
                assert printed.split(",")[0] in path.read_text().split("Run this cell")[0]
    assert {"001", "distill-001", "distill-003"} <= set(recomputed)


def test_an_exact_gain_must_repeat(project):
    lucky = 'a=200; mkdir "$AUTORESEARCH_CAMPAIGN/once" 2>/dev/null && a=1; true\n'
    assert project.set(checks=None).patch({"src/a.sh": lucky}).loop() == ["discard"]


def test_a_flaky_base_is_not_blamed_on_the_candidate(project):
    random.seed(1)  # which side runs first, and so which one fails
    count = 'n=$(cat "$AUTORESEARCH_CAMPAIGN/n"); echo $((n + 1)) > "$AUTORESEARCH_CAMPAIGN/n"'
    project.write({"n": "1"}, project.folder)
    project.configure(script=f"{count}; [ $((n % 4)) != 0 ] || exit 1")
    assert project.patch(a=50).patch(b=50).patch(c=50).loop() == ["keep"] * 3


@pytest.mark.parametrize("what", ["check", "benchmark"])
def test_a_base_that_breaks_stops_the_campaign_without_a_verdict(project, what):
    down = '[ ! -e "$AUTORESEARCH_CAMPAIGN/down" ] || exit 1'
    project.set(checks=[down]) if what == "check" else project.configure(script=down)
    project.patch(a=50).campaign.plan()
    (project.folder / "down").touch()
    with pytest.raises(CampaignError, match="no change is blamed"):
        project.loop()
    (project.folder / "down").unlink()
    assert project.loop() == ["keep"]


@pytest.mark.parametrize(
    "save",
    [
        lambda patch: b"\xef\xbb\xbf" + patch.replace(b"\n", b"\r\n"),
        lambda patch: patch.rstrip(),
        lambda patch: patch.replace(b" a/", b" ").replace(b" b/", b" "),
    ],
)
def test_a_patch_applies_as_editors_save_it(project, save):
    path = project.patch(a=50).folder / "patches" / "1.patch"
    path.write_bytes(save(path.read_bytes()))
    assert project.loop() == ["keep"] and project.git("show", "autoresearch/c:src/a.sh") == "a=50"


def test_editing_by_hand_gets_the_same_verdicts(project):
    campaign = project.set(proposer__kind="manual").campaign
    (campaign.tree() / "src/a.sh").write_text("a=150\n")
    assert (campaign.tree() / "src/a.sh").read_text() == "a=150\n"
    assert campaign.try_change("Slower")["status"] == "discard"
    (project.folder / "tree/src/b.sh").write_text("b=10\n")
    assert "keep" in project.cli("try", project.folder, "Faster")
    assert list(campaign.experiments.value) == [350, 210] and "Faster" in campaign._repr_html_()


def test_an_interrupted_try_keeps_newer_edits(project):
    down = '[ ! -e "$AUTORESEARCH_CAMPAIGN/down" ] || exit 1'
    campaign = project.configure(script=down, proposer__kind="manual").campaign
    ((tree := campaign.tree()) / "src/a.sh").write_text("a=50\n")
    (project.folder / "down").touch()
    with pytest.raises(CampaignError):
        campaign.try_change("First")
    (project.folder / "down").unlink()
    (tree / "src/b.sh").write_text("b=50\n")
    assert campaign.try_change("Second")["description"] == "Second"
    assert project.column("value") == [250, 200]


def test_a_patch_is_tried_again_once_the_scope_allows_it(project):
    assert project.set(scope=["src/b.sh"]).patch(a=50).loop() == ["rejected"]
    assert project.set(scope=["src/"]).loop() == project.loop() == ["rejected", "keep"]


def test_a_relative_guard_allows_a_negative_metric_its_margin(project):
    project.configure(script="echo METRIC fit=-$a", guards=["fit <= base * 1.1"])
    assert project.patch(a=95).patch(a=50).loop() == ["tentative", "checks_failed"]


def test_changed_data_does_not_leave_a_stale_base(project):
    project.write({"data": "0"}, project.folder)
    project.configure('a + $(cat "$AUTORESEARCH_CAMPAIGN/data")').patch(a=90).loop()
    project.write({"data": "900"}, project.folder)
    assert project.patch(a=10).loop() == ["keep", "keep"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_duet_reaches_the_verdicts(project):
    """The script prints scripted values, doubled when it shares one CPU, as a clock's would be."""
    cpus = len(os.sched_getaffinity(0))
    shared = f"{BUSY}; k=1; [ $(nproc) = {cpus} ] || k=2"
    project.configure(f"k * (10 * (a + b + c) + {JITTER})", shared, benchmark__pairing="duet")
    project.set(guards=["ms < 4000"]).patch(a=50).patch(b=150, stacks=False)
    assert project.loop() == ["keep", "discard"]
    found = [e["trial"]["verdict"]["comparison"] for e in project.records("experiment")]
    assert [(c["verdict"], c["pairing"]) for c in found] == [("better", "duet"), ("worse", "duet")]
    assert project.column("value") == pytest.approx([2508, 3008], abs=10)
    assert project.campaign.verify()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_slow_first_run_is_not_a_keeps_value(project):
    warm = '"$AUTORESEARCH_CAMPAIGN/warm$a"'
    script = f"{BUSY}; k=0; [ -e {warm} ] || {{ k=900; {BUSY}; {BUSY}; {BUSY}; : > {warm}; }}"
    project.write({"warm100": ""}, project.folder)
    project.configure(f"k + 10 * (a + b + c) + {JITTER}", script, benchmark__pairing="duet")
    assert project.patch(a=50).loop() == ["keep"]
    assert project.column("value") == pytest.approx([2508], abs=10)


def test_a_repair_is_run_on_the_seed_that_crashed(project):
    first = 'S="$AUTORESEARCH_CAMPAIGN/seed"; [ -e "$S" ] || echo $AUTORESEARCH_SEED > "$S"'
    project.configure(
        script=f'[ $a != 50 ] || {{ {first}; ! grep -qx $AUTORESEARCH_SEED "$S" || exit 1; }}'
    )
    project.propose_with("echo a=50 > src/a.sh; echo x=$$ >> src/b.sh", budget__max_iterations=1)
    assert project.loop() == ["crash"] and len(project.records("proposal")) == 4


def test_a_unit_is_the_bases_for_the_whole_segment(project):
    printed = 'if [ $a -lt 1000 ]; then echo "t: ${a}ms"; else echo "t: $((a / 1000))s"; fi'
    project.commit({"src/a.sh": "a=2000\n"})
    project.files["src/a.sh"] = "a=2000\n"
    project.configure(script=printed, benchmark__metric="t").patch(a=900).loop()
    assert project.patch(a=3000, stacks=False).patch(a=450).loop() == ["keep", "discard", "keep"]
    assert project.column("value") == [0.9, 3, 0.45] and "2 s to 0.45 s" in repr(project.campaign)


@pytest.mark.parametrize(
    ("change", "reason"), [({"a": 0}, "did not run BenchmarkSlow"), ({"b": 0}, "ran BenchmarkNew")]
)
def test_both_sides_must_run_the_same_benchmarks(project, change, reason):
    lines = "echo 'BenchmarkGet-2 9 10 ns/op'; [ $a = 0 ] || echo 'BenchmarkSlow-2 9 900 ns/op'"
    lines += "; [ $b != 0 ] || echo 'BenchmarkNew-2 9 1 ns/op'"
    project.configure(script=lines, benchmark__metric="time_ms")
    assert project.patch(**change).loop() == ["crash"] and reason in project.column("reason")[0]


def test_a_count_of_metric_lines_that_varies_on_the_base_rejects_nothing(project):
    extra = f"{COUNT}; [ $((n % 3)) != 0 ] || echo METRIC note=1"
    counting(project).configure(f"10 * (a + b + c) + {JITTER}", extra)
    assert project.patch(a=50).patch(b=50).patch(c=50).loop() == ["keep"] * 3


def test_a_cell_can_run_one_experiment_at_a_time_and_see_its_steps(project):
    seen = []

    def one_experiment(experiment):
        judged = experiment.judge(experiment.propose())
        seen.append((judged.trial.verdict.status, len(project.column("status"))))
        experiment.keep_or_discard(judged)

    project.patch(a=50).patch(b=150).patch(c=50)
    assert project.loop(experiment=one_experiment, at_most=1) == ["keep"]
    assert project.loop(experiment=one_experiment, at_most=1) == ["keep", "discard"]
    assert seen == [("keep", 0), ("discard", 1)]
    with pytest.raises(InputError, match="Experiment 3 was left open"):
        project.loop(experiment=lambda experiment: experiment.propose())
    assert project.loop() == ["keep", "discard", "keep"]
