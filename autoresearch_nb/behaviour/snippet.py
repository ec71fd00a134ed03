"""A case of our Python probes as lines of Python, and its results as a person reads them."""

import json
import re
from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any

from ..common.text import first_part

LONGEST = 6000
HOLE = re.compile(r"\bINPUT_(\d+)\b")
OF_THE_TEMPLATE = "# with `target` from the benchmark's script\nresult = target(INPUT_0)"
WORDS = {
    "$unread": "<{}, which shows nothing of itself>",
    "$unchanged": "<as it was>",
    "$again": "<the {} above>",
    "$given": "<argument {}>",
}
PARTS_OF_TABLES = ("$Series", "$Index", "$column")
MODULES = ("array", "numpy")  # that a literal may need


class NoLiteral(Exception):
    """The form only refers to a part of a sample."""


def snippet(written: str, results: Sequence[str] = ()) -> str:
    """The lines for an input, which end by setting `result`. Empty if it cannot be written out."""
    form = json.loads(written)
    is_program = isinstance(form, dict) and [*form] == ["$tuple", "code"]
    code, forms = (form["code"], form["$tuple"]) if is_program else (OF_THE_TEMPLATE, [form])
    try:
        values = [literal(each) for each in forms]
    except NoLiteral:
        return ""
    if any(result.startswith('{"$iterator"') for result in results):
        code += "\nresult = list(result)"
    needed = [name for name in MODULES if any(f"{name}.array(" in value for value in values)]
    imports = "".join(f"import {name}\n" for name in needed if f"import {name}\n" not in code)
    return first_part(imports + HOLE.sub(lambda hole: values[int(hole[1])], code), LONGEST)


def literal(form: Any) -> str:
    """The source of the value that a probe builds from this JSON form."""
    if isinstance(form, float) and not isfinite(form):
        return f"float('{form}')"
    if isinstance(form, list):
        return f"[{', '.join(map(literal, form))}]"
    if not isinstance(form, dict):
        return repr(form)
    tag = next(iter(form), "")
    if not tag.startswith("$"):
        return _dictionary([*form.items()], literal)
    return _tagged(tag, form)


def _tagged(tag: str, form: dict[str, Any]) -> str:
    inner = form[tag]
    match tag:
        case "$dict":
            return _dictionary(inner, literal)
        case "$tuple":
            return _tuple(inner, literal)
        case "$set" | "$frozenset":
            return f"{tag[1:]}({literal(inner)})"
        case "$bytes":
            return repr(inner.encode("latin-1"))
        case "$bytearray":
            return repr(bytearray(inner.encode("latin-1")))
        case "$array" if "typecode" in form:
            return f"array.array({form['typecode']!r}, {literal(inner)})"
        case "$array":
            return f"numpy.array({literal(inner)}, dtype={form['dtype']!r})"
    raise NoLiteral


def readable(found: Any) -> str:
    """A result that one of our Python probes has described, much as Python would print it."""
    if isinstance(found, list):
        return f"[{', '.join(map(readable, found))}]"
    if not isinstance(found, dict):
        return repr(found)
    if [*found] in (["raised"], ["raised", "message"]):
        message = repr(found["message"]) if "message" in found else "…"
        return f"raises {found['raised']}({message})"
    tag = next(iter(found), "")
    if tag == "returned" and len(found) > 1:
        effects = (f"{what} {readable(part)}" for what, part in found.items() if what != tag)
        return ", and ".join([readable(found[tag]), *effects])
    if not tag.startswith("$"):
        return _dictionary([*found.items()], readable)
    if tag in WORDS:
        return WORDS[tag].format(found[tag])
    inner = found[tag]
    if tag == "$dict":
        return _dictionary(inner, readable)
    if tag == "$tuple":
        return _tuple(inner, readable)
    if tag == "$column" and "$array" in inner:
        return f"{readable(inner['$array'])}, dtype={found['dtype']!r}"
    if not isinstance(inner, dict) or tag in PARTS_OF_TABLES:
        more = [f"{name}={readable(part)}" for name, part in found.items() if name != tag]
        return f"{tag[1:]}({', '.join([readable(inner), *more])})"
    if isinstance(inner.get("$repr"), str):
        return str(inner["$repr"])
    held = [readable(inner["$holds"])] if "$holds" in inner else []
    named = [f"{name}={readable(part)}" for name, part in inner.items() if name[:1] != "$"]
    return f"{tag[1:]}({', '.join(held or named or [readable(inner)])})"


def _tuple(items: list[Any], write: Callable[[Any], str]) -> str:
    return f"({', '.join(map(write, items))}{',' if len(items) == 1 else ''})"


def _dictionary(pairs: Sequence[Sequence[Any]], write: Callable[[Any], str]) -> str:
    return "{" + ", ".join(f"{write(key)}: {write(item)}" for key, item in pairs) + "}"
