"""Sample repositories, each with a campaign that is ready to run."""

import shlex
import sys
from itertools import count
from pathlib import Path

from ..common.errors import InputError
from ..common.files import copy_folder, write_file
from ..common.package import EXAMPLE_PROJECTS
from ..config.folder import Folder
from .uncommitted import commit_all


def free_place() -> Path:
    """The first of autoresearch-demo, autoresearch-demo-2 and so on that does not exist."""
    place, numbers = Path("autoresearch-demo"), count(2)
    while place.exists():
        place = Path(f"autoresearch-demo-{next(numbers)}")
    return place


def create_example(name: str, place: Path) -> Folder:
    """Create a sample repository with its campaign, and return the campaign's folder.

    One that was created here before is left as it is, so that it resumes.
    """
    names = sorted(p.name for p in EXAMPLE_PROJECTS.iterdir() if (p / "project").is_dir())
    if name not in names:
        raise InputError(f"There is no example `{name}`. Choose from: {', '.join(names)}.")
    folder = Folder(place / "autoresearch" / name)
    if folder.config.exists():
        return folder
    if place.exists() and (place.is_file() or any(place.iterdir())):
        raise InputError(f"{place} is not empty. Name a new folder.")
    copy_folder(EXAMPLE_PROJECTS / name / "project", place)
    write_file(place / ".gitignore", ".venv\n__pycache__/\n")
    # The sample runs on the Python of this tool, whichever one is first on PATH.
    python = place / ".venv" / "bin" / "python"
    write_file(python, f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    commit_all(place.resolve(), "Add the sample project").hide(folder.path)
    copy_folder(EXAMPLE_PROJECTS / name / "campaign", folder.path)
    return folder
