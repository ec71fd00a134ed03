"""Reading campaign.toml, with errors that name the key."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..bench.settings import ROUNDING_IN_NOTEBOOKS, RUN_NOTEBOOK, Behaviour, Section
from ..common.errors import ConfigError, InputError
from ..common.files import read_text
from ..common.frozen import Frozen
from ..common.text import one_line
from .folder import Folder
from .settings import CONFIG_VERSION, Config, ProposerSettings

if TYPE_CHECKING:
    from ..git.repository import Repository

Model = TypeVar("Model", bound=Frozen)
LARGEST_CONFIG = 2**20


def _sections(model: type[Section], path: str = "") -> dict[str, type[Section]]:
    """Each table of the file by its dotted name."""
    found = {path: model}
    for name, field in model.model_fields.items():
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Section) and kind is not model:
                found |= _sections(kind, f"{path}.{name}".lstrip("."))
    return found


def read_settings(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, LARGEST_CONFIG))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, single ones if it "
            "has backslashes. Numbers take a decimal point and no unit. Each key appears once."
        ) from None


def load_config(path: Path) -> Config:
    return validate({"name": path.parent.name, **read_settings(path)})


def validate(settings: Mapping[str, Any]) -> Config:
    version = settings.get("version", 1)
    if isinstance(version, int) and version > CONFIG_VERSION:
        raise InputError(
            f"campaign.toml has format version {version}, and this release reads up to "
            f"{CONFIG_VERSION}. Upgrade autoresearch-nb."
        )
    config = checked(Config, settings)
    config = config.but(benchmark=config.benchmark.with_evident_direction())
    return config.but(behaviour=_with_a_notebooks_probe(config))


def _with_a_notebooks_probe(config: Config) -> Behaviour:
    """A notebook that is to get faster must keep its results, but for rounding."""
    benchmark, behaviour = config.benchmark, config.behaviour
    if behaviour.same and not benchmark.notebook:
        raise ConfigError(
            {"behaviour.same": "names a notebook's variables. Set benchmark.notebook."}
        )
    if not (benchmark.notebook and (behaviour.same or config.recipe.is_only_for_speed)):
        return behaviour
    if behaviour.command and not behaviour.command.startswith(RUN_NOTEBOOK):
        return behaviour
    if "tolerance" not in behaviour.model_fields_set:
        behaviour = behaviour.but(tolerance=ROUNDING_IN_NOTEBOOKS)
    return behaviour.but(command=behaviour.command or f"{benchmark.command} --cases")


def checked(model: type[Model], settings: Mapping[str, Any]) -> Model:
    """Build a model from settings, or raise an error that names each wrong key."""
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        raise ConfigError(dict(_problem(details) for details in error.errors())) from None


def _problem(details: ErrorDetails) -> tuple[str, str]:
    """One of pydantic's errors, as the dotted key and what to tell the user about it."""
    names = [one_line(part, 60) for part in details["loc"] if isinstance(part, str)]
    key, kind = ".".join(names), details["type"]
    if kind == "extra_forbidden":
        return key, "unknown key. " + _suggestion(".".join(names[:-1]), names[-1])
    if kind == "missing":
        return key, "is required. Add it."
    if kind == "list_type":
        return key, f'must be a list. Write {names[-1]} = ["…"]'
    if kind == "too_short":
        return key, "needs at least one entry."
    if kind == "value_error":
        return key, details["msg"].removeprefix("Value error, ") + "."
    expected = details["msg"].removeprefix("Input ")
    return key, f"{expected}, not {one_line(repr(details['input']), 60)}."


def _suggestion(section: str, key: str) -> str:
    """Guess what the user meant by an unknown key."""
    tables = _sections(Config)
    here = list(tables.get(section, ProposerSettings).model_fields)
    typed = key.lower().replace("-", "_")
    homes = [name for name, model in tables.items() if typed in model.model_fields]
    if homes and typed not in here:
        return f"Move it under [{homes[0]}]." if homes[0] else "Move it above the first [section]."
    if close := get_close_matches(typed, here, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"The keys here are: {', '.join(here)}."


def open_repository(folder: Folder, config: Config) -> "Repository":
    from ..git.repository import Repository

    return Repository(folder.locate(config.repo or "."), project=config.repo is not None)
