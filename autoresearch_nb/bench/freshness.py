"""Whether a tree that was made for one commit will also do for another.

A checkout renews the tracked files. Submodules, and what `trees.setup` installed, stay behind.
"""

import re
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from ..common.commands import files_named, scripts_of
from ..common.errors import GitError
from ..common.file_kinds import is_manifest
from ..common.files import digest
from ..git.repository import Repository
from .settings import Recipe

BASE_FILE = "base"  # a file beside the trees, which names their campaign's base commit


def stamp_of(recipe: Recipe, campaign: Path, home: Path) -> str:
    """A digest of all that a tree in `home` is made from, apart from its commit."""
    parts = [recipe.trees.model_dump_json()]
    if setup := recipe.trees.setup:
        scripts = [*sorted(files_named(setup, campaign)), home / BASE_FILE]
        parts += [digest(path.read_bytes()) for path in scripts if path.is_file()]
    return digest(" ".join(parts))


def outdates(repository: Repository, recipe: Recipe, campaign: Path, old: str, new: str) -> bool:
    """Whether a tree of `old` must be made anew to hold `new`.

    Setup may read any file. It is trusted not to depend on those that the loop is there to edit,
    unless one lists dependencies or setup names it.
    """
    try:
        entries = repository.changed_entries(old, new) if old != new else []
    except GitError:  # the old commit is gone
        return True
    if any(entry.is_submodule for entry in entries):
        return True
    if not (entries and (setup := recipe.trees.setup)):
        return False
    in_scope = GitIgnoreSpec.from_lines(recipe.scope)
    named = _words_of(setup, repository, campaign, new)
    names = (entry.path.removeprefix(repository.prefix) for entry in entries)
    return any(
        not in_scope.match_file(name) or is_manifest(name) or PurePosixPath(name).name in named
        for name in names
    )


def _words_of(setup: str, repository: Repository, campaign: Path, commit: str) -> set[str]:
    """The words in the setup command, and in the scripts that it runs."""
    scripts = [path.read_bytes() for path in files_named(setup, campaign)]
    scripts += [
        repository.read(commit, name) for name in scripts_of(setup) if not is_manifest(name)
    ]
    text = " ".join([setup, *(script.decode(errors="replace") for script in scripts)])
    return set(re.findall(r"[\w.-]+", text))
