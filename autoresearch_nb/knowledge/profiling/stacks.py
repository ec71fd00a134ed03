"""From sampled stacks to hot functions, their callers and hot lines."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from ...common.text import one_line
from ...ledger.records import HotLine, Hotspot

SHOWN = 12
LIBRARIES = {"site-packages", "node_modules"}


class Frame(NamedTuple):
    function: str
    file: str
    start: int = 0  # the function's line
    line: int = 0

    def place(self, root: Path) -> str:
        """Its file's name in the project, or nothing if it is not the project's own."""
        path = root / self.file
        own = self.file and self.file[0] != "<" and path.is_relative_to(root)
        is_library = LIBRARIES & {*path.parts} or ".." in path.parts
        return str(path.relative_to(root)) if own and not is_library else ""


Stack = tuple[float, list[Frame]]  # a weight, and frames from the innermost out


def hotspots(stacks: list[Stack], root: Path) -> list[Hotspot]:
    """By time in the function itself. A library's caller is the nearest of the project's own."""
    own, callers = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for weight, frames in stacks:
        if frames:
            inner, *outer = frames
            place = inner.place(root) or Path(inner.file).name
            place += f":{inner.start}" * bool(inner.start)
            name = f"{inner.function} ({place})" if place else inner.function
            own[name] += round(weight * 1e6)
            others = (f.function for f in outer if f.place(root) and f[:2] != inner[:2])
            if caller := next(others, None):
                callers[name][one_line(caller, 40)] += round(weight * 1e6)
    return [
        Hotspot(
            name=one_line(name, 100),
            share_pct=round(100 * weight / own.total(), 1),
            callers=[caller for caller, _ in callers[name].most_common(2)],
        )
        for name, weight in (+own).most_common(SHOWN)
    ]


def hot_lines(stacks: list[Stack], root: Path) -> list[HotLine]:
    weights, found = Counter[tuple[str, int]](), list[HotLine]()
    for weight, frames in stacks:
        own = next((frame for frame in frames if frame.place(root)), None)
        weights[(own.place(root), own.line) if own else ("", 0)] += round(weight * 1e6)
    for (file, line), weight in (+weights).most_common():
        if line and len(found) < SHOWN and (root / file).is_file():
            code = "".join((root / file).read_text(errors="replace").split("\n")[line - 1 : line])
            share = round(100 * weight / weights.total(), 1)
            found.append(HotLine(file=file, line=line, code=one_line(code, 110), share_pct=share))
    return found
