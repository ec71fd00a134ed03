"""Which Python environment a project's commands run in: one that it has, or one for each tree."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import yaml

from ...bench.run.environment import tree_environment
from ...bench.run.executor import Executor
from ...bench.run.role import Role
from .cargo import KEEP_BUILDS
from .project import Choice, Committed, at
from .requirements import Extension, Needs, group_for_tests, imported_by_tests, tools_of_suites
from .scope import packages_of

# Exits with 1 unless it finds each distribution, and can import each module after the `--`.
HAS_ALL = """import importlib, importlib.metadata, sys
end = sys.argv.index("--")
list(map(importlib.metadata.version, sys.argv[1:end]))
list(map(importlib.import_module, sys.argv[end + 1:]))"""
OWN = "Each tree gets a .venv of its own"


class Environment(NamedTuple):
    python: str  # as commands name it
    choice: Choice


def choose_environment(
    project: Committed, needs: Needs, extension: Extension | None
) -> Environment:
    if not (extension and extension.installs):
        itself = [] if extension else packages_of(project)[:1]  # An extension is not built yet.
        modules = [*imported_by_tests(project), *(PurePosixPath(each).name for each in itself)]
        for existing in _existing(project):
            if _has_all(project, existing.python, needs, modules):
                return existing
    suites = tools_of_suites(project)
    beyond_the_lock = [*suites, *(extension.needs if extension else [])]
    for_pip = [*needs.to_install, *suites]
    setup, why = (
        _made_from_a_lock(project, beyond_the_lock)
        or _made_by_conda(project, for_pip)
        or _made_by_pip(for_pip)
    )
    if extension and extension.installs and "Cargo.toml" in project:
        setup = f"{KEEP_BUILDS} && {setup}"
    return Environment("python", Choice("Environment", setup, why, {"trees.setup": setup}))


def _ask(project: Committed, line: str) -> str | None:
    """What a command prints in the checkout, where it writes nothing. None if it fails."""
    env = tree_environment(project.root, project.root, project.root)
    executor = Executor(project.root, env | {"PYTHONDONTWRITEBYTECODE": "1"})
    result = executor.run(Role.CHECK, line, 60)
    return result.stdout.strip() if result.ok else None


def _has_all(project: Committed, python: str, needs: Needs, modules: list[str]) -> bool:
    words = [HAS_ALL, *needs.names, "--", *modules]
    return _ask(project, f"{python} -c {shlex.join(words)}") is not None


def _existing(project: Committed) -> Iterator[Environment]:
    """The environments that the user has, the likeliest first."""

    def found(python: str, shown: str, *folders: str) -> Environment:
        why = "It has what the project and its tests need. Nothing is installed into it."
        settings = {"trees.link": [*folders]} if folders else {}
        return Environment(python, Choice("Environment", shown, why, settings))

    if (project.root / ".venv/bin/python").exists():
        yield found("python", "the project's .venv")  # which every tree links to and uses
        return
    for name in ("venv", "env"):
        if (project.root / name / "bin/python").exists():
            yield found(f"{name}/bin/python", f"the project's {name}", name)
    for name in ("python", "python3"):
        if path := shutil.which(name):
            yield found(name, f"`{name}`, which is now {path}")
            break
    for path in filter(None, [_of_poetry(project), _of_conda(project)]):
        yield found(shlex.quote(path), path)


def _of_poetry(project: Committed) -> str | None:
    uses_poetry = at(project.pyproject, "tool.poetry") and shutil.which("poetry")
    return _ask(project, "poetry env info --executable") if uses_poetry else None


def _conda_and_file(project: Committed) -> tuple[str, str] | None:
    file = next((f"environment.{s}" for s in ("yml", "yaml") if f"environment.{s}" in project), "")
    tool = next(filter(shutil.which, ("mamba", "conda", "micromamba")), "")
    return (tool, file) if tool and file else None


def _of_conda(project: Committed) -> str | None:
    """The Python of the conda environment that environment.yml names, if that exists."""
    if not (conda := _conda_and_file(project)):
        return None
    tool, file = conda
    with suppress(yaml.YAMLError, ValueError, LookupError):
        name = at(yaml.safe_load(project.text(file)), "name")
        folders = json.loads(_ask(project, f"{tool} env list --json") or "")["envs"]
        return next(
            (f"{folder}/bin/python" for folder in folders if Path(folder).name == name), None
        )
    return None


def _made_from_a_lock(project: Committed, further: list[str]) -> tuple[str, str] | None:
    """The setup command of the tool that the project uses, if that is installed, and the reason."""
    others = shlex.join(further)
    if "uv.lock" in project and shutil.which("uv"):
        line = "UV_PROJECT_ENVIRONMENT=.venv uv sync -q --frozen"
        extras = at(project.pyproject, "project.optional-dependencies")
        if group := group_for_tests(at(project.pyproject, "dependency-groups")):
            line += f" --no-default-groups --group {group}"
        elif extra := group_for_tests(extras):
            line += f" --extra {extra}"
        line += f" && uv pip install -q -p .venv {others}" if others else ""
        return line, f"{OWN}, from uv.lock."
    if "poetry.lock" in project and shutil.which("poetry"):
        # Poetry installs into the environment that is active, so make that the tree's.
        line = 'python3 -m venv .venv && VIRTUAL_ENV="$PWD/.venv" poetry install -q'
        return line + _then_pip(further), f"{OWN}, from poetry.lock."
    return None


def _made_by_conda(project: Committed, arguments: list[str]) -> tuple[str, str] | None:
    """pip then adds what conda's file lacks, which is usually the project itself."""
    if not (conda := _conda_and_file(project)):
        return None
    tool, file = conda
    line = f"{tool} env create -y -p ./.venv -f {file}"  # With -q, a failure would give no cause.
    return line + _then_pip(arguments), f"{OWN}, from {file}."


def _then_pip(arguments: list[str]) -> str:
    return f" && .venv/bin/python -m pip install -q {shlex.join(arguments)}" if arguments else ""


def _made_by_pip(arguments: list[str]) -> tuple[str, str]:
    make, install = "python3 -m venv .venv", ".venv/bin/python -m pip install -q"
    if shutil.which("uv"):
        make, install = "uv venv -q --no-project .venv", "uv pip install -q -p .venv"
    why = f"No environment here has all that the project and its tests need. {OWN}."
    return f"{make} && {install} {shlex.join(arguments)}" if arguments else make, why


def with_python(command: str, python: str) -> str:
    """The command, run by this Python if it begins with `python`."""
    return re.sub(r"^python(?=\s)", lambda _: python, command)
