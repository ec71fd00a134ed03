"""The plan form and the dashboard, for JupyterLab."""

from pathlib import Path

from ipywidgets import Widget

from ..core.errors import InputError
from .controls import Message
from .form import PlanForm

__all__ = ["plan_form"]


def plan_form(project: str | Path | None = None) -> Widget:
    """The form for the project in this folder. By default, the one that holds the notebook."""
    here = Path.cwd()
    try:
        return PlanForm(
            Path(project or (here.parent if here.name == "autoresearch" else here))
        ).widget
    except InputError as error:
        return Message().show(str(error), bad=True)
