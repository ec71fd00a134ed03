"""The tree that a proposer edits. What is hidden is absent from it, and from its git."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from ..bench.run import bubblewrap
from ..bench.run.executor import Executor
from ..bench.workspace import CommandFailed, Workspace
from ..campaign.project import Project
from ..common import cells
from ..common.errors import InputError
from ..common.files import write_file
from ..common.keys import redact_file
from ..git.command import Git
from ..git.key_files import keys_of
from .view import proposers_view
from .workbench import PROGRAM, mailbox

SUBMODULE_MODE = "16"  # how the mode of a submodule begins in git's listing of a tree


class ProposerTree(Workspace):
    def __init__(self, project: Project, path: Path) -> None:
        super().__init__(project.repository, path, project.config.recipe, project.folder.path)
        self.project, self.hiding, self._own_git = project, project.hiding, path.with_suffix(".git")
        # The proposer is sealed even if measured code is not, as when the base fails sealed.
        self.confines = self.recipe.wants_seal and not bubblewrap.obstacle()
        self.is_for_repair = False

    def _set_up(self) -> None:
        try:
            super()._set_up()
        except CommandFailed as failure:
            if not self.is_for_repair:  # a repair may be meant to mend this very failure
                raise InputError(f"{failure} Correct it.\n{failure.output}") from None

    @property
    def workbench(self) -> tuple[Path, Path]:
        """The proposer's scratch folder, and the mailbox through which it asks for `measure`."""
        return self.project.folder.trees / "scratch", mailbox(self.path)

    def proposers_executor(self) -> Executor:
        usual, (scratch, box) = self.executor, self.workbench
        for folder in self.workbench:
            folder.mkdir(exist_ok=True)
        env = {**usual.env, "AUTORESEARCH_SCRATCH": str(scratch)}
        env["PATH"] = f"{(box / PROGRAM).parent}{os.pathsep}{env['PATH']}"
        if seal := self.seal_of(self.confines):
            seal = replace(seal, view=proposers_view(self.project, [scratch, box, self._own_git]))
        return Executor(self.root, env, seal)

    def checkout(self, commit: str) -> None:
        super().checkout(commit)
        for name in self.settings.link:
            self._relink(name)
        for path in list(self.hiding.under(self.root)):
            _remove(path)
        self._clear_outputs()
        self._take_out_keys()
        if self.hiding.patterns or self.confines:
            self._give_own_git(commit)

    def _clear_outputs(self) -> None:
        """Clear the notebooks in scope of outputs, which are stale and would swamp a proposer."""
        for name in self.project.scope.editable(self.project.notebooks):
            path = self.root / name
            if path.is_file() and not path.is_symlink() and cells.has_outputs(path.read_bytes()):
                path.write_bytes(cells.without_outputs(path.read_bytes()))
                self.worktree.git("add", "-f", "--", f":(literal){path.relative_to(self.path)}")

    def _take_out_keys(self) -> None:
        """Redact the keys in copied files such as `.env`. The files stay, so the project starts."""
        for path in (self.path / name for name in self.fixtures):
            if not path.is_symlink() and keys_of(path):
                write_file(path, redact_file(path.read_bytes()))

    def snapshot(self, parent: str) -> str | None:
        """Write the files as a git tree, and return it. None if git cannot read them.

        The parent's hidden files are put back, since the proposer has not deleted them.
        """
        tree = self.worktree.snapshot()
        hidden = self._hidden(parent) if tree else []
        if absent := [entry for entry, path in hidden if not os.path.lexists(path)]:
            self.worktree.git("update-index", "-z", "--index-info", stdin=_listed(absent))
            tree = self.worktree.git("write-tree")
        return tree and self.project.repository.only_cells_changed(tree, parent)

    def _hidden(self, commit: str) -> list[tuple[str, Path]]:
        """For each hidden file of a commit: its line from `git ls-tree`, and its path here."""
        repository = self.project.repository
        entries = repository.git.names("ls-tree", "-r", commit) if self.hiding.patterns else []
        hidden = []
        for entry in entries:
            _, name = entry.split("\t", 1)
            if not name.startswith(repository.prefix):
                continue
            in_project = name.removeprefix(repository.prefix)
            if entry.startswith(SUBMODULE_MODE):
                in_project += "/"  # so that a pattern for a folder matches it
            if self.hiding.hides(in_project):
                hidden.append((entry, self.path / name))
        return hidden

    def _relink(self, name: str) -> None:
        """Link a folder anew. One that holds something hidden becomes links to the rest of it."""
        target, name = self.project.repository.root / name, os.path.normpath(name)
        hidden = set(self.hiding.under(target, name, follow=True))
        opened = {parent for path in hidden for parent in path.parents}

        def mirror(source: Path, link: Path) -> None:
            if source in opened:
                link.mkdir(parents=True)
                for entry in source.iterdir():
                    mirror(entry, link / entry.name)
            elif source not in hidden:
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(source)

        _remove(self.root / name)
        mirror(target, self.root / name)

    def _give_own_git(self, commit: str) -> None:
        """Give the tree a repository of its own, whose one commit holds what the proposer may see.

        It is made anew at each checkout, since the proposer can alter it.
        """
        repository, git = self.project.repository, self.worktree.git
        # An entry with the mode 0 takes its file out of the index.
        gone = ["0 " + entry.split(" ", 2)[2] for entry, _ in self._hidden(commit)]
        git("update-index", "-z", "--index-info", stdin=_listed(gone))
        seen = repository.commit(git("write-tree"), None, "The tip")
        _remove(self._own_git)
        kind = "sha1" if len(commit) == 40 else "sha256"
        options = ("-q", "--template=", f"--object-format={kind}", "--bare", str(self._own_git))
        Git(self.path.parent)("init", *options)
        pack = repository.git.raw(
            "pack-objects", "-q", "--revs", "--stdout", stdin=f"{seen}\n".encode()
        )
        own = Git(self.path, f"--git-dir={self._own_git}", f"--work-tree={self.path}")
        own("config", "core.bare", "false")
        own("index-pack", "--stdin", stdin=pack)
        own("update-ref", "--no-deref", "HEAD", seen)
        own("read-tree", seen)
        write_file(self._own_git / "info/exclude", self.path.with_suffix(".excludes").read_bytes())
        write_file(self.path / ".git", os.fsencode(f"gitdir: {self._own_git}\n"))


def _listed(entries: list[str]) -> bytes:
    return os.fsencode("".join(f"{entry}\0" for entry in entries))


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
