"""Whole campaigns on what once led to a wrong verdict or a false figure."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from helpers import needs
from sample import Project

from autoresearch_nb import InputError
from autoresearch_nb.rules.code import code_size

COUNT = 'n=$(($(cat "$AUTORESEARCH_CAMPAIGN/n") + 1)); echo $n > "$AUTORESEARCH_CAMPAIGN/n"'
JITTER = "AUTORESEARCH_SEED % 7 + $$ * 7919 % 11"
BUSY = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done"


def counting(project):
    project.write({"n": "0"}, project.folder)
    return project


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


def test_values_are_measured_and_the_headline_is_of_the_final_tree(project):
    """The machine gets slower after preflight, and distill drops the tip's last change."""
    slow = '[ ! -e "$AUTORESEARCH_CAMPAIGN/slow" ] || a=$((a + 1000))'
    project.configure(f"10 * (a + b + c) + {JITTER}", slow, final_checks=["grep b=100 src/b.sh"])
    project.set(budget__target=2900).patch(a=0).patch(b=0).campaign.plan()
    (project.folder / "slow").touch()
    project.set(thresholds__min_gain_pct=1).finish()
    assert project.column("value") == pytest.approx([12008, 11008], abs=10)
    status = project.campaign.status()
    assert "no ideas left" in status["stop_reason"]
    ends = status["distill"]["base_value"], status["distill"]["final_value"]
    assert ends == pytest.approx((13008, 12008), abs=10)
    assert f"from {ends[0]:.5g} to {ends[1]:.5g}" in repr(project.campaign)
    assert f"{ends[1]:.5g} on the final tree" in project.campaign.show("headline").data


@pytest.mark.parametrize("fault", ["exit 1", "crc=1"])
def test_distill_drops_the_change_whose_rare_fault_the_loop_did_not_see(project, fault):
    rare = (
        f'[ ! -e "$AUTORESEARCH_CAMPAIGN/later" -o $b$((AUTORESEARCH_SEED % 2)) != 500 ] || {fault}'
    )
    script = f"crc=0; {rare}; echo METRIC crc=$crc"
    project.configure(f"10 * (a + b + c) + {JITTER}", script, guards=["crc == base"])
    assert project.patch(a=50).patch(b=50).patch(c=50).loop() == ["keep"] * 3
    (project.folder / "later").touch()
    project.finish()
    assert [project.final(name) for name in "abc"] == ["a=50", "b=100", "c=50"]


def test_a_repair_is_run_on_the_seed_that_crashed(project):
    first = 'S="$AUTORESEARCH_CAMPAIGN/seed"; [ -e "$S" ] || echo $AUTORESEARCH_SEED > "$S"'
    project.configure(
        script=f'[ $a != 50 ] || {{ {first}; ! grep -qx $AUTORESEARCH_SEED "$S" || exit 1; }}'
    )
    project.propose_with("echo a=50 > src/a.sh; echo x=$$ >> src/b.sh", budget__max_iterations=1)
    assert project.loop() == ["crash"] and len(project.records("proposal")) == 4


def frugal(project, metric, script=""):
    return counting(project).configure(metric, f"{COUNT}; {script}", benchmark__effort="frugal")


@pytest.mark.parametrize("lucky", [1, 3, 5, 14, 15])
def test_one_lucky_run_spoils_no_frugal_verdict(project, lucky):
    frugal(project, f"100 * a + n * 7 % 20 - 3000 * (n == {lucky} && a == 100)")
    assert project.patch(b=1, stacks=False).patch(a=95).loop()[1] == "keep"
    assert project.campaign.status()["segments"][0]["baseline"] == pytest.approx(10_010, abs=10)
    assert project.column("gain_pct")[1] == pytest.approx(5, abs=0.3)


def test_a_discard_that_diverges_leaves_the_frugal_noise_as_it_was(project):
    diverge = 'w=0; [ $b = 100 ] || mkdir "$AUTORESEARCH_CAMPAIGN/once" || w=$((n * n * 900))'
    frugal(project, "100 * a + b + n * 7 % 20 + w", diverge)
    assert project.patch(b=0, stacks=False).patch(a=95).loop() == ["discard", "keep"]
    assert project.records("experiment")[1]["trial"]["runs"]["method"]["noise"]["sigma"]["ms"] < 10


def test_the_frugal_noise_follows_the_tip_and_a_keeps_interval_shows_a_gain(project):
    frugal(project, "a * (1000 + n * 7 % 20 * 4)")
    assert project.patch(a=16).patch(a=14).patch(a=12).loop() == ["keep"] * 3
    assert min(project.column("low_pct")) > 0 and max(project.column("high_pct")) <= 100
    assert project.campaign.verify()


