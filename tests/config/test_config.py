import pytest

from autoresearch_nb import InputError
from autoresearch_nb.config.editing import save_settings
from autoresearch_nb.config.file import load_config
from autoresearch_nb.setup.suggestions import suggest

MINIMAL = 'scope = ["src/"]\n[benchmark]\ncommand = "true"\n[proposer]\nkind = "manual"\n'


def load(tmp_path, content):
    path = tmp_path / "campaign.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(path)


def test_a_file_from_a_windows_editor_reads_the_same(tmp_path):
    clean = load(tmp_path, MINIMAL)
    assert load(tmp_path, "\ufeff" + MINIMAL.replace("\n", "\r\n").rstrip()) == clean
    assert (clean.name, clean.version) == (tmp_path.name, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("check = []\n" + MINIMAL, "Did you mean `checks`"),
        ("max_iterations = 3\n" + MINIMAL, r"Move it under \[budget\]"),
        (MINIMAL + "guards = []", "above the first"),
        (MINIMAL.replace('["src/"]', '"src/"'), "must be a list"),
        (MINIMAL.replace('"src/"', "'src\\app.py'"), "backslash"),
        (MINIMAL.replace('"true"', "“true”"), "straight quotes"),
        (MINIMAL.replace("manual", "command"), "also needs `command`"),
        (MINIMAL.replace("manual", "patch"), "'patches'"),
        ('guards = ["memory is low"]\n' + MINIMAL, "not a guard"),
        (MINIMAL + "[budget]\nmax_minutes = nan", "finite"),
        (MINIMAL.encode("utf-16"), "UTF-8"),
        ("version = 2\nnew = 1\n" + MINIMAL, "Upgrade"),
        ("#" * 2**20 + "\n" + MINIMAL, "limit of 1 MB"),
        ("", "scope: is required"),
    ],
    ids=range(14),
)
def test_names_the_cause_and_the_remedy(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, content)


def test_saving_keeps_comments_and_a_failed_save_keeps_everything(tmp_path):
    load(tmp_path, "# mine\n" + MINIMAL + "[trees]\nbuild = 'make' # why\n")
    path = tmp_path / "campaign.toml"
    save_settings(path, {"goal": 'a "b"', "budget.max_misses": 2})
    saved = path.read_text()
    assert "# mine" in saved and "'make' # why" in saved and load_config(path).goal == 'a "b"'
    with pytest.raises(InputError):
        save_settings(path, {"scope": None})
    assert path.read_text() == saved


def test_suggests_from_each_kind_of_project(project):
    files = {
        "pyproject.toml": "[tool.pytest]",
        "package.json": '{"scripts": {"test": "x", "bench:fast": "y"}}',
        "composer.json": "{broken",
        "Makefile": "X := 1\ncheck: a\nbench:\n",
        "justfile": "lint path:\n",
        "Cargo.toml": "[package]",
        "go.mod": "module x",
    }
    project.write(files)
    found = suggest(project.root)
    assert {"make check", "just lint", "npm run test", "go test ./..."} < set(found.checks)
    assert {"make bench", "npm run bench:fast"} < set(found.benchmarks)


@pytest.mark.parametrize(
    ("files", "runner"),
    [
        ({"test/test_a.py": "def test_a(): pass"}, "pytest -q -x"),
        ({"tox.ini": "commands = pytest", "t/a.py": ""}, "pytest -q -x"),
        ({"tests/__init__.py": "", "tests/test_a.py": "class A(TestCase): pass"}, "unittest"),
        ({"tests/test_a.py": "class A(TestCase): pass"}, "unittest discover -s tests"),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, None),
    ],
)
def test_suggests_the_runner_that_finds_the_tests(project, files, runner):
    project.write(files | {"pyproject.toml": "[project]"})
    assert suggest(project.root).checks == [f"python -m {runner}"] * bool(runner)
