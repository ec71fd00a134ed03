"""Whether Python imports a changed file from an installed copy, and not from the tree."""

import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from .git.repository import Repository
from .run.role import Role
from .workspace import PYTHON, Workspace

ASK = """import importlib.util, sys
for name in sys.argv[1:]:
    found = importlib.util.find_spec(name)
    print(name, found and found.origin)"""


def installed_copy(
    repository: Repository, tree: Workspace, commits: Sequence[str], changed: Sequence[str]
) -> Path | None:
    """It is one if it lies in the checkout, or holds the same as a commit's file."""
    entries = dict(
        _entry(tree.root, PurePosixPath(name)) for name in changed if name.endswith(".py")
    )
    if not (names := list(filter(str.isidentifier, entries))):
        return None
    named = PYTHON.search(tree.recipe.benchmark.command)
    line = f"{named[0] if named else 'python'} -c {shlex.join([ASK, *names])}"
    for answer in tree.executor.run(Role.CHECK, line, 60).stdout.splitlines():
        name, _, where = answer.partition(" ")
        origin = Path(where).resolve()
        if name in entries and origin.is_file() and not origin.is_relative_to(tree.path):
            same = origin.read_bytes() in [repository.read(c, entries[name]) for c in commits]
            if same or origin == repository.root / entries[name]:
                return origin
    return None


def _entry(root: Path, file: PurePosixPath) -> tuple[str, str]:
    """The name under which a file's top package is imported, and the file that this loads."""
    name, entry = file.stem, file
    for folder in file.parents[:-1]:
        if not (root / folder / "__init__.py").exists():
            break
        name, entry = folder.name, folder / "__init__.py"
    return name, str(entry)
