"""A cell as a function: from the variables that it reads, to those that it makes."""

import ast
import inspect
from collections.abc import Sequence
from typing import Any

from ..common.cell_code import inputs_of, names_set, results_of, statements_of
from ..common.errors import InputError

LAST_VALUE = "its last value"
Namespace = dict[str, Any]


def is_data(value: object) -> bool:
    return not (inspect.ismodule(value) or inspect.isroutine(value) or inspect.isclass(value))


def variables_read(sources: Sequence[str], namespace: Namespace) -> list[str]:
    read = dict.fromkeys(name for source in sources for name in inputs_of(statements_of(source)))
    return [name for name in read if name in namespace and is_data(namespace[name])]


def variables_made(source: str) -> list[str]:
    return results_of(statements_of(source))


def variables_set(source: str) -> list[str]:
    """All that a cell sets outside its loops."""
    outside = (each for each in statements_of(source) if not isinstance(each, ast.For | ast.While))
    return [name for statement in outside for name in names_set(statement)]


class Cell:
    """Runs in the namespace itself, so that the notebook's functions see the same variables."""

    def __init__(
        self,
        source: str,
        namespace: Namespace,
        reads: Sequence[str],
        makes: dict[str, str],
        file: str = "<cell>",
    ) -> None:
        """`makes` are the variables that are returned, by the names under which they are."""
        try:
            statements = ast.parse(source, file).body
        except SyntaxError as error:
            raise InputError(
                f"Line {error.lineno} of the cell is not plain Python: {error.msg}."
            ) from None
        last = statements.pop() if statements and isinstance(statements[-1], ast.Expr) else None
        self._body = compile(ast.Module(statements, []), file, "exec")
        self._last = (
            compile(ast.Expression(last.value), file, "eval")
            if isinstance(last, ast.Expr)
            else None
        )
        self.__code__ = compile(source, file, "exec")  # for the numbers in it
        self.namespace, self._reads, self._makes = namespace, reads, makes

    def __call__(self, *values: object) -> dict[str, Any] | None:
        namespace = self.namespace
        for name in self._makes.values():  # or an earlier run's could pass for this one's
            namespace.pop(name, None)
        namespace.update(zip(self._reads, values, strict=True))
        exec(self._body, namespace)
        last = eval(self._last, namespace) if self._last else None
        made = {label: namespace[name] for label, name in self._makes.items() if name in namespace}
        return (made if last is None else made | {LAST_VALUE: last}) or None
