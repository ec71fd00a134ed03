"""Cases from the project's own tests: recording their calls once, and a probe that alters them."""

import json
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from ..bench.run.executor import Executor
from ..bench.run.role import Role
from ..bench.settings import Recipe
from ..bench.workspace import Workspace
from ..common.commands import scripts_of
from ..common.file_kinds import is_test
from ..common.files import digest, write_file
from ..common.frozen import Frozen
from ..common.package import INSIDE, LENT
from ..common.progress import Progress
from ..common.version import __version__
from .focus import Focus
from .probe import Probe
from .tracing import lending

RECORDER = "autoresearch_recorder"
# Many threads would each reserve memory, and a probe has a limit on that.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Recorded(Frozen):
    """What was seen of the tests. The steps themselves stay in their folder."""

    stamp: str
    calls: int = 0  # into the project
    python: str = ""  # that ran them, as a path from a tree's root if it lies there
    path: list[str] = []  # the folders of a tree in which it found modules


@dataclass(frozen=True)
class ProbeOfTests(Probe):
    source = "tests"

    def executor(self, tree: Workspace, writable: Sequence[Path]) -> Executor:
        """The calls are made without the tests' mocks, so nothing that they write may last."""
        executor = tree.throwaway_executor
        guard = {"AUTORESEARCH_WRITABLE": json.dumps([*map(str, writable)])}
        return replace(
            executor, env={**executor.env, **ONE_THREAD, **({} if executor.seal else guard)}
        )


def recorded(tree: Workspace, folder: Path, progress: Progress) -> Recorded:
    """Record the tests' calls on this tree, unless the folder holds those of the same tests."""
    repository, recipe = tree.worktree.repository, tree.recipe
    assert tree.commit
    files = [name for name in repository.files(tree.commit) if name.endswith(".py")]
    tests = _test_files(files, recipe.watched_checks, recipe.hidden)
    sources = [digest((tree.root / name).read_bytes()) for name in tests]
    stamp = digest(repr((__version__, recipe.watched_checks, recipe.trees, tree.sealed, sources)))
    with suppress(OSError, ValueError):
        found = Recorded.model_validate_json((folder / "recorded.json").read_bytes())
        if found.stamp == stamp:
            return found
    if not tests:
        return Recorded(stamp=stamp)
    _lay_out(folder, tree.root.resolve(), files, tests)
    env = lending(RECORDER, folder, tree) | _for_pytest(tree)
    for command in recipe.watched_checks:
        progress(f"watching: {command}")
        tree.executor.run(Role.CHECK, command, recipe.timeout_of(command), env, scratch=[folder])
    tree.tidy()
    found = _summary(folder / "calls", stamp)
    if found.calls:  # A probe cannot keep bytecode, and is started many times.
        line = shlex.join([found.python, "-m", "compileall", "-q", str(folder)])
        tree.executor.run(Role.BUILD, line, recipe.slow_timeout_s, scratch=[folder])
    write_file(folder / "recorded.json", found.model_dump_json())
    return found


def probe_of(found: Recorded, folder: Path, focus: Focus, recipe: Recipe) -> ProbeOfTests:
    settings = json.dumps(focus.model_dump() | {"path": found.path})
    file = folder / f"focus-{digest(settings)[:16]}.json"
    write_file(file, settings)
    words = [found.python, str(folder / "autoresearch_cases.py"), str(file)]
    return ProbeOfTests(shlex.join(words), recipe.benchmark.timeout_s, recipe.behaviour.seconds)


def _test_files(files: list[str], checks: list[str], hidden: list[str]) -> list[str]:
    """The files whose calls are recorded. A case may reach a brief, so hidden tests give none."""
    scripts = {name for command in checks for name in scripts_of(command)}
    is_hidden = GitIgnoreSpec.from_lines(hidden).match_file
    return [
        name
        for name in files
        if is_test(name) or PurePosixPath(name).name.startswith("test") or name in scripts
        if not is_hidden(name)
    ]


def _lay_out(folder: Path, root: Path, files: list[str], tests: list[str]) -> None:
    """Put the recorder and the probe in the folder, with the names of the files to look at."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "calls").mkdir(parents=True)
    for module in (*INSIDE.glob("autoresearch_*.py"), *LENT.glob("*.py")):
        shutil.copy(module, folder)
    settings = {"root": str(root), "files": files, "tests": [str(root / name) for name in tests]}
    (folder / "recording.json").write_text(json.dumps(settings))


def _for_pytest(tree: Workspace) -> dict[str, str]:
    """Unless its asserts are plain, pytest loads test files in a way of its own."""
    env = tree.executor.env
    return {
        "PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} --assert=plain",
        "PYTEST_PLUGINS": ",".join(filter(None, [env.get("PYTEST_PLUGINS"), RECORDER])),
    }


def _summary(calls: Path, stamp: str) -> Recorded:
    """Count the calls. If several Pythons made some, the one that made most runs the cases."""
    counts, found, path = dict[str, int](), Recorded(stamp=stamp), dict[str, None]()
    for file in calls.iterdir():
        *lines, _ = file.read_text().split("\n")
        pythons = [json.loads(line) for line in lines if line.startswith('{"python"')]
        if made := sum(line.startswith('{"of"') for line in lines):
            python = pythons[0]["python"]
            counts[python] = counts.get(python, 0) + made
            path |= {folder: None for entry in pythons for folder in entry["path"]}
    if not counts:
        return found
    return found.but(
        calls=sum(counts.values()), python=max(counts, key=counts.__getitem__), path=[*path]
    )
