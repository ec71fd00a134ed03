"""Raising a flag where a change adds more of a cost than it removes."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import get_args

from ...common.cells import is_notebook
from ...core.change import Flag
from ..diff import File, code_lines
from . import patterns, python
from .burden import Burden

DEFINITION = re.compile(r"\b(?:def|function|func|fn)\s+(\w+)")
SPEEDY = re.compile(r"(?i:(?:^|_)(?:fast|faster|quick|optimi[sz]ed|v2|alt)(?=_|$))|Fast$")
LONG_LINE = 25  # characters; shorter lines repeat by chance
BLOCK = 3  # lines


def cost_flags(files: Sequence[File]) -> dict[Flag, str]:
    """Each flag that the change raises, with the line that raises it."""
    before = [cost for file in files for cost in _costs(file.name, file.before)]
    after = [(file, cost) for file in files for cost in _costs(file.name, file.after)]
    signs: dict[Flag, str] = {}
    for flag in get_args(Flag):
        old = Counter(cost.name for cost in before if cost.flag == flag)
        now = [(file, cost) for file, cost in after if cost.flag == flag]
        new = Counter(cost.name for _, cost in now) - old
        added = [(file, cost) for file, cost in now if cost.name in new and cost.raises_flag]
        if added and len(now) > old.total():
            # Of several with one name, prefer one on a line that the change wrote.
            file, cost = max(added, key=lambda found: _line(*found) in found[0].added)
            signs[flag] = file.quote(_line(file, cost))
    if "duplicate" not in signs and (repeated := _repeated_block(files)):
        signs["duplicate"] = repeated
    return signs


def _costs(name: str, source: str) -> list[Burden]:
    is_python = name.endswith(".py") or is_notebook(name)
    by_syntax = python.costs(source) if is_python else None
    found = patterns.costs(source) if by_syntax is None else by_syntax
    return [*found, *_second_ways(source)]


def _line(file: File, cost: Burden) -> str:
    return file.after.split("\n")[cost.line - 1].strip()


def _second_ways(source: str) -> list[Burden]:
    """Functions such as `parse_fast` that stand beside a `parse`."""
    lines = enumerate(source.split("\n"), 1)
    defined = {name: number for number, line in lines for name in DEFINITION.findall(line)}
    plain = {name.strip("_") for name in defined}
    return [
        Burden("duplicate", number, name)
        for name, number in defined.items()
        if SPEEDY.search(name) and SPEEDY.sub("", name).strip("_") in plain
    ]


def _repeated_block(files: Sequence[File]) -> str:
    """The first line of a block of long lines that the change writes twice, if there is one."""
    before = Counter(block for file in files for block in _blocks(file.before))
    written = Counter[tuple[str, ...]]()
    for file in files:
        for block in _blocks(file.after):
            written[block] += 1
            if written[block] - before[block] > 1:
                return file.quote(block[0])
    return ""


def _blocks(source: str) -> list[tuple[str, ...]]:
    long = [line for line in code_lines(source) if len(line) > LONG_LINE]
    return [tuple(long[start : start + BLOCK]) for start in range(len(long) - BLOCK + 1)]
