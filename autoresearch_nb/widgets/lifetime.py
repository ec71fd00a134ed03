"""The end of a widget's life: once nothing shows it, it is closed with all that it is made of.

The kernel holds each widget until it is closed, and `Widget.close` closes only that one. A reloaded
browser asks for the state of them all, and gets none if an open widget has a closed child. So take
a widget out of its parent and call `discard`; never call `close` on it.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import ipywidgets as w


def discard(widget: w.Widget) -> None:
    """Close the widget, and then its layout, its style and its children, at every depth."""
    widget.close()  # First, so that at no moment has an open widget a closed part.
    for name in widget.keys:
        value = getattr(widget, name)
        for part in value if isinstance(value, tuple) else [value]:
            if isinstance(part, w.Widget):
                discard(part)


@contextmanager
def discarded_on_error(widget: w.Widget) -> Iterator[None]:
    """For the rest of a constructor: if that fails, nobody else could discard the widget."""
    try:
        yield
    except Exception:
        discard(widget)
        raise
