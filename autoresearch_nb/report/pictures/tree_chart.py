"""Which experiment grew from which."""

from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ...ledger.records import Experiment, MoveKind
from ...ledger.segment import SegmentHistory
from ...loop.parents import nodes_of
from .figures import BLUE, GREEN, GREY, ORANGE, as_png, drawing

Points = dict[int, tuple[int, float]]  # by experiment; the base is 0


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
    nodes = nodes_of(now, 1)
    points: Points = {0: (min(node.number for node in nodes) - 1, 0.0)}
    points |= {n.number: (n.number, n.level) for n in nodes if n.level is not None}
    held = {
        each.number for e in _loops_line(now) for each in (e, *now.stones_of(e))
    } & points.keys()
    with drawing(*((4.3, 4.4) if narrow else (9.4, 4.2)), 170 if narrow else 150) as axes:
        _draw_edges(axes, now, points, held)
        _draw_nodes(axes, points, held)
        levels = [level for _, level in points.values()]
        top = max(*levels, 1)
        # A large loss would flatten all the rest.
        bottom = max(min(levels), min(-top / 2, 0, *(points[number][1] for number in held)))
        axes.set_ylim(bottom - 0.08 * (top - bottom), top + 0.1 * (top - bottom))
        axes.set(xlabel="experiment", ylabel="gain over the base in the loop, %")
        axes.xaxis.set_major_locator(MaxNLocator(6 if narrow else 12, integer=True))
        used = {e.lineage.move for e in now.experiments}
        handles = axes.get_legend_handles_labels()[0] + [
            Line2D([], [], color=edge.colour, linestyle=edge.style, label=edge.label)
            for kind, edge in EDGES.items()
            if kind in used
        ]
        columns = 2 if narrow else 6
        axes.figure.legend(handles=handles, loc="outside upper left", ncols=columns, fontsize=8)
        return as_png(axes, 128)


def _loops_line(now: SegmentHistory) -> list[Experiment]:
    kept = sorted(now.kept, key=lambda e: e.time)
    return kept[max((index for index, e in enumerate(kept) if e.lineage.against), default=0) :]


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
    for number in held if len(held) <= MOST_NUMBERED else ():
        axes.annotate(
            str(number), points[number], (-3, 5), textcoords="offset points", ha="right", size=8
        )
