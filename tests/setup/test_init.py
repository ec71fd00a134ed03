"""`init` on small real projects, and what its benchmarks then let through."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from helpers import needs
from sample import Project

from autoresearch_nb.bench.run.role import Role
from autoresearch_nb.bench.settings import Benchmark, Recipe, Trees
from autoresearch_nb.bench.workspace import LONG_AGO, Workspace
from autoresearch_nb.common.package import RUNNERS
from autoresearch_nb.core.change import Change
from autoresearch_nb.core.criteria import Criteria
from autoresearch_nb.core.stats.draws import Stored
from autoresearch_nb.core.stats.runs import Method, Pairs, Runs
from autoresearch_nb.core.verdict import decide
from autoresearch_nb.git.repository import Repository
from autoresearch_nb.setup.survey.survey import settings_of, survey

SLOW = "def total(n):\n    return sum([i for i in range(n) for _ in range(20)]) // 20\n"
FAST = "def total(n):\n    return sum(range(n))\n"
JOB = """import time, pack
print("took", time.time())
open("out.txt", "w").write(f"total\\n{pack.total(100_000)}\\n")
"""
SUITE = """import pack, time
class Suite:
    params = [[10, 2000]]
    def setup(self, n):
        if n == 10: raise NotImplementedError
    def time_total(self, n): pack.total(n)
