"""The user's own slow command as the benchmark. What it prints and writes must stay the same."""

import re
import shlex
from dataclasses import replace
from pathlib import PurePosixPath

from ...bench.settings import CELLS_TIME, OUR_PYTHON, RUN_NOTEBOOK
from ...bench.workspace import Workspace
from ...common import text
from ...common.cells import is_notebook
from ...common.commands import command_words, scripts_of
from ...common.errors import InputError
from ...git.fixtures import LARGEST_ENTRY, LITTER
from ...git.repository import literal_pattern
from .project import Choice, Committed
from .python import with_python
from .scope import own_code, packages_of
from .trying import Offer, runner, try_in

FRUGAL_FROM_S = 20
LONGEST_RUN_S = 4 * 3600


def _named_files(project: Committed, command: str) -> list[str]:
    words = (str(PurePosixPath(word)) for word in [*command_words(command), *scripts_of(command)])
    inside = (word for word in words if len(word) < 200 and not word.startswith(("/", "..")))
    return [name for name in dict.fromkeys(inside) if (project.root / name).is_file()]


def _of_command(typed: str, command: str) -> Choice:
    script, files = runner("autoresearch_outputs.py")
    probe = f"{OUR_PYTHON} -I {script} {shlex.quote(command)}"
    why = "What it prints and the files that it writes must stay the same."
    settings = {"benchmark.command": command, "behaviour.command": probe}
    return Choice("Benchmark", f"the whole time of `{typed}`", why, settings, files)


def notebook_choice(name: str) -> Choice:
    settings = {"benchmark.notebook": name, "benchmark.metric": CELLS_TIME}
    settings["behaviour.command"] = f"{RUN_NOTEBOOK} {shlex.quote(name)} --all-cases"
    why = "Its tables, and all that it shows and writes, must stay the same but for rounding."
    return Choice("Benchmark", f"the time of the cells of {name}", why, settings)


def own_command(project: Committed, typed: str, python: str) -> Offer:
    """`typed` is a command, or a notebook's path."""
    if is_notebook(typed) and (name := str(PurePosixPath(typed))) in project:
        command, scripts = f"{RUN_NOTEBOOK} {shlex.quote(name)}", [name]
        whole = notebook_choice(name)
    else:
        command = with_python(typed.strip(), python)
        scripts = [name for name in _named_files(project, typed) if name in scripts_of(typed)]
        whole = _of_command(typed, command)
    for name in scripts:
        if name not in project and not name.startswith(tuple(project.ignored)):
            raise InputError(f"A tree holds only what is committed, and {name} is not. Commit it.")
    settings = {**whole.settings}
    if links := _ignored_data(project, " ".join([typed, *map(project.text, scripts)])):
        settings["trees.link"] = links
    whole = replace(whole, settings=settings)

    def fit(tree: Workspace) -> Choice:
        seconds = try_in(tree, command, LONGEST_RUN_S).seconds
        fitted = replace(whole, shown=f"{whole.shown}, about {text.duration(seconds)}")
        if seconds < FRUGAL_FROM_S:
            return fitted
        frugal = {"benchmark.effort": "frugal", "benchmark.timeout_s": max(600, round(5 * seconds))}
        why = f"{whole.why} A run is slow, so few are made."
        return replace(fitted, why=why, settings=settings | frugal)

    return Offer(f"`{typed}`", whole, fit)


def _ignored_data(project: Committed, source: str) -> list[str]:
    """The ignored paths that the source names, and that are too large to be copied into a tree.

    One that it may write to is left out, since a link would let it write into the checkout.
    """
    return [
        name
        for name in project.ignored
        if name not in (*LITTER, ".venv", "venv", "env", "node_modules")
        if re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", source)
        if not re.search(r"(?i)out|result|report|log|cache|build|dist|tmp", name)
        if _size(project, name) > LARGEST_ENTRY
    ]


def _size(project: Committed, name: str) -> int:
    path = project.root / name
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def scope_of_command(project: Committed, typed: str) -> Choice | None:
    """The scope, if the command's script does the work itself, and drives no package."""
    named = [typed] if is_notebook(typed) else sorted(scripts_of(typed))
    scripts = [name for name in map(str, map(PurePosixPath, named)) if name in project]
    source = "\n".join(map(project.text, scripts))

    def is_imported(path: str) -> bool:
        name = re.escape(PurePosixPath(path).stem)
        return bool(re.search(rf"\b(?:import|from)\s+(?:[\w.]+,\s*)*{name}\b", source))

    is_python = all(name.endswith((".py", ".ipynb")) for name in scripts)
    if not (scripts and is_python) or any(map(is_imported, packages_of(project))):
        return None
    modules = [name for name in own_code(project) if name.endswith(".py") and is_imported(name)]
    patterns = [*map(literal_pattern, dict.fromkeys([*scripts, *modules]))]
    why = "That is the script, with the modules that it imports."
    return Choice("Scope", ", ".join(patterns), why, {"scope": patterns})
