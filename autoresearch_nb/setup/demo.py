"""Sample repositories, each with a campaign that is ready to run."""

import shlex
import sys
from itertools import count
from pathlib import Path

from ..common.errors import InputError
from ..common.files import copy_folder, write_file
from ..common.package import EXAMPLE_PROJECTS
from ..config.folder import Folder
from ..git.command import Git
from ..git.repository import Repository


def free_place() -> Path:
    names = (f"autoresearch-demo{f'-{n}' * (n > 1)}" for n in count(1))
    return Path(next(name for name in names if not Path(name).exists()))


def create_example(name: str, place: Path) -> Folder:
    """One that was created here before is left as it is, so that it resumes."""
    if name not in (
        names := sorted(p.name for p in EXAMPLE_PROJECTS.iterdir() if (p / "project").is_dir())
    ):
        raise InputError(f"There is no example `{name}`. Choose from: {', '.join(names)}.")
    folder = Folder(place / "autoresearch" / name)
    if folder.config.exists():
        return folder
    if place.exists() and (place.is_file() or any(place.iterdir())):
        raise InputError(f"{place} is not empty. Name a new folder.")
    copy_folder(EXAMPLE_PROJECTS / name / "project", place)
    write_file(place / ".gitignore", ".venv\n__pycache__/\n")
    python = place / ".venv" / "bin" / "python"  # ours, whatever is first on PATH
    write_file(python, f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    git = Git(place.resolve())
    git("init", "-q", "-b", "main")
    git("add", "-A")
    repository = Repository(place.resolve())
    git("update-ref", "HEAD", repository.commit(git("write-tree"), None, "Add the sample project"))
    repository.hide(folder.path)
    copy_folder(EXAMPLE_PROJECTS / name / "campaign", folder.path)
    return folder
