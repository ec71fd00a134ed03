"""A test runner's settings, where they share a file with things that a change may touch."""

import configparser
import json
import tomllib
from collections.abc import Iterator
from typing import Any

from ..diff import Diff, Sign

SETTINGS = {
    "pyproject.toml": ["tool.pytest", "tool.tox", "project.entry-points.pytest11"],
    "setup.cfg": ["tool:pytest", "pytest", "tox:tox", "testenv"],
    "package.json": ["jest", "mocha", "ava", "scripts.test", "scripts.pretest"],
    "composer.json": ["scripts.test"],
    "Cargo.toml": ["test", "package.autotests", "lib.test", "lib.doctest", "lib.harness"],
}


def changed_runner(diff: Diff) -> Iterator[Sign]:
    for file in diff.files:
        if keys := SETTINGS.get(file.name.rpartition("/")[2]):
            before, after = (_parsed(file.name, text) for text in (file.before, file.after))
            for key in keys:
                if _at(before, key) != _at(after, key):
                    what = f"changes the test runner's settings, `{key}` in {file.name}."
                    yield Sign(what, certain=True)


def _parsed(name: str, text: str) -> Any:
    try:
        if name.endswith(".cfg"):
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            return {section: dict(parser[section]) for section in parser.sections()}
        return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)
    except (ValueError, RecursionError, configparser.Error):
        return {}


def _at(settings: Any, key: str) -> Any:
    for part in key.split("."):
        settings = settings.get(part) if isinstance(settings, dict) else None
    return settings
