"""A fresh campaign that differs from another only in some settings."""

import os

from ...config.file import open_repository, save_settings
from ...config.folder import Folder
from ...config.overrides import Overrides, load_with
from ...core.errors import InputError
from ...core.files import copy_file, write_file
from ...ledger.history import History


def make_variant(source: Folder, into: Folder, overrides: Overrides) -> None:
    """Calling it again keeps what the new campaign has done, so that it resumes."""
    config, mark = load_with(source, overrides), into.state / "variant-of"
    origin = os.fsencode(os.path.relpath(source.path, into.path))
    if into.config.exists() and mark.exists() and mark.read_bytes() == origin:
        save_settings(into.config, overrides)
        return
    if into.path.is_relative_to(source.path):
        raise InputError(f"The new campaign cannot lie in {source.path}. Name a folder beside it.")
    if (
        into.path.exists()
        and not mark.exists()
        and (into.path.is_file() or any(into.path.iterdir()))
    ):
        raise InputError(f"{into.path} is not empty. Name a new folder for the campaign.")
    if into.config.exists():
        raise InputError(f"{into.path} was made from another campaign. Name a new folder.")
    repository = open_repository(source, config)
    write_file(mark, origin)
    repository.hide(into.path)
    for file in (*source.support_files(), source.steer, source.extra_brief):
        if file.is_file():
            copy_file(file, into.path / file.relative_to(source.path))
    changes: Overrides = {
        "name": into.name + "-again" * (into.name == config.name),
        "base": History.read(source.ledger).origin or repository.resolve(config.base),
        **overrides,
        "repo": os.path.relpath(repository.root, into.path),
    }
    if not (patches := source.locate(config.proposer.path)).is_relative_to(source.path):
        changes["proposer.path"] = os.path.relpath(patches, into.path)
    save_settings(into.config, changes, source=source.config)
