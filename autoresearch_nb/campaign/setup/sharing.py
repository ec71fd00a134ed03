"""A campaign's config and benchmark as a folder to commit, for `compare --campaign`."""

import os
import shutil
from pathlib import Path

from ...config.file import load_config, open_repository, read_settings, save_settings
from ...config.fingerprint import probe_files
from ...config.folder import Folder
from ...core.errors import InputError

PRIVATE = ("name", "base", "budget", "parallel", "explore", "memory")


def share(source: Folder, into: Folder) -> list[str]:
    """Returns warnings. The proposer's settings stay behind, since they may name keys."""
    config = load_config(source.config)
    repository, needed = open_repository(source, config), probe_files(source, config)
    if not into.path.is_relative_to(repository.top) or into.path.is_relative_to(source.path):
        raise InputError(f"Name a new folder of {repository.top}, such as benchmarks/campaign.")
    if into.path.exists() and (into.path.is_file() or any(into.path.iterdir())):
        raise InputError(f"{into.path} is not empty. Name a new folder, or delete that one.")
    if repository.git.attempt("check-ignore", "--", str(into.config)):
        raise InputError(f"Git ignores {into.path}, so it could not be committed. Name another.")
    patches = source.locate(config.proposer.path)
    texts = config.model_dump_json(exclude={"proposer"}) + "".join(map(_text, needed))
    for file in source.support_files():
        inner = file.relative_to(source.path)
        named = inner.parts[0] in texts and not any(
            map(file.is_relative_to, (patches, source.hooks))
        )
        if named or file in needed:
            (into.path / inner).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, into.path / inner)
    changes: dict[str, object] = {
        key: None for key in PRIVATE if key in read_settings(source.config)
    }
    changes |= {"proposer": {"kind": "manual"}, "repo": os.path.relpath(repository.root, into.path)}
    save_settings(into.config, changes, source=source.config)
    outside = (file for file in needed if not file.is_relative_to(source.path))
    warnings = [f"The commands name {file}, which another machine may lack." for file in outside]
    if config.benchmark.holdout:
        warnings.append("Once committed, it shows the holdout to proposers, unless it is `hidden`.")
    return warnings


def _text(file: Path) -> str:
    return file.read_text(errors="replace")
