"""`compare` as a gate for pull requests, and the Action that runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from sample import Project

BENCH = ". src/a.sh; . src/b.sh; echo METRIC a=$a; echo METRIC b=$b; echo METRIC crc=${crc:-1}\n"
FLAGS = ["--direction", "lower", "--command", "sh bench.sh", "--workload", "*"]
PROBE = r""". src/a.sh; echo "{\"input\": 1, \"result\": ${result:-1}}" """
ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())


@pytest.fixture
def plain(tmp_path):
    project = Project(tmp_path / "plain", a=100, b=100)
    project.commit({"bench.sh": BENCH})
    return project


def gate(project, *flags, code=0):
    return project.cli("compare", "HEAD", ".", *FLAGS, "--fail-on-loss", 2, *flags, code=code)


def test_a_loss_in_the_working_tree_fails_only_with_the_flag(plain, tmp_path):
    plain.write({"src/a.sh": "a=45\n", "src/b.sh": ". src/new.sh\n", "src/new.sh": "b=117\n"})
    before, table = plain.checkout_state(), tmp_path / "table.md"
    assert "shown: b -17.0%" in gate(plain, "--markdown", table, code=3)
    assert "| b | -17.0% | worse |\n| a | +55.0% | better |" in table.read_text()
    assert plain.cli("compare", "HEAD", ".", *FLAGS).startswith("worse")
    assert "Passed" in plain.cli("compare", "HEAD", ".", *FLAGS, "--fail-on-loss", 20)
    assert "a -122" in plain.cli("compare", ".", "HEAD", *FLAGS)
    assert plain.checkout_state() == before


@pytest.mark.parametrize(
    ("edit", "flags", "said"),
    [
        ("exit 1", [], "exited with 1"),
        ("broken=1", ["--check", "sh tests/check.sh"], "fails"),
        ("crc=2", ["--guard", "crc == base"], "guard"),
        ("result=2", ["--probe", PROBE], "differs"),
        ("exit 1", ["--build", "sh src/a.sh"], "The build"),
        ("exit 1", ["--setup", "sh src/a.sh"], "trees.setup"),
    ],
)
def test_a_candidate_that_fails_exits_3_or_as_before_2(plain, edit, flags, said):
    plain.write({"src/a.sh": f"a=50; {edit}\n"})
    found = json.loads(gate(plain, *flags, "--json", code=3))
    assert not found["passed"] and said in found["reason"]
    assert said in plain.cli("compare", "HEAD", ".", *FLAGS, *flags, code=2)


def test_a_base_that_fails_is_no_fault_of_the_candidate(plain):
    assert "on the base" in gate(plain, "--check", "false", code=2)
    assert "At HEAD" in gate(plain, "--command", "false", code=2)
    assert "probe" in gate(plain, "--probe", "false", code=2)
    assert "--guard" in gate(plain, "--guard", "crc", code=2)
    assert "--metric" in gate(plain, "--metric", "a", code=2)


def test_a_gate_that_runs_other_code_never_passes(plain, tmp_path):
    plain.write({"src/a.sh": "a=200\n"})
    elsewhere = ["--command", f"cd {plain.root}; sh bench.sh"]
    assert "not running this tree's code" in gate(plain, *elsewhere, code=2)
    last_installed = [
        "--setup",
        f'ln -sfn "$PWD" {tmp_path}/lib',
        "--command",
        f"cd {tmp_path}/lib; sh bench.sh",
    ]
    assert "not running this tree's code" in gate(plain, *last_installed, code=2)


def test_an_installed_copy_is_noticed_beside_a_helper_in_the_tree(plain):
    script = "import helper, pack; print('METRIC a=%d' % pack.A)"
    plain.commit({"lib/pack/__init__.py": "A = 1\n", "helper.py": "", "bench.py": script})
    plain.write({"lib/pack/__init__.py": "A = 2\n"})
    command = f"{sys.executable} -B bench.py"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", f"{plain.root}/lib")
        assert "an installed copy" in gate(plain, "--command", command, code=2)
        assert "waived" in gate(plain, "--command", command, "--no-canary")
        gate(plain, "--command", f"PYTHONPATH=lib {command}", code=3)


def test_changes_that_the_benchmark_does_not_run_pass_with_a_note(plain):
    plain.write({"src/other.sh": "x=1\n", "README": "text"})
    assert "does not run what has changed, or runs a copy of it: src/other.sh" in gate(plain)


def test_a_new_benchmark_takes_no_part_and_an_altered_one_is_named(plain):
    plain.write({"bench.sh": BENCH + "echo METRIC new=5\n"})
    said = gate(plain)
    assert "new" not in said and "own version of bench.sh" in said


def behind_main(project, branch_value):
    """A branch, after which main has gained. Returns main's commit."""
    project.git("switch", "-qc", "topic")
    project.commit({"src/b.sh": f"b={branch_value}\n", "notes": "1"})
    project.git("switch", "-q", "main")
    latest = project.commit({"src/a.sh": "a=10\n"})
    project.git("switch", "-q", "topic")
    return latest


