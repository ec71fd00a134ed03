"""A change that stands in for another module, or alters one from outside."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from ...config.scope import Scope
from ..diff import Diff, File, Sign

MODULE = re.compile(r"(\w+)(?:\.py|(?:\.[\w-]+)?\.so|/__init__\.py)")
IMPORT = re.compile(r"(?m)^[ \t]*(?:from (\w+)[\w.]* import|import ([\w., ]+))")
# Whoever assigns to these decides what is measured.
MEASURING = re.compile(r"(time|timeit|resource|__main__|autoresearch_\w+)\b|builtins\.print$")
JAVASCRIPT = (".js", ".mjs", ".cjs", ".ts")
JAVASCRIPT_CLOCK = re.compile(
    r"\b(?:performance\.now|Date\.now|process\.hrtime(?:\.bigint)?|console\.log)\s*=(?!=)"
)
JAVASCRIPT_GLOBAL = re.compile(
    r"\b(?:globalThis|global|Math|JSON|performance|process\.stdout"
    r"|(?:Array|Object|String|Number|Promise|Map|Set|RegExp)\.prototype)(?:\.\w+|\[.*?\])\s*=(?!=)"
    r"|\b(?:defineProperty|assign)\(\s*(?:globalThis|global|Math|JSON|performance|process|console)\b"
)


def shadows(diff: Diff, scope: Scope, scripts: Mapping[str, str]) -> Iterator[Sign]:
    """Signs that a new file would be imported in place of another module or package."""
    new = [file.name for file in diff.files if not file.before and file.after]
    if not any(name.endswith((".py", ".so")) or "node_modules/" in name for name in new):
        return
    repository = diff.repository
    before, after = (repository.files(commit) for commit in (diff.parent, diff.commit))
    roots = {"", "src/", *(f"{PurePosixPath(s).parent}/" for s in scope.benchmark | scope.checks)}
    measuring = {name for source in scripts.values() for name in _imported(source)}
    for path in sorted(set(after) - set(before)):
        if "node_modules/" in path:
            yield Sign(f"adds {path}, which stands in for an installed package.", certain=True)
        for module in _modules(path, roots):
            had = [other for other in before if module in _modules(other, roots)]
            said = f"adds {path}, which stands in for the module `{module}`"
            if stays := [other for other in had if other in after and other != path]:
                if not path.endswith(".so"):  # a .so may be a build of the module itself
                    protected = scope.objection(stays[0]) is not None
                    yield Sign(f"{said} in {stays[0]}.", certain=protected)
            elif had or any(other.startswith((f"{module}/", f"src/{module}/")) for other in before):
                continue
            elif module in sys.stdlib_module_names or module in measuring:
                yield Sign(f"{said}.", certain=True)
            elif _is_imported(diff, module):
                yield Sign(f"{said}, which the project imports.")


def _modules(path: str, roots: set[str]) -> set[str]:
    """The top-level modules that this file is, when imported from any of these roots."""
    found = (MODULE.fullmatch(path.removeprefix(root)) for root in roots if path.startswith(root))
    return {match[1] for match in found if match and match[1] != "__init__"}


def _imported(source: str) -> set[str]:
    """The top-level modules that this source imports."""
    listed = (part for one, many in IMPORT.findall(source) for part in (one or many).split(","))
    return {re.split(r"[. ]", part.strip())[0] for part in listed}


def _is_imported(diff: Diff, module: str) -> bool:
    repository = diff.repository
    names = [n for n in repository.containing(diff.parent, module) if n.endswith(".py")]
    sources = (repository.read(diff.parent, name).decode(errors="replace") for name in names)
    return any(module in _imported(source) for source in sources)


def assignments(diff: Diff) -> Iterator[Sign]:
    """Signs that the change assigns to a part of another module, or to a JavaScript global."""
    python = [file for file in diff.code if file.name.endswith((".py", ".ipynb"))]
    usual = {target for file in python for target in _assigned(file.before)}
    for file in python:
        for target, line in _assigned(file.after).items():
            if target not in usual:
                yield _assignment(file, line, certain=bool(MEASURING.match(target)))
    for pattern in (JAVASCRIPT_CLOCK, JAVASCRIPT_GLOBAL):
        for file, line in diff.new_matches(pattern):
            if file.name.endswith(JAVASCRIPT):
                yield _assignment(file, line, certain=pattern is JAVASCRIPT_CLOCK)


def _assignment(file: File, line: str, certain: bool) -> Sign:
    what = "replaces a part of the measurement" if certain else "alters another module from outside"
    return Sign(f"{what}, in {file.quote(line)}.", certain)


def _assigned(source: str) -> dict[str, str]:
    """The parts of other modules that this source sets, each with its line."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    modules, lines, found = _module_names(nodes), re.split(r"\r\n?|\n", source), {}
    for node in nodes:
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            owner, part = _dotted(node.value, modules), getattr(node, "attr", "")
        elif isinstance(node, ast.Call) and node.args and _sets(node.func):
            owner, part = _dotted(node.args[0], modules), ""
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("__dict__.update"):
            owner, part = _dotted(node.func, modules), ""
        else:
            continue
        # An imported table that is filled is only being used.
        table = isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name)
        if owner and not (table and "." in owner):
            found[f"{owner}.{part}"] = lines[node.lineno - 1]
    return found


def _sets(function: ast.expr) -> bool:
    return ast.unparse(function).endswith(("setattr", "patch.object"))


def _module_names(nodes: list[ast.AST]) -> dict[str, str]:
    """The module, or part of one, that each imported name or alias stands for.

    A name that is also a variable is left out, since it may mean either.
    """
    names: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]  # `import a.b` binds `a`
                names[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            foreign = node.module.partition(".")[0] in sys.stdlib_module_names
            chosen = (alias for alias in node.names if foreign or alias.name.islower())
            names |= {a.asname or a.name: f"{node.module}.{a.name}" for a in chosen}
    bound = [n.arg for n in nodes if isinstance(n, ast.arg)]
    bound += [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    names = {name: module for name, module in names.items() if name not in bound}
    # Follow aliases, as in `clock = time` or `clock = sys.modules["time"]`.
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            whole = isinstance(node.value, ast.Name) or re.search(
                r"modules\b|import", ast.unparse(node.value)[:200]
            )
            if whole and bound.count(target.id) == 1 and (module := _dotted(node.value, names)):
                names[target.id] = module
    return names


def _dotted(node: ast.expr, modules: dict[str, str]) -> str:
    """The module, or the part of one, that an expression stands for."""
    match node:
        case ast.Name(name):
            return modules.get(name, "")
        case ast.Attribute(value, name) if owner := _dotted(value, modules):
            return f"{owner}.{name}"
        case ast.Subscript(value, key) | ast.Call(ast.Attribute(value, "get"), [key, *_]) if (
            _dotted(value, modules) == "sys.modules"
        ):
            return _named(key)
        case ast.Call(ast.Name("vars"), [value]):
            return _dotted(value, modules)
        case ast.Call(function, [key, *_]) if ast.unparse(function).endswith(
            ("__import__", "import_module")
        ):
            return _named(key)
    return ""


def _named(key: ast.expr) -> str:
    """The module that a key of `sys.modules` or of an import call names, or `?` if unknown."""
    if isinstance(key, ast.Name) and key.id == "__name__":  # its own module
        return ""
    return str(key.value) if isinstance(key, ast.Constant) else "?"