def time_endless(): time.sleep(60)
def time_broken(): 1 / 0
"""
TESTS = "import time, unittest, pack\nclass T(unittest.TestCase):\n" + "".join(
    f"    def test_{n}(self): self.assertTrue(pack.total({n}))\n" for n in (5000, 6000, 7000)
)


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    project = Project(tmp_path / "p")
    project.git("rm", "-qr", "tests")
    project.files = {"pack/__init__.py": SLOW}
    project.commit(project.files)
    return project


def init(project, *flags, **options):
    before = project.checkout_state()
    said = project.cli("init", "--name", "c", *flags, **options)
    assert project.checkout_state() == before and not project.git("status", "--porcelain")
    return said


def benchmark_of(project):
    return tomllib.loads((project.folder / "campaign.toml").read_text())["benchmark"]


def printed_by(project, scenario="main"):
    env = {"AUTORESEARCH_CAMPAIGN": str(project.folder), "AUTORESEARCH_SCENARIO": scenario}
    env = {**os.environ, **env, "PYTHONPATH": ".", "PYTHONDONTWRITEBYTECODE": "1"}
    command = benchmark_of(project)["command"]
    return subprocess.check_output(command, shell=True, cwd=project.root, env=env, text=True)


def test_a_slow_command_must_keep_what_it_writes_and_shows_where_its_time_is(library):
    library.commit({"job.py": JOB})
    init(library, "--from", "python job.py", "--proposer", "patches")
    library.patch({"pack/__init__.py": FAST.replace("range(n)", "range(n + 1)")}, stacks=False)
    library.patch({"pack/__init__.py": FAST})
    said = library.cli("plan")
    assert "total (pack/__init__.py)" in said and "No change can gain more" in said
    assert library.loop() == ["checks_failed", "keep"]
    assert "out.txt, line 2" in library.column("reason")[0]
    library.campaign.distill()
    rows = {row["name"]: row for row in library.campaign.status()["distill"]["assurance"]}
    assert rows["behaviour"]["state"] == "doubt" and "one input" in rows["behaviour"]["detail"]
    assert "Where the time went" in library.campaign.show("chart").data


def test_an_asv_suite_is_cut_down_to_what_runs_and_is_short(library):
    library.commit({"asv.conf.json": "{}", "benchmarks/__init__.py": "", "benchmarks/s.py": SUITE})
    init(library)
    assert benchmark_of(library)["workloads"] == ["s.Suite.time_total[2000]"]
    assert "s.Suite.time_total[2000]@first=" in printed_by(library)


def test_a_pytest_benchmark_suite_is_profiled_and_finds_a_generated_module(library, monkeypatch):
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_benchmark.plugin")
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)  # which would turn that plugin off
    suite = "import pack\ndef test_total(benchmark): benchmark(pack.total, 2000)\n"
    source = f"from . import _version\n{SLOW}"
    library.commit({"test_b.py": suite, "pack/__init__.py": source, ".gitignore": "_version.py"})
    library.write({"pack/_version.py": ""})
    init(library)
    assert benchmark_of(library)["workloads"] == ["test_total"]
    said = library.cli("plan")
    assert "total (pack/__init__.py)" in said and "outside the scope" not in said


def test_time_that_other_processes_take_is_not_said_to_lie_outside_the_scope(library):
    worker = "[sys.executable, '-c', 'import pack; pack.total(300_000)']"
    library.commit({"job.py": f"import pack, subprocess, sys\nsubprocess.check_call({worker})\n"})
    init(library, "--from", "python job.py")
    said = library.cli("plan")
    assert "other processes" in said and "outside the scope" not in said


def test_a_suite_that_fails_is_passed_over_with_its_last_words(library):
    script = "# pyperf.Runner()\nprint('banner\\n' * 99, flush=True)\nraise SystemExit('the cause')"
    library.commit({"bench/b.py": script, "tests/test_t.py": TESTS})
    assert "the cause" in init(library)


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_without_a_suite_the_tests_are_timed_with_some_held_out(library, runner):
    asleep = "    def test_asleep(self): time.sleep(0.1)\n"
    marker = {"pytest.ini": ""} if runner == "pytest" else {}
    library.commit({"asv.conf.json": "{}", "tests/test_t.py": TESTS + asleep, **marker})
    said = init(library)
    assert "Could not use the asv suite" in said and "may not resemble real use" in said
    plan = json.loads((library.folder / "tests.json").read_text())
    assert (len(plan["main"]), len(plan["holdout"])) == (2, 1) and "asleep" not in str(plan)
    main, holdout = (printed_by(library, s).split("input_crc=") for s in ("main", "holdout"))
    assert "METRIC in_project_ms=" in main[0] and main[1] != holdout[1]


@pytest.mark.parametrize(
    ("flags", "asked"),
    [
        ([], "--from"),
        (["--from", "python new.py"], "new.py is not. Commit it"),
        (["--from", "exit 4"], "exited with 4"),
        (["--from", "true", "--build", "false"], "--setup and --build"),
        (["--draft"], "--goal"),
    ],
)
def test_what_cannot_be_told_is_asked_for_by_name(library, flags, asked):
    library.write({"new.py": ""})
    assert asked in library.cli("init", *flags, code=2)
    assert not (library.root / "autoresearch").exists()


def test_a_draft_is_used_only_once_it_is_approved(library, monkeypatch):
    drafts = iter(["# the draft\n"])
    monkeypatch.setattr("autoresearch_nb.setup.drafting.draft_benchmark", lambda *_: next(drafts))
    flags = ["--draft", "--goal", "Sum faster", "--agent", "claude"]
    assert "# the draft" in init(library, *flags, code=2)
    assert not (library.folder / "campaign.toml").exists()
    init(library, *flags, stdin="y\n")
    assert benchmark_of(library)["fresh_input"]
    assert (library.folder / "bench.py").read_text() == "# the draft\n"


def test_a_commands_outputs_are_cases_line_by_line(tmp_path):
    command = "echo 0.123456789012; printf '\\0' > b.bin; echo a > 2024-01-02T03:04.txt"
    probe = [sys.executable, RUNNERS / "autoresearch_outputs.py", command]
    env = os.environ | {"AUTORESEARCH_TOLERANCE": "1e-9"}
    cases = map(json.loads, subprocess.check_output(probe, cwd=tmp_path, env=env).splitlines())
    found = {case["input"]["in"]: case["result"] for case in cases}
    assert found["the files that it writes"] == ["#.txt", "b.bin"]
    assert found["its output, line 1"] == ["#", 0.123456789012] and "1 bytes" in found["b.bin"]


@pytest.mark.parametrize(
    ("line", "copies", "is_compared"),
    [
        ("took {} s", 1, False),
        ("Done in {}s.", 1, False),
        ("Elapsed time: {} seconds", 2, False),
        ("mean latency: {} s", 1, True),
        ("took {} samples", 1, True),
        ("request took {} s", 9, True),  # So many are data.
    ],
)
def test_how_long_a_command_says_that_it_took_is_not_compared(tmp_path, line, copies, is_compared):
    def cases(seconds):
        command = f"echo '{line.format(seconds)}'; " * copies
        probe = [sys.executable, RUNNERS / "autoresearch_outputs.py", command]
        return subprocess.check_output(probe, cwd=tmp_path)

    assert (cases("0.2") != cases("0.1")) == is_compared


@pytest.mark.parametrize(
    ("flags", "warm", "first", "status"),
    [
        ([], 10, 20, "keep"),
        ([], 10, 100, "discard"),
        ([], 80, 100, "keep"),
        (["cache"], 80, 20, "discard"),
    ],
)
def test_a_benchmark_that_repeats_its_input_keeps_no_cache(flags, warm, first, status):
    own = {"_metric_lines": 1, "_cpu_s": 1, "_wall_s": 1}
    pair = ({"ms": 100, "ms@first": 100, **own}, {"ms": warm, "ms@first": first, **own})
    pairs = Pairs.of([*range(40)], [pair] * 40)
    draws = Stored(Runs(method=Method(), solo=pairs, pairs=pairs, made=80))
    criteria = Criteria(metric="ms", repeats_input=True)
    assert decide(criteria, Change(added=1, flags=flags), draws).status == status


def test_briefs_steer_to_hot_code_that_no_experiment_has_touched(library):
    both = SLOW + SLOW.replace("total", "other")
    library.commit({"pack/__init__.py": both, "job.py": JOB + "pack.other(100_000)\nprint('ms=1')"})
    library.folder.mkdir(parents=True)
    library.set(scope=["pack/"], benchmark__command="python job.py", proposer__kind="manual")
    library.set(benchmark__metric="ms", benchmark__pairing="serial")
    briefs = []

    def propose(tree, brief):
        briefs.append(brief.partition("no experiment has touched")[2].partition("##")[0])
        (tree / "pack/__init__.py").write_text(both.replace("(20)]) // 20", "(21)]) // 21", 1))
        return "Another count" if len(briefs) < 2 else None

    library.loop(propose)
    assert "total (" in briefs[0] and "other (" in briefs[0]
    assert "total (" not in briefs[1] and "other (" in briefs[1]


def test_tests_that_take_microseconds_are_timed_too(library):
    tests = "import pack\n" + "".join(f"def test_{n}(): pack.total(40)\n" for n in range(9))
    library.commit({"tests/test_t.py": tests})
    init(library)
    assert float(printed_by(library).partition("in_project_ms=")[2].split()[0]) > 0


def test_a_folder_inside_a_project_is_not_taken_for_one(library):
    library.commit({"setup.py": ""})
    library.root /= "pack"
    assert "Run `init` there" in library.cli("init", code=2)


CRATE = {
    "Cargo.toml": '[package]\nname = "pack"\nversion = "0.1.0"\n'
    '[dependencies]\nother = { path = "vendor/other" }\n',
    "src/lib.rs": "pub fn one() -> u8 { 1 }\n#[test]\nfn is_one() { assert_eq!(one(), 1) }\n",
    "vendor/other/Cargo.toml": '[package]\nname = "other"\nversion = "0.1.0"\n',
    "vendor/other/src/lib.rs": "",
    ".gitignore": "target\n",
}


@needs("cargo")
def test_a_crate_is_built_anew_for_each_commit_and_its_dependencies_are_not(tmp_path):
    project = Project(tmp_path / "p")
    project.git("rm", "-qr", "tests")
    project.commit(CRATE)
    repository = Repository(project.root, project=True)
    found = settings_of(survey(repository).choices)
    trees = Trees(setup=found.get("trees.setup"), build=found["trees.build"])
    recipe = Recipe(benchmark=Benchmark(command="true"), trees=trees, scope=found["scope"])
    tree = Workspace(repository, tmp_path / "tree", recipe, tmp_path)

    def built_at(crate):
        [library] = tree.root.glob(f"target/debug/deps/lib{crate}-*.rlib")
        return library.stat().st_mtime_ns

    tree.prepare(repository.resolve("HEAD"))
    first = built_at("other")
    project.commit({"src/lib.rs": CRATE["src/lib.rs"].replace("{ 1 }", "{ 2 }")})
    tree.checkout(repository.resolve("HEAD"))
    os.utime(tree.root / "src/lib.rs", LONG_AGO)  # which Cargo alone would take for unchanged
    tree.build()
    assert built_at("other") == first
    assert "1 failed" in tree.executor.run(Role.CHECK, found["checks"][0], 60).stdout
