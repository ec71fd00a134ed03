"""The plan form and the dashboard, for JupyterLab."""

from functools import cache
from pathlib import Path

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
        return _form_of(root).renew()
    except InputError as error:
        return _message_of(root).show(str(error), bad=True)


@cache
def _form_of(root: Path) -> PlanForm:
    """The project's form. It lasts as long as the kernel, so a new run loses no typing."""
    return PlanForm(root)


@cache
def _message_of(root: Path) -> Message:
    """What stands in for a form that cannot be shown. It too is made only once."""
    return Message()
