"""The Pareto front of the first two objectives."""

from ...common.text import one_line
from ...ledger.segment import SegmentHistory
from ..front import Position, front_of, objectives_of, positions
from .figures import BLUE, GREEN, GREY, INK, as_png, drawing

MOST_LABELS = 15


def front_chart(now: SegmentHistory) -> bytes | None:
    """None until there are several objectives, and an experiment to set beside the base."""
    everything = positions(now)
    if len(everything) < 2:
        return None
    front, (first, second, *others) = front_of(now), objectives_of(now).items()
    beaten = [position for position in everything if position not in front]
    tips = [position for position in everything if position.is_tip]
    with drawing(8.5, 3.8, 110) as axes:

        def draw(points: list[Position], style: str, **look: object) -> None:
            if points:
                xs, ys = ([point.values[place] for point in points] for place in (1, 0))
                axes.plot(xs, ys, style, **look)  # type: ignore[arg-type]

        draw(beaten, "o", color=GREY, markersize=4, label="others")
        draw(front, "o" if others else "o-", color=BLUE, linewidth=1, label="the front")
        draw(tips, "o", color=GREEN, markersize=13, fillstyle="none", label="the tip")
        for point in {
            point.number: point for point in (everything[0], *front[:MOST_LABELS])
        }.values():
            label, place = str(point.number or "base"), (point.values[1], point.values[0])
            axes.annotate(label, place, (9, -13), textcoords="offset points", color=INK)
        for name_axis, (name, way) in ((axes.set_ylabel, first), (axes.set_xlabel, second)):
            name_axis(f"{one_line(name, 30)} ({way} is better)")
        axes.margins(0.1)
        axes.legend(ncols=3, loc="lower left", bbox_to_anchor=(0, 0.99))
        return as_png(axes)
