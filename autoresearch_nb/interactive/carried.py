"""What a campaign's runs need from the kernel. It is pickled into the campaign's folder."""

import os
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from .cell import Cell
from .inputs import Inputs

FILE = "carried.pickle"
SUBJECTS = {
    "function": "subject.py",
    "cell": "subject.py",
    "text": "subject.txt",
    "search": "subject.json",
}
Kind = Literal["function", "cell", "text", "search"]


@dataclass
class Carried:
    kind: Kind
    context: dict[str, Any] = field(default_factory=dict)  # the variables that the code names
    name: str = ""  # of the function
    reads: list[str] = field(default_factory=list)  # a cell's inputs
    makes: list[str] = field(default_factory=list)
    inputs: Inputs | None = None
    passes: int = 1  # over the inputs, in one run
    copies: bool = False  # whether a call changes its input
    evaluate: Callable[[Any, int], Any] | None = None

    def callable_of(self, source: str, file: str) -> Callable[..., Any]:
        """The function or the cell, as this source has it."""
        namespace = {"__name__": "__main__", **self.context}
        if self.kind == "cell":
            return Cell(source, namespace, self.reads, {name: name for name in self.makes}, file)
        namespace.pop(self.name, None)
        exec(compile(source, file, "exec"), namespace)
        if not callable(function := namespace.get(self.name)):
            raise SystemExit(f"It must define the function {self.name}.")
        return function  # type: ignore[no-any-return]


def load(campaign: Path) -> Carried:
    """Load it, with the folder and the import path that the kernel had."""
    with (campaign / FILE).open("rb") as file:
        folder, path = pickle.load(file)
        os.chdir(campaign / folder)
        sys.path += [each for each in path if each not in sys.path]
        carried: Carried = pickle.load(file)
    return carried