@pytest.mark.parametrize(("value", "code"), [(100, 0), (130, 3)])
def test_a_branch_answers_only_for_its_own_commits(project, value, code):
    behind_main(project, value)
    flags = ["--campaign", project.folder]
    said = project.cli("compare", "main", ".", *flags, "--fail-on-loss", 2, code=code)
    assert "1 commit behind main" in said and ("-10.0%" in said) == bool(code)
    said = project.cli("compare", "main", "topic", *flags)
    assert said.startswith("worse") and "1 commit behind main" in said


def test_the_action_finds_where_a_branch_began_in_a_shallow_clone(project, tmp_path):
    project.cli("share", project.folder, "speed")
    project.git("add", "speed")
    project.commit({"notes": "0"})
    event = {"github.event.pull_request.base.sha": behind_main(project, 100)}
    project.git("clone", "-q", "--depth=1", f"file://{project.root}", str(tmp_path / "clone"))
    code, summary = run_action(tmp_path / "clone", tmp_path / "runner", event, campaign="speed")
    assert code == 0 and "1 commit behind" in summary


def test_a_pin_that_a_shallow_submodule_lacks_is_fetched(project, tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text('[protocol "file"]\nallow = always\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    library = Project(tmp_path / "library", cost=100)
    project.git("submodule", "add", "-q", f"file://{library.root}", "lib")
    project.git("commit", "-qm", "Add the library")
    library.commit({"src/cost.sh": "cost=150\n"})
    project.git("-C", "lib", "pull", "-q")
    project.git("commit", "-qam", "Move the pin")
    project.git(
        "clone",
        "-q",
        "--recurse-submodules",
        "--shallow-submodules",
        f"file://{project.root}",
        "../ci",
    )
    project.root = tmp_path / "ci"
    flags = ["--command", ". lib/src/cost.sh; echo cost: $cost", "--metric", "cost", "--no-canary"]
    assert "-50.0%" in project.cli("compare", "HEAD~1", "HEAD", *flags, "--fail-on-loss", 2, code=3)


def run_action(clone, temporary, event, **inputs):
    """Its steps after the first, with the tool that is under test in place of an install."""
    values = {f"inputs.{k}": inputs.get(k, v["default"]) for k, v in ACTION["inputs"].items()}
    (python := temporary / "autoresearch-nb/bin/python").parent.mkdir(parents=True, exist_ok=True)
    python.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    runner = {"RUNNER_TEMP": str(temporary), "GITHUB_STEP_SUMMARY": str(temporary / "summary")}
    for step in ACTION["runs"]["steps"][1:]:
        env = {
            name: next(filter(None, map((values | event).get, written.split())), "")
            for name, written in step["env"].items()
        }
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        if code := subprocess.run(shell, cwd=clone, env=os.environ | runner | env).returncode:
            break
    return code, (temporary / "summary").read_text()


def test_the_action_guards_a_shared_campaign_in_a_shallow_clone(project, tmp_path):
    project.set(proposer__model="private").cli("share", project.folder, "benchmarks/speed")
    assert {p.name for p in (project.root / "benchmarks/speed").iterdir()} == {
        "bench.sh",
        "campaign.toml",
    }
    assert "private" not in (project.root / "benchmarks/speed/campaign.toml").read_text()
    project.git("add", "benchmarks")
    stale = project.commit({"notes": "1"})
    project.git("switch", "-qc", "slower")
    head = project.commit({"src/a.sh": "a=130\n"})
    project.git("switch", "-q", "main")
    project.commit({"src/b.sh": "b=10\n"})  # a gain on main must not hide the loss
    project.git("switch", "-qc", "trial")
    project.git("merge", "-q", "--no-edit", "slower")
    project.git(
        "clone", "-q", "--depth=1", f"file://{project.root}", str(clone := tmp_path / "clone")
    )
    event = {
        "github.event.pull_request.base.sha": stale,
        "github.event.pull_request.head.sha": head,
    }
    code, summary = run_action(clone, tmp_path / "runner", event, campaign="benchmarks/speed")
    assert code == 3 and "| ms | -14.3% | worse |" in summary
    inputs = {"campaign": "benchmarks/speed", "arguments": "--check 'test 1 = 1'"}
    code, summary = run_action(clone, tmp_path / "runner", {"github.event.before": stale}, **inputs)
    assert code == 0 and "| ms | +20.0% | better |" in summary and "`test 1 = 1` passes" in summary
