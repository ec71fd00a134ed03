"""Which paths a change may touch."""

import re
from enum import StrEnum
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..common.commands import scripts_of
from ..common.file_kinds import is_test
from .settings import Config

# These change what git sees, or what Python runs before the benchmark does.
MACHINERY = GitIgnoreSpec.from_lines(
    """
    .gitignore .gitattributes .gitmodules sitecustomize* usercustomize* *.pyc *.dist-info/
    """.split()
)
BENCHMARK_NAME = re.compile(r"(?:^|[/_.-])(?:bench|benches|benchmarks?|autoresearch)(?:$|[/_.-])")


class Objection(StrEnum):
    OUTSIDE = "is outside the scope"
    CAMPAIGN = "belongs to the campaign"
    HIDDEN = "is hidden from proposers"
    MACHINERY = "could change how everything is checked and measured"
    TEST = "is a test, and tests are protected"
    BENCHMARK = "is part of the benchmark"
    CHECK = "is run by a check"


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
        self.benchmark |= scripts_of(config.behaviour.command or "")
        checks = [*config.checks, *config.final_checks]
        self.checks = {path for command in checks for path in scripts_of(command)}
        # Files that Python would run in place of a tool, as `pytest.py` for `-m pytest`.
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
            # Nothing could be edited, so this is a program that measures itself. Allow it.
            scope.explicit = set(files)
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
