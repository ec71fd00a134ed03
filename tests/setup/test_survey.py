"""What is chosen from a project's files, before anything of it is run."""

import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample import Project

from autoresearch_nb.git.repository import Repository
from autoresearch_nb.setup.survey.suites import spread, without_rivals
from autoresearch_nb.setup.survey.survey import settings_of, survey
from autoresearch_nb.setup.survey.tests_time import plan_tests

PACKAGE = {
    "src/pack/__init__.py": "",
    "tests/test_pack.py": "def test_it(): pass\n",
    "docs/conf.py": "",
    "examples/demo/__init__.py": "",
}
NEEDS = '[project]\nname = "pack"\ndependencies = ["no-such-distribution"]\n'
SETUP_CFG = "[options.extras_require]\ntests =\n\tpytest\n\tno-such-distribution>=2\n"
NPM = {"scripts": {"test": "npm run lint && npm run unit", "lint": "eslint .", "unit": "mocha -b"}}


@pytest.fixture
def chosen(tmp_path, monkeypatch):
    """The settings for a project of these files, on a machine with only these further programs."""
    (programs := tmp_path / "bin").mkdir()
    (programs / "python").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.defpath}")

    def choose(files, installed=(), slow=""):
        for name in installed:
            (programs / name).write_text("#!/bin/sh\nexit 1\n")
        for program in programs.iterdir():
            program.chmod(0o755)
        project = Project(tmp_path / "p")
        project.git("rm", "-qr", "tests")
        project.commit(files)
        found = survey(Repository(project.root, project=True), slow)
        return settings_of([*found.choices, *(offer.whole for offer in found.offers[:1])])

    return choose


def test_a_python_that_has_all_that_is_needed_is_used_as_it_is(chosen):
    imports = "import os.path, pack\nfrom tests import helpers\nfrom helpers import a\n"
    imports += "try:\n    import optional\nexcept ImportError: pass\n"
    found = chosen(PACKAGE | {"tests/test_b.py": imports, "tests/helpers.py": ""}, ["codex"])
    assert found["scope"] == ["/src/**/*.py"] and "trees.setup" not in found
    assert found["checks"] == ["python -m pytest -q -x"] and found["proposer.agent"] == "codex"
    assert found["benchmark.repeats_input"] and "autoresearch_tests" in found["benchmark.command"]


@pytest.mark.parametrize(
    ("files", "tool", "setup"),
    [
        (
            {"uv.lock": "", "pyproject.toml": NEEDS + '[dependency-groups]\ntests = ["pytest"]'},
            "uv",
            "uv sync -q --frozen --no-default-groups --group tests",
        ),
        ({"poetry.lock": ""}, "poetry", 'VIRTUAL_ENV="$PWD/.venv" poetry install'),
        (
            {"environment.yml": "name: x"},
            "conda",
            "-f environment.yml && .venv/bin/python -m pip install -q -e . pytest",
        ),
        (
            {"pyproject.toml": "", "setup.py": "", "setup.cfg": SETUP_CFG},
            "uv",
            "-e '.[tests]'",
        ),
        (
            {"pyproject.toml": "", "setup.py": "", "tests/test_b.py": "from unlisted import a"},
            "uv",
            "-e . pytest",
        ),
        (
            {"uv.lock": "", "requirements-dev.txt": "mock"},
            "other",
            "-m pip install -q -e . -r requirements-dev.txt pytest",
        ),
        (
            {"pyproject.toml": "\ufeff" + NEEDS + "optional-dependencies.test = []\r\n"},
            "uv",
            "-e '.[test]'",
        ),
    ],
)
def test_otherwise_each_tree_gets_an_environment_from_the_projects_tool(chosen, files, tool, setup):
    assert setup in chosen(PACKAGE | {"pyproject.toml": NEEDS} | files, [tool])["trees.setup"]


@pytest.mark.parametrize(
    ("files", "build", "pattern"),
    [
        ({"setup.py": "", "src/pack/_c.c": ""}, "build_ext --inplace", "/src/**/*.c"),
        (
            {"setup.py": "", "src/pack/_c.pyx": "", "src/pack/_c.c": ""},
            "build_ext",
            "/src/**/*.pyx",
        ),
        (
            {"pyproject.toml": '[build-system]\nbuild-backend = "maturin"', "rust/lib.rs": ""},
            "--no-build-isolation",
            "/rust/**/*.rs",
        ),
    ],
)
def test_an_extension_is_built_in_each_tree_and_is_in_scope(chosen, files, build, pattern):
    found = chosen(PACKAGE | files)
    assert build in found["trees.build"] and {*found["scope"]} == {pattern, "/src/**/*.py"}


