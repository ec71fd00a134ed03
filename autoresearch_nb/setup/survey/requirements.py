"""What a Python project says that it needs, in order to be built and tested."""

import configparser
import re
import shlex
from collections.abc import Collection
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from ...common.file_kinds import suffix_of
from .cargo import afresh
from .project import Committed, at
from .scope import own_code, packages_of

# The names under which projects list what their tests need, the most exact first.
FOR_TESTS = ("test", "tests", "testing", "dev")
FILES_FOR_TESTS = [
    pattern.format(name)
    for name in FOR_TESTS
    for pattern in (
        "requirements-{}.txt",
        "requirements_{}.txt",
        "{}-requirements.txt",
        "requirements/{}.txt",
        "{}/requirements.txt",
    )
]
PYTHON = "{python}"
NAME = re.compile(r"[A-Za-z0-9][\w.-]*(?=\s*(?:$|[\[<>=!~(]))")
ITSELF = re.compile(r"(?:-e\s*)?(?:file:)?\./?(?:\[.*\])?")  # a requirement for the project
IMPORT = re.compile(r"(?m)^(?:import|from) (\w+)(?:[.,]| import | as |\s*$)")  # unconditional
TEST_MODULE = re.compile(r"(?:^|/)(?:test_\w+|\w+_test|conftest)\.py$")
MOST_READ = 100  # test modules


class Needs(NamedTuple):
    requirements: list[str]  # all that are known, as pip takes them
    to_install: list[str]  # pip's arguments for the project and its tests' needs

    @property
    def names(self) -> list[str]:
        """The distributions that are needed on every platform."""
        found = (NAME.match(each) for each in self.requirements if ";" not in each)
        return sorted({match[0] for match in found if match})


def group_for_tests(groups: Collection[str]) -> str:
    return next((name for name in FOR_TESTS if name in groups), "")


def needs_of(project: Committed, runner: list[str]) -> Needs:
    """`runner` is what the checks need, though the project may not list it."""
    pyproject = project.pyproject
    extras = at(pyproject, "project.optional-dependencies")
    extras = extras or _lists_in(project, "setup.cfg", "options.extras_require")
    groups = at(pyproject, "dependency-groups")
    own = [*at(pyproject, "project.dependencies"), *_poetry(at(pyproject, "tool.poetry"))]
    own += _lists_in(project, "setup.cfg", "options").get("install_requires", [])
    listed = [file for file in ("requirements.txt",) if file in project]
    extra, loose = "", list[str]()
    if group := group_for_tests(groups):
        loose = _of_group(groups, group)
    elif extra := group_for_tests(extras) or _extra_of_setup_py(project):
        own += extras.get(extra, [])
    elif files := [file for file in FILES_FOR_TESTS if file in project]:
        listed.append(files[0])
    else:
        loose = _of_poetrys_tests(at(pyproject, "tool.poetry")) or _of_tox(project)
    loose += runner
    lines = (line for file in listed for line in project.text(file).splitlines())
    in_files = [line.partition("#")[0].strip(" \\") for line in lines]
    installable = "setup.py" in project or {"project", "build-system"} & pyproject.keys()
    # pip refuses to install the project if a requirements file names it too.
    is_listed = not extra and any(map(ITSELF.fullmatch, in_files))
    itself = ["-e", f".[{extra}]" if extra else "."] if installable and not is_listed else []
    from_files = [word for file in listed for word in ("-r", file)]
    return Needs([*own, *in_files, *loose], [*itself, *from_files, *dict.fromkeys(loose)])


def _of_group(groups: dict[str, list[object]], name: str) -> list[str]:
    others = {key: entries for key, entries in groups.items() if key != name}
    return [
        requirement
        for entry in groups.get(name, [])
        for requirement in (
            [entry] if isinstance(entry, str) else _of_group(others, at(entry, "include-group"))
        )
    ]


def _extra_of_setup_py(project: Committed) -> str:
    extras = project.text("setup.py").partition("extras_require")[2]
    return next((name for name in FOR_TESTS if re.search(rf"[\"']{name}[\"']\s*:", extras)), "")


