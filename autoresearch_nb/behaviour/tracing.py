"""Which lines the commands run: by tracing Python, and from an LCOV file for other languages."""

import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ..bench.workspace import Workspace
from ..common.package import LENT


def lending(module: str, folder: Path, tree: Workspace) -> dict[str, str]:
    """The variables under which each Python starts this module of ours, which lies in `folder`."""
    path = f"{folder}{os.pathsep}{tree.executor.env['PYTHONPATH']}"
    return {"PYTHONPATH": path, "AUTORESEARCH_LENT": module}


class Tracer:
    """Finds the lines that Python runs in commands that are given `env`.

    Nothing is installed: a folder at the front of PYTHONPATH starts tracing in each Python.
    """

    def __init__(self, scratch: Path, tree: Workspace, wanted: Mapping[str, set[int]]) -> None:
        """`wanted` are the lines to look for, by file."""
        self._data, self._root = scratch / "data", tree.root
        self.ran: dict[str, set[int]] = defaultdict(set)
        for name in ("sitecustomize.py", "autoresearch_tracer.py"):
            shutil.copy(LENT / name, scratch)
        by_path = {str(tree.root / name): sorted(lines) for name, lines in wanted.items()}
        (scratch / "wanted.json").write_text(json.dumps(by_path))
        self._data.mkdir()
        self.env = {
            **lending("autoresearch_tracer", scratch, tree),
            # A check that measures coverage itself takes over from ours, and then writes here.
            "COVERAGE_FILE": str(self._data / "own"),
        }

    def collect(self) -> bool:
        """Add the last command's lines to `ran`, and return whether any Python was followed."""
        files = list(self._data.iterdir())
        for file in files:
            for path, line in _our_lines(file) if file.name == "ran" else _coverage_lines(file):
                self.ran[os.path.relpath(self._root / path, self._root)].add(line)
            file.unlink(missing_ok=True)
        return bool(files)


def _our_lines(file: Path) -> Iterator[tuple[str, int]]:
    for entry in os.fsdecode(file.read_bytes()).splitlines():
        line, _, path = entry.partition(" ")
        yield path, int(line)


def _coverage_lines(file: Path) -> Iterator[tuple[str, int]]:
    import coverage  # slow to load, and seldom needed

    with suppress(coverage.CoverageException):
        data = coverage.CoverageData(str(file))
        data.read()
        for path in data.measured_files():
            yield from ((path, line) for line in data.lines(path) or ())


def read_lcov(path: Path, root: Path) -> dict[str, dict[int, bool]]:
    """Whether each line ran, by file and line. A line that the file does not list is not code."""
    found: dict[str, dict[int, bool]] = defaultdict(dict)
    name = ""
    if not path.is_file():
        return found
    for line in path.read_text("utf-8-sig", "replace").splitlines():
        if line.startswith("SF:"):
            written = line[3:].strip()
            # The path may start at the root, or at any folder above the LCOV file.
            places = (folder / written for folder in (root, *path.parents))
            name = os.path.relpath(next(filter(os.path.isfile, places), root / written), root)
        elif counted := re.match(r"DA:(\d+),(\d+)", line):
            number, hits = map(int, counted.groups())
            found[name][number] = found[name].get(number, False) or hits > 0
    return found
