"""From sampled stacks to hot functions, their callers and hot lines."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from ...common.text import one_line
from ...ledger.records import HotFunction, HotLine, Hotspot

SHOWN = 12
LIBRARIES = {"site-packages", "node_modules"}


class Frame(NamedTuple):
    function: str
    file: str
    start: int = 0  # the line on which the function is defined
    line: int = 0

    def place(self, root: Path) -> str:
        """Its file's name in the project, or nothing if it is not the project's own."""
        path = root / self.file
        own = self.file and self.file[0] != "<" and path.is_relative_to(root)
        is_library = LIBRARIES & {*path.parts} or ".." in path.parts
        return str(path.relative_to(root)) if own and not is_library else ""


class Stack(NamedTuple):
    weight: float
    frames: list[Frame]  # from the innermost out


def hotspots(stacks: list[Stack], root: Path) -> list[Hotspot]:
    """Rank functions by the time spent in their own code, each with its usual callers.

    The caller is the nearest other function on the stack that belongs to the project.
    """
    own, callers = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for weight, frames in stacks:
        if frames:
            inner, *outer = frames
            place = inner.place(root) or Path(inner.file).name
            if inner.start:
                place += f":{inner.start}"
            name = f"{inner.function} ({place})" if place else inner.function
            own[name] += round(weight * 1e6)
            itself = (inner.function, inner.file)
            others = (f.function for f in outer if f.place(root) and (f.function, f.file) != itself)
            if caller := next(others, None):
                callers[name][one_line(caller, 40)] += round(weight * 1e6)
    return [
        Hotspot(
            name=one_line(name, 100),
            share_pct=round(100 * weight / own.total(), 1),
            callers=[caller for caller, _ in callers[name].most_common(2)],
        )
        for name, weight in (+own).most_common(SHOWN)  # `+` drops the counts of zero
    ]


def hot_lines(stacks: list[Stack], root: Path) -> list[HotLine]:
    """Rank the project's lines by their time, which includes the library code that they call."""
    weights, found = Counter[tuple[str, int]](), list[HotLine]()
    for weight, frames in stacks:
        own = next((frame for frame in frames if frame.place(root)), None)
        weights[(own.place(root), own.line) if own else ("", 0)] += round(weight * 1e6)
    for (file, line), weight in (+weights).most_common():
        if line and len(found) < SHOWN and (root / file).is_file():
            source = (root / file).read_text(errors="replace").split("\n")
            code = source[line - 1] if 0 < line <= len(source) else ""
            share = round(100 * weight / weights.total(), 1)
            found.append(HotLine(file=file, line=line, code=one_line(code, 110), share_pct=share))
    return found


def hot_functions(stacks: list[Stack], root: Path, editable: set[str]) -> list[HotFunction]:
    """Rank the functions in scope. Each has the time of what it calls outside the scope."""
    weights, total = defaultdict[tuple[str, str], float](float), sum(s.weight for s in stacks)
    for weight, frames in stacks:
        own = [frame for frame in frames if frame.place(root) in editable]
        # A comprehension or a lambda is part of the function around it.
        if named := [f for f in own if not f.function.startswith(("<", "("))] or own:
            weights[named[0].place(root), one_line(named[0].function, 60)] += weight
    return [
        HotFunction(file=file, name=name, share_pct=round(100 * weight / total, 2))
        for (file, name), weight in sorted(weights.items(), key=lambda item: -item[1])
    ]


def busiest_outside(stacks: list[Stack], root: Path, editable: set[str]) -> str:
    """Where most of the time goes with no code in scope on the stack."""
    weights = defaultdict[str, float](float)
    for weight, frames in stacks:
        places = [frame.place(root) for frame in frames]
        if frames and editable.isdisjoint(places):
            is_import = any("importlib._bootstrap" in frame.file for frame in frames)
            own = next(filter(None, places), Path(frames[0].file).name)
            weights["imports" if is_import else own] += weight
    return one_line(max(weights, key=weights.__getitem__, default=""), 100)
