"""What is read from a user's notebook once it has run: metrics, results, and its cells' times."""

import json
import os
import re
from pathlib import Path
from typing import Any

from ..bench.settings import CELLS_TIME
from ..common.cell_code import shown_or_saved
from ..common.cells import Notebook
from ..common.imports import import_inside
from ..common.package import INSIDE, RUNNERS
from ..common.text import one_line

VARIABLE = "the variable "


def _listed(variable: str) -> list[str]:
    return list(json.loads(os.environ.get(variable, "[]")))


def _reading_code(function: str, *arguments: object) -> str:
    """Code for a last cell, which calls a function of autoresearch_variables.py in the kernel."""
    listed = ", ".join(map(repr, arguments))
    return (
        f"__import__('sys').path[:0] = {[str(INSIDE), str(RUNNERS)]!r}\n"
        f"__import__('autoresearch_variables').{function}(globals(), {listed})"
    )


def code_for_metrics(file: Path) -> str:
    names = [name for name in _listed("AUTORESEARCH_METRICS") if name.isidentifier()]
    return _reading_code("write_numbers", names, str(file))


def code_for_results(notebook: Notebook, file: Path) -> str:
    """Read the variables that must stay the same.

    Unless they are named, the base decides which they are, and a candidate is asked for those.
    """
    names, only_tables = _listed("AUTORESEARCH_SAME"), False
    if not names:
        code = (cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code")
        request = os.environ.get("AUTORESEARCH_CASES")
        asked = json.loads(Path(request).read_bytes())["inputs"] if request else []
        places = (str(each["in"]) for each in asked if isinstance(each, dict) and "in" in each)
        names = [place.removeprefix(VARIABLE) for place in places if place.startswith(VARIABLE)]
        if not asked:
            names, only_tables = shown_or_saved(code), True
    return _reading_code("write_results", names, only_tables, str(file))


def _outputs(executed: Any) -> list[Any]:
    return [output for cell in executed.cells for output in cell.get("outputs", [])]


def _seconds_of(cell: Any) -> float:
    return float(cell.metadata.get("papermill", {}).get("duration") or 0)


def print_metrics(executed: Any, numbers: dict[str, float]) -> None:
    """Print each wanted metric that is a variable, unless the notebook has printed it itself."""
    if CELLS_TIME in _listed("AUTORESEARCH_METRICS"):
        numbers = numbers | {CELLS_TIME: 1000 * sum(map(_seconds_of, executed.cells))}
    printed = "".join(output.get("text", "") for output in _outputs(executed))
    written = Path(os.environ.get("AUTORESEARCH_OUTPUT", ""))
    printed += written.read_text(errors="replace") if written.is_file() else ""
    for name, number in numbers.items():
        label = rf'(?<![\w./-])(?:{name}"?|"metric")[ \t]*[:=]'
        if name == CELLS_TIME or not re.search(label, printed):
            print(f"\nMETRIC {name}={number!r}")


def print_cases(
    executed: Any, results: dict[str, Any], files_before: dict[Path, int], with_outputs: bool
) -> None:
    """Print the variables as cases. If asked, or if there are none, add all else that it shows."""
    if missing := [name for name in _listed("AUTORESEARCH_SAME") if name not in results]:
        raise SystemExit(f"failed, as it leaves no variable `{one_line(missing[0], 60)}`")
    for name, result in results.items():
        print(json.dumps({"input": {"in": VARIABLE + name}, "result": result, "typed": True}))
    if with_outputs or not results:
        texts = (
            output.get("text") or output.get("data", {}).get("text/plain", "") + "\n"
            for output in _outputs(executed)
            if output.get("name") != "stderr"
        )
        shown = import_inside("values").portable("".join(texts))
        import_inside("outputs").show_all(shown.encode(errors="replace"), files_before)


def print_profile(executed: Any) -> None:
    own = [c for c in executed.cells if "injected-parameters" not in c.metadata.get("tags", [])]
    total_s = sum(map(_seconds_of, own)) or 1
    for number, cell in enumerate(own, 1):
        if seconds := _seconds_of(cell) if cell.cell_type == "code" else 0:
            print(f"{100 * seconds / total_s:.1f}% cell {number}: {one_line(cell.source, 70)}")
