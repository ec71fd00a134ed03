"""Where the value of a dotted key stands in YAML, JSON or TOML, so that nothing else is touched."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import tomlkit
import yaml
from tomlkit.exceptions import TOMLKitError

MARK = "the value that is sought"
ANCHOR_OR_TAG = re.compile(r"(?:[&!]\S*\s+)*")


def _holder(node: Any, name: str, children: Callable[[Any], Mapping[str, Any]]) -> Any:
    """Find the node that holds a dotted name. Returns it and its key there, or None.

    A key may have dots of its own.
    """
    inner = children(node)
    if name in inner:
        return node, name
    deeper = (
        _holder(child, name.removeprefix(f"{key}."), children)
        for key, child in inner.items()
        if name.startswith(f"{key}.")
    )
    return next(filter(None, deeper), None)


def _yaml_children(node: yaml.Node) -> Mapping[str, Any]:
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): value for key, value in node.value}
    return _listed(node.value)


def _listed(items: object) -> Mapping[str, Any]:
    """A list's items by their index, as text. Empty for anything but a list."""
    return {str(index): item for index, item in enumerate(items)} if isinstance(items, list) else {}


def in_yaml(text: str, name: str) -> slice | None:
    with suppress(yaml.YAMLError):
        # JSON is read as YAML too, which does not allow its tabs.
        for document in yaml.compose_all(text.replace("\t", " "), yaml.SafeLoader):
            if not (found := _holder(document, name, _yaml_children)):
                continue
            holder, key = found
            node = _yaml_children(holder)[key]
            if isinstance(node, yaml.ScalarNode) and node.value and node.style not in ("|", ">"):
                start = ANCHOR_OR_TAG.match(text, node.start_mark.index)
                return slice(start and start.end(), node.end_mark.index)
    return None


def _toml_children(node: object) -> Mapping[str, Any]:
    return node if isinstance(node, dict) else _listed(node)


def in_toml(text: str, name: str) -> slice | None:
    """Find the value by putting a mark in its place: tomlkit keeps every other byte as it is."""
    body = text.removeprefix("\ufeff")
    with suppress(TOMLKitError):
        document = tomlkit.parse(body)
        if not (found := _holder(document, name, _toml_children)):
            return None
        table, key = found
        if not isinstance(table, dict):
            key = int(key)
        if not isinstance(table[key], dict | list):
            table[key] = MARK
            before, _, after = tomlkit.dumps(document).partition(f'"{MARK}"')
            if body.startswith(before) and body.endswith(after):
                return slice(len(text) - len(body) + len(before), len(text) - len(after))
    return None


def syntax_error(text: str, suffix: str) -> str:
    """Say why the text cannot be parsed. Empty if it can."""
    try:
        if suffix == ".toml":
            tomlkit.parse(text.removeprefix("\ufeff"))
        else:
            list(
                yaml.compose_all(text.expandtabs(1) if suffix == ".json" else text, yaml.SafeLoader)
            )
    except (yaml.YAMLError, TOMLKitError) as error:
        return str(error).replace('in "<unicode string>", ', "")
    return ""


FINDERS = {".yaml": in_yaml, ".yml": in_yaml, ".json": in_yaml, ".toml": in_toml}
