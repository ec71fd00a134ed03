"""The proof for two commits with no campaign, where there is no scope to break."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

from ...common.errors import Unnoticed
from ...common.text import one_line
from ...git.repository import Repository
from ..bench import Bench
from ..run.role import Role
from ..workspace import Workspace
from .breaking import benchmark_fails, broken
from .scope import canaries

# A Python program that prints where each named module would be imported from.
FIND_MODULES = """import importlib.util, sys
for name in sys.argv[1:]:
    found = importlib.util.find_spec(name)
    print(name, found and found.origin)"""


def prove_each_tree(
    bench: Bench, commits: tuple[str, str], changed: list[str], code: Callable[[str], list[str]]
) -> list[str]:
    """Raise unless each side runs its own code. Returns notes on what could not be shown.

    `code` gives the source files of a commit.
    """
    if not bench.benchmark.canary:
        return ["The canary is waived: nothing shows that the benchmark runs each tree's code."]
    base_files, candidate_files = map(code, commits)
    if not (base_files and candidate_files):
        return ["No source file was found to break, so nothing shows that each tree's code ran."]
    base, candidate = commits
    base_tree, candidate_tree = bench.hold_both(base, candidate)
    edited = [name for name in candidate_files if name in changed]
    runs_the_edits = bool(edited) and _fails_when_broken(bench, candidate_tree, candidate, edited)
    _require_own_code(bench, base_tree, base, base_files)
    if runs_the_edits:
        return []
    _require_own_code(bench, candidate_tree, candidate, candidate_files)
    if not edited:
        return []
    if copy := _installed_copy(bench.repository, bench.hold(candidate), commits, edited):
        raise Unnoticed(
            f"Python imports {copy}, an installed copy, so it is not running this tree's code. "
            "Set PYTHONPATH in the command."
        )
    listed = one_line(", ".join(edited))
    return [f"The benchmark does not run what has changed, or runs a copy of it: {listed}."]


def _require_own_code(bench: Bench, tree: Workspace, commit: str, files: list[str]) -> None:
    """Raise unless the benchmark notices when these files are broken.

    A failure is the quick proof. Without one, its result must at least change.
    """
    if not _fails_when_broken(bench, tree, commit, files):
        canaries(bench, commit, files, checks=False, within=tree)


def _fails_when_broken(bench: Bench, tree: Workspace, commit: str, files: list[str]) -> bool:
    bench.progress("canary")
    with broken(tree, commit, files):
        fails = benchmark_fails(bench, tree)
    tree.prepare(commit)  # or the other tree could fail by running this one's code
    return fails


def _installed_copy(
    repository: Repository, tree: Workspace, commits: Sequence[str], changed: Sequence[str]
) -> Path | None:
    """The file outside the tree from which Python imports a changed package, if any.

    It counts only if it is in the user's checkout, or has the same content as in either commit.
    """
    entries = dict(
        _entry(tree.root, PurePosixPath(name)) for name in changed if name.endswith(".py")
    )
    if not (names := list(filter(str.isidentifier, entries))):
        return None
    line = f"{tree.python} -c {shlex.join([FIND_MODULES, *names])}"
    for answer in tree.executor.run(Role.CHECK, line, 60).stdout.splitlines():
        name, _, where = answer.partition(" ")
        origin = Path(where).resolve()
        if name in entries and origin.is_file() and not origin.is_relative_to(tree.path):
            same = origin.read_bytes() in [repository.read(c, entries[name]) for c in commits]
            if same or origin == repository.root / entries[name]:
                return origin
    return None


def _entry(root: Path, file: PurePosixPath) -> tuple[str, str]:
    """The name under which a file's top package is imported, and the file that this loads."""
    name, entry = file.stem, file
    for folder in file.parents[:-1]:
        if not (root / folder / "__init__.py").exists():
            break
        name, entry = folder.name, folder / "__init__.py"
    return name, str(entry)
