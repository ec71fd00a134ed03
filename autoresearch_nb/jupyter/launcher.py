"""Running our notebooks through papermill, in a kernel of this interpreter."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from ..common import cells, errors
from ..common.errors import CampaignError, InputError, Paused
from ..common.files import drafting
from ..common.imports import import_for_notebooks
from ..config.folder import Folder
from .manager import kernel_manager

KERNEL = "autoresearch_nb.jupyter.kernel"


def notebook_path(name: str) -> Path:
    """Where one of our notebooks is: inside the package in a wheel, and beside it in a clone."""
    package = Path(__file__).parents[1]
    shipped = package / "notebooks" / f"{name}.ipynb"
    return shipped if shipped.exists() else package.parent / "notebooks" / shipped.name


class _Lines:
    """A file for papermill to write to, which passes each whole line to `say`."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.say, self.open_line = say, ""

    def write(self, text: str) -> None:
        *lines, self.open_line = (self.open_line + text).split("\n")
        for line in lines:
            self.say(line)

    def flush(self) -> None:
        pass


def run_notebook(
    name: str, folder: Folder, say: Callable[[str], None], **parameters: object
) -> Path:
    """Run one of our notebooks for a campaign, and return the path of the executed copy."""
    papermill, output = import_for_notebooks("papermill"), folder.path / f"{name}.ipynb"
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    failures: list[BaseException] = []
    with one_kernel() as manager, drafting(output) as draft:

        def execute() -> None:
            try:
                papermill.execute_notebook(
                    _for_papermill(notebook_path(name)),
                    _for_papermill(draft),
                    parameters={"campaign": str(folder.path), **parameters},
                    progress_bar=False,
                    stdout_file=_Lines(say),
                    request_save_on_cell_execute=False,
                    km=manager,
                )
            except BaseException as error:
                failures.append(error)

        # On a thread, so that a signal reaches us and not papermill's own handlers.
        thread = threading.Thread(target=execute, daemon=True)
        thread.start()
        thread.join()
        if not (draft.exists() and cells.parse(draft.read_bytes())):
            raise _explained(failures[0], output) from None
    if failures:
        raise _explained(failures[0], output) from None
    return output


def _for_papermill(path: Path) -> str:
    """Double the braces in a path, since papermill reads it as a template."""
    return str(path).replace("{", "{{").replace("}", "}}")


_shared: ContextVar[Any] = ContextVar("kernel", default=None)


@contextmanager
def one_kernel() -> Iterator[Any]:
    """Give one kernel for all notebooks that run in this block, since a start takes seconds."""
    if manager := _shared.get():
        yield manager
        return
    import_for_notebooks("papermill")
    # -P, or a module in the user's project could stand in for one of ours.
    with kernel_manager([sys.executable, "-P", "-m", KERNEL]) as manager:
        token = _shared.set(manager)
        try:
            yield manager
        finally:
            _shared.reset(token)


def _explained(error: BaseException, notebook: Path) -> CampaignError:
    """Turn a notebook's failure into our error. One that we raised there keeps its kind."""
    kind, message = getattr(error, "ename", ""), getattr(error, "evalue", "")
    if isinstance(ours := getattr(errors, kind, None), type):
        kinds = (InputError, Paused, CampaignError)
        error_class = next(each for each in kinds if issubclass(ours, each))
        return error_class(message)
    if kind:
        return CampaignError(f"{kind}: {message}\nThe details are in {notebook}.")
    return CampaignError(f"The notebook was cut short ({error}). Run again to resume.")
