"""Runs a user's notebook as the benchmark, and prints what its cells print.

Arguments: the notebook, and then what to do other than measure it:

--cases        print its variables as cases, as a probe does
--all-cases    the same, and what it shows and writes
--profile      print each cell's share of the time
FILE           run it as it stands, with no parameters, and save it there
"""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from base64 import b64decode
from pathlib import Path
from typing import Any

from ..common import cells
from ..common.imports import import_for_notebooks, import_inside
from ..common.text import one_line, plain
from . import findings
from .manager import kernel_manager

ANY_PYTHON = ("", "python", "python3")
MOST_FIGURES = 20


def main(name: str, task: str = "") -> None:
    path = Path(name).absolute()
    if not (notebook := cells.parse(path.read_bytes()) if path.is_file() else None):
        sys.exit(f"failed, as {name} is {'no notebook' if path.exists() else 'not committed'}")
    logging.disable()
    warnings.simplefilter("ignore")
    if task and not task.startswith("--"):
        _run(name, notebook, Path(task), given=None, quiet=False)
        return
    is_probe = task in ("--cases", "--all-cases")
    files = import_inside("outputs").times_of_files("") if is_probe else {}
    with tempfile.TemporaryDirectory() as scratch:
        kept, read = (
            Path(os.environ.get("AUTORESEARCH_ARTIFACTS") or scratch),
            Path(scratch, "read"),
        )
        last = (
            findings.code_for_results(notebook, read)
            if is_probe
            else findings.code_for_metrics(read)
        )
        output, given = kept / "executed.ipynb", _parameters(notebook)
        executed = _run(name, notebook, output, given, quiet=bool(task), last=last)
        variables = json.loads(read.read_bytes()) if read.exists() else {}
        if is_probe:
            findings.print_cases(executed, variables, files, with_outputs=task == "--all-cases")
        elif task == "--profile":
            findings.print_profile(executed)
        else:
            findings.print_metrics(executed, variables)
            _save_figures(executed, kept)


def _run(
    name: str,
    notebook: cells.Notebook,
    output: Path,
    given: dict[str, object] | None,
    quiet: bool,
    last: str = "",
) -> Any:
    """Execute the notebook with these parameters, and then the code `last` if it is in Python."""
    kernel, folder = _kernel_of(notebook), Path(name).absolute().parent
    language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
    added = [cells.code_cell(last)] if last and language == "python" else []
    try:
        whole = notebook | {"cells": [*notebook["cells"], *added]}
        executed = _execute(whole, kernel, folder, output, given, quiet)
    except Exception as error:
        sys.exit(_explained(error, name, notebook, kernel))
    if added:
        executed.cells.pop()
        output.write_text(json.dumps(executed), encoding="utf-8")
    return executed


def _kernel_of(notebook: cells.Notebook) -> str | list[str]:
    """The name of the notebook's installed kernel, or the command that starts the project's Python.

    A kernel named `python3` is only whatever started Jupyter, so the project's Python replaces it.
    """
    from jupyter_client.kernelspec import find_kernel_specs

    spec = notebook.get("metadata", {}).get("kernelspec", {})
    name = str(spec.get("name", ""))
    if name not in ANY_PYTHON and name.lower() in find_kernel_specs():
        return name
    if spec.get("language", "python") != "python":
        sys.exit(f"failed, as its kernel {one_line(name)} is not installed")
    python = shutil.which("python") or shutil.which("python3") or sys.executable
    return [python, "-m", "ipykernel_launcher", "--HistoryManager.enabled=False", "--log-level=50"]


def _parameters(notebook: cells.Notebook) -> dict[str, object]:
    """The seed and the scenario, also in capitals if the parameters cell spells them so."""
    given: dict[str, object] = {
        "seed": int(os.environ.get("AUTORESEARCH_SEED", "0")),
        "scenario": os.environ.get("AUTORESEARCH_SCENARIO", "main"),
    }
    declared = cells.parameters_of(notebook) or ""
    upper = {n.upper(): v for n, v in given.items() if re.search(rf"(?m)^{n.upper()}\b", declared)}
    return given | upper


def _execute(
    notebook: cells.Notebook,
    kernel: str | list[str],
    folder: Path,
    output: Path,
    given: dict[str, object] | None,
    quiet: bool,
) -> Any:
    from jupyter_core.utils import run_sync

    with kernel_manager(kernel) as manager:
        run_sync(manager.start_kernel)(cwd=str(folder))  # it boots while papermill loads
        papermill = import_for_notebooks("papermill")
        notebook.setdefault("metadata", {}).setdefault("kernelspec", cells.PYTHON)
        return papermill.execute_notebook(
            import_for_notebooks("nbformat").v4.to_notebook(notebook),
            re.sub("[{}]", r"\g<0>\g<0>", str(output)),  # papermill reads braces as a template
            parameters=given,
            language=notebook["metadata"]["kernelspec"].get("language", "python"),
            progress_bar=False,
            stdout_file=None if quiet else sys.stdout,
            stderr_file=sys.stderr,
            request_save_on_cell_execute=False,
            autosave_cell_every=0,
            km=manager,
        )


def _explained(error: Any, name: str, notebook: cells.Notebook, kernel: str | list[str]) -> str:
    """Say why the notebook failed. The last line ends a sentence that starts "The benchmark"."""
    if hasattr(error, "ename"):
        sources = [cell["source"] for cell in notebook["cells"]]
        places = [index for index, source in enumerate(sources, 1) if source == error.source]
        # Papermill adds cells, so its index only says which of several equal cells it was.
        number = min(
            places, key=lambda place: abs(place - error.cell_index), default="of parameters"
        )
        what = one_line(f"{error.ename}: {error.evalue}")
        trace = plain("\n".join(error.traceback))
        return f"{error.source}\n{trace}\nfailed in cell {number} of {name}: {what}"
    if isinstance(kernel, list) and not _has_ipykernel(kernel[0]):
        # A tree only links to the environment, so name its real folder.
        python = Path(kernel[0]).parent.resolve() / Path(kernel[0]).name
        return f"failed, as its Python has no kernel. Run: {python} -m pip install ipykernel"
    return f"failed, as the kernel of {name} ended: {one_line(str(error) or repr(error))}"


def _has_ipykernel(python: str) -> bool:
    return subprocess.run([python, "-c", "import ipykernel"], capture_output=True).returncode == 0


def _save_figures(executed: Any, folder: Path) -> None:
    shown = (out.get("data", {}) for cell in executed.cells for out in cell.get("outputs", []))
    figures = [data["image/png"] for data in shown if "image/png" in data]
    for number, figure in enumerate(figures[:MOST_FIGURES], 1):
        (folder / f"figure-{number:02}.png").write_bytes(b64decode(figure))


if __name__ == "__main__":
    main(*sys.argv[1:])
