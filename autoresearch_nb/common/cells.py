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
TRACES = ("execution", "papermill", "ExecuteTime", "executionInfo", "outputId")  # left by a run
CELL_START = re.compile(r"(?m)^(?=[ \t]*# %%(?: |$))")
# A line of a cell that looks like the start of another gets a backslash, as in `# \%% step`.
MARKER = r"\\*(?:%%+(?:\s|$)|In\[[0-9 ]*\]|<codecell>)"
MARKER_LIKE = re.compile(rf"^([\s#]*)({MARKER})")
ESCAPED_MARKER = re.compile(rf"^([\s#]*)\\({MARKER})")
MOVED_AND_EDITED = 0.6  # a cell that shares more of its words with an old one may be that one
PYTHON = {"name": "python3", "display_name": "Python 3", "language": "python"}


def is_notebook(name: str) -> bool:
    return name.endswith(".ipynb")


def parse(content: bytes) -> Notebook | None:
    """Read a notebook's JSON. None unless it is a sound notebook of format 4.

    It does without nbformat, which gives cells random ids.
    """
    try:
        notebook: Notebook = json.loads(content)
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
            tags = cell.setdefault("metadata", {}).get("tags", [])
            "".join(tags)  # raises TypeError unless they are all text
        sound = all(cell["cell_type"] in KINDS for cell in notebook["cells"])
        return notebook if sound and notebook["nbformat"] == 4 else None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


@lru_cache(maxsize=16)
def as_text(content: bytes) -> bytes:
    """A notebook's cells as text. Content that is no notebook is returned as it is."""
    if not (notebook := parse(content)):
        return content
    return "\n".join(map(_text_of, notebook["cells"])).encode(errors="replace")


def from_text(text: bytes, like: bytes, written: bytes = b"") -> bytes:
    """Turn the text of cells back into a notebook.

    All but the cells' sources and tags comes from the notebook `like`. Its outputs are dropped if
    any cell differs. `written` is the notebook that the text was made from, if any.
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
        if same:
            new.append(same)
        else:
            new += _read(part)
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
    """The notebook with the outputs of its executed copy. None if their cells differ."""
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
    """One cell as text. Cells are rendered apart, so that nothing in one reaches into another."""
    lines = source.replace("\r\n", "\n").splitlines(keepends=True)
    escaped = "".join(MARKER_LIKE.sub(r"\1\\\2", line) for line in lines)
    cell = _blank(kind) | {
        "source": escaped,
        "id": "0",
        "metadata": {"tags": [*tags]} if tags else {},
    }
    # Jupytext would write a first cell that holds front matter as a header, with no marker.
    first = _blank("code") | {"source": "pass", "id": "first"}
    bare = _empty() | {
        "cells": [first, cell],
        "metadata": {"jupytext": {"notebook_metadata_filter": "-all"}},
    }
    node = import_for_notebooks("nbformat").from_dict(bare)
    both = str(import_for_notebooks("jupytext").writes(node, FORMAT))
    return both.removeprefix("# %%\npass").lstrip("\n")


def _read(text: str) -> list[Cell]:
    cells = list(import_for_notebooks("jupytext").reads(text, FORMAT).cells)
    for cell in cells:
        lines = cell["source"].splitlines(keepends=True)
        cell["source"] = "".join(ESCAPED_MARKER.sub(r"\1\2", line) for line in lines)
    return cells


def _earlier_forms(old: list[Cell], new: list[Cell]) -> dict[int, Cell]:
    """For each new cell, by position, the old one that it is: unchanged, moved or edited."""
    steps = SequenceMatcher(None, [*map(_text_of, old)], [*map(_text_of, new)], False).get_opcodes()
    # Here `n` is the position of a new cell, and `o` that of an old one.
    found: dict[int, int] = {}
    in_its_place: set[tuple[int, int]] = set()
    for how, old_start, old_end, new_start, new_end in steps:
        news, olds = range(new_start, new_end), range(old_start, old_end)
        if how == "equal":
            found.update(zip(news, olds, strict=True))
        else:
            in_its_place.update(product(news, olds))
    unmatched_new = set(range(len(new))) - found.keys()
    unmatched_old = set(range(len(old))) - set(found.values())
    candidates = []
    for n, o in product(unmatched_new, unmatched_old):
        if new[n]["cell_type"] == old[o]["cell_type"]:
            same = _text_of(new[n]) == _text_of(old[o])
            alike = likeness(new[n]["source"], old[o]["source"])
            shows_its_picture = bool(_pictures(new[n], old[o]))
            if same or shows_its_picture or alike > MOVED_AND_EDITED or (n, o) in in_its_place:
                rank = (not same, not shows_its_picture, -alike)  # the best match sorts first
                candidates.append((rank, n, o))
    for _, n, o in sorted(candidates):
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
    """A cell with its own source and tags, and all else from its earlier form."""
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


def code_cell(source: str) -> Cell:
    return _blank("code") | {"source": source, "id": digest(source)[:12]}


def _blank(kind: str) -> Cell:
    unrun: Cell = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, **unrun}


def _empty() -> Notebook:
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": PYTHON}, "cells": []}


def _cleared(notebook: Notebook) -> Notebook:
    """Remove the outputs and other traces of a run, in place, and return the notebook."""
    for cell in notebook["cells"]:
        cell |= _blank(cell["cell_type"]) | {
            "metadata": {key: value for key, value in cell["metadata"].items() if key not in TRACES}
        }
    for key in ("papermill", "widgets"):
        notebook.setdefault("metadata", {}).pop(key, None)
    return notebook


def _written(notebook: Notebook) -> bytes:
    """A notebook's JSON, laid out as Jupyter saves it."""
    cells = [cell | {"source": cell["source"].splitlines(True)} for cell in notebook["cells"]]
    text = json.dumps(notebook | {"cells": cells}, indent=1, sort_keys=True, ensure_ascii=False)
    return f"{text}\n".encode(errors="replace")
