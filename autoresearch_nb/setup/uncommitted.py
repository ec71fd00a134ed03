"""Starting from what is in no commit: a notebook as it is, or a function's text."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..common import cells
from ..common.errors import InputError
from ..common.files import write_file
from ..config.folder import Folder, our_copy_for
from ..git.command import Git
from ..git.repository import Repository, is_lfs_pointer
from .create import require_readable_notebooks

LARGEST_COPIED = 20 * 2**20


class Start(NamedTuple):
    repository: Repository
    notebook: str  # its name in that
    settings: dict[str, Any]
    note: str = ""  # for the user


def commit_all(place: Path, message: str) -> Repository:
    """Make a folder of ours into a repository, with one commit of its files."""
    git = Git(place)
    git("init", "-q", "-b", "main")
    git("add", "-A")
    repository = Repository(place)
    git("update-ref", "HEAD", repository.commit(git("write-tree"), None, message))
    return repository


def our_copy(folder: Folder, files: Mapping[str, str | bytes]) -> Repository:
    """A repository with these files, for the campaign that is about to be made in `folder`."""
    shutil.rmtree(place := our_copy_for(folder), ignore_errors=True)  # of a start that failed
    for name, content in files.items():
        write_file(place / name, content)
    with suppress(InputError):
        around = Repository(place.parents[1])
        around.hide(place.parent)
        around.hide(folder.path)
    return commit_all(place, "The start")


def start_from(notebook: Path, folder: Folder) -> Start:
    """Start from a notebook as it is saved, whether or not that is committed, or in git at all."""
    content = notebook.read_bytes() if notebook.is_file() else b""
    if not content:
        raise InputError(f"There is no {notebook}. Check the path.")
    if not (cells.is_notebook(notebook.name) and (cells.parse(content) or is_lfs_pointer(content))):
        raise InputError(f"{notebook} is no notebook. Save it from Jupyter.")
    try:
        repository = Repository(Path.cwd(), project=True)
    except InputError:
        repository = None
    if (
        repository
        and repository.find("HEAD")
        and notebook.resolve().is_relative_to(repository.root)
    ):
        return _in_git(repository, notebook.resolve(), content)
    return _outside_git(notebook.resolve(), content, folder)


def _is_named(path: Path, content: bytes) -> bool:
    """Whether a notebook's cells name a file or folder, or import it."""
    text = cells.as_text(content).decode(errors="replace")
    imported = rf"|(?:import|from)\s+{re.escape(path.stem)}\b" if path.suffix in (".py", "") else ""
    by_kind = rf"|\*{re.escape(path.suffix)}" if path.suffix else ""
    return bool(
        re.search(rf"(?<![\w.-]){re.escape(path.name)}(?=[\"'/\s]){imported}{by_kind}", text)
    )


def _in_git(repository: Repository, notebook: Path, content: bytes) -> Start:
    name, head = str(notebook.relative_to(repository.root)), repository.resolve("HEAD")
    require_readable_notebooks(repository, head, [name])
    if cells.as_text(content) == repository.source(head, name):
        return Start(repository, name, {})
    paths = (repository.top / each for each in repository.uncommitted("--untracked-files=all"))
    used = {
        str(path.relative_to(repository.root)): path.read_bytes()
        for path in paths
        if path.is_relative_to(repository.root) and path.is_file()
        if any(_is_named(part, content) for part in (path, path.parent))
        if path.stat().st_size <= LARGEST_COPIED
    }
    tree = repository.rewritten(head, used | {name: content})
    base = repository.commit(tree, head, f"Edit {name}")
    note = (
        f"It starts from {name} as it is saved, which is not committed. To take the result, commit "
        "that, and run `rebase` before you merge."
    )
    return Start(repository, name, {"base": base}, note)


def _outside_git(notebook: Path, content: bytes, folder: Folder) -> Start:
    """Copy the notebook, with what it names beside it. What is large is only linked."""
    files: dict[str, str | bytes] = {notebook.name: content}
    links = []
    for entry in sorted(notebook.parent.iterdir()):
        if entry.name == ".venv":
            links.append(entry)
        elif entry.name != "autoresearch" and entry != notebook and _is_named(entry, content):
            inner = [p for p in (entry, *entry.rglob("*")) if p.is_file() and p.suffix != ".pyc"]
            if sum(path.stat().st_size for path in inner) > LARGEST_COPIED:
                links.append(entry)
            else:
                files |= {str(p.relative_to(notebook.parent)): p.read_bytes() for p in inner}
    repository = our_copy(folder, files)
    for entry in links:
        (repository.root / entry.name).symlink_to(entry)
        repository.hide(repository.root / entry.name)
    linked = [entry.name for entry in links if entry.name != ".venv"]
    copy = os.path.relpath(repository.root)
    note = f"{notebook.name} is not in git, so the campaign works on a copy, in {copy}."
    return Start(repository, notebook.name, {"trees.link": linked} if linked else {}, note)
