"""What the code of a notebook's cells reads, sets and shows, by its syntax."""

import ast
import re
import warnings
from collections.abc import Iterable

SHOWS_OR_SAVES = re.compile(r"print|display|to_\w+|save\w*|dump|write\w*")
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def statements_of(source: str) -> list[ast.stmt]:
    """A cell's statements, without its magics. Empty if it is not Python."""
    timed = re.sub(r"(?m)^([ \t]*)%time\s+", r"\1", source)
    code = re.sub(r"(?m)^([ \t]*)(?=%%?[a-z]|![^=])", r"\1pass  # ", timed)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError):
        return []


def names_read(node: ast.AST) -> list[str]:
    read = [n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    added_to = [n.target for n in ast.walk(node) if isinstance(n, ast.AugAssign)]
    return list(dict.fromkeys([*read, *(n.id for n in added_to if isinstance(n, ast.Name))]))


def names_set(statement: ast.stmt) -> list[str]:
    """The names that a statement binds in the notebook, and not in a function or comprehension."""

    def walk(node: ast.AST) -> Iterable[str]:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif not isinstance(node, Definition | ast.Lambda | ast.comprehension):
            for child in ast.iter_child_nodes(node):
                yield from walk(child)

    return list(dict.fromkeys(walk(statement)))


def _names_altered(statement: ast.stmt) -> set[str]:
    """The names of what it changes in place, as in `rows.append(row)` or `table[key] = 1`."""
    altered = set()
    for node in ast.walk(statement):
        match node:
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner))):
                altered |= set(names_read(owner)[:1])
            case (
                ast.Subscript(value=owner, ctx=ast.Store())
                | ast.Attribute(value=owner, ctx=ast.Store())
            ):
                altered |= set(names_read(owner)[:1])
    return altered


def inputs_of(statements: list[ast.stmt]) -> list[str]:
    """The names that are read before the cell has set them."""
    found: list[str] = []
    bound: set[str] = set()
    for statement in statements:
        inner = (n for n in ast.walk(statement) if isinstance(n, ast.For | ast.comprehension))
        counters = {
            n.id for loop in inner for n in ast.walk(loop.target) if isinstance(n, ast.Name)
        }
        found += [name for name in names_read(statement) if name not in bound | counters]
        bound |= set(names_set(statement))
    return list(dict.fromkeys(found))


def results_of(statements: list[ast.stmt]) -> list[str]:
    """The variables that a cell is there to make: not a loop's own, nor steps towards another."""
    results: dict[str, None] = {}
    given = set(inputs_of(statements))
    for statement in statements:
        own = names_set(statement)
        if isinstance(statement, ast.For | ast.While):
            sums = (n.target for n in ast.walk(statement) if isinstance(n, ast.AugAssign))
            added_to = given.intersection(n.id for n in sums if isinstance(n, ast.Name))
            own = [name for name in own if name in results or name in added_to]
        if written := {*own, *_names_altered(statement)}:
            for name in set(names_read(statement)) - written:
                results.pop(name, None)
        results |= dict.fromkeys(own)
    return [name for name in results if not name.startswith("_")]


def shown_or_saved(sources: Iterable[str]) -> list[str]:
    """The names in what cells end with, print, display or write to a file."""
    names = []
    for statements in map(statements_of, sources):
        parts: list[ast.AST] = [s for s in statements[-1:] if isinstance(s, ast.Expr)]
        parts += [
            node
            for statement in statements
            if not isinstance(statement, Definition)
            for node in ast.walk(statement)
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
            if SHOWS_OR_SAVES.fullmatch(called_name(node.value))
        ]
        names += [name for part in parts for name in names_read(part)]
    return list(dict.fromkeys(names))


def called_name(call: ast.Call) -> str:
    """The last part of what is called, as `to_csv` in `table.to_csv(file)`."""
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))
