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
from ..common.keys import redact
from ..git.command import Git
from ..git.key_files import keys_of
from .view import proposers_view
from .workbench import PROGRAM, mailbox


class ProposerTree(Workspace):
    def __init__(self, project: Project, path: Path) -> None:
        super().__init__(project.repository, path, project.config.recipe, project.folder.path)
        self.project, self.hiding, self._own_git = project, project.hiding, path.with_suffix(".git")
        # Also where measured code is not, because the base needs more than a seal allows.
        self.confines = self.recipe.wants_seal and not bubblewrap.obstacle()
        self.is_for_repair = False

    def _set_up(self) -> None:
        try:
            super()._set_up()
        except CommandFailed as failure:
            if not self.is_for_repair:  # the failure may be just what it is to mend
                raise InputError(f"{failure} Correct it.\n{failure.output}") from None

    @property
    def workbench(self) -> tuple[Path, Path]:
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
        """They would swamp a proposer, and are of older code."""
        for name in self.project.scope.editable(self.project.notebooks):
            path = self.root / name
            if path.is_file() and not path.is_symlink() and cells.has_outputs(path.read_bytes()):
                path.write_bytes(cells.without_outputs(path.read_bytes()))
                self.worktree.git("add", "-f", "--", f":(literal){path.relative_to(self.path)}")

    def _take_out_keys(self) -> None:
        """A file such as `.env` stays, so that the project starts, but without its keys."""
        for path in (self.path / name for name in self.fixtures):
            if not path.is_symlink() and keys_of(path):
                write_file(path, redact(path.read_text(encoding="utf-8")))

    def snapshot(self, parent: str) -> str | None:
        """The files as they are, with the parent's hidden ones, which nobody has deleted."""
        tree = self.worktree.snapshot()
        if tree and (
            absent := [e for e, path in self._hidden(parent) if not os.path.lexists(path)]
        ):
            self.worktree.git("update-index", "-z", "--index-info", stdin=_listed(absent))
            tree = self.worktree.git("write-tree")
        return tree and self.project.repository.only_cells_changed(tree, parent)

    def _hidden(self, commit: str) -> list[tuple[str, Path]]:
        """Each as git lists it, and its place in this tree."""
        repository = self.project.repository
        entries = repository.git.names("ls-tree", "-r", commit) if self.hiding.patterns else []
        named = ((entry, entry.split("\t", 1)[1]) for entry in entries)
        return [
            (entry, self.path / name)
            for entry, name in named
            if name.startswith(repository.prefix)
            and self.hiding.hides(
                name.removeprefix(repository.prefix) + "/" * entry.startswith("16")
            )
        ]

    def _relink(self, name: str) -> None:
        """A linked folder that holds something hidden becomes a folder of links to the rest."""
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
        """With one commit, of what it may see. It is made anew, since the proposer can alter it."""
        repository, git = self.project.repository, self.worktree.git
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
