"""Which language a project is in, and which of its files are its own code."""

import re
from collections import Counter
from enum import StrEnum
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from ...common.file_kinds import is_source, is_test, suffix_of
from ...config.scope import BENCHMARK_NAME
from ...git.repository import Repository, literal_pattern
from .project import Choice, Committed

NOT_THE_PRODUCT = re.compile(
    r"(?:^|/)(?:\.[^/]+|docs?|documentation|examples?|samples?|demos?|scripts?|tools?|fuzz\w*|asv\w*"
    r"|profil\w+|vendor|third_party|dist|build|node_modules|testing|\w+[_-]tests?|test[_-]\w+)/"
    r"|^(?:\.[^/]+|(?:conf|manage|tasks|fabfile|versioneer|gulpfile|\w*build\w*|tests?)\.\w+)$"
    r"|\.d\.ts$|\.min\.js$"
)


class Language(StrEnum):
    PYTHON = "Python"
    JAVASCRIPT = "JavaScript"
    GO = "Go"
    RUST = "Rust"
    OTHER = "other"


SUFFIXES = {
    Language.PYTHON: ["py"],
    Language.JAVASCRIPT: "js mjs cjs jsx ts mts tsx".split(),
    Language.GO: ["go"],
    Language.RUST: ["rs"],
}
MANIFESTS = {
    Language.PYTHON: ["pyproject.toml", "setup.py", "setup.cfg"],
    Language.JAVASCRIPT: ["package.json"],
    Language.GO: ["go.mod"],
    Language.RUST: ["Cargo.toml"],
}
EXTENSION_SUFFIXES = "c cc cpp h hpp pyx pxd rs".split()


def own_code(project: Committed) -> list[str]:
    """The source files that are neither tests, benchmarks nor tooling."""
    return [
        name
        for name in project.files
        if (is_source(name) or suffix_of(name) in EXTENSION_SUFFIXES) and not is_test(name)
        if not (NOT_THE_PRODUCT.search(name) or BENCHMARK_NAME.search(name))
    ]


def language_of(project: Committed) -> Language:
    """The language with most files, among those that have a manifest if any has."""
    if "maturin" in project.text("pyproject.toml"):
        return Language.PYTHON
    suffixes = Counter(map(suffix_of, own_code(project)))
    counts = {language: sum(suffixes[s] for s in own) for language, own in SUFFIXES.items()}
    present = [language for language, count in counts.items() if count]
    declared = [each for each in present if any(name in project for name in MANIFESTS[each])]
    return max(declared or present, key=counts.__getitem__, default=Language.OTHER)


def project_around(repository: Repository) -> Path | None:
    """The root of the project that this folder is only a part of, going by the manifests."""
    folders = [
        f for f in (repository.root, *repository.root.parents) if f.is_relative_to(repository.top)
    ]
    names = [name for own in MANIFESTS.values() for name in own]
    nearest = next((f for f in folders if any((f / name).is_file() for name in names)), None)
    return None if nearest == repository.root else nearest


def packages_of(project: Committed) -> list[str]:
    """The folders of the project's outermost Python packages."""
    paths = map(PurePosixPath, own_code(project))
    folders = {path.parent for path in paths if path.name == "__init__.py" and path.parent.name}
    return sorted(str(folder) for folder in folders if folders.isdisjoint(folder.parents))


def choose_scope(project: Committed, language: Language, builds: bool) -> Choice | None:
    """`builds` says that the project's compiled extensions are built, and so can be edited."""
    files = own_code(project)
    own = [name for name in files if suffix_of(name) in SUFFIXES.get(language, [suffix_of(name)])]
    if language == Language.PYTHON and (packages := packages_of(project)):
        own = [name for name in own if name.startswith(tuple(f"{p}/" for p in packages))]
    if language == Language.PYTHON and builds:
        generated = {name.removesuffix("pyx") + s for name in files for s in ("c", "cpp")}
        own += [n for n in files if suffix_of(n) in EXTENSION_SUFFIXES and n not in generated]
    if not own:
        return None
    patterns = list(dict.fromkeys(_pattern(name, language) for name in own))
    covered = GitIgnoreSpec.from_lines(patterns).match_files(project.files)
    benchmarks = (name for name in covered if BENCHMARK_NAME.search(name) and not is_test(name))
    patterns += dict.fromkeys(map(_exclusion, benchmarks))
    why = "That is the project's own code. Tests and benchmarks stay protected."
    return Choice("Scope", ", ".join(patterns), why, {"scope": patterns})


def _pattern(name: str, language: Language) -> str:
    """A pattern for a file and its like, so that a change may also add one."""
    top, *below = PurePosixPath(name).parts
    if below:
        return f"{literal_pattern(top)}/**/*.{suffix_of(name)}"
    return "/*.go" if language == Language.GO else literal_pattern(name)


def _exclusion(benchmark: str) -> str:
    """A pattern that takes a benchmark out of the scope, with others of its folder or kind."""
    path = PurePosixPath(benchmark)
    if folders := [folder for folder in path.parents if BENCHMARK_NAME.search(folder.name)]:
        return f"!{literal_pattern(str(folders[-1]))}"
    kind = re.search(r"\.bench(?:mark)?\.\w+$", benchmark)
    return f"!*{kind[0]}" if kind else f"!{literal_pattern(benchmark)}"
