"""Small mistakes to make on purpose in the changed lines of a file."""

import ast
import re
from collections.abc import Callable, Collection, Iterator
from copy import copy
from functools import partial
from typing import NamedTuple

from ..changed import Function, Hunk, functions_of, lines_of, parsed

OTHER_OPERATOR: dict[type[ast.AST], type[ast.AST]] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.FloorDiv,
    ast.FloorDiv: ast.Div,
    ast.Mod: ast.FloorDiv,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
# A mistake in these would change no result, or would not be one that a person makes.
SPARED_FIELDS = {"annotation", "returns", "decorator_list", "pattern", "format_spec", "type_params"}
# For other languages, by text. The spaces keep it from `<vector>` and `++`.
OTHER_TOKEN = {
    " < ": " <= ",
    " <= ": " < ",
    " > ": " >= ",
    " >= ": " > ",
    " + ": " - ",
    " - ": " + ",
    " == ": " != ",
    " != ": " == ",
    " === ": " !== ",
    " !== ": " === ",
    " * ": " + ",
    " && ": " || ",
    " || ": " && ",
    " += ": " -= ",
    "true": "false",
    "false": "true",
}
TOKEN = re.compile(
    r" (?:[<>]=?|[=!]==?|[-+*]|\+=|&&|\|\|) |\b(?:true|false)\b|(?<![\w.])\d+(?![\w.])"
)
NO_CODE = re.compile(r"\s*(//|/\*|\*|#|--|import\b|use\b)")


class Mistake(NamedTuple):
    file: str
    line: int
    function: str  # the one that it is in. For other languages than Python, the file
    content: Callable[[], bytes]  # gives the file with the mistake made
    option: str = ""  # if the mistake is to ignore this option of the function


def mistakes_in(file: str, before: bytes, after: bytes, hunks: list[Hunk]) -> list[Mistake]:
    """All that could be made in a file's changed lines, or beside those that were only removed."""
    lines = {n for hunk in hunks for n in hunk.new or (hunk.new.start, hunk.new.start + 1)}
    if not file.endswith(".py"):
        return [*_in_text(file, after, lines)]
    if not (module := parsed(after)):
        return []
    return [*_in_python(file, module, lines), *_of_options(file, module, before, after, hunks)]


def without_mistake(file: str, content: bytes) -> bytes:
    """The file, written out just as it is with a mistake in it."""
    module = parsed(content) if file.endswith(".py") else None
    return ast.unparse(module).encode() if module else content


def _in_text(file: str, content: bytes, wanted: Collection[int]) -> Iterator[Mistake]:
    lines = content.decode("latin-1").split("\n")

    def changed(number: int, token: re.Match[str]) -> bytes:
        other = OTHER_TOKEN.get(token[0]) or str(int(token[0]) + 1)
        line = token.string[: token.start()] + other + token.string[token.end() :]
        return "\n".join([*lines[: number - 1], line, *lines[number:]]).encode("latin-1")

    for number, line in enumerate(lines, 1):
        if number in wanted and not NO_CODE.match(line):
            for token in TOKEN.finditer(line):
                yield Mistake(file, number, file, partial(changed, number, token))


class _Place(NamedTuple):
    """Where a node hangs in its module."""

    node: ast.stmt | ast.expr
    parent: ast.AST
    field: str


def _in_python(file: str, module: ast.Module, wanted: Collection[int]) -> Iterator[Mistake]:
    functions = [*functions_of(module)]
    places = [place for place in _places(module) if place.node.lineno in wanted]
    subtle = [(place, other) for place in places for other in _subtle(place)]
    covered = {place.node.lineno for place, _ in subtle}
    crude = [(p, other) for p in places if p.node.lineno not in covered for other in _crude(p.node)]
    for place, other in (*subtle, *crude):
        line = place.node.lineno
        around = [name for name, node in functions if line in lines_of(node)]
        yield Mistake(
            file, line, around[-1] if around else "", partial(_with, module, place, other)
        )


