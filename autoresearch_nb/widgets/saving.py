"""What saving the form writes, and which field a refusal is about. Values go by dotted key."""

import re
from collections.abc import Collection
from typing import Any

from ..common.errors import ConfigError, UnclearDirection
from ..config.editing import merged_list, setting_at
from ..setup import create

Values = dict[str, Any]
ALWAYS_WRITTEN = ("proposer.kind", "proposer.agent")  # whenever the kind is changed
FIELD_OF_SECTION = {"proposer": "proposer.kind", "benchmark": "benchmark.command"}


def changed_settings(loaded: Values, typed: Values) -> Values:
    if typed["benchmark.metric"] != loaded.get("benchmark.metric"):
        _require_direction(typed)
    switched = typed["proposer.kind"] != loaded.get("proposer.kind")
    return {
        key: value
        for key, value in typed.items()
        if value != loaded.get(key) or (switched and key in ALWAYS_WRITTEN)
    }


def _require_direction(values: Values) -> None:
    """An evident direction stays unwritten, so that it follows the name if that is corrected."""
    try:
        create.implied_settings(values)
    except UnclearDirection:
        raise ConfigError({"benchmark.direction": "the name does not say. Choose."}) from None


def merged_lists(loaded: Values, typed: Values, on_disk: dict[str, Any]) -> Values:
    """Each list that was edited both in the form and in the file, with both edits made."""
    merged = {}
    for key, ours in typed.items():
        before, theirs = loaded.get(key), setting_at(on_disk, key)
        if ours != before and theirs != before and isinstance(theirs or before, list):
            merged[key] = merged_list(before or [], ours or [], theirs or []) or None
    return merged


def field_at_fault(key: str, problem: str, fields: Collection[str]) -> str | None:
    if key in FIELD_OF_SECTION:  # Such a problem names the key that is at fault.
        named = (f"{key}.{word}" for word in re.findall(r"`(\w+)`", problem))
        key = next((each for each in named if each in fields), FIELD_OF_SECTION[key])
    # A key such as `checks.0` belongs to the field `checks`.
    return next((name for name in fields if f"{key}.".startswith(f"{name}.")), None)
