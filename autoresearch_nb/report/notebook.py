"""Notebooks built directly, which costs a hundredth of running a kernel."""

import json
from base64 import b64encode
from pathlib import Path
from typing import Any

from ..common.files import write_file

Cell = dict[str, Any]
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def prose(source: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def code(source: str, result: str) -> Cell:
    output = {"output_type": "stream", "name": "stdout", "text": result + "\n"}
    return {
        "cell_type": "code",
        "metadata": {},
        "source": source,
        "execution_count": None,
        "outputs": [output],
    }


def picture(png: bytes, alt: str) -> Cell:
    attachments = {"plot.png": {"image/png": b64encode(png).decode()}}
    return prose(f"![{alt}](attachment:plot.png)") | {"attachments": attachments}


def side_by_side(title: str, pictures: dict[str, bytes]) -> Cell:
    """A cell with pictures in a row, each under its caption, which is its key in `pictures`."""
    files = {f"{index}.png": png for index, png in enumerate(pictures.values())}
    images = [
        f"![{caption}](attachment:{name})" for caption, name in zip(pictures, files, strict=True)
    ]
    rows = [[*pictures], ["---" for _ in pictures], images]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows) if any(pictures) else images[0]
    attachments = {name: {"image/png": b64encode(png).decode()} for name, png in files.items()}
    return prose(f"**{title}**\n\n{table}") | {"attachments": attachments}


def write_notebook(path: Path, cells: list[Cell]) -> None:
    numbered = [cell | {"id": f"cell-{index}"} for index, cell in enumerate(cells)]
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": KERNEL, "cells": numbered}
    write_file(path, json.dumps(notebook, indent=1))
