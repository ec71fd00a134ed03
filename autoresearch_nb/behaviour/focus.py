"""The base's functions whose behaviour a change may alter. Cases from the tests must reach one."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from ..common.file_kinds import is_prose, is_test
from ..common.frozen import Frozen
from ..git.repository import Repository
from .changed import Function, Hunk, functions_of, hunks_by_file, lines_of, parsed

MOST_CONSTANTS = 200


class Target(Frozen):
    """A function of the base."""

    file: str
    name: str
    first: int
    last: int
    changed: list[int]  # its lines that are altered, or that lie beside new ones


class Focus(Frozen):
    functions: list[Target] = []
    anywhere: bool = False  # something changed whose users are unknown, such as a C file
    constants: list[int | float | str] = []  # in the changed functions, before and after

    @property
    def is_empty(self) -> bool:
        return not (self.functions or self.anywhere)


def focus_of(repository: Repository, base: str, candidate: str) -> Focus:
    found = [
        focus_in(name, repository.read(base, name), repository.read(candidate, name), hunks)
        for name, hunks in hunks_by_file(repository, base, candidate).items()
        if not is_prose(name) and not is_test(name)
    ]
    constants = dict.fromkeys(constant for each in found for constant in each.constants)
    return Focus(
        functions=[function for each in found for function in each.functions],
        anywhere=any(each.anywhere for each in found),
        constants=[*constants][:MOST_CONSTANTS],
    )


def focus_in(file: str, before: bytes, after: bytes, hunks: list[Hunk]) -> Focus:
    """The focus for the change to one file."""
    old, new = (parsed(source) if file.endswith(".py") else None for source in (before, after))
    if not (old and new):
        return Focus(anywhere=True)
    old_lines = {line for hunk in hunks for line in hunk.old}
    new_lines = {line for hunk in hunks for line in hunk.new}
    touched = {*_touched(old, old_lines), *_touched(new, new_lines)}
    targets = _affected(old, touched - {""})
    beside_new = {line for hunk in hunks for line in (hunk.old.start, hunk.old.start + 1)}
    renewed = [node for name, node in functions_of(new) if name in touched]
    # Other modules may be the only users of a constant, or of a class with no methods.
    defined = {name for statement in old.body for name in _bound_by(statement)} - _imported_by(old)
    unused = [name for name in touched & defined if not _affected(old, {name})]
    return Focus(
        functions=[_target(file, node, old_lines | beside_new) for node in targets],
        anywhere=bool(unused) or "" in touched,
        constants=[*_constants([*targets, *renewed])],
    )


def _affected(module: ast.Module, touched: set[str]) -> list[Function]:
    """The functions that have one of these dotted names, belong to such a class, or use one."""
    functions = [*functions_of(module)]
    others = touched - {name for name, _ in functions}
    # A new method or a class's field, such as `__slots__`, may alter all of its class.
    classes = others | {name.rpartition(".")[0] for name in others if "." in name}
    used = _with_derived(module, others)
    return [
        node
        for name, node in functions
        if name in touched or name.rpartition(".")[0] in classes or used & _names_in(node)
    ]


def _target(file: str, node: Function, changed: set[int]) -> Target:
    lines = lines_of(node)
    own = sorted(changed.intersection(lines))
    return Target(file=file, name=node.name, first=lines[0], last=lines[-1], changed=own)


def _touched(scope: ast.Module | ast.ClassDef, lines: set[int], prefix: str = "") -> Iterator[str]:
    """The dotted names of what these lines define. "" for a statement that defines nothing."""
    for statement in scope.body:
        if lines.isdisjoint(lines_of(statement)) or _is_docstring(statement):
            continue
        if isinstance(statement, ast.ClassDef):
            yield from _touched(statement, lines, f"{prefix}{statement.name}.")
            if not lines.isdisjoint(range(lines_of(statement).start, statement.lineno + 1)):
                yield prefix + statement.name
            continue
        holder = ast.Module([statement], [])
        inner = [name for name, node in functions_of(holder, prefix) if lines & {*lines_of(node)}]
        yield from inner or [prefix + name for name in _bound_by(statement)] or [prefix.rstrip(".")]


def _with_derived(module: ast.Module, names: set[str]) -> set[str]:
    """The names, and those that the module computes from them, such as a compiled pattern."""
    found = set(names)
    for statement in module.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and found & _names_in(statement):
            found |= _bound_by(statement)
    return found


def _names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, Function | ast.ClassDef):
        return {statement.name}
    parts = list(ast.walk(statement))
    stored = {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Store)}
    return stored | _imported_by(statement)


def _imported_by(node: ast.AST) -> set[str]:
    aliases = (part for part in ast.walk(node) if isinstance(part, ast.alias))
    return {alias.asname or alias.name.partition(".")[0] for alias in aliases}


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _constants(functions: list[Function]) -> Iterator[int | float | str]:
    for part in (part for function in functions for part in ast.walk(function)):
        value = part.value if isinstance(part, ast.Constant) else None
        if isinstance(value, str) and 0 < len(value) <= 20:
            with suppress(UnicodeError):  # half of a surrogate pair
                yield value.encode().decode()
        elif isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e18:
            yield value
