"""Which experiment grew from which."""

from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ...ledger.records import Experiment, MoveKind
from ...ledger.segment import SegmentHistory
from ...loop.parents import nodes_of
from .figures import BLUE, GREEN, GREY, ORANGE, as_png, drawing

Points = dict[int, tuple[int, float]]  # (x, gain) by experiment number; the base is 0


class Edge(NamedTuple):
    label: str
    colour: str
    style: Literal["-", ":", "--"]


EDGES: dict[MoveKind, Edge] = {
    "tip": Edge("from the tip", GREY, "-"),
    "stone": Edge("on a stepping stone", BLUE, "-"),
    "combination": Edge("near misses together", ORANGE, ":"),
    "fresh": Edge("fresh start", "#CC79A7", "--"),
}
MOST_NUMBERED = 80


def has_branches(now: SegmentHistory) -> bool:
    return any(e.lineage.move != "tip" for e in now.experiments)


def tree_chart(now: SegmentHistory, narrow: bool = False) -> bytes:
    nodes = nodes_of(now, 1)  # with a threshold of 1%, a level is a gain in percent
    points: Points = {0: (min(node.number for node in nodes) - 1, 0.0)}
    points |= {n.number: (n.number, n.level) for n in nodes if n.level is not None}
    in_tip = {each.number for e in _loops_line(now) for each in (e, *now.stones_of(e))}
    held = in_tip & points.keys()
    width, height, dpi = (4.3, 4.4, 170) if narrow else (9.4, 4.2, 150)
    with drawing(width, height, dpi) as axes:
        _draw_edges(axes, now, points, held)
        _draw_nodes(axes, points, held)
        levels = [level for _, level in points.values()]
        top = max(*levels, 1)
        # A large loss would flatten all the rest, so it is cut off unless the tip holds it.
        held_levels = [level for number, (_, level) in points.items() if number in held]
        bottom = max(min(levels), min(-top / 2, 0, *held_levels))
        axes.set_ylim(bottom - 0.08 * (top - bottom), top + 0.1 * (top - bottom))
        axes.set(xlabel="experiment", ylabel="gain over the base in the loop, %")
        axes.xaxis.set_major_locator(MaxNLocator(6 if narrow else 12, integer=True))
        used = {e.lineage.move for e in now.experiments}
        handles, _ = axes.get_legend_handles_labels()
        handles += [
            Line2D([], [], color=edge.colour, linestyle=edge.style, label=edge.label)
            for kind, edge in EDGES.items()
            if kind in used
        ]
        columns = 2 if narrow else 6
        axes.figure.legend(handles=handles, loc="outside upper left", ncols=columns, fontsize=8)
        return as_png(axes, 128)


def _loops_line(now: SegmentHistory) -> list[Experiment]:
    """The experiments that the loop kept, from the last fresh start on. Rulings are ignored."""
    kept = sorted(now.kept, key=lambda e: e.time)
    start = max((index for index, e in enumerate(kept) if e.lineage.against), default=0)
    return kept[start:]


def _draw_edges(axes: Axes, now: SegmentHistory, points: Points, held: set[int]) -> None:
    tips = {e.commit: e.number for e in now.kept}
    for e in (e for e in now.experiments if e.number in points):
        edge = EDGES[e.lineage.move]
        width, alpha = (2, 1) if e.number in held else (0.7, 0.5)
        for parent in points.keys() & (e.lineage.builds_on or [tips.get(e.parent, 0)]):
            xs, ys = zip(points[parent], points[e.number], strict=True)
            axes.plot(xs, ys, edge.style, color=edge.colour, linewidth=width, alpha=alpha)


def _draw_nodes(axes: Axes, points: Points, held: set[int]) -> None:
    groups = [
        ("in the loop's tip", held | {0}, GREEN, 30),
        ("not in it", {*points} - held - {0}, GREY, 12),
    ]
    for label, numbers, colour, size in groups:
        if numbers:
            xs, ys = zip(*(points[number] for number in numbers), strict=True)
            axes.scatter(xs, ys, size, colour, label=label, zorder=3)
    if len(held) > MOST_NUMBERED:
        return
    for number in held:
        axes.annotate(
            str(number), points[number], (-3, 5), textcoords="offset points", ha="right", size=8
        )
