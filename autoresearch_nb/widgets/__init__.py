"""The plan form and the dashboard, for JupyterLab."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from IPython.core.getipython import get_ipython
from IPython.display import display
from ipywidgets import Widget

from ..common.errors import InputError
from .controls import Message
from .form import PlanForm

__all__ = ["plan_form"]


def plan_form(project: str | Path | None = None) -> Widget:
    """The form for the project in this folder, by default the project that holds the notebook."""
    here = Path.cwd()
    default = here.parent if here.name == "autoresearch" else here
    root = Path(project or default).resolve()
    try:
        with _saying("Loading the form…"):
            return _form_of(root).renew()
    except InputError as error:
        return _message_of(root).show(str(error), bad=True)


@contextmanager
def _saying(text: str) -> Iterator[None]:
    """Show a line in the cell for as long as the block runs."""
    shown = display({"text/plain": text}, raw=True, display_id=True) if get_ipython() else None
    try:
        yield
    finally:
        if shown:
            shown.update({"text/plain": ""}, raw=True)


@cache
def _form_of(root: Path) -> PlanForm:
    """The project's form. It lasts as long as the kernel, so a new run loses no typing."""
    return PlanForm(root)


@cache
def _message_of(root: Path) -> Message:
    """What stands in for a form that cannot be shown. It too is made only once."""
    return Message()
