"""What no proposer may see: the `hidden` paths, and whatever makes the holdout's input."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..common.commands import scripts_of
from ..config.fingerprint import script_files
from ..config.folder import Folder
from ..config.scope import Scope
from ..config.settings import Config
from ..git.repository import Repository, literal_pattern

HOLDOUT_NAME = re.compile(r"(?i)h[oe]ld[_-]?out")
READS_FILES = re.compile(
    r"\bopen\(|\bread_(?:text|bytes|csv|json|parquet)|\b(?:np|numpy|torch)\.load|\bload_dataset"
    r"|readFile|file_get_contents|\bfopen\(|\bcat "
)
MOST_MASKED_FILES, SHORTEST_SECRET = 50, 8


class Hiding:
    """Which of a project's files are kept from proposers, and whether that is enough."""

    def __init__(
        self, folder: Folder, config: Config, repository: Repository, scope: Scope, base: str
    ) -> None:
        self.folder, self.config, self.repository = folder, config, repository
        self.scope, self.base = scope, base
        wanted = config.benchmark.holdout and (config.hidden or config.recipe.wants_seal)
        makers = [name for name in self._makers if scope.objection(name)] if wanted else []
        encrypted = [name for name in repository.encrypted() if scope.objection(name)]
        self.patterns = [*config.hidden, *map(literal_pattern, [*makers, *encrypted])]
        self._spec = GitIgnoreSpec.from_lines(self.patterns)

    def hides(self, name: str) -> bool:
        """Whether a path, relative to the project's root, is hidden."""
        return self._spec.match_file(name)

    def under(self, path: Path, name: str = "", follow: bool = False) -> Iterator[Path]:
        """Hidden files and whole folders, at or under a path that the project calls `name`."""
        is_folder = path.is_dir() and (follow or not path.is_symlink())
        # A `!` pattern may leave a file in a hidden folder visible, so look at each of its files.
        has_exceptions = any(pattern.startswith("!") for pattern in self.patterns)
        hidden = name and self.hides(f"{name}/" if path.is_dir() else name)
        if hidden and not (is_folder and has_exceptions):
            yield path
        elif is_folder and self.patterns and os.access(path, os.R_OK | os.X_OK):
            for entry in path.iterdir():
                if entry.name != ".git":
                    yield from self.under(entry, f"{name}/{entry.name}".lstrip("/"))

    @cached_property
    def _makers(self) -> list[str]:
        """Committed files that are the benchmark or the probe, or that tell the scenarios apart."""
        if not self.config.benchmark.holdout:
            return []
        behaviour, files = self.config.behaviour, self.repository.files(self.base)
        named = scripts_of(self.config.benchmark.command) | {self.config.benchmark.notebook}
        named |= scripts_of(behaviour.command or "")
        found = self.repository.containing(self.base, "AUTORESEARCH_SCENARIO")
        return [name for name in files if name in named or name in found]

    @cached_property
    def exposure(self) -> str:
        """Why even a sealed proposer may know the holdout. Empty if we know of no way."""
        for name in self._visible():
            if HOLDOUT_NAME.search(name):
                return f"Proposers can read {name}. Add it to `hidden`."
        if unmatched := self.unmatched():
            return f"`{unmatched[0]}` in `hidden` matches no file."
        if not self.config.hidden:
            name = next((name for name in self._makers if not self.hides(name)), "")
            if name:
                return (
                    f"Proposers can read {name}, which makes its input. Name its data in `hidden`."
                )
        return self._exposure_of_data()

    def _exposure_of_data(self) -> str:
        """Why the data that the benchmark and the probe use may be visible. Empty if it is not."""
        own = [p for p in script_files(self.folder, self.config) if "autoresearch_" not in p.name]
        sources = {path.name: path.read_text(errors="replace") for path in own}
        for name in self._makers:
            sources[name] = self.repository.source(self.base, name).decode(errors="replace")
        if self._hides_data(" ".join([self.config.benchmark.command, *sources.values()])):
            return ""
        for name, source in sources.items():
            if READS_FILES.search(source):
                return f"{name} reads files, and `hidden` names none of them. List the holdout's."
            if not self.hides(name) and name in self._makers:
                return f"Proposers can read {name}, and `hidden` names nothing that it uses."
        return "" if sources else "Nothing is known to make its input. Name that in `hidden`."

    def _hides_data(self, source: str) -> bool:
        """Whether a pattern covers something that the benchmark names, or is named as a holdout."""
        for pattern in self.config.hidden:
            parts = re.findall(r"[\w.-]*\w[\w.-]*", pattern)
            if not parts or pattern.startswith("!") or pattern.strip("/") in self._makers:
                continue
            name = parts[-1]  # a file's or a folder's name, or a suffix as in `*.csv`
            if (
                HOLDOUT_NAME.search(name)
                or re.search(rf"(?<![\w-]){re.escape(name)}\b", source)
                or (name.startswith(".") and name in source)
            ):
                return True
        return False

    def masked(self, output: str) -> str:
        """Mask the lines that quote a hidden file, as a traceback through the benchmark does."""
        secret = self._secret_lines
        return "\n".join(
            "[hidden]" if _quotes(line.strip(), secret) else line for line in output.split("\n")
        )

    @cached_property
    def _secret_lines(self) -> set[str]:
        """The lines of hidden files, and of the benchmark's scripts if there is a holdout."""
        holdout, root = self.config.benchmark.holdout, self.repository.root
        files = [p for p in script_files(self.folder, self.config) if holdout]
        files = [path for path in files if not path.name.startswith("autoresearch_")]
        files += [
            p
            for p in self.folder.support_files()
            if self.hides(str(p.relative_to(self.folder.path)))
        ]
        if self.patterns:
            files += [root / name for name in self._names() if self.hides(name)]
        lines: set[str] = set()
        for path in files[:MOST_MASKED_FILES]:
            with suppress(OSError), path.open(errors="replace") as file:
                lines.update(line.strip() for line in file.read(2**18).splitlines())
        return {line for line in lines if len(line) >= SHORTEST_SECRET}

    def unmatched(self) -> list[str]:
        """Patterns that hide nothing, which is how a typing slip shows."""
        found = [
            *self._names(),
            *(str(p.relative_to(self.folder.path)) for p in self.folder.support_files()),
        ]
        return [
            pattern
            for pattern in self.config.hidden
            if pattern[0] != "!" and not any(GitIgnoreSpec.from_lines([pattern]).match_files(found))
        ]

    def _visible(self) -> Iterator[str]:
        return (name for name in self._names() if not self.hides(name))

    def _names(self) -> Iterator[str]:
        """The name of every file that a tree holds before setup: committed, copied or linked."""
        root = self.repository.root
        fixtures = self.folder.trees / "fixtures" / self.repository.prefix
        yield from self.repository.files(self.base)
        places = [(fixtures, fixtures), *((root, root / name) for name in self.config.trees.link)]
        for start, place in places:
            for folder, inner, files in os.walk(place):
                inner[:] = [name for name in inner if name not in ("site-packages", "node_modules")]
                yield from (os.path.relpath(f"{folder}/{name}", start) for name in files)
            if place.is_file():
                yield os.path.relpath(place, start)


def _quotes(line: str, secret: set[str]) -> bool:
    return len(line) >= SHORTEST_SECRET and any(each in line for each in secret)
