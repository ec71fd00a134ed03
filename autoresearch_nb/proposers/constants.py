"""Finding and rewriting the constants that a search varies."""

import json
import re
from pathlib import Path

from ..config.settings import Parameter
from ..core.errors import InputError
from ..ledger.records import Value

LITERAL = r"""[-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|"[^"\n]*"|'[^'\n]*'|[A-Za-z][\w.-]*"""


def labelled(parameters: list[Parameter]) -> dict[str, Parameter]:
    """By name, with the file where two share one."""
    names = [p.name for p in parameters]
    return {f"{p.file}:{p.name}" if names.count(p.name) > 1 else p.name: p for p in parameters}


def describe(point: dict[str, Value]) -> str:
    return "Set " + ", ".join(f"{label} = {value}" for label, value in point.items())


def find_constant(text: str, parameter: Parameter) -> re.Match[str]:
    """In `NAME = literal`, `"name": literal` or `#define NAME literal`. Its group is the value."""
    name = re.escape(parameter.name)
    declared = rf"""^[ \t]*(?:[\w<>]+[ \t]+)*\$?{name}(?:[ \t]*:[ \t]*\w+)?[ \t]*=(?!=)"""
    keyed = rf"""(?:^[ \t]*{name}|["']{name}["'])[ \t]*(?::|=>)|^#define[ \t]+{name}\b"""
    ending = r"(?=[ \t]*(?:[,;})#\r]|//|$))"
    found = list(re.finditer(rf"(?m)(?:{declared}|{keyed})[ \t]*({LITERAL}){ending}", text))
    if len(found) != 1:
        raise InputError(
            f"{parameter.file} must set {parameter.name} to a plain value exactly once, and does "
            f"so {len(found)} times. Give the constant a line and a name of its own."
        )
    return found[0]


def set_constant(root: Path, parameter: Parameter, value: Value) -> bool:
    path = root / parameter.file
    text = path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""
    found = find_constant(text, parameter)
    old, new = found[1], json.dumps(value)
    if isinstance(value, bool) and path.suffix == ".py":
        new = str(value)
    elif isinstance(value, float) and "." not in new:
        new = new.replace("e", ".0e")  # or YAML would read it as text
    edited = text[: found.start(1)] + new + text[found.end(1) :]
    if old.strip("\"'") == new.strip('"'):
        return False
    path.write_bytes(edited.encode(errors="surrogateescape"))
    return True