def _places(parent: ast.AST) -> Iterator[_Place]:
    for field, value in ast.iter_fields(parent):
        for node in value if isinstance(value, list) else [value]:
            is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if isinstance(node, ast.AST) and field not in SPARED_FIELDS and not is_docstring:
                if isinstance(node, ast.stmt | ast.expr):
                    yield _Place(node, parent, field)
                yield from _places(node)


def _with(module: ast.Module, place: _Place, other: ast.AST) -> bytes:
    """The module's source with one node replaced."""
    held = getattr(place.parent, place.field)
    is_list = isinstance(held, list)
    instead = [other if each is place.node else each for each in held] if is_list else other
    setattr(place.parent, place.field, instead)
    try:
        return ast.unparse(ast.fix_missing_locations(module)).encode()
    finally:
        setattr(place.parent, place.field, held)


def _but(node: ast.AST, **fields: object) -> ast.AST:
    other = copy(node)
    vars(other).update(fields)
    return other


def _subtle(place: _Place) -> Iterator[ast.AST]:
    """What a person might have written in place of this node."""
    match node := place.node:
        case ast.Compare(ops=[first, *rest]):
            yield _but(node, ops=[OTHER_OPERATOR[type(first)](), *rest])
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if (
            type(op) in OTHER_OPERATOR
        ):
            yield _but(node, op=OTHER_OPERATOR[type(op)]())
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(value=str(value)):
            yield ast.Constant(value[:-1] or "x")
        case ast.Call():
            yield from _other_calls(node)
        case ast.Break() | ast.Continue() | ast.Raise():
            yield ast.Pass()
    if place.field == "test" and isinstance(node, ast.Name | ast.Call | ast.Attribute):
        yield ast.UnaryOp(ast.Not(), node)


def _other_calls(call: ast.Call) -> Iterator[ast.AST]:
    """The call without an option, with two arguments swapped, or left out."""
    for option in call.keywords:
        yield _but(call, keywords=[other for other in call.keywords if other is not option])
    match call:
        case ast.Call(args=[first, second, *rest]):
            yield _but(call, args=[second, first, *rest])
        case ast.Call(args=[], func=ast.Attribute(value=receiver)):
            yield receiver
        case ast.Call(args=[only]) if not isinstance(only, ast.Starred):
            yield only


def _crude(node: ast.AST) -> Iterator[ast.AST]:
    """For a line that allows no subtle mistake."""
    match node:
        case ast.Return(value=ast.expr() as value) | ast.Assign(value=value):
            is_none = isinstance(value, ast.Constant) and value.value is None
            yield _but(node, value=ast.Constant(0 if is_none else None))
        case ast.Expr() | ast.Delete():
            yield ast.Pass()


def _of_options(
    file: str, module: ast.Module, before: bytes, after: bytes, hunks: list[Hunk]
) -> Iterator[Mistake]:
    """For each option that a changed line names, or named: the mistake of ignoring it."""
    old, new = before.split(b"\n"), after.split(b"\n")
    for name, function in functions_of(module):
        body = range(function.body[0].lineno - 1, lines_of(function).stop)
        inside = [hunk for hunk in hunks if hunk.new.start in body]
        lines = [old[n - 1] for h in inside for n in h.old] + [
            new[n - 1] for h in inside for n in h.new
        ]
        words = set(re.findall(r"\w+", b" ".join(lines).decode("latin-1")))
        for option, default in _options(function):
            if option in words:
                reset = ast.Assign([ast.Name(option, ast.Store())], default)
                first = _Place(function.body[0], function, "body")
                both = ast.If(ast.Constant(True), [reset, function.body[0]], [])
                yield Mistake(
                    file, function.lineno, name, partial(_with, module, first, both), option
                )


def _options(function: Function) -> Iterator[tuple[str, ast.Constant]]:
    """The public parameters whose default is a constant, with that default."""
    given = function.args
    positional = zip(
        reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False
    )
    for parameter, default in (*positional, *zip(given.kwonlyargs, given.kw_defaults, strict=True)):
        if isinstance(default, ast.Constant) and not parameter.arg.startswith("_"):
            yield parameter.arg, default
