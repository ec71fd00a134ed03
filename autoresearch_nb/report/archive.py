"""Copying a campaign and its learnings to the archive, which has an index of its campaigns."""

import re
import time
from contextlib import suppress
from pathlib import Path

from ..common.errors import InputError
from ..common.files import copy_folder, write_file
from ..common.text import slug
from ..config.folder import Folder
from ..git.repository import Repository
from ..ledger.history import History
from . import status
from .markdown import document, learnings, table


def archive(folder: Folder, history: History, shelf: Path) -> Path:
    """Copy the campaign into the archive folder `shelf`, and return the copy's path."""
    if shelf.resolve().is_relative_to(folder.path):
        raise InputError("The archive cannot lie inside the campaign. Choose another folder.")
    name, began = slug(folder.name), history.segments[0].segment.time
    target = shelf / name
    if target.exists() and _began(target) != began:  # another campaign of the same name
        target = shelf / f"{name}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime(began))}"
    with suppress(InputError):  # it need not lie in a repository
        repository = Repository(next(filter(Path.is_dir, target.resolve().parents)))
        for ours in (target, shelf / "INDEX.md"):
            repository.hide(ours.resolve())
    copy_folder(
        folder.path, target, without=[".state", "tree", ".ipynb_checkpoints", ".env*", "*.env"]
    )
    write_file(target / "learnings.md", learnings(history))
    _write_index(shelf)
    return target


def _write_index(shelf: Path) -> None:
    rows = [_row(file.parent) for file in sorted(shelf.glob("*/learnings.md"))]
    listing = table(["Campaign", "Began", "Experiments", "Kept", "Result"], filter(None, rows))
    # The table escapes its cells, so the names become links only afterwards.
    linked = re.sub(r"(?m)^\| ([a-z0-9-]+) \|", r"| [\1](\1/learnings.md) |", listing)
    write_file(shelf / "INDEX.md", document("Archived campaigns", linked, {}))


def _began(path: Path) -> float | None:
    """When the campaign in this folder began, or None if it has no ledger."""
    stretches = History.read(Folder(path).ledger).segments
    return stretches[0].segment.time if stretches else None


def _row(path: Path) -> list[object]:
    history = History.read(Folder(path).ledger)
    if not history.segments:
        return []
    day = time.strftime("%Y-%m-%d", time.gmtime(history.segments[0].segment.time))
    done = history.experiments
    return [path.name, day, len(done), sum(e.kept for e in done), status.headline(history.now)]
