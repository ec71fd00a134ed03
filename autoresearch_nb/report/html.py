"""The one place where text becomes HTML. Templates escape whatever they are given."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ..common import text
from ..config.folder import Folder
from ..ledger.patch_files import DIVIDER

TEMPLATES = Path(__file__).with_name("templates")
# Dark on white in any theme, to match the figures.
PAPER = ";background:#fff;color:#24292f;padding:0 .5em"
STATUS_COLOURS = {
    "keep": "#00694d",
    "kept": "#00694d",
    "accepted": "#00694d",
    "tentative": "#8a5a00",
    "crash": "#b34700",
    "checks_failed": "#b34700",
}


def _shown(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return text.without_home(text.plain(value))
    return value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"text": text, "colours": STATUS_COLOURS}
    environment.filters["png"] = lambda data: Markup(
        f"data:image/png;base64,{b64encode(data).decode()}"
    )
    return environment


def render(macro: str, *arguments: Any, **named: Any) -> str:
    """Call a template's macro, and return its HTML. `macro` names both, as in `parts.diff`."""
    template, name = macro.split(".")
    module = _environment().get_template(f"{template}.html.j2").module
    inner = getattr(module, name)(*arguments, **named)
    look = "overflow-wrap:anywhere" + ("" if macro == "parts.message" else PAPER)
    # The classes keep JupyterLab from typesetting text between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{look}">{inner}</div>'


def whole_page(title: str, sections: Sequence[str]) -> str:
    """A page like the report's, from sections that `render` has made and no notebook has."""
    outputs = [{"data": {"text/html": Markup(section)}} for section in sections]
    page = _environment().get_template("page.html.j2")
    return page.render(nb={"cells": [{"outputs": outputs}]}, resources={"title": title})


def saved_diff(folder: Folder, name: str, size: int) -> str:
    """The diff in a saved patch, cut to about `size` characters. Empty if the file is gone."""
    path = folder.patches / name
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        diff = file.read(2 * size + 4000).partition(DIVIDER)[2].decode(errors="replace")
    lines = [line for line in diff.split("\n") if not line.startswith(("index ", "diff --git"))]
    return text.first_part(text.visible("\n".join(lines)), size)
