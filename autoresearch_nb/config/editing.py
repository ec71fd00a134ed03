"""Changing keys of campaign.toml, and nothing else in it."""

import re
import tomllib
from collections.abc import Mapping, MutableMapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from ..common.errors import InputError
from ..common.files import read_text, write_file
from .file import LARGEST_CONFIG, read_settings, validate
from .settings import CONFIG_VERSION


def save_settings(
    path: Path, changes: Mapping[str, Any], source: Path | None = None, complete: bool = True
) -> None:
    """Set dotted keys, or remove those set to None. Comments and other keys stay.

    The other keys come from `source`, by default the file itself. If `complete`, the result must be
    a valid config.
    """
    source = source or path
    document = tomlkit.parse(f"version = {CONFIG_VERSION}\n")
    if source.exists():
        read_settings(source)
        document = tomlkit.parse(read_text(source, LARGEST_CONFIG))
    for key, value in changes.items():
        if isinstance(value, str) and "\n" in value:
            value = tomlkit.string(value, multiline=True)
        assign(document, key.split("."), value, keeps_headers=True)
    text = tomlkit.dumps(document)
    # The comments under an emptied section's header may be about the next, so only that line goes.
    for name in {key.partition(".")[0] for key in changes if "." in key}:
        if document.get(name) == {}:
            text = re.sub(rf"(?m)^[ \t]*\[[ \t]*{re.escape(name)}[ \t]*\].*\n?", "", text)
    if complete:
        validate(tomllib.loads(text))
    write_file(path, _saved_like(source.read_bytes() if source.exists() else b"", text))


def _saved_like(original: bytes, text: str) -> str:
    """The text with the line ends and the byte order mark that the user's editor had given it."""
    mark = "\ufeff" if original.startswith("\ufeff".encode()) else ""
    return mark + (text.replace("\n", "\r\n") if b"\r\n" in original else text)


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


def assign(
    table: MutableMapping[str, Any], names: list[str], value: Any, keeps_headers: bool = False
) -> None:
    """Set the key at the path `names`, or remove it if `value` is None.

    A table that is emptied goes, unless it has a header and `keeps_headers` is set.
    """
    name, *rest = names
    if rest:
        if name not in table and value is not None:
            table[name] = {}
        if name in table and not isinstance(table[name], MutableMapping):
            raise InputError(f"`{name}` is no section, so it has no key `{rest[0]}`.")
        if name in table:
            assign(table[name], rest, value)
            has_header = isinstance(table[name], Table) and not table[name].is_super_table()
            if not table[name] and not (keeps_headers and has_header):
                del table[name]
    elif value is None:
        table.pop(name, None)
    else:
        old = table.get(name)
        if isinstance(old, list) and isinstance(value, list) and _alike(old, value):
            _edit_list(old, value)
        elif old != value or isinstance(old, float) != isinstance(value, float):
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