def _poetry(table: object, key: str = "dependencies") -> list[str]:
    """The names in one of Poetry's lists. One that is a table is optional, or has conditions."""
    listed = at(table, key).items()
    return [name for name, wanted in listed if name != "python" and isinstance(wanted, str)]


def _of_poetrys_tests(poetry: dict[str, object]) -> list[str]:
    groups = at(poetry, "group")
    return _poetry(groups.get(group_for_tests(groups))) or _poetry(poetry, "dev-dependencies")


def _of_tox(project: Committed) -> list[str]:
    """What tox installs in every environment."""
    lines = _lists_in(project, "tox.ini", "testenv").get("deps", [])
    return [line for line in lines if NAME.match(line) and ":" not in line]


def _lists_in(project: Committed, file: str, section: str) -> dict[str, list[str]]:
    """The lines of each key in one section of an INI file."""
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes="#")
    with suppress(configparser.Error):
        parser.read_string(project.text(file))
        return {key: value.strip().splitlines() for key, value in parser.items(section)}
    return {}


def imported_by_tests(project: Committed) -> list[str]:
    """The modules from elsewhere that the tests import. Not every project lists them."""
    tests = [*filter(TEST_MODULE.search, project.files)][:MOST_READ]
    sources = [source for source in map(project.text, tests) if "importorskip" not in source]
    own = {part.partition(".")[0] for name in project.files for part in PurePosixPath(name).parts}
    return sorted({module for source in sources for module in IMPORT.findall(source)} - own)


def tools_of_suites(project: Committed) -> list[str]:
    """What the project's benchmarks need, which it seldom lists with its tests' needs."""
    uses = {"pytest-benchmark": pytest_benchmarks(project), "pyperf": pyperf_scripts(project)}
    return [tool for tool, files in uses.items() if files]


def pytest_benchmarks(project: Committed) -> list[str]:
    takes_fixture = re.compile(r"def test\w*\([^)]*\bbenchmark\b")
    sources = [name for name in project.containing("benchmark") if name.endswith(".py")]
    return [name for name in sources if takes_fixture.search(project.text(name))]


def pyperf_scripts(project: Committed) -> list[str]:
    sources = [name for name in project.containing("pyperf") if name.endswith(".py")]
    return [name for name in sources if re.search(r"\bRunner\(", project.text(name))]


class Extension(NamedTuple):
    """How a project's compiled code is built."""

    command: str  # with PYTHON for the Python
    needs: list[str]
    installs: bool  # it writes into the environment, which must therefore be the tree's own


def extension_of(project: Committed) -> Extension | None:
    if not {"c", "cc", "cpp", "pyx", "rs"} & set(map(suffix_of, own_code(project))):
        return None
    system = at(project.pyproject, "build-system")
    needs, backend = list(system.get("requires", [])), system.get("build-backend", "")
    uses_setuptools = not backend or "setuptools" in backend
    if uses_setuptools and "setup.py" in project:
        cython = ["Cython"] if any(name.endswith(".pyx") for name in project.files) else []
        # An optional extension may fail to compile in silence, and must not leave an old one then.
        places = shlex.join(packages_of(project)) or ". -maxdepth 1"
        command = f"find {places} -name '*.cpython-*.so' -delete && "
        command += f"{PYTHON} setup.py -q build_ext --inplace"
        return Extension(command, [*needs, "setuptools", *cython], installs=False)
    if not backend:
        return None
    needs += ["ninja"] if "meson" in backend else []
    command = f"{PYTHON} -m pip install -q --no-build-isolation --no-deps -e ."
    if name := at(project.pyproject, "project.name"):  # so that no old build outlasts a failed one
        command = f"{PYTHON} -m pip uninstall -qy {shlex.quote(str(name))} && {command}"
    command = afresh(project, command) if backend == "maturin" else command
    return Extension(command, [*needs, "pip"], installs=True)
