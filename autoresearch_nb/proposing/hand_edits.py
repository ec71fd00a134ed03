"""Edits made by hand that have not been tried. They are saved before their tree goes."""

import time
from pathlib import Path

from ..campaign.project import Project
from ..common.errors import InputError
from ..common.files import write_file
from ..config.folder import Folder
from .proposer_tree import ProposerTree


def is_by_hand(folder: Folder) -> bool:
    """Whether a person, and not a proposer, last had the tree."""
    return folder.by_hand.exists() or (folder.path / "tree").is_symlink()


def untried_edits(project: Project, place: Folder) -> bytes:
    """The diff of the edits made by hand since the tree was checked out. Empty if there are none.

    `place` is the campaign's folder, or where that was before it moved.
    """
    tree = ProposerTree(project, place.trees / "proposer")
    if not (is_by_hand(place) and tree.root.is_dir() and (commit := tree.reopen())):
        return b""
    if (edited := tree.snapshot(commit)) is None:
        raise InputError(f"Git cannot read {tree.root}. Save your edits from it, and delete it.")
    return project.repository.file_diff(commit, edited)


def save_edits(project: Project, edits: bytes) -> Path:
    patch = project.folder.path / "untried" / f"{time.strftime('%Y%m%d-%H%M%S')}.patch"
    write_file(patch, edits)
    return patch


def set_aside(project: Project, place: Folder) -> list[str]:
    """Save any untried edits, and end the user's hold on the tree. Returns what to tell them."""
    patch = save_edits(project, edits) if (edits := untried_edits(project, place)) else None
    place.by_hand.unlink(missing_ok=True)
    if (link := project.folder.path / "tree").is_symlink():
        link.unlink()
    return [f"Your untried edits are saved as {patch}"] if patch else []
