"""Reading and writing campaign.toml, with errors that name the key."""

import tomllib
from collections.abc import Mapping, MutableMapping
from difflib import SequenceMatcher, get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..bench.settings import ROUNDING_IN_NOTEBOOKS, RUN_NOTEBOOK, Behaviour, Section
from ..common.errors import ConfigError, InputError
from ..common.files import read_text, write_file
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


def save_settings(
    path: Path, changes: Mapping[str, Any], source: Path | None = None, complete: bool = True
) -> None:
    """Set dotted keys, or remove those set to None. Comments and other keys stay.

    The other keys come from `source`, by default the file itself. If `complete`, the result must be
    a valid config.
    """
    import tomlkit

    source = source or path
    document = tomlkit.parse(f"version = {CONFIG_VERSION}\n")
    if source.exists():
        read_settings(source)
        document = tomlkit.parse(read_text(source, LARGEST_CONFIG))
    for key, value in changes.items():
        assign(document, key.split("."), value)
    text = tomlkit.dumps(document)
    if complete:
        validate(tomllib.loads(text))
    write_file(path, text)


def setting_at(settings: Mapping[str, Any], key: str) -> Any:
    """The value of a key such as `scope` or `benchmark.metric`, or None."""
    section, _, name = key.rpartition(".")
    return (settings.get(section, {}) if section else settings).get(name)


def merged_list(before: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    """Our edit of a list, with the entries that someone else has added or removed meanwhile."""
    merged, place = [entry for entry in ours if entry in theirs or entry not in before], 0
    for entry in theirs:
        if entry not in before and entry not in merged:
            merged.insert(place, entry)
        if entry in merged:
            place = merged.index(entry) + 1
    return merged


def assign(table: MutableMapping[str, Any], names: list[str], value: Any) -> None:
    """Set the key at the path `names`, or remove it if `value` is None. Emptied tables go."""
    name, *rest = names
    if rest:
        if name not in table and value is not None:
            table[name] = {}
        if name in table and not isinstance(table[name], MutableMapping):
            raise InputError(f"`{name}` is no section, so it has no key `{rest[0]}`.")
        if name in table:
            assign(table[name], rest, value)
            if not table[name]:
                del table[name]
    elif value is None:
        table.pop(name, None)
    else:
        old = table.get(name)
        if isinstance(old, list) and isinstance(value, list) and _alike(old, value):
            _edit_list(old, value)
        elif old != value:
            table[name] = value


def _alike(old: list[Any], new: list[Any]) -> bool:
    """Whether both lists have entries, and either all of them are tables or none is."""
    return bool(old and new) and len({isinstance(item, dict) for item in (*old, *new)}) == 1


def _edit_list(old: list[Any], new: list[Any]) -> None:
    """Turn `old` into `new` entry by entry, so that the comments between entries stay."""
    plain = getattr(old, "unwrap", old.copy)()
    before, after = ([repr(item) for item in side] for side in (plain, new))
    steps = SequenceMatcher(None, before, after, False).get_opcodes()
    # From the end, so that no edit moves the positions of the next.
    for how, start, end, first, last in reversed(steps):
        if how == "equal":
            continue
        shared = min(end - start, last - first)
        for index in reversed(range(start + shared, end)):
            del old[index]
        for offset, item in enumerate(new[first:last]):
            if offset >= shared:
                old.insert(start + offset, item)
            elif isinstance(item, dict):
                for key in dict.fromkeys([*old[start + offset], *item]):
                    assign(old[start + offset], [key], item.get(key))
            else:
                old[start + offset] = item


def open_repository(folder: Folder, config: Config) -> "Repository":
    from ..git.repository import Repository

    return Repository(folder.locate(config.repo or "."), project=config.repo is not None)
