"""Noticing a proposer that writes where it has no business."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..bench.bench import Bench
from ..campaign.journal import Journal
from ..campaign.project import Project
from ..common.errors import CampaignError
from ..common.files import digest
from ..config.fingerprint import probe_files
from ..ledger.records import Notice
from ..proposers.trouble import Unavailable


def _stamps(folder: str, skip: set[str], found: dict[str, object]) -> None:
    """Add to `found` the time of the last change of each file under a folder."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.path in skip:
                continue
            if entry.is_dir(follow_symlinks=False):
                _stamps(entry.path, skip, found)
            else:
                found[entry.path] = entry.stat(follow_symlinks=False).st_ctime_ns


def _state(project: Project, bench: Bench | None) -> dict[str, object]:
    """For each thing that a proposer must leave alone, a value that changes when it does."""
    folder = project.folder
    files = [folder.config, *probe_files(folder, project.config), *folder.hooks.glob("*.sh")]
    state: dict[str, object] = {
        str(path): (digest(path.read_bytes()), path.stat().st_mode)
        for path in files
        if path.is_file()
    }
    _stamps(str(folder.trees / "fixtures"), set(), state)
    if bench:  # without one, the measured trees belong to workers, which are using them
        state[project.branches.main] = project.branches.head(project.branches.main)
        for tree in bench.trees:
            if tree.commit:  # a tree without a commit is checked out afresh before use
                _stamps(str(tree.path), {str(tree.path / name) for name in tree.provided}, state)
    return state


class Watch:
    def __init__(self, project: Project, journal: Journal, bench: Bench | None, what: str) -> None:
        self.project, self.journal, self.bench, self.what = project, journal, bench, what
        self._before: dict[str, object] = {}

    @contextmanager
    def on(self) -> Iterator[None]:
        """Watch during the block, and raise CampaignError afterwards if something has changed."""
        self._before = _state(self.project, self.bench)
        try:
            yield
        except Unavailable:
            self._require_same()
            raise
        self._require_same()

    @contextmanager
    def measuring(self) -> Iterator[None]:
        """Let the trees change during the block, in which the campaign itself measures in them."""
        self._require_same()
        yield
        trees, after = self.project.folder.trees, _state(self.project, self.bench)

        def part(state: dict[str, object], inside: bool) -> dict[str, object]:
            return {k: v for k, v in state.items() if Path(k).is_relative_to(trees) == inside}

        self._before = part(self._before, inside=False) | part(after, inside=True)

    def _require_same(self) -> None:
        project, before = self.project, self._before
        self.journal.require_unaltered()
        after = _state(project, self.bench)
        changed = sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
        if not changed:
            return
        if any(Path(name).is_relative_to(project.folder.trees) for name in changed):
            for tree in self.bench.trees if self.bench else []:
                tree.remove()
            project.gather_fixtures()
        names = ", ".join(changed[:5])
        evidence = f"While the proposer worked on {self.what}, this changed: {names}."
        self.journal.record(Notice(text=evidence))
        raise CampaignError(f"{evidence} If that was you, run again. If not, restore it first.")
