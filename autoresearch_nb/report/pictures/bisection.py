"""A metric along a line of commits."""

from collections.abc import Mapping, Sequence

from matplotlib.ticker import MaxNLocator

from ...common.text import one_line
from .figures import BLUE, GREY, RED, as_png, drawing


def levels_chart(
    levels: Mapping[int, float], culprits: Mapping[int, str], skipped: Sequence[int], metric: str
) -> bytes:
    """All are by a commit's place in the line."""
    with drawing(9.4, 3.6, 150) as axes:
        axes.axhline(0, color=GREY, linewidth=0.8, linestyle=":")
        places = sorted(levels)
        axes.plot(places, [levels[place] for place in places], "o-", color=BLUE, label="measured")
        for index, (place, name) in enumerate(culprits.items()):
            label = "_" if index else "made it worse"  # Matplotlib leaves `_` out of the legend.
            axes.plot(place, levels.get(place, 0), "s", color=RED, markersize=9, label=label)
            axes.annotate(name, (place, levels.get(place, 0)), (8, 6), textcoords="offset points")
        for index, place in enumerate(skipped):
            axes.axvline(
                place, color="#d8dde2", linewidth=6, zorder=0, label="_" if index else "skipped"
            )
        axes.set(xlabel="commits after the good one", ylabel=f"gain in {one_line(metric, 30)}, %")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.margins(0.06, 0.15)
        axes.figure.legend(loc="outside upper left", ncols=3)
        return as_png(axes, 64)
