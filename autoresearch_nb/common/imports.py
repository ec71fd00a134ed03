"""Importing Jupyter's libraries quickly."""

import sys
from importlib import import_module
from typing import Any

from .package import INSIDE, RUNNERS

GRAMMAR = "rfc3987_syntax"


def import_for_notebooks(name: str) -> Any:
    """Import a module, but not the grammar for IRIs, on which jsonschema would spend seconds."""
    blocked = GRAMMAR not in sys.modules
    if blocked:
        sys.modules[GRAMMAR] = None  # type: ignore[assignment]
    try:
        return import_module(name)
    finally:
        if blocked:
            sys.modules.pop(GRAMMAR, None)


def import_inside(name: str) -> Any:
    """One of the modules that are written to run inside the user's program, to use it here."""
    before = sys.path[:]
    sys.path[:0] = [str(INSIDE), str(RUNNERS)]
    try:
        return import_module(f"autoresearch_{name}")
    finally:
        sys.path[:] = before
