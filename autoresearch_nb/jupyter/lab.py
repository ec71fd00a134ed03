"""Opening the plan notebook in JupyterLab, on a kernel of this interpreter."""

import json
import os
import sys
from pathlib import Path

from platformdirs import user_cache_path

from ..common.files import copy_file, digest, write_file
from ..git.repository import Repository
from .launcher import notebook_path


def open_lab(arguments: list[str]) -> None:
    repository = Repository(Path.cwd(), project=True)
    plan = repository.root / "autoresearch" / "plan.ipynb"
    if not plan.exists():
        copy_file(notebook_path("plan"), plan)
    for ours in (plan, plan.with_name(".ipynb_checkpoints")):
        repository.hide(ours)
    data = _write_kernel_spec()
    search = os.pathsep.join(filter(None, [str(data), os.environ.get("JUPYTER_PATH")]))
    start = "--LabApp.default_url=/lab/tree/autoresearch/plan.ipynb"
    command = [sys.executable, "-P", "-m", "jupyterlab", start, *arguments]
    os.execve(sys.executable, command, os.environ | {"JUPYTER_PATH": search})


def _write_kernel_spec() -> Path:
    """Make a Jupyter data folder whose `python3` kernel is this interpreter, and return it."""
    data = user_cache_path("autoresearch-nb") / f"jupyter-{digest(sys.executable)[:10]}"
    argv = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "Python 3", "language": "python"}
    write_file(data / "kernels" / "python3" / "kernel.json", json.dumps(spec))
    return data
