"""Which Python the commands run on, and which programs they find only beside this tool."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..bench.run.environment import tree_environment
from ..bench.run.executor import Executor
from ..bench.run.role import Role
from ..bench.settings import Recipe
from ..bench.workspace import Workspace
from ..common.commands import command_words, scripts_of
from ..common.text import last_line
from ..ledger.records import Program

PYTHON = re.compile(r"(?:[\w./~-]*/)?(?:python|pypy)[\d.]*")
WORD = re.compile(r"(?<![\w./~$=-])(?<!-m )[\w./~-]+(?![\w./~=-])")
# Suffixes of the files whose lines may be commands.
SHELL_LIKE = ("", ".sh", ".bash", ".mk", ".json")
ASK = "import platform, sys; print(platform.python_version(), sys.executable)"


def commands_of(recipe: Recipe) -> list[str]:
    probe = recipe.behaviour.command
    others = [recipe.trees.setup, recipe.trees.build, probe, *recipe.checks, *recipe.final_checks]
    return [
        "python" if recipe.benchmark.notebook else recipe.benchmark.command,
        *filter(None, others),
    ]


def find_programs(recipe: Recipe, tree: Workspace) -> list[Program]:
    """The Pythons that the commands run, and the programs that they borrow.

    A program is borrowed if it is not on the user's PATH, and is found only beside this tool.
    """
    users_path = tree.executor.env["PATH"].rpartition(os.pathsep)[0]  # without our own folder
    texts = [t for command in commands_of(recipe) for t in (command, *_scripts(command, tree))]
    found = []
    for name in dict.fromkeys(word for text in texts for word in WORD.findall(text)):
        ours = shutil.which(name, path=Path(sys.executable).parent) if "/" not in name else None
        borrowed = bool(ours) and not shutil.which(name, path=users_path)
        if PYTHON.fullmatch(name) and (python := _ask(name, tree.executor)):
            found.append(python.but(borrowed=borrowed))
        elif borrowed:
            found.append(Program(name=name, path=str(ours), borrowed=True))
    return found


def _ask(name: str, executor: Executor) -> Program | None:
    """Ask a Python for its version and path, which a shim or a link hides. None if that fails."""
    asked = executor.run(Role.CHECK, f"{name} -I -c '{ASK}'", 60)
    version, _, path = last_line(asked.stdout).partition(" ")
    path = path.removeprefix(f"{executor.root}/")
    return Program(name=name, path=path, version=version) if asked.ok else None


def changed_pythons(programs: Sequence[Program], checkout: Path, campaign: Path) -> list[str]:
    """Warn of each Python that is not the one that preflight saw, as in another shell."""
    executor, warnings = Executor(checkout, tree_environment(checkout, campaign, campaign)), []
    for before in programs:
        # A relative path is that of a Python inside the tree, which no shell can change.
        if before.version and before.path.startswith("/"):
            after = _ask(before.name, executor)
            if after and (after.path, after.version) != (before.path, before.version):
                warnings.append(f"At preflight, {before} In a later run, {after}")
    return warnings


def _scripts(command: str, tree: Workspace) -> Iterator[str]:
    """The lines that may start programs, from the scripts and make files that a command runs."""
    # A NUL stands in for the campaign's folder, whose path could be split at a space.
    words = command_words(re.sub(r"\$\{?AUTORESEARCH_CAMPAIGN\}?", "\0", command))
    beside = {word.replace("\0", str(tree.campaign)) for word in words if "\0" in word}
    for name in sorted(scripts_of(command) | beside):
        if (path := tree.root / name).is_file() and path.stat().st_size < 2**20:
            lines = path.read_text(errors="replace").splitlines()
            if words and Path(words[0]).name == path.name:
                yield from (line for line in lines[:1] if line.startswith("#!"))
            if path.suffix in SHELL_LIKE:
                yield from (line.partition("#")[0] for line in lines)


def borrowed_warnings(programs: Sequence[Program]) -> list[str]:
    return [
        f"`{program.name}` is not on your PATH, so it means {program.path}, with the packages of "
        "autoresearch-nb and not your project's. Activate the project's environment, or name the "
        "program that you mean."
        for program in programs
        if program.borrowed
    ]
