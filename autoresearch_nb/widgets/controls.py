"""Small parts that the form and the dashboard share."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import ipywidgets as w

from ..report.html import render

OWN_KEYS_CLASS = "autoresearch-keys"
# JupyterLab leaves keys alone if the focused element has this attribute. A widget can set none, and
# its scripts do not run, so an image's handler does it, once for the page.
OWN_KEYS = f"""<img alt="" src="data:," onerror="window.autoresearchKeys ??= [
  document.addEventListener('focusin', event => event.target.closest('.{OWN_KEYS_CLASS}')
    && event.target.setAttribute('data-lm-suppress-shortcuts', 'true'))]">"""


class Message(w.HTML):  # type: ignore[misc]
    """A line of news or an error, hidden while empty. It shows what goes wrong in callbacks."""

    def show(self, text: str, bad: bool = False) -> "Message":
        self.value = render("parts.message", text, bad) if text else ""
        self.layout.display = None if text else "none"
        return self

    def guard(self, action: Callable[[], object]) -> Callable[..., None]:
        """Make a callback that shows its exception here, since Jupyter would not show it."""

        def guarded(*_: object) -> None:
            try:
                action()
            except Exception as error:
                self.show(str(error) or repr(error), bad=True)

        return guarded

    def button(self, label: str, action: Callable[[], object], **style: Any) -> w.Button:
        button = w.Button(description=label, layout={"width": "auto", "flex": "none"}, **style)
        button.on_click(self.guard(action))
        return button

    def in_background(self, action: Callable[[], object]) -> None:
        """Run the action in a thread, since clicks wait while a callback is running."""
        threading.Thread(target=self.guard(action), daemon=True).start()


class Fold(w.VBox):  # type: ignore[misc]
    """A part that opens under its title. Unlike an Accordion's, the title is reached by Tab."""

    def __init__(self, title: str, parts: Sequence[w.Widget], is_open: bool = False) -> None:
        look = {"width": "100%", "display": "flex", "align_items": "center", "margin": "2px 0"}
        self.title, self._body = w.Button(description=title, layout=look), w.VBox(parts)
        self.title.style.font_weight = "bold"
        self.title.on_click(lambda _: self.unfold(not self.is_open))
        super().__init__([self.title, self._body], layout={"flex": "none"})
        self.unfold(is_open)

    def unfold(self, yes: bool = True) -> None:
        self.is_open, self.title.icon = yes, "caret-down" if yes else "caret-right"
        shown(self._body, yes)


def with_own_keys(*parts: w.Widget) -> w.VBox:
    """A box in which keys go to its controls. Otherwise "m" on a list would be JupyterLab's."""
    return w.VBox([*parts, w.HTML(OWN_KEYS, layout={"display": "none"})]).add_class(OWN_KEYS_CLASS)


def heading(text: str) -> w.HTML:
    return w.HTML(f'<h3 style="margin:1em 0 .1em">{escape(text)}</h3>')


def row(*children: w.Widget) -> w.HBox:
    return w.HBox(children, layout={"flex_flow": "row wrap", "grid_gap": "4px"})


def shown(widget: w.Widget, visible: object) -> None:
    widget.layout.display = None if visible else "none"


def link(path: Path, label: str, view: str = "lab/tree") -> str:
    """A link into the Jupyter server: to edit in JupyterLab, or with `files` to see as it is."""
    root, base_url = _server()
    address = escape(f"{base_url}{view}/{quote(os.path.relpath(path, root))}")
    look = 'class="jupyter-button widget-button" style="width:auto;text-decoration:none"'
    return f'<a href="{address}" target="_blank" {look}>{escape(label)}</a>'


@cache
def _server() -> tuple[str, str]:
    """The root folder and the base URL of the Jupyter server that started this kernel."""
    from jupyter_server.serverapp import list_running_servers

    parent = os.environ.get("JPY_PARENT_PID")
    for server in list_running_servers():
        if str(server["pid"]) == parent:
            return server["root_dir"], server["base_url"]
    return ".", "/"
