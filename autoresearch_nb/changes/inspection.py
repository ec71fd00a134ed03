"""What a commit changes, what that costs, and whether it is allowed."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from ..common import cells
from ..common.file_kinds import is_test
from ..common.files import digest
from ..common.keys import secrets
from ..config.scope import Objection, Scope
from ..core.change import Change, CodeGrowth, Flag
from ..git.repository import ChangedEntry, Repository, is_lfs_pointer, numstat
from .code_size import code_size
from .costs.flags import cost_flags
from .diff import Diff

LARGEST_PATCH = 10 * 2**20
SYMLINK_MODE = "120000"  # in a git tree


class Inspection(NamedTuple):
    change: Change
    patch: bytes
    objection: str  # why the change is rejected; empty if it is allowed
    out_of_scope: bool = False


def summarize(patch: bytes, files: list[str]) -> Change:
    """All that the patch alone tells of a change."""
    added: list[str] = []
    removed: list[str] = []
    sections = re.split(r"(?m)^diff --git ", patch.decode(errors="replace"))[1:]
    counted = numstat(patch)
    for section, (_, _, name) in zip(sections, counted, strict=True):
        lines = [] if is_test(name) else section.partition("\n@@")[2].split("\n")
        added += [line[1:] for line in lines if line.startswith("+")]
        removed += [line[1:] for line in lines if line.startswith("-")]
    # With context but without positions: the same edit is a repeat wherever it has moved.
    essence = re.sub(rb"(?m)^(index |@@ ).*\n", b"", patch)
    return Change(
        files=files,
        added=sum(count for count, _, _ in counted),
        removed=sum(count for _, count, _ in counted),
        growth=len(added) - len(removed),
        identity=digest(essence)[:16],
    )


def with_flags(change: Change, diff: Diff, declared: list[Flag]) -> Change:
    """Add the cost flags that the diff shows. A proposer can declare more, and remove none."""
    signs = cost_flags(diff.code)
    return change.but(flags=sorted({*signs, *declared}), signs=signs)


def code_growth(repository: Repository, parent: str, commit: str) -> CodeGrowth:
    """How much the code outside the tests grows from `parent` to `commit`."""
    totals = Counter[str]()
    for entry in repository.changed_entries(parent, commit):
        sides = [(-1, entry.was_file, entry.old_blob), (1, entry.is_file, entry.new_blob)]
        for sign, present, blob in sides:
            if present and not is_test(entry.path):
                size = code_size(entry.path, repository.git.raw("cat-file", "blob", blob))
                totals.update({field: sign * count for field, count in size._asdict().items()})
    return CodeGrowth(**totals)


def inspect(
    repository: Repository,
    scope: Scope,
    parent: str,
    commit: str,
    declared: list[Flag],
    paired: Collection[str] = (),
) -> Inspection:
    """Describe a commit's change, and say why it is not allowed if it is not.

    `paired` are scripts that only follow a notebook, and so need not be in scope.
    """
    entries = repository.changed_entries(parent, commit)
    files = [posixpath.relpath(f"/{entry.path}", f"/{repository.prefix}") for entry in entries]
    shown = [os.fsencode(name).decode(errors="replace") for name in files]
    blobs = "".join(f"{entry.new_blob}\n" for entry in entries if entry.is_file)
    sizes = repository.git("cat-file", "--batch-check=%(objectsize)", stdin=blobs.encode()).split()
    huge = sum(map(int, sizes)) > 10 * LARGEST_PATCH
    patch = b"" if huge else repository.diff(parent, commit)
    if huge or len(patch) > LARGEST_PATCH:
        return Inspection(Change(files=shown), b"", "The change is over the limit of 10 MB.")
    change = with_flags(summarize(patch, shown), Diff(repository, parent, commit), declared)
    if _adds_secret(repository, parent, patch):
        change = change.but(signs={})  # they quote its lines, and so might quote the key
        return Inspection(change, b"", "The change holds a key from the environment.")
    for entry, path, label in zip(entries, files, shown, strict=True):
        objection = scope.objection(path) or _odd_entry(repository, entry)
        if objection and not (path in paired and objection is Objection.OUTSIDE):
            return Inspection(
                change, patch, f"{label} {objection}.", objection is Objection.OUTSIDE
            )
    change = change.but(code=code_growth(repository, parent, commit))
    return Inspection(change, patch, "" if patch else "No change was made.")


def _adds_secret(repository: Repository, parent: str, patch: bytes) -> bool:
    """Whether the patch adds a key. A value that the parent holds already is no secret."""
    new_lines = b"\n".join(re.findall(rb"(?m)^\+.*", patch))
    held = (secret for secret in secrets() if os.fsencode(secret) in new_lines)
    return any(not repository.containing(parent, secret) for secret in held)


def _odd_entry(repository: Repository, entry: ChangedEntry) -> str | None:
    """Why this kind of entry cannot be judged, as the rest of a sentence. None if it can."""
    if entry.is_submodule:
        return "is a submodule"
    if entry.new_mode == SYMLINK_MODE:
        target = repository.git("cat-file", "blob", entry.new_blob)
        # Without `..`, no chain of links can lead upward either.
        if target.startswith("/") or ".." in target.split("/"):
            return f"is a link to {target!a}, which may lie outside the tree"
    if cells.is_notebook(entry.path) and entry.is_file:
        content = repository.git.raw("cat-file", "blob", entry.new_blob)
        if is_lfs_pointer(content):
            return "is stored in Git LFS, where its cells cannot be compared"
        if not cells.parse(content):
            return "is not the JSON of a notebook"
    return None