@pytest.mark.parametrize(
    ("name", "before", "after", "less"),
    [
        (
            "a.py",
            '# one\n\ndef f():\n    """Say\n\n    more."""\n    g()\n',
            "def f():\n    g()\n",
            0,
        ),
        ("a.py", 'T = """\n# one\n# two\n"""\n', 'T = """\n"""\n', 2),
        ("a.c", "/* one\ntwo\n*/\n#include <a.h>\nint x; // y\n", "int x;\n", 1),
        ("a.rs", "//! one\n/// two\nfn f() {}\n", "fn f() {}\n", 0),
        ("a.php", "<?php\n/**\n * one\n */\nf();\n", "<?php\nf();\n", 0),
        ("a.sql", "-- one\nSELECT 1;\n", "SELECT 1;\n", 0),
        ("README.md", "# One\ntwo\n", "", 0),
        ("LICENSE", "one\ntwo\n", "", 0),
    ],
)
def test_only_code_is_counted_as_code(name, before, after, less):
    assert code_size(name, before.encode()).lines - code_size(name, after.encode()).lines == less


@pytest.mark.parametrize(
    ("after", "status"),
    [
        ("# Copyright\n# A note\nc=100\n", "keep"),
        ("# Copyright\nc=100\nx=1\n", "discard"),
        ("# Copyright\n# A note\nc=100; x=1\n", "discard"),
        ("# A note\nc=100\n", "discard"),
    ],
)
def test_a_simplification_removes_code_and_no_licence(project, after, status):
    project.files["src/c.sh"] = "# Copyright\n# A note\nc=100\nx=1\n"
    project.commit({"src/c.sh": project.files["src/c.sh"]})
    assert project.patch({"src/c.sh": after}).loop() == [status] and project.campaign.verify()


SIZE = "echo METRIC size=$((1000 * (a < 100 ? 119 : 100) * (b < 100 ? 119 : 100) * c / 1000000))"


def test_a_secondary_metric_is_held_from_the_base(project):
    project.configure("a + b", SIZE, benchmark__secondary={"size": "lower"})
    assert project.patch(a=50).patch(b=50).loop() == ["keep", "discard"]
    assert "than on the base" in project.column("reason")[1] and project.finish() == {1: "kept"}
    assert "size gains -19.0%" in project.campaign.show("headline").data


def test_distill_holds_a_secondary_metric_that_the_loop_did_not_watch(project):
    assert project.configure("a + b", SIZE).patch(a=50).patch(b=50).loop() == ["keep"] * 2
    project.set(benchmark__secondary={"size": "lower"})
    assert project.finish() == {1: "kept", 2: "dropped"}


def test_a_new_segment_does_not_bring_back_what_distill_dropped(project):
    assert project.patch(a=99).finish() == {1: "dropped"}
    project.patch(b=50).loop(new_segment=True)
    assert project.finish() == {2: "kept"} and project.final("a") == "a=100"


def test_a_new_segment_starts_from_the_survivors_even_before_finalize(project):
    project.patch(a=99).patch(b=50).loop()
    project.campaign.distill()
    project.campaign.plan(new_segment=True)
    assert project.campaign.status()["segments"][1]["baseline"] == 250
    assert project.git("log", "--format=%s", "main..autoresearch/c", "--") == "Change 2"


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


MAKEFILE = (
    "$(OUT)/values: $(wildcard src/*.sh)\n\tsh -n src/a.sh && mkdir -p $(OUT) && cat $^ > $@\n"
)


@needs("make")
@pytest.mark.parametrize("setup", [None, "touch made"])
def test_a_build_folder_that_the_trees_share_is_refused(project, tmp_path, monkeypatch, setup):
    project.commit({"Makefile": MAKEFILE, ".gitignore": "out\n"})
    project.set(benchmark__command='. "$OUT/values"; echo ms: $a', trees={"build": "make"})
    monkeypatch.setenv("OUT", str(tmp_path / "shared"))
    with pytest.raises(InputError, match="OUT points outside"):
        project.set(trees__setup=setup).patch(a=50).loop()


@needs("make")
@pytest.mark.parametrize("stale", ["setup", "commit"])
def test_a_trees_own_earlier_build_is_not_taken_for_a_shared_one(project, monkeypatch, stale):
    monkeypatch.setenv("OUT", "out")
    project.commit({"Makefile": MAKEFILE})
    project.set(benchmark__command=". out/values; echo ms: $a", trees={"build": "make -B"})
    if stale == "setup":
        project.set(trees__setup="make")
    else:
        project.commit({"out/values": "a=100\nb=100\nc=100\n"})
    assert project.patch(a=50).loop() == ["keep"]


def test_each_tree_gets_its_own_folder_for_a_build_variable(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "shared"))
    build = 'mkdir -p "$CARGO_TARGET_DIR" && cat src/*.sh > "$CARGO_TARGET_DIR/values"'
    project.set(benchmark__command='. "$CARGO_TARGET_DIR/values"; echo ms: $a', trees__build=build)
    assert project.patch(a=50).patch(a=70).loop() == ["keep", "discard"]
    assert project.column("value") == [50, 70] and not (tmp_path / "shared").exists()


