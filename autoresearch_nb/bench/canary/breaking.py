"""Breaking files in a tree, and asking whether a command notices. Every proof is built on this."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from ..bench import Bench
from ..pairs.live import new_seed
from ..pairs.runner import RunFailed, Side
from ..results import Canary
from ..tally import falls_short
from ..workspace import LONG_AGO, CommandFailed, Workspace

# Not valid in any language that we know of. PHP needs its opening tag to notice.
BROKEN = b"<?php ) ] } broken by the canary \" '\n"

FAILED, PASSED, CHANGED = "failed, as it should", "still passed", "gave another result"


@contextmanager
def broken(
    tree: Workspace, commit: str, files: Sequence[str], backdated: bool = False
) -> Iterator[bool]:
    """Hold the commit with these files broken. Gives whether the build passed.

    `backdated` makes all of the project's files look older than any build.
    """
    try:
        tree.checkout(commit)
        tree.forget_builds()
        for name in files:
            (tree.root / name).write_bytes(BROKEN)
        if backdated:
            for name in tree.worktree.repository.files(commit):
                with suppress(OSError):
                    os.utime(tree.root / name, LONG_AGO)
        yield builds(tree)
    finally:
        tree.checkout(commit)


def builds(tree: Workspace) -> bool:
    """Build the tree, and return whether that worked."""
    with suppress(CommandFailed):
        tree.build()
        return True
    return False


def benchmark_fails(bench: Bench, tree: Workspace) -> bool:
    runner = bench.runner()
    runner.expect(bench.methods["main"].workloads)
    return isinstance(runner.attempt([Side(tree.executor)], new_seed())[0], RunFailed)


def canary_of_check(bench: Bench, tree: Workspace, commit: str, command: str) -> Canary:
    """Run a check in a broken tree, and say whether it noticed."""
    check = bench.run_check(tree, command)
    usual = bench.tallies.get((bench.repository.tree_of(commit), command))
    # A runner that finds no tests still fails, as it imports the broken files to look.
    if usual and not usual.ran:
        return Canary(subject=f"`{command}`", noticed=False, detail="ran no tests", of_check=True)
    noticed = not check.passed or falls_short(check.tests, usual)
    detail = FAILED if noticed else PASSED
    return Canary(subject=f"`{command}`", noticed=noticed, detail=detail, of_check=True)
