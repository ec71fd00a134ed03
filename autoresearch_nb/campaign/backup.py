"""A copy of the campaign's folder inside .git, where `git clean` does not reach."""

import filecmp
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..common.errors import InputError
from ..common.files import DRAFT, copy_file, digest, write_file
from ..common.text import count, slug
from ..config.folder import DOCUMENTS, Folder
from ..git.repository import Repository
from ..ledger.history import History

LARGEST_FILE, LARGEST_TOTAL = 20 * 2**20, 200 * 2**20  # of the files that the user put there


class Backup:
    def __init__(self, path: Path) -> None:
        self.path, self.files, self.ledger = path, path / "files", path / "ledger.jsonl"
        self._origin, self._restoring = path / "origin", path / "restoring"

    @classmethod
    def of(cls, folder: Folder, repository: Repository) -> "Backup":
        """The backup of a campaign's folder.

        It is named after the path from the repository to the folder, so the two can move together.
        """
        place = os.fsencode(os.path.relpath(folder.path, repository.common))
        return cls(_shelf(repository) / f"{slug(folder.name, 24)}-{digest(place)[:10]}")

    @classmethod
    def every(cls, repository: Repository) -> list["Backup"]:
        return [cls(origin.parent) for origin in sorted(_shelf(repository).glob("*/origin"))]

    @property
    def origin(self) -> Folder:
        """Where the campaign was when it was last saved."""
        return Folder(os.fsdecode(self._origin.read_bytes()))

    def is_of(self, folder: Folder) -> bool:
        """Whether this backup and the folder hold the ledger of the same campaign."""
        return bool(first := _first_line(self.ledger)) and first == _first_line(folder.ledger)

    def require_no_restore_under_way(self, folder: Folder) -> None:
        """Or the files that are still missing would pass for ones that the user has deleted."""
        if self._restoring.exists():
            raise InputError(
                f"A restore was cut short. Finish it: autoresearch-nb restore {folder.path}"
            )

    def begin(self, folder: Folder) -> list[str]:
        """Save a folder that is not being run. Returns the files that are too large to save."""
        self.require_no_restore_under_way(folder)
        if self._holds_lost_records(folder):
            self.path.rename(f"{self.path}-{time.time_ns()}")  # `restore` still finds it
        write_file(self._origin, os.fsencode(folder.path))
        if folder.has_begun:
            write_file(self.ledger, folder.ledger.read_bytes())
        for name in list(self._saved()):
            if not (folder.path / name).exists() and name.parts[0] != folder.patches.name:
                (self.files / name).unlink()
        return self.update(folder)

    def _holds_lost_records(self, folder: Folder) -> bool:
        """Whether the saved ledger is another campaign's, or has records that the folder lacks."""
        if not self.is_of(folder):
            return bool(_first_line(self.ledger))
        size = folder.ledger.stat().st_size
        if self.ledger.stat().st_size <= size:
            return False
        # Each record is written to the copy first, so a kill can leave the copy one ahead.
        return self.ledger.read_bytes()[size:].count(b"\n") > 1

    def update(self, folder: Folder) -> list[str]:
        """Save new and changed files. Returns those that are too large to save.

        It removes nothing, so a folder that is deleted meanwhile takes nothing with it.
        """
        documents = [folder.path / name for name in (*DOCUMENTS, folder.research.name)]
        too_large, room = [], LARGEST_TOTAL
        with suppress(FileNotFoundError):
            theirs = [*filter(Path.is_file, documents), *folder.support_files()]
            for size, path in sorted((path.stat().st_size, path) for path in theirs):
                if size > min(LARGEST_FILE, room):
                    too_large.append(str(path.relative_to(folder.path)))
                else:
                    room -= size
                    self.add(folder, path)
            for made in (folder.patches, folder.briefs):
                for name in _listing(made) - _listing(self.files / made.name):
                    self.add(folder, made / name)
        return too_large

    def add(self, folder: Folder, path: Path) -> None:
        copy = self.files / path.relative_to(folder.path)
        if not copy.is_file() or _stamp(copy) != _stamp(path):
            shutil.rmtree(copy, ignore_errors=True)
            copy_file(path, copy)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def put_back(self, folder: Folder) -> list[str]:
        """Restore the missing files and the ledger, losing nothing. Returns lines for the user."""
        missing = [name for name in self._saved() if not (folder.path / name).exists()]
        write_file(self._restoring, "")
        for name in missing:
            copy_file(self.files / name, folder.path / name)
        said, ledger = [], self.ledger.read_bytes() if self.ledger.exists() else b""
        present = folder.ledger.read_bytes() if folder.ledger.exists() else b""
        if not present.startswith(ledger):
            if not ledger.startswith(present):
                aside = folder.path / f"ledger-altered-{time.strftime('%Y%m%d-%H%M%S')}.jsonl"
                write_file(aside, present)
                said.append(f"The ledger that was there is now {aside.name}.")
            write_file(folder.ledger, ledger)
            missing.append(Path(folder.ledger.name))
        for name in self._saved():
            if name.name != folder.research.name and not filecmp.cmp(
                self.files / name, folder.path / name, shallow=False
            ):
                said.append(f"Your {name} was kept. The saved one differs: {self.files / name}")
        self._restoring.unlink()
        done = f"Restored {count(len(missing), 'file')} in {folder.path}."
        return [done if missing else "Nothing was missing.", *said]

    def _saved(self) -> Iterator[Path]:
        files = (p for p in self.files.rglob("*") if p.is_file() and not p.name.startswith(DRAFT))
        return (path.relative_to(self.files) for path in files)


def restore(folder: Folder) -> list[str]:
    """Restore a folder from its backup, in the repository around it or the current one."""
    repositories = []
    for place in (next(filter(Path.is_dir, (folder.path, *folder.path.parents))), Path.cwd()):
        with suppress(InputError):
            repositories.append(Repository(place))
    for repository in repositories:
        name = Backup.of(folder, repository).path.name
        if found := [b for b in Backup.every(repository) if b.path.name.startswith(name)]:
            repository.hide(folder.path)
            return max(found, key=lambda backup: _worth(backup, folder)).put_back(folder)
    known = dict.fromkeys(str(b.origin.path) for r in repositories for b in Backup.every(r))
    others = f"There are copies of: {', '.join(known)}." if known else "Run this in its repository."
    raise InputError(f"There is no saved copy of {folder.path}. {others}")


def _worth(backup: Backup, folder: Folder) -> tuple[bool, float]:
    """Rank a backup: the longest of the campaign in the folder is best, and else the latest."""
    segments = History.read(backup.ledger).segments
    if backup.is_of(folder):
        return True, backup.ledger.stat().st_size
    return False, segments[0].segment.time if segments else 0


def _shelf(repository: Repository) -> Path:
    """The folder that holds all of a repository's backups."""
    return repository.common / "autoresearch-nb"


def _first_line(ledger: Path) -> bytes:
    with suppress(OSError), ledger.open("rb") as file:
        return file.readline().strip().removeprefix(b"\xef\xbb\xbf")
    return b""


def _listing(folder: Path) -> set[str]:
    return {n for n in os.listdir(folder) if n[0] != "."} if folder.is_dir() else set()


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_mode
