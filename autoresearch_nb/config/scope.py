"""Which paths a change may touch."""

import re
import shlex
from enum import StrEnum
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from .settings import Config

TESTS = GitIgnoreSpec.from_lines(
    """
    test/ tests/ Tests/ spec/ __tests__/ testdata/ test_*.py *_test.py tests.py conftest.py
    *_test.go *.test.* *.spec.* *Test.php *Test.java *_spec.rb *_test.rb *_test.c *_test.cc
    pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py phpunit.xml*
    jest.config.* vitest.config.* vitest.workspace.* .mocharc* ava.config.* .rspec nextest.toml
    """.split()
)
# These change what git sees, or what Python runs before the benchmark does.
MACHINERY = GitIgnoreSpec.from_lines(
    """
    .gitignore .gitattributes .gitmodules sitecustomize* usercustomize* *.pyc *.dist-info/
    """.split()
)
BENCHMARK_NAME = re.compile(r"(?:^|[/_.-])(?:bench|benches|benchmarks?|autoresearch)(?:$|[/_.-])")
SCRIPT = re.compile(
    r"(?:(?:^|[;&|])\s*(?:\w+=\S*\s+)*(?=[\w.-]*/[\w./-]+(?:\s|$))(?!\S*bin/)"
    r"|(?<![\w.])(?:python[\d.]*|sh|bash|node|php|ruby|perl)\s+(?:-[^mc\s]\S*\s+)*)([\w./-]+)"
)
SOURCE_SUFFIXES = """
py pyx js mjs cjs jsx ts mts tsx rb php pl sh lua r R jl go rs c cc cpp cxx h hpp cu java kt scala
cs swift zig hs ml ex exs erl sql
""".split()
BUILD_SCRIPT = re.compile(r"setup\.py|build\.(rs|zig)|.*\.config\.\w+")


class Objection(StrEnum):
    OUTSIDE = "is outside the scope"
    CAMPAIGN = "belongs to the campaign"
    HIDDEN = "is hidden from proposers"
    MACHINERY = "could change how everything is checked and measured"
    TEST = "is a test, and tests are protected"
    BENCHMARK = "is part of the benchmark"
    CHECK = "is run by a check"


def is_test(path: str) -> bool:
    return TESTS.match_file(path)


def is_source(path: str) -> bool:
    """Code that is compiled or run, other than what builds it."""
    name = PurePosixPath(path)
    return name.suffix[1:] in SOURCE_SUFFIXES and not BUILD_SCRIPT.fullmatch(name.name)


def command_words(command: str) -> list[str]:
    try:
        return [word.rstrip(";") for word in shlex.split(command)]
    except ValueError:
        return command.split()


def scripts_of(command: str) -> set[str]:
    """The files that a command runs, as opposed to those that it is merely given."""
    scripts = {str(PurePosixPath(path)) for path in SCRIPT.findall(re.sub("[\"']", "", command))}
    scripts |= {f"{name.replace('.', '/')}.py" for name in re.findall(r"-m\s+([\w.]+)", command)}
    runners = {"make": "Makefile", "just": "justfile", "npm": "package.json"}
    return scripts | {file for name, file in runners.items() if name in command.split()}


class Scope:
    def __init__(self, config: Config, campaign: str | None = None) -> None:
        """`campaign` is the campaign's folder, if it lies inside the project."""
        self.edit_tests, self.campaign = config.edit_tests, campaign
        self.allowed = GitIgnoreSpec.from_lines(config.scope)
        self.hidden = GitIgnoreSpec.from_lines(config.hidden)
        # A file that the scope names in full is meant to be edited, as a training script is.
        self.explicit = {pattern.lstrip("/") for pattern in config.scope}
        # Where the harness does the timing, the command names the program under test.
        prints = config.benchmark.is_printed
        self.benchmark = scripts_of(config.benchmark.command) if prints else set()
        self.benchmark |= scripts_of(config.behaviour.command) if config.behaviour else set()
        checks = [*config.checks, *config.final_checks]
        self.checks = {path for command in checks for path in scripts_of(command)}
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
            scope.explicit = set(files)  # a program that measures itself, and nothing else to edit
        return scope

    def objection(self, path: str) -> Objection | None:
        """Why this path, relative to the project's root, may not change."""
        if path.startswith("../") or not self.allowed.match_file(path):
            return Objection.OUTSIDE
        if self.campaign and path.startswith(self.campaign):
            return Objection.CAMPAIGN
        if self.hidden.match_file(path):
            return Objection.HIDDEN
        if MACHINERY.match_file(path) or path.removeprefix("src/") in self.modules:
            return Objection.MACHINERY
        if is_test(path) and not self.edit_tests:
            return Objection.TEST
        if path in self.explicit or is_test(path):
            return None
        if path in self.benchmark or BENCHMARK_NAME.search(path):
            return Objection.BENCHMARK
        return Objection.CHECK if path in self.checks else None

    def editable(self, files: list[str]) -> list[str]:
        return [path for path in files if self.objection(path) is None]
