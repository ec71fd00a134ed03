"""The log and the files of one run of each tree, on main, within the campaign's disk limit."""

import shutil
from contextlib import suppress
from pathlib import Path

from ..bench.pairs.keeping import LOG, NOTE, files_under
from ..bench.run.seal import ARRIVALS
from ..common.errors import InputError
from ..common.files import copy_file, write_file
from ..config.folder import Folder
from ..ledger.history import History
from ..ledger.segment import SegmentHistory
from .journal import Journal
from .project import Project

REMOVED = "The artifacts were removed, to stay within benchmark.artifacts_mb.\n"


def of_base(folder: Folder, commit: str) -> Path:
    return folder.artifacts / f"base-{commit[:12]}"


def of_experiment(folder: Folder, number: int) -> Path:
    return folder.artifacts / f"{number:03}"


def of_final(folder: Folder, tree: str) -> Path:
    return folder.artifacts / f"final-{tree[:12]}"


def of_commit(folder: Folder, now: SegmentHistory, commit: str) -> Path | None:
    """Where a commit's artifacts are kept. None for a tree that the user made by a ruling."""
    if commit == now.segment.base_commit:
        return of_base(folder, commit)
    return next(
        (of_experiment(folder, e.number) for e in now.experiments if e.commit == commit), None
    )


def of_best(folder: Folder, now: SegmentHistory) -> Path | None:
    """Where the artifacts of the final tree are kept or, before distill, those of the tip."""
    if total := now.final_step("total"):
        return of_final(folder, total.tree)
    if not now.distilled:
        return of_commit(folder, now, now.tip)
    return of_commit(folder, now, now.distilled.commit) or of_base(folder, now.segment.base_commit)


def find(folder: Folder, history: History, number: int | None) -> Path:
    """The folder of an experiment's artifacts. Number 0 is the base, and None the best tree."""
    if not history.planned:
        raise InputError("Nothing has been measured yet. Run the campaign first.")
    if number and all(e.number != number for e in history.experiments):
        raise InputError(f"There is no experiment {number}. `status` lists them.")
    if number is None:
        place = of_best(folder, history.now)
    elif number == 0:
        place = of_base(folder, history.now.segment.base_commit)
    else:
        place = of_experiment(folder, number)
    if not (place and place.is_dir()):
        raise InputError("No run of it was kept: it never ran, or ran on another host or release.")
    return place


def fetch(project: Project, journal: Journal, commit: str, place: Path, who: str) -> None:
    """Move a commit's artifacts to `place`, from where a run on this host has left them.

    `who` names the run in a warning.
    """
    trees, tree = project.folder.trees, project.repository.tree_of(commit)
    for arrived in (trees / ARRIVALS / tree, *trees.glob(f"host-*/{ARRIVALS}/{tree}")):
        if arrived.is_dir():
            shutil.rmtree(place, ignore_errors=True)
            place.parent.mkdir(exist_ok=True)
            shutil.move(arrived, place, copy_function=copy_file)
            if (place / NOTE).exists():
                journal.warn(f"{who}: {(place / NOTE).read_text().strip()}")


def make_room(project: Project, now: SegmentHistory, final: Path | None = None) -> None:
    """Delete artifacts until they fit the disk limit. Those of the best tree stay whole.

    Logs go last. Those of the base and of the changes in the tip outlast the others, and otherwise
    the oldest go first.
    """
    folder = project.folder
    best = final or of_best(folder, now)
    places = {place: files_under(place) for place in folder.artifacts.glob("*")}
    sizes = {file: file.stat().st_size for files in places.values() for file in files}
    excess = sum(sizes.values()) - project.config.benchmark.artifacts_mb * 2**20
    if excess <= 0:
        return
    dear = [of_experiment(folder, e.number) for e in now.line]
    dear.append(of_base(folder, now.segment.base_commit))
    order = sorted(places.keys() - {best}, key=lambda place: (place in dear, place.name))
    for spared in ((LOG, NOTE), (NOTE,)):
        for place in order:
            going = [file for file in places[place] if file.name not in spared and file in sizes]
            if going and excess > 0:
                for file in going:
                    excess -= sizes.pop(file)
                    with suppress(OSError):
                        file.unlink()
                write_file(place / NOTE, REMOVED)
