"""A notebook as the text of its cells, in jupytext's percent format, and back."""

import json
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from typing import Any

from .files import digest
from .imports import import_for_notebooks

Notebook = dict[str, Any]
Cell = dict[str, Any]
FORMAT = "py:percent"
KINDS = ("code", "markdown", "raw")
TRACES = ("execution", "papermill", "ExecuteTime", "executionInfo", "outputId")  # of a run
PYTHON = {"name": "python3", "display_name": "Python 3", "language": "python"}


def is_notebook(name: str) -> bool:
    return name.endswith(".ipynb")


def parse(content: bytes) -> Notebook | None:
    """Not by nbformat, which gives cells random ids. None unless it is of format 4."""
    try:
        notebook: Notebook = json.loads(content)
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
            "".join(cell.setdefault("metadata", {}).get("tags", []))
        sound = all(cell["cell_type"] in KINDS for cell in notebook["cells"])
        return notebook if sound and notebook["nbformat"] == 4 else None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


@lru_cache(maxsize=16)
def as_text(content: bytes) -> bytes:
    """What is no notebook stays as it is."""
    if not (notebook := parse(content)):
        return content
    cells = [
        _blank(cell["cell_type"])
        | {"source": cell["source"].replace("\r\n", "\n"), "id": str(index)}
        | {"metadata": _tags(cell) | {"lines_to_next_cell": 1}}
        for index, cell in enumerate(notebook["cells"])
    ]
    bare = _empty() | {
        "cells": cells,
        "metadata": {"jupytext": {"notebook_metadata_filter": "-all"}},
    }
    node = import_for_notebooks("nbformat").from_dict(bare)
    return str(import_for_notebooks("jupytext").writes(node, FORMAT)).encode(errors="replace")


def from_text(text: bytes, like: bytes) -> bytes:
    """`like` lends all but the cells' sources and tags. If those differ, its outputs go."""
    if like and text == as_text(like):
        return like
    if text.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") or (like and not parse(like)):
        return text
    notebook, new = parse(like) or _empty(), _read(text)
    old = notebook["cells"]
    as_read = _read(as_text(like)) if like else []
    before, after = (
        list(map(_key, c)) for c in (as_read if len(as_read) == len(old) else old, new)
    )
    cells = []
    for how, start, end, first, last in SequenceMatcher(None, before, after, False).get_opcodes():
        earlier = iter(old[start:end])
        for cell in new[first:last]:
            cells.append(_carried(cell, next(earlier, None), same=how == "equal"))
    if notebook.get("nbformat_minor", 0) >= 5:
        for index, cell in enumerate(cells):
            cell.setdefault("id", digest(f"{index}{text!r}")[:12])
    return _written(_cleared(notebook | {"cells": cells}))


def parameters_of(notebook: Notebook) -> str | None:
    """The source of the cell after which papermill puts its parameters."""
    tagged = (c for c in notebook["cells"] if "parameters" in c["metadata"].get("tags", []))
    return next((cell["source"] for cell in tagged), None)


def has_outputs(content: bytes) -> bool:
    notebook = parse(content)
    return bool(notebook and any(cell.get("outputs") for cell in notebook["cells"]))


def without_outputs(content: bytes) -> bytes:
    notebook = parse(content)
    return _written(_cleared(notebook)) if notebook and has_outputs(content) else content


def with_outputs(content: bytes, executed: bytes) -> bytes | None:
    """Nothing else is taken from the executed copy. None if that has other cells."""
    notebook, ran = parse(content), parse(executed)
    if not (notebook and ran and [*map(_key, notebook["cells"])] == [*map(_key, ran["cells"])]):
        return None
    for cell, twin in zip(_cleared(notebook)["cells"], ran["cells"], strict=True):
        cell |= {key: twin[key] for key in ("outputs", "execution_count") if key in twin}
    return _written(notebook)


def read_source(path: Path) -> bytes:
    content = path.read_bytes()
    return as_text(content) if is_notebook(path.name) else content


def write_source(path: Path, source: bytes) -> None:
    if is_notebook(path.name):
        source = from_text(source, path.read_bytes() if path.exists() else b"")
    path.write_bytes(source)


def _read(text: bytes) -> list[Cell]:
    return list(import_for_notebooks("jupytext").reads(text.decode(errors="replace"), FORMAT).cells)


def _key(cell: Cell) -> tuple[str, str]:
    return cell["cell_type"], cell["source"]


def _tags(cell: Cell) -> dict[str, list[str]]:
    return {"tags": list(tags)} if (tags := cell["metadata"].get("tags")) else {}


def _carried(cell: Cell, earlier: Cell | None, same: bool) -> Cell:
    if not earlier or earlier["cell_type"] != cell["cell_type"]:
        earlier = _blank(cell["cell_type"])
    metadata = {k: v for k, v in earlier["metadata"].items() if k != "tags" or not v}
    return earlier | {
        "source": earlier["source"] if same else cell["source"],
        "metadata": metadata | _tags(cell),
    }


def _blank(kind: str) -> Cell:
    unrun: Cell = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, **unrun}


def _empty() -> Notebook:
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": PYTHON}, "cells": []}


def _cleared(notebook: Notebook) -> Notebook:
    for cell in notebook["cells"]:
        cell |= _blank(cell["cell_type"]) | {
            "metadata": {key: value for key, value in cell["metadata"].items() if key not in TRACES}
        }
    for key in ("papermill", "widgets"):
        notebook.setdefault("metadata", {}).pop(key, None)
    return notebook


def _written(notebook: Notebook) -> bytes:
    """As Jupyter saves it."""
    cells = [cell | {"source": cell["source"].splitlines(True)} for cell in notebook["cells"]]
    text = json.dumps(notebook | {"cells": cells}, indent=1, sort_keys=True, ensure_ascii=False)
    return f"{text}\n".encode(errors="replace")
