"""The lines that a change adds or alters, and which of them are code."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from ..git.repository import DIFF, Repository

HUNK = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
Function = ast.FunctionDef | ast.AsyncFunctionDef


class Hunk(NamedTuple):
    """The numbers of some lines of the base, and of those that took their place."""

    old: range
    new: range


def hunks_by_file(repository: Repository, base: str, final: str) -> dict[str, list[Hunk]]:
    """For each regular file that differs, by its path from the project's root."""
    regular, found = {*repository.files(base), *repository.files(final)}, {}
    for path in repository.changed(base, final):
        if (name := path.removeprefix(repository.prefix)) in regular:
            diff = repository.git.raw(*DIFF, "-U0", "-a", base, final, "--", f":(literal){path}")
            found[name] = [Hunk(_lines(*at[:2]), _lines(*at[2:])) for at in HUNK.findall(diff)]
    return found


def _lines(start: bytes, size: bytes) -> range:
    return range(int(start), int(start) + int(size or 1))


def parsed(source: bytes) -> ast.Module | None:
    """None if it is not valid Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None


def functions_of(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    """Every function with its dotted name, such as `Parser.feed`. Outer ones come first."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield prefix + child.name, child
        is_scope = isinstance(child, Function | ast.ClassDef)
        yield from functions_of(
            child, f"{prefix}{getattr(child, 'name', '')}." if is_scope else prefix
        )


def lines_of(node: ast.stmt) -> range:
    """All lines of a statement, with its decorators."""
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return range(first, (node.end_lineno or node.lineno) + 1)


def statements(source: bytes) -> dict[int, range] | None:
    """For each line that can run, the lines of its statement. None if it is not valid Python."""
    if not (tree := parsed(source)):
        return None
    text, found = source.splitlines(), dict[int, range]()
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case) and _runs(node):
            span = _own_lines(node)
            found |= {line: span for line in span if _is_code(text[line - 1])}
    return found


def _is_code(line: bytes) -> bool:
    stripped = line.strip()
    return bool(stripped) and not stripped.startswith(b"#")


def _runs(node: ast.AST) -> bool:
    """Whether the statement does anything that a tracer can be relied on to see."""
    docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    declaration = isinstance(node, ast.AnnAssign) and node.value is None
    return not (docstring or declaration or isinstance(node, ast.Global | ast.Nonlocal | ast.Try))


def _own_lines(node: ast.stmt | ast.ExceptHandler | ast.match_case) -> range:
    """The lines of a statement, without those of the blocks under it."""
    first = node.pattern.lineno if isinstance(node, ast.match_case) else node.lineno
    if not any(hasattr(node, block) for block in BLOCKS):
        return range(first, getattr(node, "end_lineno", first) + 1)
    lines = [first]
    for node_of_head in _head_of(node):
        lines += [getattr(node_of_head, end, first) for end in ("lineno", "end_lineno")]
    return range(min(lines), max(lines) + 1)


def _head_of(node: ast.AST) -> Iterator[ast.AST]:
    """Every node of a compound statement that is outside its blocks, such as its condition."""
    for name, value in ast.iter_fields(node):
        if name in BLOCKS:
            continue
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, ast.AST):
                yield from ast.walk(part)
