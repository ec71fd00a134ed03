"""A project's committed files, and what is chosen from them."""

import json
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...git.repository import Repository


@dataclass(frozen=True)
class Choice:
    """One thing that was chosen for the user."""

    what: str  # as in "Scope"
    shown: str
    why: str
    settings: Mapping[str, Any]  # by dotted key
    files: Mapping[str, str] = field(default_factory=dict)  # for the campaign's folder, by name

    def __str__(self) -> str:
        return f"{self.what}: {self.shown}\n    {self.why}"


class Committed:
    """The project as its last commit has it, which is all that a tree will hold."""

    def __init__(self, repository: Repository, base: str = "HEAD") -> None:
        self.repository, self.root = repository, repository.root
        self._commit = repository.resolve(base)
        self.files = repository.files(self._commit)
        self._names = set(self.files)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def text(self, name: str) -> str:
        """A file's text. Empty if there is none."""
        content = self.repository.source(self._commit, name) if name in self else b""
        return content.decode("utf-8-sig", "replace")

    def containing(self, text: str) -> list[str]:
        return self.repository.containing(self._commit, text)

    def toml(self, name: str) -> dict[str, Any]:
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(self.text(name))
        return {}

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        return self.toml("pyproject.toml")

    @cached_property
    def package_json(self) -> dict[str, Any]:
        with suppress(ValueError, TypeError):
            return dict(json.loads(self.text("package.json")))
        return {}

    @cached_property
    def ignored(self) -> list[str]:
        """The checkout's ignored files and folders."""
        prefix = self.repository.prefix
        return [name.removeprefix(prefix).rstrip("/") for name in self.repository.ignored()]


def at(table: Any, path: str) -> Any:
    """What nested tables hold at a path such as `tool.poetry`. An empty table if nothing."""
    for name in path.split("."):
        table = table.get(name, {}) if isinstance(table, dict) else {}
    return table
