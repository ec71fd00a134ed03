"""The proof for two commits with no campaign, where there is no scope to break."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

from ...common.errors import Unnoticed
from ...common.text import one_line
from ...git.repository import Repository
from ..bench import Bench
from ..run.role import Role
from ..workspace import PYTHON, Workspace
from .breaking import benchmark_fails, broken
from .scope import canaries

ASK = """import importlib.util, sys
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
    base, candidate = bench.hold_both(*commits)
    edited = [name for name in candidate_files if name in changed]
    runs_the_edits = bool(edited) and _fails_when_broken(bench, candidate, commits[1], edited)
    _require_own_code(bench, base, commits[0], base_files)
    if runs_the_edits:
        return []
    _require_own_code(bench, candidate, commits[1], candidate_files)
    if not edited:
        return []
    if copy := _installed_copy(bench.repository, bench.hold(commits[1]), commits, edited):
        raise Unnoticed(
            f"Python imports {copy}, an installed copy, so it is not running this tree's code. "
            "Set PYTHONPATH in the command."
        )
    listed = one_line(", ".join(edited))
    return [f"The benchmark does not run what has changed, or runs a copy of it: {listed}."]


def _require_own_code(bench: Bench, tree: Workspace, commit: str, files: list[str]) -> None:
    """A failure is the quick proof. Without one, see whether the result at least changes."""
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
    """Where Python finds a changed package, if that is the checkout or a copy of a commit's."""
    entries = dict(
        _entry(tree.root, PurePosixPath(name)) for name in changed if name.endswith(".py")
    )
    if not (names := list(filter(str.isidentifier, entries))):
        return None
    named = PYTHON.search(tree.recipe.benchmark.command)
    line = f"{named[0] if named else 'python'} -c {shlex.join([ASK, *names])}"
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
