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
    """The node that holds it, with its key. A key may have dots of its own."""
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
    return {str(index): item for index, item in enumerate(items)} if isinstance(items, list) else {}


def in_yaml(text: str, name: str) -> slice | None:
    with suppress(yaml.YAMLError):
        for document in yaml.compose_all(text.replace("\t", " "), yaml.SafeLoader):  # JSON's tabs
            found = _holder(document, name, _yaml_children)
            node = found and _yaml_children(found[0])[found[1]]
            if isinstance(node, yaml.ScalarNode) and node.value and node.style not in ("|", ">"):
                start = ANCHOR_OR_TAG.match(text, node.start_mark.index)
                return slice(start and start.end(), node.end_mark.index)
    return None


def in_toml(text: str, name: str) -> slice | None:
    """tomlkit keeps every byte, so a mark in the value's place shows where that is."""
    body = text.removeprefix("\ufeff")
    with suppress(TOMLKitError):
        document = tomlkit.parse(body)
        if not (
            found := _holder(document, name, lambda n: n if isinstance(n, dict) else _listed(n))
        ):
            return None
        table, key = found[0], found[1] if isinstance(found[0], dict) else int(found[1])
        if not isinstance(table[key], dict | list):
            table[key] = MARK
            before, _, after = tomlkit.dumps(document).partition(f'"{MARK}"')
            if body.startswith(before) and body.endswith(after):
                return slice(len(text) - len(body) + len(before), len(text) - len(after))
    return None


def syntax_error(text: str, suffix: str) -> str:
    """Empty if there is none."""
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
