"""Checks and benchmarks that a project seems to have."""

import json
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..common.errors import InputError
from ..common.files import read_text

NAMES_PYTEST = "pyproject.toml setup.cfg setup.py tox.ini noxfile.py requirements-dev.txt".split()
PLACES = ("", "test*/", "test*/*/", "*/test*/", "src/*/test*/")
MOST_READ = 40


@dataclass
class Suggestions:
    checks: list[str]
    benchmarks: list[str]
    notebooks: list[str]


def suggest(root: Path) -> Suggestions:
    def text(name: str) -> str:
        return _text(root / name)

    tasks = _tasks(root)
    tests = [c for c, task in tasks if re.fullmatch(r"tests?|check|lint|typecheck", task)]
    found = Suggestions(
        checks=[*_python_runner(root), *tests],
        benchmarks=[c for c, task in tasks if re.fullmatch(r"(bench|perf)[\w:-]*", task)],
        notebooks=[
            str(path.relative_to(root))
            for pattern in ("*.ipynb", "[!.]*/*.ipynb")
            for path in sorted(root.glob(pattern))
            if path.parent.name != "autoresearch"
        ],
    )
    if "pytest-benchmark" in text("pyproject.toml"):
        found.benchmarks.append(
            'python -m pytest -q --benchmark-only --benchmark-json "$AUTORESEARCH_OUTPUT"'
        )
    if "phpunit" in text("composer.json"):
        found.checks.append("vendor/bin/phpunit")
    if text("Cargo.toml"):
        found.checks.append("cargo test --quiet")
        found.benchmarks.append(
            "cargo bench --quiet" if (root / "benches").is_dir() else "cargo run --release --quiet"
        )
    if text("go.mod"):
        found.checks.append("go test ./...")
        found.benchmarks.append("go test -run '^$' -bench . ./...")
    found.benchmarks += [f"python {path.name}" for path in sorted(root.glob("bench*.py"))]
    return found


def _tasks(root: Path) -> list[tuple[str, str]]:
    """The command and the name of each task that make, just, npm or composer can run."""

    def scripts(name: str) -> list[str]:
        with suppress(ValueError, AttributeError, TypeError):
            found = json.loads(_text(root / name)).get("scripts", {})
            return [task for task, line in found.items() if "no test specified" not in str(line)]
        return []

    def recipes(name: str) -> list[str]:
        return re.findall(r"(?m)^@?([\w-]+)(?: [^:=\n]*)?:(?!=)", _text(root / name))

    tasks = {
        "make": recipes("Makefile"),
        "just": recipes("justfile"),
        "npm run": scripts("package.json"),
        "composer run": scripts("composer.json"),
    }
    return [(f"{runner} {task}", task) for runner, each in tasks.items() for task in each]


def _text(path: Path) -> str:
    with suppress(InputError):
        return read_text(path)
    return ""


def _python_runner(root: Path) -> list[str]:
    """The command that runs the project's Python tests, as a list of one or none."""
    patterns = [place + name for place in PLACES for name in ("test*.py", "*_test.py")]
    paths = (path for pattern in patterns for path in sorted(root.glob(pattern)))
    sources = {path: _text(path) for path in islice(paths, MOST_READ)}
    configured = any("pytest" in _text(root / name) for name in NAMES_PYTEST) or any(
        any(root.glob(name)) for name in ("pytest.ini", "conftest.py", "test*/conftest.py")
    )
    if configured or any(re.search(r"(?m)^def test|import pytest", s) for s in sources.values()):
        return ["python -m pytest -q -x"]
    if (root / "manage.py").is_file():
        return ["python manage.py test"]
    # unittest finds only subclasses of TestCase, and by itself it looks only in packages.
    folders = [path.parent for path, source in sources.items() if "TestCase" in source]
    if not folders:
        return []
    start = folders[0].relative_to(root)
    if all((root / f / "__init__.py").is_file() for f in [start, *start.parents][:-1]):
        return ["python -m unittest"]
    return [f"python -m unittest discover -s {shlex.quote(str(start))}"]
