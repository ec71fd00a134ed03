"""Which paths a change may touch."""

import re
import shlex
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from ..config import Config

TESTS = GitIgnoreSpec.from_lines(
    """
    test/ tests/ Tests/ spec/ __tests__/ testdata/ test_*.py *_test.py tests.py conftest.py
    *_test.go *.test.* *.spec.* *Test.php *Test.java *_spec.rb *_test.rb *_test.c *_test.cc
    pytest.ini .pytest.ini tox.ini phpunit.xml* jest.config.* vitest.config.*
    """.split()  # noqa: SIM905
)
# These change what git sees, or what Python runs before the benchmark does.
MACHINERY = GitIgnoreSpec.from_lines(
    [".gitignore", ".gitattributes", ".gitmodules", "sitecustomize*", "usercustomize*", "*.pyc"]
)
BENCHMARK_NAME = re.compile(r"(?:^|[/_.-])(?:bench|benches|benchmarks?|autoresearch)(?:$|[/_.-])")


def is_test(path: str) -> bool:
    return TESTS.match_file(path)


def named_files(command: str) -> list[str]:
    """The words of a command, as the paths that they may stand for."""
    try:
        words = shlex.split(command)
    except ValueError:
        words = command.split()
    paths = [str(PurePosixPath(word.rstrip(";"))) for word in words]
    modules = [name for flag, name in zip(words, words[1:], strict=False) if flag == "-m"]
    paths += [f"{name.replace('.', '/')}.py" for name in modules]
    return paths + (["Makefile"] if "make" in words else [])


class Scope:
    def __init__(self, config: Config, campaign: str | None = None) -> None:
        """`campaign` is the campaign's folder, if it lies inside the project."""
        self.edit_tests, self.campaign = config.edit_tests, campaign
        self.allowed = GitIgnoreSpec.from_lines(config.scope)
        # A file that the scope names in full is meant to be edited, as a training script is.
        self.explicit = {pattern.lstrip("/") for pattern in config.scope}
        # Where the harness does the timing, the command names the program under test.
        prints = config.benchmark.metric or config.benchmark.pattern
        self.benchmark = set(named_files(config.benchmark.command) if prints else [])
        checks = [*config.checks, *config.final_checks]
        self.checks = {path for command in checks for path in named_files(command)}
        self.modules = {
            f"{name.partition('.')[0]}{ending}"
            for command in (config.benchmark.command, *checks)
            for name in re.findall(r"-m\s+(pytest|unittest|pyperf|coverage)\b", command)
            for ending in (".py", "/__main__.py")
        }

    @classmethod
    def of(cls, config: Config, campaign: Path, root: Path, files: list[str]) -> "Scope":
        inside = campaign != root and campaign.is_relative_to(root)
        scope = cls(config, f"{campaign.relative_to(root)}/" if inside else None)
        if not any(scope.objection(path) is None for path in files):
            scope.benchmark = set()  # a program that measures itself, and nothing else to edit
        return scope

    def objection(self, path: str) -> str | None:
        """Why this path, relative to the project's root, may not change."""
        if path.startswith("../") or not self.allowed.match_file(path):
            return "is outside the scope"
        if self.campaign and path.startswith(self.campaign):
            return "belongs to the campaign"
        if MACHINERY.match_file(path) or path.removeprefix("src/") in self.modules:
            return "could change how everything is checked and measured"
        if is_test(path) and not self.edit_tests:
            return "is a test, and tests are protected"
        if path in self.explicit or is_test(path):
            return None
        if path in self.benchmark or BENCHMARK_NAME.search(path):
            return "is part of the benchmark"
        return "is run by a check" if path in self.checks else None

    def editable(self, files: list[str]) -> list[str]:
        return [path for path in files if self.objection(path) is None]
