"""Folders get copied and renamed. Branches belong to one of them, and trees go with theirs."""

import shutil
from collections.abc import Iterator
from contextlib import suppress

from ..common.errors import InputError
from ..config.file import load_config, open_repository
from ..config.folder import Folder
from ..git.repository import Repository
from ..git.worktree import forget_worktrees
from ..ledger.file import Ledger
from ..ledger.records import Segment
from .backup import Backup


def require_own_branch(folder: Folder, repository: Repository, branch: str) -> None:
    """Refuse a branch that belongs to the campaign in another folder.

    A copy that has never been run leaves no trace, and so takes nothing from its original.
    """
    if folder.has_begun and _has_run(folder, repository):
        return
    if not (other := _other_owner(folder, repository, branch)):
        return
    clear = f"Run `autoresearch-nb clear {folder.path}`, and give" if folder.has_begun else "Give"
    raise InputError(
        f"The branch {branch} belongs to the campaign in {other.path}. {clear} this one another "
        "`name` in campaign.toml."
    )


def _other_owner(folder: Folder, repository: Repository, branch: str) -> Folder | None:
    """Another folder whose campaign has run on this branch of this repository."""
    siblings = [ledger.parent for ledger in folder.path.parent.glob("*/ledger.jsonl")]
    for other in (*(backup.origin for backup in Backup.every(repository)), *map(Folder, siblings)):
        with suppress(InputError, OSError):
            if other.path == folder.path or _branch_of(other) != branch:
                continue
            theirs = open_repository(other, load_config(other.config))
            if theirs.common == repository.common and _has_run(other, repository):
                return other
    return None


def _has_run(folder: Folder, repository: Repository) -> bool:
    return Backup.of(folder, repository).is_of(folder) or folder.trees.is_dir()


def _branch_of(folder: Folder) -> str:
    segments = (r for r in Ledger(folder.ledger).read() if isinstance(r, Segment) and r.branch)
    return next((segment.branch for segment in segments), "")


def former_places(folder: Folder, repository: Repository) -> Iterator[tuple[Folder, Backup]]:
    """Where this campaign was before it was renamed or moved."""
    for backup in Backup.every(repository):
        if backup.is_of(folder) and not (origin := backup.origin).ledger.exists():
            yield origin, backup


def remove_trees_of(folder: Folder, repository: Repository) -> None:
    shutil.rmtree(folder.trees, ignore_errors=True)
    forget_worktrees(repository, folder.trees)
