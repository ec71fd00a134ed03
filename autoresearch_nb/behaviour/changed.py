"""The lines that a change adds or alters, and which of them are code."""

import ast
import re
import warnings

from ..git.repository import DIFF, Repository

HUNK = re.compile(rb"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@")
BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")


def changed_lines(repository: Repository, base: str, final: str) -> dict[str, set[int]]:
    """By file, relative to the project's root."""
    listing = repository.git.names(*DIFF, "--name-only", "--no-renames", base, final)
    present, found = set(repository.files(final)), {}
    for path in listing:
        if (name := path.removeprefix(repository.prefix)) in present:
            diff = repository.git.raw(*DIFF, "-U0", "-a", base, final, "--", f":(literal){path}")
            hunks = ((int(start), int(size or 1)) for start, size in HUNK.findall(diff))
            found[name] = {line for start, size in hunks for line in range(start, start + size)}
    return {name: lines for name, lines in found.items() if lines}


def statements(source: bytes) -> dict[int, range] | None:
    """For each line of Python that can run, the lines of its statement. None if it is no Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
    text, found = source.splitlines(), dict[int, range]()
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case) and _runs(node):
            span = _own_lines(node)
            found |= {line: span for line in span if text[line - 1].strip()[:1] not in b"#"}
    return found


def _runs(node: ast.AST) -> bool:
    docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    declaration = isinstance(node, ast.AnnAssign) and node.value is None
    return not (docstring or declaration or isinstance(node, ast.Global | ast.Nonlocal | ast.Try))


def _own_lines(node: ast.stmt | ast.ExceptHandler | ast.match_case) -> range:
    """Of a compound statement, its head."""
    first = node.pattern.lineno if isinstance(node, ast.match_case) else node.lineno
    if not any(hasattr(node, block) for block in BLOCKS):
        return range(first, getattr(node, "end_lineno", first) + 1)
    values = (value for name, value in ast.iter_fields(node) if name not in BLOCKS)
    parts = (part for value in values for part in (value if isinstance(value, list) else [value]))
    inner = [each for part in parts if isinstance(part, ast.AST) for each in ast.walk(part)]
    lines = [first, *(getattr(e, end, first) for e in inner for end in ("lineno", "end_lineno"))]
    return range(min(lines), max(lines) + 1)
