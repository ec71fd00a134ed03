"""Settings that are given for one run, by dotted key, in place of those in campaign.toml."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

from ..common.errors import ConfigError, InputError
from ..common.text import one_line
from .editing import assign
from .file import read_settings, validate
from .folder import Folder
from .settings import Config

Overrides = dict[str, Any]
EXAMPLE = "budget.max_iterations=4"


def overrides_from(given: object) -> Overrides:
    """Flatten a mapping, dotted or nested, to dotted keys.

    From `papermill -p` it comes as text: JSON, or one KEY=VALUE.
    """
    if isinstance(given, str) and given.strip():
        if not given.lstrip().startswith("{"):
            return parse_assignments([given])
        with suppress(ValueError):
            given = json.loads(given)
    if not given:
        return {}
    if not isinstance(given, Mapping):
        raise InputError('settings must be a mapping such as {"budget.max_iterations": 4}.')
    flat: Overrides = {}
    for key, value in given.items():
        if isinstance(value, Mapping) and value:
            flat |= {f"{key}.{name}": inner for name, inner in overrides_from(value).items()}
        else:
            flat[str(key)] = None if value == "" else value  # An empty one removes the key.
    return flat


def parse_assignments(assignments: Iterable[str]) -> Overrides:
    """Read KEY=VALUE texts. A value is TOML, or else text. An empty one removes the key."""
    found: Overrides = {}
    for assignment in assignments:
        key, equals, written = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise InputError(f"`{one_line(assignment, 60)}` is not KEY=VALUE, as in {EXAMPLE}")
        found[key] = written or None
        with suppress(tomllib.TOMLDecodeError):
            found[key] = tomllib.loads(f"value = {written}")["value"]
    return overrides_from(found)


def load_with(folder: Folder, overrides: Overrides) -> Config:
    """Load campaign.toml with the overrides applied."""
    settings = {"name": folder.name, **read_settings(folder.config)}
    for key, value in overrides.items():
        assign(settings, key.split("."), deepcopy(value))
    try:
        return validate(settings)
    except ConfigError as error:
        if not overrides:
            raise
        wrong = (overrides.keys() & error.problems.keys()) or overrides.keys()
        lines = [f"{key}: {problem}" for key, problem in error.problems.items()]
        head = f"With {described({key: overrides[key] for key in wrong})}:"
        raise InputError("\n  ".join([head, *lines, f"Keys are dotted, as in {EXAMPLE}"])) from None


def described(overrides: Overrides) -> str:
    shown = (
        f"{k} = {json.dumps(v, ensure_ascii=False, default=str)}" for k, v in overrides.items()
    )
    return one_line(", ".join(shown), 400)
