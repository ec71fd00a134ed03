import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from scripts import COUNT, RANDOM, counting

from autoresearch_nb import InputError


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"checks": ["echo why; false"]}, "(?s)fails on the base.*why"),
        ({"benchmark__command": "echo hello"}, "printed no metric `ms`"),
        ({"benchmark__command": "sleep 60", "benchmark__timeout_s": 0.2}, "timed out"),
        ({"benchmark__command": "echo METRIC ms=1"}, "not running this tree's code"),
        ({"guards": ["size < 3"]}, "no metric `size`"),
        ({"scope": ["tests/"]}, "tests are protected"),
        ({"trees__link": ["data"]}, "trees.link"),
        ({"trees__setup": "false"}, "trees.setup"),
        ({"trees__build": "false"}, "The build exited"),
        ({"base": "nowhere"}, "not a commit"),
        ({"script": "echo METRIC n=$$", "benchmark__counter": "n"}, "same code and seed"),
        (
            {"script": "[ $AUTORESEARCH_SCENARIO = main ] || exit 1", "benchmark__holdout": True},
            "exited with 1",
        ),
    ],
)
def test_preflight_refuses(project, settings, message):
    with pytest.raises(InputError, match=message):
        project.configure(**settings).campaign.plan()
    assert not project.git("branch", "--list", "autoresearch/*")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"checks": ["true"]}, "does not test them"),
        ({"metric": f"a + {RANDOM} * 9"}, "Noise is"),
        ({"metric": f"a * 100000 + {RANDOM} % 7"}, "meant to be exact"),
        ({"script": "case $PWD in */one) a=110;; esac", "benchmark__pairing": "serial"}, "Bias"),
        ({"script": "echo x >> out.txt"}, "writes into its tree"),
        ({"scope": ["new/"]}, "matches no file"),
        ({"benchmark__effort": "frugal"}, "lucky seed"),
        ({"script": "echo METRIC query_ms=3"}, "Queries take only 1%"),
    ],
)
def test_preflight_warns(project, settings, message):
    project.configure(**settings).campaign.plan()
    assert message in " ".join(project.campaign.status()["warnings"])


@pytest.mark.parametrize("begun", [False, True])
def test_preflight_is_repeated_when_its_settings_change(project, begun):
    project.patch(a=50).loop() if begun else project.campaign.plan()
    for wrong, said in [
        ({"checks": ["false"]}, "fails on the base"),
        ({"guards": ["n < 1"]}, "`n`"),
    ]:
        with pytest.raises(InputError, match=said):
            project.configure(**wrong).campaign.plan()
    project.configure(guards=None, checks=["true"]).campaign.plan()
    assert "still passed" in project.campaign.status()["warnings"][0]
    project.configure().campaign.plan()
    assert project.campaign.status()["warnings"] == [] and project.campaign.verify()
    assert len(project.campaign.status()["segments"]) == 1


def test_with_no_experiment_a_changed_benchmark_needs_no_new_segment(project):
    project.campaign.plan()
    assert project.configure("a + b").patch(a=50).finish() == {1: "kept"}
    assert [s["baseline"] for s in project.campaign.status()["segments"]] == [200]


def test_a_changed_benchmark_needs_a_new_segment(project):
    project.patch(a=50).loop()
    project.configure(metric="2 * a + b").patch(b=50)
    with pytest.raises(InputError, match="bench.sh.*--new-segment"):
        project.loop()
    project.loop(new_segment=True)
    segments = project.campaign.status()["segments"]
    assert [(s["baseline"], s["best"]) for s in segments] == [(300, 250), (200, 150)]
    assert project.finish() == {2: "kept"} and project.final("a") == "a=50"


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


def test_preflight_warns_of_a_guard_that_the_base_breaks_now_and_then(project):
    script = f"{COUNT}; echo METRIC errors=$((n == 4))"
    counting(project).configure(script=script, guards=["errors == 0"]).campaign.plan()
    assert "On the base already, in 1 of" in project.campaign.status()["warnings"][0]


@pytest.mark.parametrize("key", ["benchmark__command", "checks"])
def test_a_missing_binary_is_blamed_on_the_build(project, key):
    project.set(**{key: ["./build/app --test"] if key == "checks" else "./build/app"})
    with pytest.raises(InputError, match=r"\./build/app is not\. Set trees\.build"):
        project.campaign.plan()


def test_init_takes_the_build_the_setup_final_checks_and_workloads(project):
    flags = ["--build", "make", "--setup", "npm ci", "--final-check", "make all", "--workload", "*"]
    project.cli("init", "--name", "n", "--scope", "src/", "--command", "./app", *flags)
    written = tomllib.loads((project.root / "autoresearch/n/campaign.toml").read_text())
    assert written["trees"] == {"setup": "npm ci", "build": "make"} and "thresholds" not in written
    assert (written["final_checks"], written["benchmark"]["workloads"]) == (["make all"], ["*"])


def test_a_noise_that_no_gain_could_beat_is_said_plainly(project):
    counting(project).configure("1 + n * 337 % 900", COUNT, benchmark__effort="frugal")
    said = project.set(benchmark__canary=False).cli("plan", project.folder)
    assert "likely to find nothing" in said and "e+0" not in said
