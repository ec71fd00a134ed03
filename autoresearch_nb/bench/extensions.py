"""Making sure that a tree has its compiled extensions.

A package that lacks them often falls back to slow code in silence.
"""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from ..common.errors import InputError
from ..common.file_kinds import needs_compiling
from .workspace import CommandFailed, Workspace

# As in `pkg/_speedups.cpython-311-x86_64-linux-gnu.so`, whose module is `pkg/_speedups`.
EXTENSION = re.compile(r"((?:.*/)?[^/.]+)(?:\.[\w-]+)*\.(?:so|pyd|dylib|node)")


def _modules(paths: Iterable[str]) -> set[str]:
    return {match[1] for match in map(EXTENSION.fullmatch, paths) if match}


def extensions_of(tree: Workspace) -> set[str]:
    """The extension modules that a tree holds as untracked files."""
    return _modules(tree.worktree.untracked())


def require_checkouts_extensions(tree: Workspace) -> None:
    """Refuse a built tree that lacks an extension which the user's checkout runs."""
    if not tree.recipe.benchmark.canary:
        return
    if missing := _modules(tree.worktree.repository.ignored()) - extensions_of(tree):
        elsewhere = {PurePosixPath(m).name for m in _modules(map(str, tree.path.rglob("*.*")))}
        for module in sorted(m for m in missing if PurePosixPath(m).name not in elsewhere):
            raise InputError(
                f"Your checkout has the compiled extension {module}, and a tree of its commit does "
                "not, so other code would be measured. Set trees.build (--build) to what builds it "
                "in place, such as `python setup.py build_ext --inplace`. If it is only left "
                "over, delete it."
            )


def require_same_extensions(base: Workspace, candidate: Workspace) -> None:
    """Fail a candidate whose build no longer makes one of the base's extensions.

    A build passes even though an optional extension does not compile.
    """
    if not (base.commit and candidate.commit):
        return
    if lost := extensions_of(base) - extensions_of(candidate):
        entries = base.worktree.repository.changed_entries(base.commit, candidate.commit)
        deleted_on_purpose = any(needs_compiling(e.path) and not e.is_file for e in entries)
        if not deleted_on_purpose:
            raise CommandFailed(f"The build no longer makes {min(lost)}.", candidate.build_output)
