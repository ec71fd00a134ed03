"""Copies of a campaign: its config and scripts in a new folder, without its ledger."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..common.errors import InputError
from ..common.files import copy_file, write_file
from ..config.editing import save_settings
from ..config.file import open_repository
from ..config.folder import Folder
from ..config.overrides import Overrides, load_with
from ..config.settings import Config
from ..git.repository import Repository
from ..ledger.history import History


def copy_campaign(
    source: Folder,
    into: Folder,
    repository: Repository,
    files: Iterable[Path],
    changes: Mapping[str, object],
) -> None:
    """Copy these files of the folder, and the config with `changes`. A change of None removes.

    The config comes last, so a folder that has one is complete.
    """
    for file in list(files):
        copy_file(file, into.path / file.relative_to(source.path))
    repo = os.path.relpath(repository.root, into.path)
    save_settings(into.config, {**changes, "repo": repo}, source=source.config)


def require_empty(into: Folder) -> None:
    if into.path.exists() and (into.path.is_file() or any(into.path.iterdir())):
        raise InputError(f"{into.path} is not empty. Name a new folder, or delete that one.")


def name_of_copy(into: Folder, config: Config) -> str:
    """Choose the copy's name. It names the branches, so it must differ from the original's."""
    return f"{into.name}-again" if into.name == config.name else into.name


def make_variant(source: Folder, into: Folder, overrides: Overrides) -> None:
    """Copy a campaign, with other settings and no ledger.

    If the copy exists already, only its settings are updated, so that it resumes.
    """
    config, mark = load_with(source, overrides), into.state / "variant-of"
    origin = os.fsencode(os.path.relpath(source.path, into.path))
    if into.config.exists() and mark.exists() and mark.read_bytes() == origin:
        save_settings(into.config, overrides)
        return
    if into.path.is_relative_to(source.path):
        raise InputError(f"The new campaign cannot lie in {source.path}. Name a folder beside it.")
    if not mark.exists():
        require_empty(into)
    if into.config.exists():
        raise InputError(f"{into.path} was made from another campaign. Name a new folder.")
    repository = open_repository(source, config)
    write_file(mark, origin)
    repository.hide(into.path)
    changes: Overrides = {
        "name": name_of_copy(into, config),
        "base": History.read(source.ledger).origin or repository.resolve(config.base),
        **overrides,
    }
    if not (patches := source.locate(config.proposer.path)).is_relative_to(source.path):
        changes["proposer.path"] = os.path.relpath(patches, into.path)
    files = (*source.support_files(), source.steer, source.extra_brief)
    copy_campaign(source, into, repository, filter(Path.is_file, files), changes)
