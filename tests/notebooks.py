"""Notebooks for tests."""

import base64
import json
import random


def notebook(*sources, outputs=False, indent=1):
    """The first cell has the parameters."""
    cells = []
    for index, source in enumerate(sources):
        cell = {"id": f"c{index}", "metadata": {"tags": ["parameters"]} if not index else {}}
        cell |= {"cell_type": "code", "source": source.splitlines(True)}
        cell |= {"outputs": [], "execution_count": None}
        if outputs:
            picture = base64.b64encode(random.Random(index).randbytes(20_000)).decode()
            cell["outputs"] = [
                {"output_type": "stream", "name": "stdout", "text": ["loss: 0.001 stale\n"]},
                {"output_type": "display_data", "metadata": {}, "data": {"image/png": picture}},
            ]
            cell["execution_count"] = index + 1
            cell["metadata"]["execution"] = {"iopub.status.busy": "2024-01-01T00:00:00Z"}
        cells.append(cell)
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    whole = {"nbformat": 4, "nbformat_minor": 5, "metadata": kernel, "cells": cells}
    return json.dumps(whole, indent=indent)


def sources(content):
    return ["".join(cell["source"]) for cell in json.loads(content)["cells"]]
