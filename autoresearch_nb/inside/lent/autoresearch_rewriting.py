"""Rewrites a test file as it is loaded, so that each call and operation passes the recorder.

`parse(text)` becomes `RECORDER.function(site, parse)(text)`, where `site` numbers the place.
"""

import ast
import builtins
from itertools import count
from textwrap import dedent

from autoresearch_values import CACHE

RECORDER = "autoresearch_recorder"  # its name among the builtins
SITES = count()
# These look at the frame that calls them.
NEED_THEIR_FRAME = {"super", "locals", "globals", "vars", "dir", "eval", "exec"}
SHOW_THE_INSIDE = {
    *"hash id getattr hasattr setattr __hash__ __dict__ __slots__ __sizeof__ __doc__".split(),
    *"__reduce__ __reduce_ex__ __getstate__ __setstate__ __wrapped__ __code__".split(),
}
OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
}
# Annotations may be read as text, and a pattern is no expression.
UNTOUCHED_FIELDS = {"annotation", "returns", "pattern"}


def rewritten(source, path):
    """The code of a test file."""
    tree = Rewriter(source).visit(ast.parse(source, path))
    return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)


def is_private(name):
    """Whether the name is one of those that a change is free to alter."""
    is_marked = name.startswith("_") and not name.endswith("__")
    return is_marked or name in SHOW_THE_INSIDE or bool(CACHE.search(name))


class Rewriter(ast.NodeTransformer):
    def __init__(self, source):
        self.lines = source.encode().splitlines(keepends=True)
        self.in_function = False

    def generic_visit(self, node):
        aside = {name: getattr(node, name) for name in UNTOUCHED_FIELDS.intersection(node._fields)}
        vars(node).update(dict.fromkeys(aside))
        super().generic_visit(node)
        vars(node).update(aside)
        return node

    def visit_Call(self, node):
        callee = node.func
        node.args = [*map(self.visit, node.args)]
        node.keywords = [*map(self.visit, node.keywords)]
        if isinstance(callee, ast.Attribute) and not is_private(callee.attr):
            node.func = _through("method", node, self.visit(callee.value), callee.attr)
        elif getattr(callee, "id", "") not in NEED_THEIR_FRAME:
            node.func = _through("function", node, self.visit(callee))
        return node

    def visit_Attribute(self, node):
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) or is_private(node.attr):
            return node
        return _through("attribute", node, node.value, node.attr)

    def visit_Subscript(self, node):
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) or not _key_of(node):
            return node
        return _through("operation", node, "{0}[{1}]", node.value, _key_of(node))

    def visit_BinOp(self, node):
        self.generic_visit(node)
        return _binary(node, node.op, node.left, node.right)

    def visit_Compare(self, node):
        self.generic_visit(node)
        if len(node.ops) > 1:
            return node
        return _binary(node, node.ops[0], node.left, node.comparators[0])

    def visit_Assign(self, node):
        self.generic_visit(node)
        target = node.targets[0] if len(node.targets) == 1 else None
        if isinstance(target, ast.Attribute) and not is_private(target.attr):
            parts = f"setattr({{0}}, {target.attr!r}, {{1}})", target.value, node.value
        elif isinstance(target, ast.Subscript) and _key_of(target):
            parts = "{0}.__setitem__({1}, {2})", target.value, _key_of(target), node.value
        else:
            return node
        return ast.copy_location(ast.Expr(_through("operation", node, *parts)), node)

    def visit_Lambda(self, node):
        source, names = f"({self._source(node)})", _free_names(node)
        if not names:
            return _through("written_as", node, source, node)
        source = f"function = {source}"
        return _through(
            "defined", node, self.generic_visit(node), "function", source, names, _locals()
        )

    def visit_FunctionDef(self, node):
        """What a test defines for itself cannot be imported, so its source goes into the case."""
        source = dedent(" " * node.col_offset + self._source(node))
        is_local, names = self.in_function, _free_names(node)
        self.in_function = not isinstance(node, ast.ClassDef)
        self.generic_visit(node)
        self.in_function = is_local
        if not is_local:
            return node
        defined = ast.Name(node.name, ast.Load())
        noted = _through("defined", node, defined, node.name, source, names, _locals())
        return [node, ast.copy_location(ast.Expr(noted), node)]

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef

    def _source(self, node):
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        lines = self.lines[first - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        return b"".join(lines)[node.col_offset :].decode()


def _free_names(node):
    """The names that a definition takes from around it."""
    parts = list(ast.walk(node))
    own = {part.arg for part in parts if isinstance(part, ast.arg)} | {getattr(node, "name", "")}
    names = [part for part in parts if isinstance(part, ast.Name)]
    own |= {name.id for name in names if not isinstance(name.ctx, ast.Load)}
    return tuple(sorted({name.id for name in names} - own - set(dir(builtins))))


def _locals():
    return ast.Call(ast.Name("locals", ast.Load()), [], [])


def _through(method, place, *arguments):
    """A call of one of the recorder's methods, in the place of a node."""
    given = [a if isinstance(a, ast.AST) else ast.Constant(a) for a in (next(SITES), *arguments)]
    callee = ast.Attribute(ast.Name(RECORDER, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(callee, given, []), place)


def _binary(node, operator, left, right):
    if type(operator) not in OPERATORS:
        return node
    return _through("operation", node, f"{{0}} {OPERATORS[type(operator)]} {{1}}", left, right)


def _key_of(subscript):
    """What stands in the brackets. None if it holds a slice, which is no expression by itself."""
    if any(isinstance(part, ast.Slice) for part in ast.walk(subscript.slice)):
        return None
    is_wrapped = type(subscript.slice).__name__ == "Index"  # as in Python 3.8
    return subscript.slice.value if is_wrapped else subscript.slice
