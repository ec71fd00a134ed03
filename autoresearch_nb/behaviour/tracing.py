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
from ..common.package import INSIDE

STARTER = INSIDE / "sitecustomize.py"


class Tracer:
    """Nothing is installed: a folder at the front of PYTHONPATH starts tracing in each Python."""

    def __init__(self, scratch: Path, tree: Workspace, wanted: Mapping[str, set[int]]) -> None:
        """`wanted` are the lines to look for, by file."""
        self._data, self._root = scratch / "data", tree.root
        self.ran: dict[str, set[int]] = defaultdict(set)
        shutil.copy(STARTER, scratch)
        by_path = {str(tree.root / name): sorted(lines) for name, lines in wanted.items()}
        (scratch / "wanted.json").write_text(json.dumps(by_path))
        self._data.mkdir()
        self.env = {
            "PYTHONPATH": f"{scratch}{os.pathsep}{tree.executor.env['PYTHONPATH']}",
            # A check that measures coverage itself takes over from ours, and then writes here.
            "COVERAGE_FILE": str(self._data / "own"),
        }

    def collect(self) -> bool:
        """Take what the last command ran. Says whether any Python was followed."""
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
    """By file and line, whether it ran. Lines that are not listed are no code."""
    found: dict[str, dict[int, bool]] = defaultdict(dict)
    name = ""
    for line in path.read_text("utf-8-sig", "replace").splitlines() if path.is_file() else []:
        if line.startswith("SF:"):
            written = line[3:].strip()
            places = (folder / written for folder in (root, *path.parents))
            name = os.path.relpath(next(filter(os.path.isfile, places), root / written), root)
        elif counted := re.match(r"DA:(\d+),(\d+)", line):
            number = int(counted[1])
            found[name][number] = found[name].get(number, False) or int(counted[2]) > 0
    return found
