"""One worktree of ours, detached and outside the repository."""

import json
import os
import shutil
from pathlib import Path

from ..config.settings import Trees
from .errors import InputError
from .files import write_file
from .git.command import Git
from .git.fixtures import LITTER
from .git.repository import Repository, literal_pattern
from .run import process
from .run.environment import tree_environment

LONG_AGO = (10**9, 10**9)  # older than any source or build


class CommandFailed(Exception):
    def __init__(self, what: str, result: process.Result) -> None:
        super().__init__(f"{what} {result.ending}.")
        self.output = result.tail()


class Tree:
    def __init__(
        self,
        repository: Repository,
        path: Path,
        settings: Trees,
        campaign: Path,
        timeout_s: float,
        origin: Path | None = None,
    ) -> None:
        """`origin` is the checkout that links and submodules come from."""
        self.repository, self.path, self.settings = repository, path, settings
        self.campaign, self.timeout_s = campaign, timeout_s
        self.origin = origin or repository.top
        self.root = path / repository.prefix
        self.fixtures = path.with_name("fixtures")
        self.commit: str | None = None  # what is checked out and built
        self.provided: list[str] = []  # links, and what setup made
        self._built: list[str] = []
        self._state = path.with_suffix(".json")
        self._excludes = path.with_suffix(".excludes")
        self._builds = path.with_suffix(".builds")
        self._git_dir: Path | None = None

    @property
    def git(self) -> Git:
        """With an index of our own, so that nothing done with git in the tree can hide an edit."""
        assert self._git_dir
        options = (f"--git-dir={self._git_dir}", f"--work-tree={self.path}")
        index = {"GIT_INDEX_FILE": str(self._git_dir / "our-index")}
        return Git(self.path, *options, "-c", f"core.excludesFile={self._excludes}", env=index)

    @property
    def env(self) -> dict[str, str]:
        return tree_environment(self.root, self._builds, self.campaign)

    def products(self) -> list[str]:
        """What may be built and yet outlasts a checkout: setup's, fixtures, and rewritten files."""
        made = [name for name in self.provided if not (self.path / name).is_symlink()]
        checked_out = self._state.stat().st_mtime_ns
        tracked = [name for name in self.git.names("ls-files") if (self.path / name).is_file()]
        rewritten = [n for n in tracked if (self.path / n).stat().st_mtime_ns > checked_out]
        return [*made, *self._add_fixtures(), *rewritten]

    def strip(self, names: list[str]) -> None:
        """Delete these. The tree must be removed afterwards."""
        self._state.unlink(missing_ok=True)  # so that nobody takes it over as whole
        for path in (self.path / name for name in names):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def forget_builds(self) -> None:
        shutil.rmtree(self._builds, ignore_errors=True)

    def run(self, line: str, timeout_s: float | None = None) -> process.Result:
        return process.run(process.Command(line, self.root, self.env, timeout_s or self.timeout_s))

    def open(self) -> str | None:
        """Take over the tree that an earlier process left, if it is whole. Returns its commit."""
        try:
            state = json.loads(self._state.read_text())
            git_dir = Path(state["git_dir"])
            registered = (git_dir / (git_dir / "gitdir").read_text().strip()).resolve().parent
        except (OSError, ValueError, KeyError):
            return None
        whole = registered == self.path and git_dir.is_relative_to(self.repository.common)
        if not (whole and self.root.is_dir()) or state["settings"] != self.settings.model_dump():
            return None
        self._git_dir, self.provided = git_dir, state["provided"]
        for lock in git_dir.glob("*.lock"):  # the campaign's lock is ours, so these are stale
            lock.unlink(missing_ok=True)
        return str(state["commit"])

    def checkout(self, commit: str) -> None:
        """Hold this commit and nothing else, so that no cache or bytecode outlives its source."""
        self.commit, self._built = None, []
        if (
            not (self._git_dir and self._git_dir.is_dir() and self.root.is_dir())
            and not self.open()
        ):
            self._create(commit)
        assert self._git_dir
        write_file(self.path / ".git", os.fsencode(f"gitdir: {self._git_dir}\n"))
        self.git("read-tree", "--reset", "-u", commit)
        self.git("update-ref", "--no-deref", "HEAD", commit)
        self.git("clean", "-ffdxq", *_sparing(self.provided))
        shutil.copy2(self._git_dir / "our-index", self._git_dir / "index")
        self._write_excludes([*self.provided, *self._add_fixtures()])
        state = {"git_dir": str(self._git_dir), "provided": self.provided, "commit": commit}
        write_file(self._state, json.dumps(state | {"settings": self.settings.model_dump()}))

    def prepare(self, commit: str) -> None:
        """Check out and build, unless that is what the tree holds."""
        if self.commit == commit and self.root.is_dir():
            return
        self.checkout(commit)
        if self.settings.build:
            if not (result := self.run(self.settings.build)).ok:
                raise CommandFailed("The build", result)
            self._built = list(self._status())
        self.commit = commit

    def tidy(self) -> bool:
        """Undo what a command wrote, other than to ignored files. Says whether there was any."""
        written = {name: state for name, state in self._status().items() if name not in self._built}
        if tracked := [name for name, state in written.items() if state != "??"]:
            self.git("checkout-index", "-fz", "--stdin", stdin=os.fsencode("\0".join(tracked)))
        if written:
            self.git("clean", "-ffdq", *_sparing(self._built))
        return bool(written)

    def _status(self) -> dict[str, str]:
        entries = self.git.names(
            "status", "--porcelain", "--no-renames", "--ignore-submodules", "-unormal"
        )
        return {entry[3:].rstrip("/"): entry[:2] for entry in entries}

    def snapshot(self) -> str | None:
        """The git tree of the files as they are, whatever was committed or staged here."""
        return None if self.git.attempt("add", "-A") is None else self.git("write-tree")

    def remove(self) -> None:
        """Not by `git worktree prune`, which would also forget the user's unmounted worktrees."""
        self._state.unlink(missing_ok=True)
        shutil.rmtree(self.path, ignore_errors=True)
        self.forget_builds()
        forget_worktrees(self.repository, self.path)
        self._git_dir = self.commit = None

    def _create(self, commit: str) -> None:
        self.remove()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.repository.git(
            "worktree", "add", "-qf", "--detach", "--no-checkout", str(self.path), commit
        )
        self._git_dir = Path(Git(self.path)("rev-parse", "--absolute-git-dir")).resolve()
        self._write_excludes([])
        self.git("read-tree", "--reset", "-u", commit)
        shutil.copy2(self._git_dir / "our-index", self._git_dir / "index")
        if not self.root.is_dir():
            raise InputError(f"{self.repository.prefix} has no committed files. Commit it first.")
        _add_submodules(self.git, self.origin, self.path, commit)
        fixtures = self._add_fixtures()
        for name in self.settings.link:
            self._link(name, required=True)
        if self.settings.setup and not (result := self.run(self.settings.setup)).ok:
            raise InputError(f"trees.setup {result.ending}. Correct it.\n{result.tail()}")
        self._link(".venv", required=False)  # only now, so that setup cannot install into it
        stale = ("__pycache__", ".pyc")
        made = [name for name in self._untracked() if not name.endswith(stale)]
        self.provided = [name for name in made if name not in fixtures]

    def _link(self, name: str, required: bool) -> None:
        link, target = self.root / name, self.origin / self.repository.prefix / name
        inside = Path(os.path.normpath(link)).is_relative_to(self.path)
        if required and not (inside and target.exists() and not link.exists()):
            raise InputError(
                f"trees.link names `{name}`, which is not an ignored path of the project. "
                "Create it or take it off the list."
            )
        if target.exists() and not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)

    def _add_fixtures(self) -> list[str]:
        files = [path for path in self.fixtures.rglob("*") if path.is_file()]
        names = [str(path.relative_to(self.fixtures)) for path in files]
        for file, name in zip(files, names, strict=True):
            if not os.path.lexists(copy := self.path / name):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
                os.utime(copy, LONG_AGO)  # so that make rebuilds it
        return names

    def _untracked(self) -> list[str]:
        return [name.rstrip("/") for name in self.git.names("ls-files", "--others", "--directory")]

    def _write_excludes(self, paths: list[str]) -> None:
        write_file(self._excludes, os.fsencode("\n".join([*LITTER, *map(literal_pattern, paths)])))


def _sparing(paths: list[str]) -> list[str]:
    return [f"--exclude={literal_pattern(path)}" for path in paths]


def _add_submodules(git: Git, origin: Path, tree: Path, commit: str) -> None:
    """From the user's own copies, which needs no network and changes none of their config."""
    for entry in git.names("ls-tree", "-r", commit):
        info, name = entry.split("\t", 1)
        if info.startswith("160000") and (origin / name / ".git").exists():
            pinned, inner = info.split()[2], Git(tree / name)
            Git(tree)("clone", "-q", "--shared", "--no-checkout", str(origin / name), name)
            if inner.attempt("checkout", "-q", "--detach", pinned) is None:
                raise InputError(
                    f"The submodule {name} lacks its commit. Run: git submodule update"
                )
            _add_submodules(inner, origin / name, tree / name, pinned)


def forget_worktrees(repository: Repository, under: Path) -> None:
    for pointer in (repository.common / "worktrees").glob("*/gitdir"):
        target = (pointer.parent / os.fsdecode(pointer.read_bytes().strip())).resolve()
        if target.is_relative_to(under):
            shutil.rmtree(pointer.parent, ignore_errors=True)