@pytest.fixture
def path_without_python(tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    for name in ("git", "sh", "env"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(programs))
    return programs


@pytest.mark.parametrize("where", ["script", "check"])
def test_preflight_warns_of_a_python_that_is_the_tools_own(project, path_without_python, where):
    line = "python -c pass"
    project.configure(script=line) if where == "script" else project.set(checks=[line])
    said = project.cli("plan", project.folder)
    assert f"`python` is not on your PATH, so it means {Path(sys.executable).parent}" in said


def test_preflight_names_the_python_and_a_later_run_notices_another(project, path_without_python):
    (python := path_without_python / "python").symlink_to(Path(sys.executable).resolve())
    said = project.configure(script="python -c pass # or pytest").cli("plan", project.folder)
    assert f"`python` is Python {sys.version.split()[0]}, at {python}." in said
    assert "Warning" not in said
    python.unlink()
    project.campaign.plan()
    assert "In a later run, `python` is" in project.campaign.status()["warnings"][0]


def test_compare_shows_a_loss_and_no_effect_between_refs(tmp_path):
    project = Project(tmp_path / "plain", a=1000)
    project.commit({"src/a.sh": "a=1050\n"})
    command = ["--command", ". src/a.sh; echo t: $((a + AUTORESEARCH_SEED % 9))", "--metric", "t"]
    assert project.cli("compare", "HEAD~", "HEAD", *command).startswith("worse: -5.0%")
    assert project.cli("compare", "HEAD", "HEAD", *command).startswith("no effect")


@pytest.mark.parametrize("at", [20, 50, 70, 90, 110])
def test_one_failure_that_does_not_repeat_costs_distill_no_change(project, at):
    once = f'[ ! -e "$AUTORESEARCH_CAMPAIGN/n" ] || {{ {COUNT}; [ $n != {at} ] || exit 1; }}'
    project.configure(f"10 * (a + b + c) + {JITTER}", once, benchmark__pairing="serial")
    assert project.patch(a=50).patch(b=50).loop() == ["keep", "keep"]
    assert counting(project).finish() == {1: "kept", 2: "kept"}


def test_verify_follows_a_breach_on_the_holdout(project):
    memory = "[ $AUTORESEARCH_SCENARIO$a = holdout50 ] && m=200 || m=100"
    memory += f"; echo METRIC m=$((m + {JITTER}))"
    project.configure(f"10 * (a + b + c) + {JITTER}", memory, guards=["m <= base * 1.1"])
    project.set(benchmark__holdout=True).patch(a=50).patch(b=50)
    assert project.finish() == {1: "dropped", 2: "kept"}


def test_a_count_of_metric_lines_that_varies_on_the_base_rejects_nothing(project):
    extra = f"{COUNT}; [ $((n % 3)) != 0 ] || echo METRIC note=1"
    counting(project).configure(f"10 * (a + b + c) + {JITTER}", extra)
    assert project.patch(a=50).patch(b=50).patch(c=50).loop() == ["keep"] * 3


def test_a_frugal_campaign_goes_on_without_a_guard_that_it_began_with(project):
    frugal(project, "100 * (a + b + c) + n * 7 % 20", "echo size: 1 >&2").set(guards=["size < 2"])
    project.patch(a=50).loop()
    assert project.set(guards=None).patch(b=50).patch(c=50).loop() == ["keep"] * 3


def test_compare_says_when_the_command_does_not_run_the_changed_code(tmp_path):
    project = Project(tmp_path / "plain", a=100)
    project.commit({"src/a.sh": "a=200\n"})
    flags = ["--build", f"cp src/a.sh {tmp_path}", "--metric", "t", "--command"]
    said = project.cli("compare", "HEAD~", "HEAD", *flags, f". {project.root}/src/a.sh; echo t: $a")
    assert "not running this tree's code" in said and "t, where lower is better" in said


def test_preflight_warns_of_a_guard_that_the_base_breaks_now_and_then(project):
    script = f"{COUNT}; echo METRIC errors=$((n == 4))"
    counting(project).configure(script=script, guards=["errors == 0"]).campaign.plan()
    assert "On the base already, in 1 of" in project.campaign.status()["warnings"][0]


def test_the_result_names_what_distill_dropped_and_what_earlier_segments_left(project):
    project.patch(a=99).patch(b=50).finish()
    assert "Change 1  [dropped in distill: Its gain is real" in repr(project.campaign)
    project.patch(c=50).loop(new_segment=True)
    project.finish()
    assert "also holds the changes of earlier segments" in repr(project.campaign)
    assert "also holds the changes of earlier segments" in project.campaign.show("headline").data
