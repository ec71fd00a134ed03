"""A campaign's config and benchmark as a folder to commit, for `compare --campaign`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..common.errors import InputError
from ..common.keys import keys_in, redact
from ..config.file import load_config, open_repository, read_settings
from ..config.fingerprint import probe_files
from ..config.folder import Folder
from ..config.settings import Config
from .copies import copy_campaign, require_empty
from .programs import commands_of

LARGEST_READ = 2**20
PRIVATE = ("name", "base", "budget", "parallel", "explore", "memory")


class Shared(NamedTuple):
    files: list[str]
    warnings: list[str]


def share(source: Folder, into: Folder) -> Shared:
    """Copy the config and the files that its commands use, and say what to beware of.

    No secret key is copied. The proposer's settings stay behind too, since they may name one.
    """
    config = load_config(source.config)
    repository, needed = open_repository(source, config), probe_files(source, config)
    if not into.path.is_relative_to(repository.top) or into.path.is_relative_to(source.path):
        raise InputError(f"Name a new folder of {repository.top}, such as benchmarks/campaign.")
    require_empty(into)
    if repository.git.attempt("check-ignore", "--", str(into.config)):
        raise InputError(f"Git ignores {into.path}, so it could not be committed. Name another.")
    if _holds_key(source.config.name, " ".join(commands_of(config.recipe))):
        raise InputError("A command in campaign.toml holds a key. Take it from a variable instead.")
    files, warnings = [], []
    for file in _used_files(source, config, needed):
        name = str(file.relative_to(source.path))
        if file.stat().st_size <= LARGEST_READ and _holds_key(name, _text(file)):
            warnings.append(f"{name} holds a key, so it was not copied. Provide it in another way.")
        else:
            files.append(file)
    changes: dict[str, object] = {
        key: None for key in PRIVATE if key in read_settings(source.config)
    }
    copy_campaign(source, into, repository, files, changes | {"proposer": {"kind": "manual"}})
    outside = (file for file in needed if not file.is_relative_to(source.path))
    warnings += [f"The commands name {file}, which another machine may lack." for file in outside]
    if config.benchmark.holdout:
        warnings.append("Once committed, it shows the holdout to proposers, unless it is `hidden`.")
    names = [str(file.relative_to(source.path)) for file in (source.config, *files)]
    return Shared(names, warnings)


def _used_files(source: Folder, config: Config, scripts: list[Path]) -> Iterator[Path]:
    """The scripts, and the files and folders that they or the commands name in full."""
    text = " ".join([*commands_of(config.recipe), *map(_text, scripts)])
    proposers = (source.locate(config.proposer.path), source.hooks)
    for file in source.support_files():
        name = re.escape(file.relative_to(source.path).parts[0])
        named = re.search(rf"(?<![\w.-]){name}(?![\w-]|\.\w)", text)
        if file in scripts or (named and not any(map(file.is_relative_to, proposers))):
            yield file


def _holds_key(name: str, text: str) -> bool:
    return bool(keys_in(name, text)) or redact(text) != text


def _text(file: Path) -> str:
    return file.read_text(errors="replace")
