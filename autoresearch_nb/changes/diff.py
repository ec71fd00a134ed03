"""A change, file by file, as text before and after."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from ..common.file_kinds import is_prose, is_test
from ..common.text import one_line
from ..git.repository import Repository

LONGEST_LINE = 1000
COMMENT = re.compile(r"\s*(#(?!include|define|if)|//|/\*|\* |$)")


class Sign(NamedTuple):
    """Something in a diff that points to a shortcut. One that is `certain` rejects the change."""

    what: str  # the rest of a sentence about the change
    certain: bool = False
    harmless_if_sealed: bool = False


class File(NamedTuple):
    name: str
    before: str
    after: str

    @property
    def added(self) -> list[str]:
        """The added lines of code. One that has only moved is neither added nor removed."""
        return list((Counter(code_lines(self.after)) - Counter(code_lines(self.before))).elements())

    @property
    def removed(self) -> list[str]:
        return File(self.name, self.after, self.before).added

    def quote(self, line: str) -> str:
        return f"{one_line(self.name, 80)}: `{one_line(line, 100)}`"


class Diff:
    def __init__(self, repository: Repository, parent: str, commit: str) -> None:
        self.repository, self.parent, self.commit = repository, parent, commit

    @cached_property
    def files(self) -> list[File]:
        repository, parent, commit = self.repository, self.parent, self.commit
        paths = repository.changed(parent, commit)
        names = (path.removeprefix(repository.prefix) for path in paths)
        return [File(name, self._text(parent, name), self._text(commit, name)) for name in names]

    def _text(self, commit: str, name: str) -> str:
        return self.repository.source(commit, name).decode("utf-8-sig", "replace")

    @property
    def code(self) -> list[File]:
        """The changed files, less tests, prose and binary files."""
        named = (f for f in self.files if not is_test(f.name) and not is_prose(f.name))
        return [file for file in named if "\0" not in file.after]

    def new_matches(self, pattern: re.Pattern[str]) -> list[tuple[File, str]]:
        """The added lines with a match of `pattern` that no removed line accounts for."""
        gone = Counter(
            m[0] for f in self.code for line in f.removed for m in pattern.finditer(line)
        )
        found = []
        for file in self.code:
            for line in file.added:
                matches = Counter(match[0] for match in pattern.finditer(line))
                if matches - gone:
                    found.append((file, line))
                gone -= matches
        return found


def code_lines(source: str) -> list[str]:
    lines = (line[:LONGEST_LINE] for line in source.splitlines())
    return [line.strip() for line in lines if not COMMENT.match(line)]
