"""Caches and special cases in Python, by its syntax. A name alone is never a sign."""

import ast
import re
import warnings
from collections.abc import Iterator

from .burden import Burden

Definition = ast.FunctionDef | ast.AsyncFunctionDef
MEMOIZER = re.compile(r"(\w+_)?(cache|cached|memo|memoi[sz]ed?)(_?(property|method))?")
TESTS_OF_A_KIND = {"isinstance", "type", "isascii", "isdigit"}
# Comparing with a literal this large singles out one input. `sep == ","` is ordinary logic.
LONG_TEXT, LARGE_NUMBER = 20, 100


def costs(source: str) -> list[Burden] | None:
    """None if it is not Python that we can parse."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about the user's escape sequences
            module = ast.parse(source)
        return [*_memoizers(module), *_lookup_tables(module), *_lazy(module), *_branches(module)]
    except (SyntaxError, ValueError, RecursionError):
        return None


def _memoizers(module: ast.Module) -> Iterator[Burden]:
    """`@lru_cache` and its like, also when called as in `parse = functools.cache(parse)`."""
    nodes = list(ast.walk(module))
    from_functools = {
        alias.asname or alias.name
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module == "functools"
        for alias in node.names
        if MEMOIZER.fullmatch(alias.name)
    }
    decorators = {
        decorator.func if isinstance(decorator, ast.Call) else decorator
        for function in _functions(module)
        for decorator in function.decorator_list
    }
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute):
            name, whole = _last_name(node), _path(node)
            is_applied = node in decorators or whole.startswith("functools.")
            if whole in from_functools or (is_applied and MEMOIZER.fullmatch(name)):
                yield Burden("cache", node.lineno, name)


def _lookup_tables(module: ast.Module) -> Iterator[Burden]:
    """Containers that outlive a call, and that functions both fill and look things up in."""
    filled: dict[str, int] = {}
    looked_up = set()
    for function, passing in _with_passing_names(module, set()):
        aliases = _aliases(function)
        for node in _own_nodes(function):
            for container, fills in _uses(node):
                path = aliases.get(container, container)
                owner = path.partition(".")[0]
                if not path or (owner in passing and owner not in ("self", "cls")):
                    continue
                if not fills:
                    looked_up.add(path)
                elif function.name != "__init__":
                    filled.setdefault(path, getattr(node, "lineno", function.lineno))
    return (Burden("cache", line, path) for path, line in filled.items() if path in looked_up)


def _uses(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """The containers that a node uses by key, each with whether it puts a value there."""
    match node:
        case ast.Assign(targets=targets, value=value):
            read = {_path(part) for part in ast.walk(value)}
            for target in targets:
                # `counts[key] = counts.get(key, 0) + 1` keeps a tally, and no result.
                if isinstance(target, ast.Subscript) and _path(target.value) not in read:
                    yield _path(target.value), True
        case ast.Subscript(value=container, ctx=ast.Load()):
            yield _path(container), False
        case ast.Call(func=ast.Attribute(value=container, attr="get")):
            yield _path(container), False
        case ast.Return(value=ast.Call(func=ast.Attribute(value=container, attr="setdefault"))):
            yield _path(container), True
            yield _path(container), False


def _lazy(module: ast.Module) -> Iterator[Burden]:
    """Globals and attributes that a function tests, sets and returns: computed once, then kept."""
    for function in _functions(module):
        nodes = list(_own_nodes(function))
        declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        tested, returned = set(), set()
        for node in nodes:
            if isinstance(node, ast.If):
                tested |= _tested_for_absence(node.test)
            elif isinstance(node, ast.Return):
                returned |= {_path(part) for part in ast.walk(node)}
                if node.value and _is_in_try(node, nodes):  # `except AttributeError` is the test
                    tested.add(_path(node.value))
        for node in nodes:
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
                path = _path(node)
                is_kept = path in declared or ("." in path and path in returned)
                if is_kept and path in tested:
                    yield Burden("cache", node.lineno, path)


def _tested_for_absence(test: ast.expr) -> set[str]:
    tested = set()
    for node in ast.walk(test):
        match node:
            case ast.Compare(left=left, ops=[ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq()]):
                tested |= {_path(left), _path(node.comparators[0])}
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                tested.add(_path(operand))
            case ast.Call(func=ast.Name(id="hasattr"), args=[owner, ast.Constant(value=str(name))]):
                tested.add(f"{_path(owner)}.{name}")
    return tested


def _is_in_try(statement: ast.stmt, nodes: list[ast.AST]) -> bool:
    return any(isinstance(node, ast.Try) and statement in node.body for node in nodes)


def _branches(module: ast.Module) -> Iterator[Burden]:
    """Branches for one kind of input, or for one input. Refusing bad input is no special case."""
    for node in ast.walk(module):
        if isinstance(node, ast.If) and any(map(_singles_out, ast.walk(node.test))):
            last = node.body[-1]
            if not isinstance(last, ast.Raise):
                returns = isinstance(last, ast.Return)
                yield Burden("special case", node.lineno, ast.dump(node.test), raises_flag=returns)


def _singles_out(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=called):
            return _last_name(called) in TESTS_OF_A_KIND
        case ast.Compare(ops=[ast.Eq()], comparators=[ast.Constant(value=str(text))]):
            return len(text) >= LONG_TEXT
        case ast.Compare(ops=[ast.Eq()], comparators=[ast.Constant(value=int(number))]):
            return number >= LARGE_NUMBER
    return False


def _functions(module: ast.Module) -> Iterator[Definition]:
    return (node for node in ast.walk(module) if isinstance(node, Definition))


def _own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """Those of a function or module, down to the functions inside it and not into them."""
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, Definition):
            yield from _own_nodes(child)


def _with_passing_names(scope: ast.AST, outer: set[str]) -> Iterator[tuple[Definition, set[str]]]:
    """Each function, with the variables that it sees and that are gone once a call has ended."""
    nodes = list(_own_nodes(scope))
    returned = {_path(node.value) for node in nodes if isinstance(node, ast.Return) and node.value}
    for function in (node for node in nodes if isinstance(node, Definition)):
        # A function that is returned takes the variables around it along.
        passing = _locals(function) | (set() if function.name in returned else outer)
        yield function, passing
        yield from _with_passing_names(function, passing)


def _locals(function: Definition) -> set[str]:
    nodes, arguments = list(_own_nodes(function)), function.args
    names = {node.arg for node in nodes if isinstance(node, ast.arg)}
    names |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    declared = {name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names}
    defaults = [
        *zip(reversed(arguments.args), reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    # A default such as `seen={}` is one object for all calls.
    shared = {argument.arg for argument, default in defaults if isinstance(default, ast.Dict)}
    return names - declared - shared


def _aliases(function: Definition) -> dict[str, str]:
    """Variables that only shorten another name, as in `known = self._known`."""
    return {
        node.targets[0].id: _path(node.value)
        for node in _own_nodes(function)
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        if _path(node.value)
    }


def _path(node: ast.AST) -> str:
    """`a.b.c` as text. Empty for any other expression."""
    if isinstance(node, ast.Attribute) and (owner := _path(node.value)):
        return f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else _path(node)
