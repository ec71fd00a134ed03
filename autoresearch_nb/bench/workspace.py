"""A worktree made fit to run in: with the project's ignored files, set up and built."""

import json
import os
import re
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..common.errors import InputError
from ..common.files import write_file
from ..git.repository import Repository
from ..git.worktree import Worktree
from .freshness import outdates, stamp_of
from .run import bubblewrap
from .run.environment import tree_environment
from .run.executor import Executor
from .run.role import Role
from .run.seal import Seal
from .settings import Recipe, Sandbox

LONG_AGO = (10**9, 10**9)  # older than any source or build
PYTHON = re.compile(r"(?<!\S)(?:[\w./~-]*/)?(?:python|pypy)[\d.]*(?!\S)")
NOT_IMPORTED = re.compile(r"(?:^|/)(?:tests?|docs?|examples?)/")
MOST_COMPILED = 3000


class CommandFailed(Exception):
    """A tree could not be set up or built."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class Made(NamedTuple):
    """What a workspace was made from."""

    stamp: str  # see `stamp_of`
    commit: str  # the one last checked out


class Workspace:
    def __init__(
        self,
        repository: Repository,
        path: Path,
        recipe: Recipe,
        campaign: Path,
        origin: Path | None = None,
        device: str = "",
    ) -> None:
        """`origin` is the checkout that links and submodules come from."""
        self.worktree = Worktree(repository, path)
        self.path, self.root = path, path / repository.prefix
        self.settings, self.timeout_s = recipe.trees, recipe.slow_timeout_s
        self.campaign, self.recipe, self.device = campaign, recipe, device
        self.sealed = False
        self.commit: str | None = None  # what is checked out and built
        self.provided: list[str] = []  # links, and what setup made
        self.fixtures: list[str] = []  # copies of the checkout's ignored files
        self._origin, self._prefix = origin or repository.top, repository.prefix
        self._built: list[str] = []  # what the build wrote, which tidying spares
        self.build_output = ""
        self._made: Made | None = None
        self._state, self._builds = path.with_suffix(".json"), path.with_suffix(".builds")

    @property
    def executor(self) -> Executor:
        env = tree_environment(self.root, self._builds, self.campaign)
        env["AUTORESEARCH_IGNORE"] = " ".join(self.recipe.behaviour.ignore)
        if tolerance := self.recipe.behaviour.tolerance:
            env["AUTORESEARCH_TOLERANCE"] = str(tolerance)
        if self.recipe.benchmark.notebook:  # for its runner, which reads these variables
            metrics = [*self.recipe.metrics, *self.recipe.benchmark.workloads]
            env["AUTORESEARCH_METRICS"] = json.dumps(metrics)
            env["AUTORESEARCH_SAME"] = json.dumps(self.recipe.behaviour.same)
        if self.device:
            env["CUDA_VISIBLE_DEVICES"] = self.device
        return Executor(self.root, env, self.seal_of(self.sealed))

    @property
    def throwaway_executor(self) -> Executor:
        """One with no network and no lasting writes, whatever the settings allow.

        It has no seal if this host cannot make one.
        """
        strict = Sandbox(variables=self.recipe.sandbox.variables)
        seal = Seal(strict, self.path, self._builds, self.campaign, self._origin)
        return replace(self.executor, seal=None if bubblewrap.obstacle() else seal)

    @property
    def python(self) -> str:
        """The Python that the benchmark's command names, or else plain `python`."""
        named = PYTHON.search(self.recipe.benchmark.command)
        return named[0] if named else "python"

    def proposers_executor(self) -> Executor:
        return self.executor

    def seal_of(self, sealed: bool) -> Seal | None:
        if not sealed:
            return None
        return Seal(self.recipe.sandbox, self.path, self._builds, self.campaign, self._origin)

    def open(self) -> str | None:
        """Take over what an earlier process left, if it is whole. Returns its commit."""
        return self.reopen(self._stamp())

    def reopen(self, stamp: str | None = None) -> str | None:
        """Like `open`, for a tree with this stamp. Without `stamp`, any tree will do."""
        with suppress(OSError, ValueError, KeyError):
            state = json.loads(self._state.read_text())
            same = stamp in (None, state.get("stamp")) and self.root.is_dir()
            if same and self.worktree.take_over(Path(state["git_dir"]).name):
                made = Made(state.get("stamp"), state["commit"])
                self.provided, self._made = state["provided"], made
                return str(state["commit"])
        return None

    def checkout(self, commit: str) -> None:
        """Hold this commit's files, not yet built. The tree is made anew only if it must be."""
        self.commit, self._built = None, []
        git_dir = self.worktree.git_dir
        is_there = (git_dir and git_dir.is_dir() and self.root.is_dir()) or self.open()
        if not (is_there and self._will_do_for(commit)):
            self._create(commit)
        self.worktree.reset(commit, self.provided)
        self.fixtures = self._add_fixtures()
        self.worktree.ignore([*self.provided, *self.fixtures])
        state = {"git_dir": str(self.worktree.git_dir), "provided": self.provided, "commit": commit}
        self._made = Made(self._stamp(), commit)
        write_file(self._state, json.dumps(state | {"stamp": self._made.stamp}))

    def _stamp(self) -> str:
        return stamp_of(self.recipe, self.campaign, self.path.parent)

    def _will_do_for(self, commit: str) -> bool:
        if not self._made or self._made.stamp != self._stamp():
            return False
        repository, made_for = self.worktree.repository, self._made.commit
        return not outdates(repository, self.recipe, self.campaign, made_for, commit)

    def prepare(self, commit: str) -> None:
        """Check out and build a commit, unless the tree holds it already."""
        if self.commit != commit or not self.root.is_dir():
            self.checkout(commit)
            self.build()
            self.commit = commit

    def build(self) -> None:
        if line := self.settings.build:
            if not (result := self.executor.run(Role.BUILD, line, self.timeout_s)).ok:
                raise CommandFailed(f"The build {result.ending}.", result.tail())
            self.build_output = result.tail()
            self._built = list(self.worktree.status())
        if self.sealed:
            self.compile_python()

    def compile_python(self) -> None:
        """Write bytecode now. A sealed run cannot keep any, so each would compile again."""
        names = self.worktree.git.names("ls-files", "--", f":(literal){self._prefix}")
        sources = [n for n in names if n.endswith(".py") and not NOT_IMPORTED.search(n)]
        if 0 < len(sources) <= MOST_COMPILED:
            line = f"{self.python} -I -m compileall -qq -i -"
            listing = "".join(f"{self.path / name}\n" for name in sources)
            self.executor.run(Role.BUILD, line, self.timeout_s, stdin=listing)

    def tidy(self) -> bool:
        """Undo what commands wrote since the build. Returns whether they wrote anything."""
        return self.worktree.undo_writes(self._built)

    def products(self) -> list[str]:
        """The paths that may hold built code, and yet outlast a checkout.

        They are what setup made, the fixtures, and tracked files that were written since the
        checkout.
        """
        made = [name for name in self.provided if not (self.path / name).is_symlink()]
        checked_out = self._state.stat().st_mtime_ns
        tracked = [
            name for name in self.worktree.git.names("ls-files") if (self.path / name).is_file()
        ]
        rewritten = [n for n in tracked if (self.path / n).stat().st_mtime_ns > checked_out]
        return [*made, *self.fixtures, *rewritten]

    def strip(self, names: list[str]) -> None:
        """Delete these paths from the tree. The workspace must be removed afterwards."""
        self._state.unlink(missing_ok=True)  # so that nobody takes it over as whole
        for path in (self.path / name for name in names):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)

    def forget_builds(self) -> None:
        shutil.rmtree(self._builds, ignore_errors=True)

    def remove(self) -> None:
        self._state.unlink(missing_ok=True)
        self.worktree.remove()
        self.forget_builds()
        self.commit = self._made = None

    def _create(self, commit: str) -> None:
        self.remove()
        self.worktree.create(commit, self._origin)
        if not self.root.is_dir():
            raise InputError(f"{self._prefix} has no committed files. Commit it first.")
        fixtures = self._add_fixtures()
        for name in self.settings.link:
            self._link(name, required=True)
        self._set_up()
        self._link(".venv", required=False)  # only now, so that setup cannot install into it
        made = [n for n in self.worktree.untracked() if not n.endswith(("__pycache__", ".pyc"))]
        self.provided = [name for name in made if name not in fixtures]

    def _set_up(self) -> None:
        if line := self.settings.setup:
            result = self.executor.run(Role.SETUP, line, self.timeout_s)
            if not result.ok:
                raise CommandFailed(
                    f"The set-up command, trees.setup, {result.ending}.", result.tail()
                )

    def _link(self, name: str, required: bool) -> None:
        """Link a path of the tree to the same path in the user's checkout."""
        link, target = self.root / name, self._origin / self._prefix / name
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
        """Copy in the fixtures that the tree lacks. Returns the names of all fixtures."""
        source = self.path.with_name("fixtures")
        names = [str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()]
        for name in names:
            if not os.path.lexists(copy := self.path / name):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source / name, copy)
                os.utime(copy, LONG_AGO)  # so that make rebuilds it
        return names
