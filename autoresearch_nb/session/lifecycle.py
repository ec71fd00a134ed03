"""Stopping a campaign, and removing what it has made."""

import shutil
from contextlib import suppress

from ..campaign.backup import Backup
from ..campaign.locks import campaign_lock, is_running
from ..campaign.ownership import former_places, remove_trees_of
from ..campaign.project import Project
from ..common.errors import InputError
from ..common.files import write_file
from ..config.file import load_config, open_repository
from ..config.folder import Folder
from ..ledger.history import History
from ..proposing import hand_edits


def request_stop(folder: Folder) -> bool:
    """Ask a running campaign to stop. Returns False if nothing is running."""
    if running := is_running(folder):
        write_file(folder.stop_request, "")
    return running


def leave_former_places(project: Project) -> list[str]:
    """Remove the trees that the folder had under an earlier name. Returns what to tell the user."""
    said, repository = [], project.repository
    for place, backup in list(former_places(project.folder, repository)):
        said += hand_edits.set_aside(project, place)
        remove_trees_of(place, repository)
        said.append(f"The trees that it had as {place.path} are removed.")
        own = Backup.of(project.folder, repository)
        own.begin(project.folder)
        if backup.path != own.path:
            backup.remove()
    return said


def settle(folder: Folder) -> list[str]:
    """Remove the trees of the folder's former names. Returns what to tell the user.

    No campaign can use them, so they go without a question.
    """
    with campaign_lock(folder, "write"):
        return leave_former_places(project) if (project := _project(folder)) else []


def has_untried_edits(folder: Folder) -> bool:
    project = _project(folder)
    return bool(project and hand_edits.untried_edits(project, folder))


def require_no_untried_edits(folder: Folder) -> None:
    if has_untried_edits(folder):
        raise InputError(
            f"{folder.path / 'tree'} holds edits that were not tried. Try them, or undo them."
        )


def remove_trees(folder: Folder) -> list[str]:
    """Remove the campaign's trees, after saving untried edits. Returns what to tell the user."""
    said = []
    if project := _project(folder):
        said = [*leave_former_places(project), *hand_edits.set_aside(project, folder)]
        remove_trees_of(folder, project.repository)
    else:
        shutil.rmtree(folder.trees, ignore_errors=True)
    return said


def clear(folder: Folder) -> list[str]:
    """Remove the ledger, the trees and what was made from them. Returns what to tell the user.

    The config, the documents and the branches stay.
    """
    folder.require_unused()
    with campaign_lock(folder, "run"), campaign_lock(folder, "write"):
        said = remove_trees(folder)
        for made in (folder.patches, folder.iterations, folder.briefs, folder.artifacts):
            shutil.rmtree(made, ignore_errors=True)
        views = ("loop.ipynb", "distill.ipynb", "report.ipynb", "report.html", "report.md")
        for name in (*views, "ledger.jsonl", ".state/ledger-copy"):
            (folder.path / name).unlink(missing_ok=True)
        write_file(folder.cleared, "")
        if project := _project(folder):
            backup = Backup.of(folder, project.repository)
            backup.remove()
            backup.begin(folder)
    return said


def _project(folder: Folder) -> Project | None:
    """The folder's project, by campaign.toml or, if that cannot be read, by the ledger's config."""
    history = History.read(folder.ledger)
    config = history.config
    with suppress(InputError):
        config = load_config(folder.config)
    with suppress(InputError):
        if config:
            return Project(folder, config, open_repository(folder, config), history.planned)
    return None
