"""A brief shows what is timed, and where its time goes."""

import subprocess
import sys

import pytest
from helpers import needs
from sample import Project
from scripts import play

from autoresearch_nb.bench.pairs import calibrate
from autoresearch_nb.knowledge.profiling.profilers import PROFILERS, native_line, node_line
from autoresearch_nb.setup import preflight

SPIN_PY = """def spin(n):
    total = 0
    for i in range(n):
        total += i * i % 7
    return total
def work(data):
    return spin(100_000) + len(data)
def at_import():
    for i in range(1_000_000): pass
def generate():
    for i in range(300_000): pass
at_import()
"""
BENCH_PY = """import autoresearch_harness
import app
def make_input(rng, scenario):
    app.generate()
    return ("usual text " if scenario == "main" else "secret kind ") + str(rng.random())
def target(data):
    return app.work(data)
autoresearch_harness.main(make_input, target)
"""
SPIN_JS = """function spin(n) {
  let total = 0;
  for (let i = 0; i < n; i++) total += Math.sqrt(i) % 7;
  return total;
}
export function work(data) { return spin(1e6) + data.length; }
export function generate() {
  let total = 0;
  for (let i = 0; i < 3e6; i++) total += Math.sqrt(i) % 5;
  return total;
}
"""
BENCH_JS = """import { load, main } from "./autoresearch_harness.mjs";
const app = await load("app.mjs");
function makeInput(random, scenario) {
  return (scenario === "main" ? "usual " : "secret ") + app.generate() + random();
}
function target(data) {
  return app.work(data);
}
await main(makeInput, target);
"""
SPIN_C = """__attribute__((noinline)) void spin(void) { for (volatile long i = 0; i < 5e7; i++); }
int main(void) { spin(); }
"""


@pytest.fixture(autouse=True)
def short_preflight(monkeypatch):
    """The noise does not matter to a brief."""
    monkeypatch.setattr(calibrate, "SERIAL_PAIRS", (3,))
    monkeypatch.setattr(preflight, "holdout_differs", lambda *_: True)


def first_brief(project):
    return play(
        project.set(benchmark__canary=False, benchmark__pairing="serial", behaviour__seconds=0.2)
    )[0]


def section(brief, heading):
    return brief.partition(f"## {heading}\n")[2].partition("\n## ")[0]


def from_template(tmp_path, template, files):
    project = Project(tmp_path / "project")
    project.commit(files)
    options = ["--name", "c", "--scope", *files, "--check", "true", "--template", template]
    project.cli("init", *options, "--proposer-command", "true")
    return project


def test_a_python_brief_shows_the_timed_part_and_nothing_of_the_holdout(tmp_path):
    project = from_template(tmp_path, "python", {"app.py": SPIN_PY})
    project.write({"bench.py": BENCH_PY}, project.folder)
    brief = first_brief(project.set(benchmark__secondary={"cold_ms": "lower"}))
    assert "import app\ndef target(data):\n    return app.work(data)" in brief
    assert "usual text" in section(brief, "A sample of its input") and "secret" not in brief
    told = ["Benchmark: python", "Guard: output_crc", "Secondary: cold_ms", "Bundle smaller ones"]
    assert [text for text in told if text not in brief] == []
    profile = section(brief, "Profile")
    assert "spin (app.py:1), called by work" in profile and "app.py:4  total += i" in profile
    assert "generate" not in profile and "at_import" not in profile


def test_a_script_with_its_own_clock_is_profiled_while_that_runs(project):
    project.commit({"app.py": SPIN_PY})
    timed = (
        "t = time.perf_counter()\napp.work('')\nprint('METRIC ms=%f' % (time.perf_counter() - t))"
    )
    project.write(
        {"b.py": f"import app, time\napp.generate()\n{timed}\napp.generate()"}, project.folder
    )
    brief = first_brief(
        project.set(benchmark__command=f"{sys.executable} $AUTORESEARCH_CAMPAIGN/b.py")
    )
    assert "spin (app.py:1)" in section(brief, "Profile")
    assert "generate" not in section(brief, "Profile") and "app.work('')" in brief


def test_a_script_that_makes_the_holdout_is_not_shown(project):
    project.configure(script="# the holdout is the number 4711", benchmark__holdout=True)
    assert "4711" not in first_brief(project)


@needs("node")
def test_node_gets_a_profile(tmp_path):
    project = from_template(tmp_path, "node", {"app.mjs": SPIN_JS})
    project.write({"bench.mjs": BENCH_JS}, project.folder)
    brief = first_brief(project)
    assert "app.mjs:" in section(brief, "Profile") and "generate" not in section(brief, "Profile")
    assert "return app.work(data)" in brief and "secret" not in brief


@needs("cc", "perf")
def test_a_native_program_gets_a_profile_without_privileges(project):
    if subprocess.run(
        "perf record -e cpu-clock:u -o - true", shell=True, capture_output=True
    ).returncode:
        pytest.skip("optional: this kernel does not let perf sample")
    project.commit({"src/spin.c": SPIN_C})
    project.set(trees__build="cc -fno-omit-frame-pointer -o spin src/spin.c")
    project.set(benchmark={"command": "./spin"}, sandbox__mode="auto")
    assert "spin (spin), called by main" in section(first_brief(project), "Profile")


@pytest.mark.parametrize(
    ("command", "profiler"),
    [
        ("cd pack && ./tests -test.bench '^(A|B)$'", native_line),
        ("cargo bench -q --bench b -- '(a|b)$'", native_line),
        ("node_modules/.bin/mocha -b", node_line),
        ("node_modules/.bin/vitest run", None),  # Its work is done in other processes.
        ("./prog | sort", None),
    ],
)
@needs("perf")
def test_the_commands_that_init_writes_get_the_profiler_that_sees_their_work(command, profiler):
    assert next((each.line for each in PROFILERS if each.fits(command)), None) == profiler


@needs("node")
def test_a_test_runner_from_npm_is_run_by_node_for_its_profile(tmp_path):
    (runner := tmp_path / "node_modules/.bin/mocha").parent.mkdir(parents=True)
    runner.write_text("#!/usr/bin/env node\nconsole.log(process.argv[2])")
    line = node_line("node_modules/.bin/mocha -b", tmp_path)
    assert subprocess.check_output(line, shell=True, cwd=tmp_path) == b"-b\n"
    assert any(tmp_path.glob("*.cpuprofile"))


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("echo parse is the slowest", "Where the time is: parse is the slowest"),
        ("exit 1", "Where the time is: not known. The profile"),
    ],
)
def test_a_profile_with_no_percentages_is_quoted_and_a_failed_one_is_named(project, command, said):
    assert said in project.set(benchmark__profile=command).cli("plan")
