"""Ignored files that a project may need and a fresh tree would lack."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from .repository import Repository

LARGEST_ENTRY = 2**20
LARGEST_TOTAL = 20 * 2**20
MOST_FILES = 1000
# What tools and agents leave behind. It is never copied, and never part of a change.
LITTER = """
__pycache__ *.pyc .pytest_cache .mypy_cache .ruff_cache .hypothesis .ipynb_checkpoints .coverage
.DS_Store .idea .vscode *.swp .aider* .claude .codex .cursor .gemini .opencode .pi .omx
""".split()
# A copy of these could stand in for the code under test.
OUTPUTS = """
/build /dist /target /out .tox .nox htmlcov *.egg-info *.o *.a *.so *.dylib *.class *.exe *.log
node_modules /vendor .venv venv /autoresearch
""".split()


@dataclass
class Fixtures:
    copied: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def gather(repository: Repository, into: Path, skip: list[Path]) -> Fixtures:
    """Copy the project's small ignored files into a folder, apart from those in `skip`.

    They are copied once, so that later edits in the checkout reach no measurement.
    """
    litter, outputs = GitIgnoreSpec.from_lines(LITTER), GitIgnoreSpec.from_lines(OUTPUTS)
    found, room = Fixtures(), LARGEST_TOTAL
    draft = into.with_suffix(".draft")
    for folder in (into, draft):
        shutil.rmtree(folder, ignore_errors=True)
    draft.mkdir(parents=True)
    for entry in repository.ignored():
        path, name = repository.top / entry, entry.removeprefix(repository.prefix)
        ours = any(path.is_relative_to(each) or each.is_relative_to(path) for each in skip)
        if ours or litter.match_file(name) or (draft / entry).exists():
            continue
        files = None if outputs.match_file(name) else _small_files(path, litter)
        size = sum(file.stat().st_size for file in files or [])
        if files is None or size > room or len(found.copied) + len(files) > MOST_FILES:
            found.left_out.append(name)
            continue
        room -= size
        for file in files:
            copy = draft / file.relative_to(repository.top)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
            found.copied.append(str(file.relative_to(repository.root)))
    draft.rename(into)
    return found


def _small_files(path: Path, litter: GitIgnoreSpec) -> list[Path] | None:
    """The files at or under a path, or None if they are unfit to copy.

    They are unfit if they are too many or too large, or if one cannot be read or looks like a
    compiled program.
    """
    files, size = [], 0
    for file in path.rglob("*") if path.is_dir() and not path.is_symlink() else [path]:
        if file.is_file() and not litter.match_file(str(file.relative_to(path.parent))):
            size += file.stat().st_size
            files.append(file)
            if size > LARGEST_ENTRY or len(files) > MOST_FILES or not os.access(file, os.R_OK):
                return None
            if os.access(file, os.X_OK) and b"\0" in file.read_bytes()[:64]:
                return None
    return None if path.is_symlink() and not files else files
