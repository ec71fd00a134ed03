"""Putting experiments that were not kept under a new one."""

import re
from collections.abc import Iterator, Sequence

from ..git.repository import Repository
from ..ledger.records import Experiment

MOST_SEARCHED = 20


def stacked(repository: Repository, stones: Sequence[Experiment], onto: str) -> str | None:
    """Commit the stones in order on `onto`. None if one of them conflicts, or adds nothing."""
    for e in stones:
        commit: str | None = e.commit
        if e.parent != onto:
            commit = repository.replay(e.parent, e.commit, onto, e.description, 0, closely=True)
        if not commit or repository.tree_of(commit) == repository.tree_of(onto):
            return None
        onto = commit
    return onto


def each_on(
    repository: Repository, stones: Sequence[Experiment], onto: str
) -> Iterator[tuple[int, str]]:
    """Put each of the latest stones alone on `onto`, the newest first. Yields number and commit."""
    for e in stones[::-1][:MOST_SEARCHED]:
        if commit := stacked(repository, [e], onto):
            yield e.number, commit


def together_with(repository: Repository, stone: Experiment, edited: str) -> str | None:
    """The tree with both the stone's change and the edited commit's. None if they conflict."""
    patch = repository.diff(stone.parent, stone.commit)
    if tree := repository.apply(patch, edited, "--3way"):
        return tree
    # The proposer may have made the stone's change again itself, and gone on from there. That is
    # assumed if at least half of the lines that the stone adds are present.
    added = {line.strip() for line in re.findall(rb"(?m)^\+(?!\+\+ )(.*\w.*)", patch)}
    present = {
        line.strip()
        for file in stone.change.files
        for line in repository.source(edited, file).splitlines()
    }
    if 2 * len(added & present) >= len(added) > 0:
        return repository.tree_of(edited)
    merged = repository.replay(stone.parent, stone.commit, edited, "", 0, closely=True)
    return merged and repository.tree_of(merged)
