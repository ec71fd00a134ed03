"""Stopping a campaign, and removing what it has made."""

import shutil
from contextlib import suppress

from ..config.file import load_config, open_repository
from ..config.folder import Folder
from ..core.errors import InputError
from ..core.files import write_file
from ..core.git.command import Git
from ..core.git.worktree import forget_worktrees
from .locks import campaign_lock, is_running


def request_stop(folder: Folder) -> bool:
    """False if nothing is running."""
    if running := is_running(folder):
        write_file(folder.stop_request, "")
    return running


def require_no_untried_edits(folder: Folder) -> None:
    tree = folder.path / "tree"
    if tree.exists() and Git(tree).attempt("diff", "--name-only", "HEAD"):
        raise InputError(f"{tree} holds edits that were not tried. Try them, or undo them.")


def remove_trees(folder: Folder) -> None:
    shutil.rmtree(folder.trees, ignore_errors=True)
    (folder.path / "tree").unlink(missing_ok=True)
    with suppress(InputError):
        forget_worktrees(open_repository(folder, load_config(folder.config)), folder.trees)


def clear(folder: Folder) -> None:
    """The config, the documents and the branches stay."""
    folder.require_unused()
    with campaign_lock(folder, "run"), campaign_lock(folder, "write"):
        remove_trees(folder)
        for made in (folder.patches, folder.iterations, folder.briefs):
            shutil.rmtree(made, ignore_errors=True)
        views = ("loop.ipynb", "distill.ipynb", "report.ipynb", "report.html", "report.md")
        for name in (*views, "ledger.jsonl", ".state/ledger-copy"):
            (folder.path / name).unlink(missing_ok=True)
        write_file(folder.cleared, "")
