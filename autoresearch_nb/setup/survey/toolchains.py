"""How a project is set up, built and checked, by its language."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..suggestions import suggest
from .cargo import KEEP_BUILDS, afresh
from .project import Choice, Committed, at
from .python import choose_environment, with_python
from .requirements import PYTHON, extension_of, needs_of
from .scope import Language

INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "package-lock.json": "npm ci --no-audit --no-fund",
    "package.json": "npm install --no-audit --no-fund --no-package-lock",
}


class Toolchain(NamedTuple):
    environment: Choice | None = None
    build: str = ""
    check: str = ""
    python: str = "python"


def _python(project: Committed) -> Toolchain:
    check = next(iter(suggest(project.root).checks), "")
    extension = extension_of(project)
    runner = ["pytest"] if "pytest" in check else []
    needs = needs_of(project, [*runner, *(extension.needs if extension else [])])
    python, environment = choose_environment(project, needs, extension)
    build = extension.command.replace(PYTHON, python) if extension else ""
    return Toolchain(environment, build, with_python(check, python), python)


def _javascript(project: Committed) -> Toolchain:
    package, environment = project.package_json, None
    if "node_modules" in project.ignored:
        why = "Every tree links to it."
        environment = Choice("Environment", "node_modules", why, {"trees.link": ["node_modules"]})
    elif package.get("dependencies") or package.get("devDependencies"):
        setup = next(line for file, line in INSTALLS.items() if file in project)
        why = "There is no node_modules, so each tree installs its own."
        environment = Choice("Environment", setup, why, {"trees.setup": setup})
    scripts, entry = at(package, "scripts"), str(package.get("main", "")).removeprefix("./")
    is_built = "build" in scripts and entry and not (entry in project or f"{entry}.js" in project)
    has_tests = "no test specified" not in scripts.get("test", "no test specified")
    return Toolchain(
        environment, "npm run build" if is_built else "", "npm test" if has_tests else ""
    )


def _rust(project: Committed) -> Toolchain:
    why = "Each tree keeps that folder, so dependencies are compiled only once in it."
    environment = Choice("Environment", KEEP_BUILDS, why, {"trees.setup": KEEP_BUILDS})
    return Toolchain(environment, afresh(project, "cargo test -q --no-run"), "cargo test -q")


def npm_test_runner(project: Committed, task: str = "test", depth: int = 3) -> str:
    """The part of `npm test` that runs the tests, without linters. Empty if it is unclear."""
    for step in str(at(project.package_json, "scripts").get(task, "")).split("&&"):
        if other := re.fullmatch(r"\s*(?:npm run|yarn|pnpm)\s+([\w:-]+)\s*", step):
            if depth and (found := npm_test_runner(project, other[1], depth - 1)):
                return found
        elif runner := re.search(r"\b(?:mocha|jest|vitest|ava|tape?|uvu|node)\b.*", step):
            return re.sub(r"^vitest(?! run)", "vitest run", runner[0].strip())
    return ""


TOOLCHAINS: dict[Language, Callable[[Committed], Toolchain]] = {
    Language.PYTHON: _python,
    Language.JAVASCRIPT: _javascript,
    Language.GO: lambda _: Toolchain(build="go build ./...", check="go test -count=1 ./..."),
    Language.RUST: _rust,
    Language.OTHER: lambda project: Toolchain(check=next(iter(suggest(project.root).checks), "")),
}
