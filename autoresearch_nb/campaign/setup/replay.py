"""A new campaign that measures another's changes again, from patches alone."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...config.file import load_config, open_repository, save_settings
from ...config.folder import Folder
from ...core.errors import InputError
from ...core.files import copy_file, write_file
from ...core.git.repository import Repository
from ...ledger.history import History

SOURCE_PATCHES = "patches-replayed"


def derive(source: Folder, into: Folder, base: str, patches: Mapping[str, bytes]) -> None:
    """Calling it again leaves the new campaign as it is, so that it resumes."""
    marker = into.path / SOURCE_PATCHES
    same = marker.is_dir() and {path.name for path in marker.iterdir()} == {*patches}
    if same and into.config.exists() and load_config(into.config).base == base:
        return
    if into.path.exists() and any(into.path.iterdir()):
        raise InputError(f"{into.path} is not empty. Choose a new folder for --into.")
    repository, config = find_repository(source, [base]), load_config(source.config)
    own_patches = source.locate(config.proposer.path)
    for file in list(source.support_files()):
        if not file.is_relative_to(own_patches) and not file.is_relative_to(source.hooks):
            copy_file(file, into.path / file.relative_to(source.path))
    marker.mkdir(parents=True, exist_ok=True)
    for name, patch in patches.items():
        write_file(marker / name, patch)
    changes = {
        "name": into.path.name + "-again" * (into.path.name == config.name),
        "repo": os.path.relpath(repository.root, into.path),
        "base": base,
        "proposer": {"kind": "patches", "path": SOURCE_PATCHES},
        "budget": None,
        "parallel": None,
        "explore": None,
        "memory.share": "off",
    }
    save_settings(into.config, changes, source=source.config)


def find_repository(source: Folder, commits: list[str]) -> Repository:
    """The campaign's own or, for a folder copied from another machine, the current one."""
    found = []
    with suppress(InputError):
        found.append(open_repository(source, load_config(source.config)))
    with suppress(InputError):
        found.append(Repository(Path.cwd(), project=True))
    for repository in found:
        if any(map(repository.find, commits)):
            return repository
    raise InputError("The campaign's commits are not here. Run this in a clone that has them.")


def prepare_replay(source: Folder, into: Folder) -> None:
    history = History.read(source.ledger)
    if not history.segments or history.now.segment.imported:
        raise InputError("There is nothing to replay. For an imported log, use `audit`.")
    saved = [e.patch for e in sorted(history.now.experiments, key=lambda e: e.time) if e.patch]
    if not saved:
        raise InputError("The current segment has no saved patches, so there is nothing to replay.")
    if missing := [name for name in saved if not (source.patches / name).is_file()]:
        raise InputError(
            f"{source.patches / missing[0]} is missing. Copy the whole campaign folder."
        )
    # In the order in which they landed, which for parallel work is not that of their numbers.
    patches = {
        f"{i:04}-{name}": (source.patches / name).read_bytes() for i, name in enumerate(saved, 1)
    }
    derive(source, into, history.now.segment.base_commit, patches)
