"""The plan form and the dashboard, for JupyterLab."""

from functools import cache
from pathlib import Path

from ipywidgets import Widget

from ..common.errors import InputError
from .controls import Message
from .form import PlanForm

__all__ = ["plan_form"]


def plan_form(project: str | Path | None = None) -> Widget:
    """The form for the project in this folder. By default, the one that holds the notebook."""
    here = Path.cwd()
    try:
        return _form_of(
            Path(project or (here.parent if here.name == "autoresearch" else here)).resolve()
        ).renew()
    except InputError as error:
        return Message().show(str(error), bad=True)


@cache
def _form_of(root: Path) -> PlanForm:
    """One for the kernel's life, so that running the cell again loses no typing."""
    return PlanForm(root)
