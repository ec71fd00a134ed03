"""Which lines the commands run: by coverage.py for Python, and from an LCOV file for the rest."""

import json
import os
import re
import shutil
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import coverage

from ..workspace import Workspace

STARTER = Path(__file__).parents[2] / "templates" / "sitecustomize.py"


class Tracer:
    """Nothing is installed: a folder at the front of PYTHONPATH starts coverage in each Python."""

    def __init__(self, scratch: Path, tree: Workspace, files: list[str]) -> None:
        self._data, self._root = scratch / "data", tree.root
        self.ran: dict[str, set[int]] = defaultdict(set)
        (scratch / "lent").mkdir()
        (scratch / "lent" / "coverage").symlink_to(Path(coverage.__file__).parent)
        shutil.copy(STARTER, scratch)
        patterns = [re.sub(r"[*\[\]]", "?", str(tree.root / name)) for name in files]
        (scratch / "include.json").write_text(json.dumps(patterns))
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
            with suppress(coverage.CoverageException):
                data = coverage.CoverageData(str(file))
                data.read()
                for name in data.measured_files():
                    self.ran[os.path.relpath(self._root / name, self._root)] |= {
                        *(data.lines(name) or ())
                    }
            file.unlink(missing_ok=True)
        return bool(files)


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
