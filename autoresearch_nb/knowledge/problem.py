"""The code that the benchmark times, without whatever makes the holdout."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress

from ..campaign.hiding import HOLDOUT_NAME
from ..campaign.project import Project

SCRIPT_FUNCTION = re.compile(
    r"(?ms)^(?:export )?(?:async )?function target\b(?:[^\n]*\}$|.*?^\})|^const target\b.*?;$"
)


def timed_code(project: Project, sources: Mapping[str, str]) -> str:
    """The part of the benchmark's scripts that a proposer may be shown.

    Of a script that could give the holdout or a hidden file away, that is at most its `target`.
    """
    config, shown = project.config, []
    for name, source in sources.items():
        if name.startswith("autoresearch_") or name == config.benchmark.notebook:
            continue
        secret = config.benchmark.holdout or project.hiding.hides(name)
        part = _target(name, source) if secret else source
        if part and not (secret and (HOLDOUT_NAME.search(part) or "scenario" in part.lower())):
            shown.append(f"# {name}\n{part.strip()}")
    return "\n\n".join(shown)


def _target(name: str, source: str) -> str:
    """The source of a template's `target` function, with the imports that it uses."""
    if not name.endswith(".py"):
        if not (found := SCRIPT_FUNCTION.search(source)):
            return ""
        loads = re.findall(r"(?m)^(?:import |.*\bawait load\().*", source)
        return "\n".join([*(line for line in loads if "autoresearch_" not in line), found[0]])
    with suppress(SyntaxError, ValueError):
        body = ast.parse(source).body
        functions = (n for n in body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
        for target in (function for function in functions if function.name == "target"):
            used = _names(target)
            used |= {name for node in body if _provides(node) & used for name in _names(node)}
            return "\n".join(ast.unparse(n) for n in body if n is target or _provides(n) & used)
    return ""


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _provides(node: ast.stmt) -> set[str]:
    """The names that a statement defines, if it imports them or makes them by one short call."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    if (
        isinstance(node, ast.Assign)
        and isinstance(node.value, ast.Call)
        and len(ast.unparse(node)) < 200
    ):
        return {name.id for name in node.targets if isinstance(name, ast.Name)}
    return set()
