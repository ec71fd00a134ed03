"""Finding and rewriting the constants that a search varies."""

import json
import re
from pathlib import Path, PurePosixPath

from ..common.cells import read_source, write_source
from ..common.errors import InputError
from ..config.settings import Parameter
from ..ledger.records import Value
from .nested import FINDERS, syntax_error

PARAMETERS_CELL = re.compile(r'(?ms)^# %% [^\n]*tags=[^\n]*"parameters".*?(?=^# %%|\Z)')
LITERAL = r"""[-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|"[^"\n]*"|'[^'\n]*'|[A-Za-z][\w.-]*"""


def labelled(parameters: list[Parameter]) -> dict[str, Parameter]:
    """Label each parameter with its name, or with `file:name` where two share a name."""
    names = [p.name for p in parameters]
    return {f"{p.file}:{p.name}" if names.count(p.name) > 1 else p.name: p for p in parameters}


def describe(point: dict[str, Value]) -> str:
    return "Set " + ", ".join(f"{label} = {value}" for label, value in point.items())


def find_constant(text: str, parameter: Parameter) -> slice:
    """Find where the parameter's value stands in the text. For a notebook, pass its cells' text."""
    suffix = PurePosixPath(parameter.file).suffix.lower()
    if suffix in FINDERS and (place := FINDERS[suffix](text, parameter.name)):
        return place
    cell = PARAMETERS_CELL.search(text) if suffix == ".ipynb" else None
    found = _assignments(text, parameter.name, *cell.span()) if cell else []
    found = found or _assignments(text, parameter.name, 0, len(text))
    if not found and suffix in FINDERS and (error := syntax_error(text, suffix)):
        raise InputError(f"{parameter.file} cannot be read: {error}")
    if len(found) != 1:
        nested = ", or name a nested key in full, as in encoder.lr" if suffix in FINDERS else ""
        raise InputError(
            f"{parameter.file} must set {parameter.name} to a plain value exactly once, and does "
            f"so {len(found)} times. Give the constant a line and a name of its own{nested}."
        )
    return slice(*found[0].span(1))


def _assignments(text: str, name: str, start: int, end: int) -> list[re.Match[str]]:
    """Find each `NAME = literal`, `"name": literal` or `#define NAME literal` in a range."""
    name = re.escape(name)
    declared = rf"""^[ \t]*(?:[\w<>]+[ \t]+)*\$?{name}(?:[ \t]*:[ \t]*\w+)?[ \t]*=(?!=)"""
    keyed = rf"""(?:^[ \t]*{name}|["']{name}["'])[ \t]*(?::|=>)|^#define[ \t]+{name}\b"""
    ending = r"(?=[ \t]*(?:[,;})#\r]|//|$))"
    pattern = re.compile(rf"(?m)(?:{declared}|{keyed})[ \t]*({LITERAL}){ending}")
    return list(pattern.finditer(text, start, end))


def set_constant(root: Path, parameter: Parameter, value: Value) -> bool:
    """Write the value into the parameter's file. False if it has that value already."""
    path = root / parameter.file
    text = read_source(path).decode(errors="surrogateescape") if path.is_file() else ""
    place, new = find_constant(text, parameter), json.dumps(value)
    if isinstance(value, bool) and path.suffix in (".py", ".ipynb"):
        new = str(value)
    elif isinstance(value, float) and "." not in new:
        new = new.replace("e", ".0e")  # or YAML would read it as text
    if text[place].strip("\"'") == new.strip('"'):
        return False
    edited = text[: place.start] + new + text[place.stop :]
    write_source(path, edited.encode(errors="surrogateescape"))
    return True
