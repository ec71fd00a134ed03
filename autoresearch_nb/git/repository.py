"""Reading a repository, and making commits without touching any checkout or its index."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from ..common import cells
from ..common.errors import GitError, InputError
from ..common.lock import lock_file
from .command import Git
from .merge import lost_lines, merge_lines

FALLBACK_NAME, FALLBACK_EMAIL = "autoresearch-nb", "autoresearch-nb@localhost"
DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv")
SUBMODULE_MODE = "160000"
FILE_MODE_START = "100"  # of a regular file: 100644, or 100755 if it is executable
FULL_NAME = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
LARGEST_REMEMBERED, MOST_REMEMBERED = 2**18, 64  # bytes of one answer, and answers


class ChangedEntry(NamedTuple):
    path: str  # from the repository's top
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str

    @property
    def is_submodule(self) -> bool:
        return SUBMODULE_MODE in (self.old_mode, self.new_mode)

    @property
    def was_file(self) -> bool:
        return self.old_mode.startswith(FILE_MODE_START)

    @property
    def is_file(self) -> bool:
        return self.new_mode.startswith(FILE_MODE_START)


class Repository:
    def __init__(self, path: Path, project: bool = False) -> None:
        """With `project`, commands and scope start at `path` and not at the repository's top."""
        try:
            top = Git(path)("rev-parse", "--show-toplevel")
        except GitError as error:
            if "dubious ownership" in str(error):
                raise InputError(str(error)) from None
            cause = f" ({error})" if "not a git repository" not in str(error) else ""
            raise InputError(
                f"{path} is not in a git repository{cause}. Run `git init` and commit your "
                "project, or set `repo` in campaign.toml."
            ) from None
        self.top = Path(top).resolve()
        # The project's root, and the path to it from the top: "" or, say, "packages/app/".
        self.root = path.resolve() if project else self.top
        self.prefix = "" if self.root == self.top else f"{self.root.relative_to(self.top)}/"
        self.git = Git(self.top)
        self.common = (self.top / self.git("rev-parse", "--git-common-dir")).resolve()
        self._trees: dict[str, str] = {}
        self._answers: dict[tuple[str, ...], bytes] = {}

    @cached_property
    def git_dir(self) -> Path:
        """The checkout's own git folder, which in a linked worktree is not the common one."""
        return Path(self.git("rev-parse", "--absolute-git-dir"))

    def worktrees_lock(self) -> FileLock:
        """The lock to hold around git's worktree commands.

        They fail on an entry that another of them is writing or removing.
        """
        return FileLock(f"{lock_file()}.worktrees")

    def worktree_listing(self) -> list[str]:
        with self.worktrees_lock():
            return self.git("worktree", "list", "--porcelain").splitlines()

    def find(self, ref: str) -> str | None:
        """The full name of the commit that a ref names, or None if there is none."""
        return self.git.attempt("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")

    def resolve(self, ref: str) -> str:
        if commit := self.find(ref):
            return commit
        if ref == "HEAD":
            raise InputError(f"{self.top} has no commits yet. Commit your project first.")
        raise InputError(f"`{ref}` is not a commit of {self.top}. Check the name, or fetch it.")

    def tree_of(self, commit: str) -> str:
        """The git tree of a commit. It is cached, so pass a full name and never a branch."""
        if commit not in self._trees:
            self._trees[commit] = self.git("rev-parse", f"{commit}^{{tree}}")
        return self._trees[commit]

    def _about(self, objects: Sequence[str], *arguments: str) -> bytes:
        """Ask git about some objects. What it says of ones given by full name cannot change."""
        if (answer := self._answers.get(arguments)) is None:
            answer = self.git.raw(*arguments)
            if len(answer) <= LARGEST_REMEMBERED and all(map(FULL_NAME.fullmatch, objects)):
                if len(self._answers) >= MOST_REMEMBERED:
                    self._answers = {}
                self._answers[arguments] = answer
        return answer

    def _names_about(self, objects: Sequence[str], command: str, *arguments: str) -> list[str]:
        listing = os.fsdecode(self._about(objects, command, "-z", *arguments))
        return [name for name in listing.split("\0") if name]

    def files(self, commit: str) -> list[str]:
        """The project's regular files, relative to its root."""
        listing = self._names_about([commit], "ls-tree", "-r", commit)
        entries = (entry.split("\t", 1) for entry in listing)
        return [
            name.removeprefix(self.prefix)
            for info, name in entries
            if info.startswith(FILE_MODE_START) and name.startswith(self.prefix)
        ]

    def read(self, commit: str, name: str) -> bytes:
        """The content of one of the project's files. Empty if the commit has no such file."""
        with suppress(GitError):
            return self._about([commit], "cat-file", "blob", f"{commit}:{self.prefix}{name}")
        return b""

    def source(self, commit: str, name: str) -> bytes:
        """A file's content, or for a notebook its cells as text."""
        content = self.read(commit, name)
        return cells.as_text(content) if cells.is_notebook(name) else content

    def containing(self, commit: str, text: str) -> list[str]:
        """The project's text files that contain `text`."""
        arguments = ("grep", "-lzIF", "--no-color", "-f", "-", commit)
        found = self.git.attempt(*arguments, stdin=os.fsencode(text)) or ""
        start = f"{commit}:{self.prefix}"
        return [name.removeprefix(start) for name in found.split("\0") if name.startswith(start)]

    def uncommitted(self, *options: str) -> list[str]:
        """The paths that `git status` lists with these options."""
        quiet = self.git.using(GIT_OPTIONAL_LOCKS="0")  # or git would refresh the user's index
        entries = quiet.names("status", "--porcelain", "--no-renames", *options)
        return [entry[3:] for entry in entries]  # past two letters of status and a space

    def staged(self) -> list[str]:
        return self.git.names("diff-index", "--cached", "--name-only", "HEAD", "--")

    def commits_between(self, old: str, new: str) -> list[str]:
        """The commits of `new` that `old` lacks, oldest first."""
        return self.git("rev-list", "--reverse", new, f"^{old}", "--").split()

    def fork_point(self, one: str, other: str) -> str | None:
        """The latest commit that both hold, or None. A shallow clone may not know it."""
        header = self.git("cat-file", "commit", other).partition("\n\n")[0]
        if f"parent {one}" in header.splitlines():  # even a shallow clone knows a parent
            return one
        return self.git.attempt("merge-base", one, other)

    def changed(self, old: str, new: str) -> list[str]:
        return self._names_about([old, new], *DIFF, "--name-only", "--no-renames", old, new)

    def changed_entries(self, old: str, new: str) -> list[ChangedEntry]:
        fields = self._names_about([old, new], *DIFF, "--raw", "--no-renames", old, new)
        # They alternate: ":OLD_MODE NEW_MODE OLD_BLOB NEW_BLOB STATUS", and then the path.
        listed = zip(fields[::2], fields[1::2], strict=False)
        return [ChangedEntry(path, *info.removeprefix(":").split()[:4]) for info, path in listed]

    def ignored(self) -> list[str]:
        """The project's ignored files, and folders that hold nothing else, from the top."""
        options = ("--others", "--ignored", "--exclude-standard", "--directory")
        return self.git.names("ls-files", *options, "--", f":(literal){self.prefix}")

    def encrypted(self) -> list[str]:
        """The project's files that git-crypt keeps secret, relative to its root."""
        if not (self.git_dir / "git-crypt").is_dir():
            return []
        paths = self.git.names("ls-files", "--", ":(attr:filter=git-crypt)")
        return [path.removeprefix(self.prefix) for path in paths if path.startswith(self.prefix)]

    def merged(self, one: str, other: str, base: str) -> str | None:
        """The tree of a merge, or None on a conflict. Only git 2.38 or later follows renames."""
        tree = self.git.attempt("merge-tree", "--write-tree", "--no-messages", one, other)
        return tree or self._apply(self.file_diff(base, other), one, "--3way")

    def working_tree(self) -> str:
        """The git tree of the checkout's files, with new ones that are not ignored."""
        index = self.top / self.git("rev-parse", "--git-path", "index")
        with self._index_of("HEAD") as git:
            # The user's index knows what is staged, and what a sparse checkout omits.
            if index.exists():
                shutil.copy2(index, git.env["GIT_INDEX_FILE"])
            git("add", "-A")
            return git("write-tree")

    def file_diff(
        self, old: str, new: str, paths: Sequence[str] = (), renames: bool = True
    ) -> bytes:
        only = [f":(literal){path}" for path in paths]
        options = ("-p", "-M" if renames else "--no-renames", "--binary", "--full-index")
        return self._about([old, new], *DIFF, *options, old, new, "--", *only)

    def diff(self, old: str, new: str, paths: Sequence[str] = ()) -> bytes:
        """The patch from `old` to `new`. In a notebook, only its cells' sources and tags count."""
        patch = self.file_diff(old, new, paths)
        if b".ipynb" not in patch or not (names := self.changed_notebooks(old, new)):
            return patch
        old_cells, new_cells = self._as_cells(old, names), self._as_cells(new, names)
        return self.file_diff(old_cells, new_cells, paths, renames=False)

    def changed_notebooks(self, old: str, new: str) -> list[str]:
        inside = (path for path in self.changed(old, new) if path.startswith(self.prefix))
        return [path.removeprefix(self.prefix) for path in inside if cells.is_notebook(path)]

    def _as_cells(self, tree: str, names: Sequence[str]) -> str:
        """The tree with these notebooks replaced by their cells as text."""
        present = {*names} & {*self.files(tree)}
        return self.rewritten(tree, {name: self.source(tree, name) for name in present})

    def with_sources(self, tree: str, sources: Mapping[str, bytes], like: str = "") -> str:
        """The tree with new sources for some files.

        A notebook's source is its cells as text. The rest of the notebook is taken from the file of
        the same name in `like`, or else in `tree`.
        """
        contents = {
            name: cells.from_text(
                source, self.read(like or tree, name), self.read(tree, name) if like else b""
            )
            for name, source in sources.items()
            if cells.is_notebook(name)
        }
        return self.rewritten(tree, {**sources, **contents})

    def only_cells_changed(self, tree: str, parent: str) -> str:
        """The tree without what running or saving a notebook has done to it."""
        if not (names := self.changed_notebooks(parent, tree)):
            return tree
        present = {*names} & {*self.files(tree)}
        return self.with_sources(tree, {name: self.source(tree, name) for name in present}, parent)

    @cached_property
    def _identity(self) -> dict[str, str]:
        """Git's variables for author and committer: the user's, or ours where none is set."""
        name = self.git.attempt("config", "user.name") or FALLBACK_NAME
        email = self.git.attempt("config", "user.email") or FALLBACK_EMAIL
        return {
            f"GIT_{role}_{part}": os.environ.get(f"GIT_{role}_{part}") or value
            for role in ("AUTHOR", "COMMITTER")
            for part, value in (("NAME", name), ("EMAIL", email))
        }

    def commit(self, tree: str, parent: str | None, message: str, time: float | None = None) -> str:
        """Commit a tree, and move no ref. With `time`, the same input gives the same commit."""
        git = self.git.using(**self._identity)
        if time is not None:
            date = f"@{int(time)} +0000"
            git = git.using(GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
        parents = ("-p", parent) if parent else ()
        written = message.replace("\0", "").encode(errors="replace") + b"\n"
        commit = git("commit-tree", tree, *parents, stdin=written)
        if FULL_NAME.fullmatch(tree):
            self._trees[commit] = tree
        return commit

    def apply(self, patch: bytes, onto: str, *options: str) -> str | None:
        """Apply a patch, and return the tree that results, or None on a conflict.

        The patch may be one of notebooks' cells, as `diff` writes it.
        """
        if b".ipynb" in patch:
            notebooks = filter(cells.is_notebook, self.files(onto))
            named = [name for name in notebooks if os.fsencode(name.rpartition("/")[2]) in patch]
            if tree := self._apply(patch, self._as_cells(onto, named), *options):
                return self.only_cells_changed(tree, onto)
        return self._apply(patch, onto, *options)

    def _apply(self, patch: bytes, onto: str, *options: str) -> str | None:
        with self._index_of(onto) as git:
            if patch and git.attempt("apply", "--cached", *options, stdin=patch) is None:
                return None
            return git("write-tree")

    def complaint(self, patch: bytes, onto: str, *options: str) -> str:
        """Git's reason for not applying a patch."""
        with self._index_of(onto) as git:
            try:
                git("apply", "--cached", *options, stdin=patch)
            except GitError as error:
                said = re.findall(r"(?:error|fatal): (.*)", str(error)) or [str(error)]
                return str(said[0]).replace("does not exist in index", "there is no such file")
        return ""

    def replay(
        self,
        old: str,
        new: str,
        onto: str,
        message: str,
        time: float | None = None,
        closely: bool = False,
    ) -> str | None:
        """Make the step from `old` to `new` on top of another commit. Swap them to revert.

        Returns the new commit, or None on a conflict.
        `closely` also merges edits of neighbouring lines, so the result must be checked.
        """
        patch = self.diff(old, new)
        tree = self.apply(patch, onto, "--3way")
        if not tree and closely:
            tree = self._merged_closely(old, new, onto)
        if not tree:
            return None
        if closely and old != onto and self._misses_moved_line(patch, new, onto, tree):
            return None
        return self.commit(tree, onto, message, time)

    def _misses_moved_line(self, patch: bytes, new: str, onto: str, tree: str) -> bool:
        """Whether the merged `tree` still has a line that the patch deletes.

        If `onto` has moved that line, a merge takes it for deleted already, and keeps the moved
        one.
        """
        missed = lost_lines(patch) - lost_lines(self.diff(onto, tree))
        if not missed:
            return False
        for path in self.changed(new, tree):
            if os.fsencode(path) in patch:
                name = path.removeprefix(self.prefix)
                meant, got = (self.source(each, name).splitlines() for each in (new, tree))
                if any(line in got and line not in meant for line in missed):
                    return True
        return False

    def _merged_closely(self, old: str, new: str, onto: str) -> str | None:
        """Merge file by file, and by lines where git cannot. Returns the tree, or None."""
        contents, tree = {}, onto
        for path in self.changed(old, new):
            if applied := self.apply(self.diff(old, new, [path]), tree, "--3way"):
                tree = applied
                continue
            name = path.removeprefix(self.prefix)
            versions = [self.source(commit, name) for commit in (old, onto, new)]
            if not all(versions) or (merged := merge_lines(*versions)) is None:
                return None
            contents[name] = merged
        return self.with_sources(tree, contents)

    def rewritten(self, tree: str, contents: Mapping[str, bytes]) -> str:
        """The tree with other contents for some of the project's files."""
        with self._index_of(tree) as git:
            for name, content in contents.items():
                path = self.prefix + name
                mode, *_ = git("ls-files", "-s", "--", f":(literal){path}").split() or ["100644"]
                blob = git("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
                git("update-index", "--add", "--cacheinfo", mode, blob, path)
            return git("write-tree")

    @contextmanager
    def _index_of(self, tree: str) -> Iterator[Git]:
        """Give a git whose index is a temporary one that holds this tree."""
        with tempfile.TemporaryDirectory() as scratch:
            git = self.git.using(GIT_INDEX_FILE=f"{scratch}/index")
            git("read-tree", tree)
            yield git

    def hide(self, folder: Path) -> None:
        """Keep a folder or file of ours out of `git status`."""
        if folder == self.top or not folder.is_relative_to(self.top):
            return
        line = os.fsencode(literal_pattern(str(folder.relative_to(self.top))))
        exclude = self.common / "info" / "exclude"
        exclude.parent.mkdir(exist_ok=True)
        if not exclude.exists() or line not in exclude.read_bytes().splitlines():
            with exclude.open("ab") as file:
                file.write(b"\n" + line + b"\n")


def is_lfs_pointer(content: bytes) -> bool:
    """Whether this is what git holds in place of a file that is stored in Git LFS."""
    return content.startswith(b"version https://git-lfs.")


def literal_pattern(path: str) -> str:
    """A gitignore pattern for exactly this path."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?")


def numstat(patch: bytes) -> list[tuple[int, int, str]]:
    """Each file's added and removed lines, and its name. It needs no repository."""
    listing = Git(Path("/"))("apply", "--numstat", "-z", stdin=patch) if patch else ""
    rows = (entry.split("\t", 2) for entry in listing.split("\0") if entry)
    return [(_line_count(added), _line_count(removed), name) for added, removed, name in rows]


def _line_count(field: str) -> int:
    return 0 if field == "-" else int(field)  # git counts no lines in a binary file