@pytest.mark.parametrize(
    ("files", "scope", "command"),
    [
        (
            {"package.json": json.dumps(NPM), "lib/a.js": "", "test/a.js": ""},
            "/lib/**/*.js",
            "node_modules/.bin/mocha -b",
        ),
        (
            {
                "package.json": '{"devDependencies": {"vitest": "3"}}',
                "src/a.ts": "",
                "a.bench.ts": "",
                "b.bench.ts": "import { a } from './src/a'; bench('one', a)",
            },
            "/src/**/*.ts",
            "bench --run b.bench.ts --outputJson \"$AUTORESEARCH_OUTPUT\" -t '(one)$'",
        ),
        ({"go.mod": "", "a.go": "", "a_test.go": "func BenchmarkA("}, "/*.go", "-test.bench ."),
        (
            {
                "Cargo.toml": '[[bench]]\nname = "b"\n[dev-dependencies]\ncriterion = "1"',
                "src/lib.rs": "",
            },
            "/src/**/*.rs",
            "cargo bench -q --bench b --",
        ),
        (
            {
                "Cargo.toml": '[[bench]]\nname = "b"\n[dev-dependencies]\ncriterion = "0.3"',
                "src/lib.rs": "",
            },
            "/src/**/*.rs",
            "--warm-up-time 1 ",
        ),
        (
            {"Cargo.toml": "", "src/lib.rs": "", "build.rs": ""},
            "/src/**/*.rs",
            "cargo test -q --release",
        ),
        (PACKAGE | {"bench/b.py": "pyperf.Runner()"}, "/src/**/*.py", "python bench/b.py -q -p 1"),
        (PACKAGE | {"b.py": "from pyperf import Runner\nRunner()"}, "/src/**/*.py", "b.py -q -p 1"),
        (
            PACKAGE | {"tests/test_b.py": "def test_b(benchmark): pass"},
            "/src/**/*.py",
            "tests/test_b.py --benchmark-only",
        ),
        (
            PACKAGE | {"asv.conf.json": '{\n// "benchmark_dir": "no",\n"benchmark_dir": "b"}'},
            "/src/**/*.py",
            'autoresearch_asv.py" b',
        ),
    ],
)
def test_the_projects_own_suite_comes_before_its_tests(chosen, files, scope, command):
    found = chosen(files)
    assert found["scope"] == [scope] and command in found["benchmark.command"]


@pytest.mark.parametrize(
    ("script", "scope"),
    [("import pack", ["/src/**/*.py"]), ("import util", ["/job.py", "/util.py"])],
)
def test_a_slow_script_is_in_scope_unless_it_drives_the_package(chosen, script, scope):
    files = PACKAGE | {"job.py": script, "util.py": "", "other.py": ""}
    assert chosen(files, slow="python ./job.py")["scope"] == scope


@pytest.mark.parametrize(
    ("files", "scope"),
    [
        (
            PACKAGE | {"src/pack/benchmarks/a.py": "", "src/pack/benchmarks/b.py": ""},
            ["/src/**/*.py", "!/src/pack/benchmarks"],
        ),
        (PACKAGE | {"src/pack/bench_a.py": ""}, ["/src/**/*.py", "!/src/pack/bench_a.py"]),
        (
            {"package.json": "{}", "src/a.ts": "", "src/a.bench.ts": "", "src/b.bench.ts": ""},
            ["/src/**/*.ts", "!*.bench.ts"],
        ),
    ],
)
def test_benchmarks_among_the_source_are_left_out_of_the_scope(chosen, files, scope):
    assert chosen(files)["scope"] == scope


@pytest.mark.parametrize("itself", [".", "-e .", "file:.#egg=pack", ".[fast]  # the project"])
def test_a_project_that_its_requirements_install_is_not_installed_twice(chosen, itself):
    files = PACKAGE | {"pyproject.toml": NEEDS, "tests/requirements.txt": f"six\n{itself}\n"}
    setup = chosen(files)["trees.setup"]
    assert "-r tests/requirements.txt" in setup and " -e " not in setup


def test_an_installed_extension_does_not_outlast_a_build_that_fails(chosen):
    pyproject = f'{NEEDS}[build-system]\nbuild-backend = "maturin"'
    build = chosen(PACKAGE | {"pyproject.toml": pyproject, "rust/lib.rs": ""})["trees.build"]
    assert build.index("pip uninstall -qy pack") < build.index("pip install")


NAMES = st.from_regex(r"[a-e]{1,2}(\[[0-3]\])?", fullmatch=True)


@given(st.dictionaries(NAMES, st.tuples(st.floats(0, 1), st.floats(1e-4, 9))))
def test_no_test_function_is_both_timed_and_held_out(times):
    plan = plan_tests(times)
    main, holdout = ({name.partition("[")[0] for name in part} for part in plan[:2])
    assert not main & holdout and plan.passes >= 1
    assert bool(main) == any(inside and whole < 5 for inside, whole in times.values())


@given(st.dictionaries(NAMES, st.floats(0, 1000)))
def test_a_suite_is_cut_down_to_a_few_short_benchmarks(times):
    short = [name for name, ms in times.items() if 0 < ms <= 250]
    assert {*spread(times, 4)} <= {*short} and len(spread(times, 4)) == min(4, len(short))


def test_benchmarks_of_other_packages_are_left_out():
    times = dict.fromkeys(["encode/ours", "encode/data_encoding", "Rand > a", "random"], 1.0)
    assert [*without_rivals(times, ["data-encoding", "rand"])] == ["encode/ours", "random"]
    assert [*without_rivals({"baseline/sum": 1.0, "crc": 1.0}, [])] == ["crc"]
    assert without_rivals({"rand": 1.0}, ["rand"]) == {"rand": 1.0}
