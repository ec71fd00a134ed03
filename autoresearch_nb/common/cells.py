"""A notebook as the text of its cells, in jupytext's percent format, and back."""

import json
import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from .files import digest
from .imports import import_for_notebooks
from .text import likeness

Notebook = dict[str, Any]
Cell = dict[str, Any]
FORMAT = "py:percent"
KINDS = ("code", "markdown", "raw")
TRACES = ("execution", "papermill", "ExecuteTime", "executionInfo", "outputId")  # of a run
CELL_START = re.compile(r"(?m)^(?=[ \t]*# %%(?: |$))")
# A line of a cell that looks like the start of another gets a backslash, as in `# \%% step`.
MARKER = r"\\*(?:%%+(?:\s|$)|In\[[0-9 ]*\]|<codecell>)"
MARKER_LIKE, ESCAPED_MARKER = (
    re.compile(rf"^([\s#]*)({MARKER})"),
    re.compile(rf"^([\s#]*)\\({MARKER})"),
)
MOVED_AND_EDITED = 0.6  # the share of its words that such a cell has kept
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
    return "\n".join(map(_text_of, notebook["cells"])).encode(errors="replace")


def from_text(text: bytes, like: bytes, written: bytes = b"") -> bytes:
    """`like` lends all but the cells' sources and tags. If those differ, its outputs go.

    `written` is the notebook that the text was made of, if there is one.
    """
    if like and text == as_text(like):
        return like
    if text.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") or (like and not parse(like)):
        return text
    notebook = parse(like) or _empty()
    old, donors = notebook["cells"], (parse(written) or _empty())["cells"]
    # Text loses details of a source, so take each from a cell that gives this text, if any does.
    known = {_text_of(cell).rstrip("\n"): cell for cell in (*old, *donors)}
    parts = filter(str.strip, CELL_START.split(text.decode(errors="replace").replace("\r\n", "\n")))
    new: list[Cell] = []
    for part in parts:
        same = known.get(part.rstrip("\n"))
        new += [same] if same else _read(part)
    earlier = _earlier_forms(old, new)
    cells = [_carried(cell, earlier.get(index), old) for index, cell in enumerate(new)]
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


def _text_of(cell: Cell) -> str:
    return _rendered(cell["cell_type"], cell["source"], tuple(cell["metadata"].get("tags", ())))


@lru_cache(maxsize=4096)
def _rendered(kind: str, source: str, tags: tuple[str, ...]) -> str:
    """One cell at a time, so that nothing in it can reach into another."""
    lines = source.replace("\r\n", "\n").splitlines(keepends=True)
    escaped = "".join(MARKER_LIKE.sub(r"\1\\\2", line) for line in lines)
    cell = _blank(kind) | {
        "source": escaped,
        "id": "0",
        "metadata": {"tags": [*tags]} if tags else {},
    }
    bare = _empty() | {
        "cells": [cell],
        "metadata": {"jupytext": {"notebook_metadata_filter": "-all"}},
    }
    node = import_for_notebooks("nbformat").from_dict(bare)
    return str(import_for_notebooks("jupytext").writes(node, FORMAT))


def _read(text: str) -> list[Cell]:
    cells = list(import_for_notebooks("jupytext").reads(text, FORMAT).cells)
    for cell in cells:
        lines = cell["source"].splitlines(keepends=True)
        cell["source"] = "".join(ESCAPED_MARKER.sub(r"\1\2", line) for line in lines)
    return cells


def _earlier_forms(old: list[Cell], new: list[Cell]) -> dict[int, Cell]:
    """For each new cell, by position, the old one that it is: unchanged, moved or edited."""
    steps = SequenceMatcher(None, [*map(_text_of, old)], [*map(_text_of, new)], False).get_opcodes()
    found, candidates = dict[int, int](), []
    for how, start, end, first, last in steps:
        if how == "equal":
            found |= dict(zip(range(first, last), range(start, end), strict=True))
    in_its_place = {
        (n, o)
        for _, a, b, c, d in steps
        for n in range(c, d)
        if n not in found
        for o in range(a, b)
    }
    for n, o in product(
        set(range(len(new))) - found.keys(), set(range(len(old))) - set(found.values())
    ):
        if new[n]["cell_type"] == old[o]["cell_type"]:
            same = _text_of(new[n]) == _text_of(old[o])
            alike = likeness(new[n]["source"], old[o]["source"])
            shows_its_picture = bool(_pictures(new[n], old[o]))
            if same or shows_its_picture or alike > MOVED_AND_EDITED or (n, o) in in_its_place:
                candidates.append((not same, not shows_its_picture, -alike, n, o))
    for *_, n, o in sorted(candidates):
        if n not in found and o not in found.values():
            found[n] = o
    return {n: old[o] for n, o in found.items()}


def _pictures(cell: Cell, owner: Cell) -> dict[str, Any]:
    """The attachments of `owner` that this cell shows."""
    attachments = owner.get("attachments", {}) if cell["cell_type"] != "code" else {}
    return {
        name: data
        for name, data in attachments.items()
        if f"attachment:{name}" in unquote(cell["source"])
    }


def _key(cell: Cell) -> tuple[str, str]:
    return cell["cell_type"], cell["source"]


def _tags(cell: Cell) -> dict[str, list[str]]:
    return {"tags": list(tags)} if (tags := cell["metadata"].get("tags")) else {}


def _carried(cell: Cell, earlier: Cell | None, old: list[Cell]) -> Cell:
    """Its source and tags, with all else from its earlier form."""
    if earlier and _text_of(earlier) == _text_of(cell):
        return earlier
    earlier = earlier or _blank(cell["cell_type"])
    metadata = {k: v for k, v in earlier["metadata"].items() if k != "tags" or not v}
    carried = earlier | {"source": cell["source"], "metadata": metadata | _tags(cell)}
    # A cell that was split off finds its picture in another.
    pictures = {k: v for owner in (*old, earlier, cell) for k, v in _pictures(cell, owner).items()}
    if pictures:
        carried["attachments"] = earlier.get("attachments", {}) | pictures
    return carried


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
