"""What kind of file a path names: a test, source code, prose or a list of dependencies."""

import re
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

TESTS = GitIgnoreSpec.from_lines(
    """
    test/ tests/ Tests/ spec/ __tests__/ testdata/ test_*.py *_test.py tests.py conftest.py
    *_test.go *.test.* *.spec.* *Test.php *Test.java *_spec.rb *_test.rb *_test.c *_test.cc
    pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py phpunit.xml*
    jest.config.* vitest.config.* vitest.workspace.* .mocharc* ava.config.* .rspec nextest.toml
    """.split()
)
MANIFESTS = GitIgnoreSpec.from_lines(
    """
    *.lock *.lockb *lock.json *lock.yaml npm-shrinkwrap.json package.json pyproject.toml setup.py
    setup.cfg requirements* constraints*.txt Pipfile environment.yml environment.yaml pylock*.toml
    Cargo.toml go.mod go.sum composer.json Gemfile *.gemspec pom.xml *.gradle *.gradle.kts *.csproj
    mix.exs conanfile.* vcpkg.json CMakeLists.txt meson.build configure configure.ac
    """.split()
)
COMPILED_SUFFIXES = "c cc cpp cxx cu pyx rs go java kt scala cs swift zig hs ml f90".split()
SOURCE_SUFFIXES = [
    *COMPILED_SUFFIXES,
    *"h hpp py js mjs cjs jsx ts mts tsx rb php pl sh lua r R jl ex exs erl sql".split(),
]
PROSE_SUFFIXES = ["md", "rst", "txt", "adoc"]
BUILD_SCRIPT = re.compile(r"setup\.py|build\.(rs|zig)|.*\.config\.\w+")


def suffix_of(path: str) -> str:
    return PurePosixPath(path).suffix[1:]


def is_test(path: str) -> bool:
    return TESTS.match_file(path)


def is_manifest(path: str) -> bool:
    """Whether it says what a project depends on, or how that is installed."""
    return MANIFESTS.match_file(path)


def is_source(path: str) -> bool:
    """Whether it is code that is compiled or run, other than what builds it."""
    builds = BUILD_SCRIPT.fullmatch(PurePosixPath(path).name)
    return suffix_of(path) in SOURCE_SUFFIXES and not builds


def needs_compiling(path: str) -> bool:
    return is_source(path) and suffix_of(path) in COMPILED_SUFFIXES


def is_prose(path: str) -> bool:
    return suffix_of(path) in PROSE_SUFFIXES and not is_manifest(path)
