"""A new campaign that measures another's changes again, from patches alone."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..common.errors import InputError
from ..common.files import write_file
from ..config.file import load_config, open_repository
from ..config.folder import Folder
from ..git.repository import Repository
from ..ledger.history import History
from .copies import copy_campaign, name_of_copy, require_empty

SOURCE_PATCHES = "patches-replayed"


def derive(source: Folder, into: Folder, base: str, patches: Mapping[str, bytes]) -> None:
    """Make a campaign whose proposer is these patches. If it exists, it is left to resume."""
    marker = into.path / SOURCE_PATCHES
    same = marker.is_dir() and {path.name for path in marker.iterdir()} == {*patches}
    if same and into.config.exists() and load_config(into.config).base == base:
        return
    require_empty(into)
    repository, config = find_repository(source, [base]), load_config(source.config)
    left_out = (source.locate(config.proposer.path), source.hooks)
    files = [f for f in source.support_files() if not any(map(f.is_relative_to, left_out))]
    marker.mkdir(parents=True, exist_ok=True)
    for name, patch in patches.items():
        write_file(marker / name, patch)
    changes = {
        "name": name_of_copy(into, config),
        "base": base,
        "proposer": {"kind": "patches", "path": SOURCE_PATCHES},
        "budget": None,
        "parallel": None,
        "explore": None,
        "memory.share": "off",
    }
    copy_campaign(source, into, repository, files, changes)


def find_repository(source: Folder, commits: list[str]) -> Repository:
    """Find a repository that has one of the commits.

    That is the campaign's own or, for a folder copied from another machine, the current one.
    """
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
