"""One worktree of ours, detached and outside the repository."""

import os
import shutil
from pathlib import Path

from ..common.files import write_file
from .command import Git
from .fixtures import LITTER
from .repository import Repository, literal_pattern
from .submodules import add_submodules


class Worktree:
    def __init__(self, repository: Repository, path: Path) -> None:
        self.repository, self.path = repository, path
        self.git_dir: Path | None = None
        self._excludes = path.with_suffix(".excludes")

    @property
    def git(self) -> Git:
        """Git for this tree, with our own index, so that no git command there can hide an edit."""
        assert self.git_dir
        options = (f"--git-dir={self.git_dir}", f"--work-tree={self.path}")
        index = {"GIT_INDEX_FILE": str(self.git_dir / "our-index")}
        return Git(self.path, *options, "-c", f"core.excludesFile={self._excludes}", env=index)

    def create(self, commit: str, origin: Path) -> None:
        """Add the worktree at this commit. `origin` is the checkout that submodules come from."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        options = ("-qf", "--detach", "--no-checkout")
        with self.repository.worktrees_lock():
            self.repository.git("worktree", "add", *options, str(self.path), commit)
        self.git_dir = Path(Git(self.path)("rev-parse", "--absolute-git-dir")).resolve()
        # git-crypt looks for its key in each worktree's own git folder.
        if (keys := self.repository.git_dir / "git-crypt").is_dir():
            (self.git_dir / keys.name).symlink_to(keys)
        self.ignore([])
        self.reset(commit, [])
        add_submodules(self.git, origin, self.path, commit)

    def take_over(self, name: str) -> bool:
        """Adopt the worktree that an earlier process left, and say whether git still knows it.

        `name` is that of its folder in `.git/worktrees`. Any locks there can only be stale.
        """
        git_dir = self.repository.common / "worktrees" / name  # the repository may have moved
        try:
            registered = (git_dir / (git_dir / "gitdir").read_text().strip()).resolve().parent
        except OSError:
            return False
        if registered != self.path:
            return False
        for lock in git_dir.glob("*.lock"):
            lock.unlink(missing_ok=True)
        self.git_dir = git_dir
        return True

    def reset(self, commit: str, sparing: list[str]) -> None:
        """Hold this commit and nothing else, so that no cache or bytecode outlives its source."""
        assert self.git_dir
        write_file(self.path / ".git", os.fsencode(f"gitdir: {self.git_dir}\n"))
        self.git("read-tree", "--reset", "-u", commit)
        head = self.git_dir / "HEAD"
        if not head.is_file() or head.read_text(errors="replace").strip() != commit:
            self.git("update-ref", "--no-deref", "HEAD", commit)
        self.git("clean", "-ffdxq", *_sparing(sparing))
        shutil.copy2(self.git_dir / "our-index", self.git_dir / "index")

    def ignore(self, paths: list[str]) -> None:
        """Have git ignore these paths, and what tools leave behind."""
        write_file(self._excludes, os.fsencode("\n".join([*LITTER, *map(literal_pattern, paths)])))

    def status(self) -> dict[str, str]:
        """Each changed or untracked path, with its two letters from `git status`."""
        options = ("--porcelain", "--no-renames", "--ignore-submodules", "-unormal")
        return {entry[3:].rstrip("/"): entry[:2] for entry in self.git.names("status", *options)}

    def untracked(self) -> list[str]:
        return [name.rstrip("/") for name in self.git.names("ls-files", "--others", "--directory")]

    def undo_writes(self, sparing: list[str]) -> bool:
        """Undo writes to all but ignored files and `sparing`. Returns whether there were any."""
        written = {name: state for name, state in self.status().items() if name not in sparing}
        if tracked := [name for name, state in written.items() if state != "??"]:
            self.git("checkout-index", "-fz", "--stdin", stdin=os.fsencode("\0".join(tracked)))
        if written:
            self.git("clean", "-ffdq", *_sparing(sparing))
        return bool(written)

    def snapshot(self) -> str | None:
        """The git tree of the files as they are, whatever was committed or staged here."""
        return None if self.git.attempt("add", "-A") is None else self.git("write-tree")

    def remove(self) -> None:
        """Delete the worktree, and git's record of it.

        `git worktree prune` is not used, since it would also forget the user's unmounted worktrees.
        """
        shutil.rmtree(self.path, ignore_errors=True)
        forget_worktrees(self.repository, self.path)
        self.git_dir = None


def _sparing(paths: list[str]) -> list[str]:
    return [f"--exclude={literal_pattern(path)}" for path in paths]


def forget_worktrees(repository: Repository, under: Path) -> None:
    """Delete git's records of the worktrees at or under a path."""
    with repository.worktrees_lock():
        for pointer in (repository.common / "worktrees").glob("*/gitdir"):
            target = (pointer.parent / os.fsdecode(pointer.read_bytes().strip())).resolve()
            if target.is_relative_to(under):
                shutil.rmtree(pointer.parent, ignore_errors=True)
