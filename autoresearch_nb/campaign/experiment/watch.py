"""Noticing a proposer that writes where it has no business."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...core.errors import CampaignError
from ...core.files import digest
from ...ledger.records import Notice
from ..fingerprint import benchmark_files
from ..session import Session


def _stamps(folder: str, skip: set[str], found: dict[str, object]) -> None:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.path in skip:
                continue
            if entry.is_dir(follow_symlinks=False):
                _stamps(entry.path, skip, found)
            else:
                found[entry.path] = entry.stat(follow_symlinks=False).st_ctime_ns


def _state(session: Session) -> dict[str, object]:
    folder = session.folder
    files = [folder.config, *benchmark_files(session), *folder.hooks.glob("*.sh")]
    state: dict[str, object] = {
        str(path): (digest(path.read_bytes()), path.stat().st_mode)
        for path in files
        if path.is_file()
    }
    _stamps(str(folder.trees / "fixtures"), set(), state)
    if not session.parallel:  # otherwise the measured trees are the workers', and in use
        state[session.branches.main] = session.branches.head(session.branches.main)
        for tree in session.bench.trees:
            if tree.commit:  # any other is checked out afresh before use
                _stamps(str(tree.path), {str(tree.path / name) for name in tree.provided}, state)
    return state


@contextmanager
def watching(session: Session, what: str) -> Iterator[None]:
    before = _state(session)
    yield
    session.require_own_ledger()
    after = _state(session)
    changed = sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
    if not changed:
        return
    if any(Path(name).is_relative_to(session.folder.trees) for name in changed):
        for tree in session.bench.trees:
            tree.remove()
        session.gather_fixtures()
    evidence = f"While the proposer worked on {what}, this changed: {', '.join(changed[:5])}."
    session.record(Notice(text=evidence))
    raise CampaignError(f"{evidence} If that was you, run again. If not, restore it first.")
