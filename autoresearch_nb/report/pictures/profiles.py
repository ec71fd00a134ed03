"""Profiles as bars."""

from collections.abc import Mapping

from ...common.text import one_line
from .figures import BLUE, GREY, as_png, drawing, legible


def hotspot_chart(shares: Mapping[str, float]) -> bytes:
    with drawing(7, 0.6 + 0.22 * len(shares), 120) as axes:
        axes.barh(range(len(shares)), [*shares.values()], color=BLUE)
        axes.set_yticks(range(len(shares)), [legible(one_line(name, 52)) for name in shares])
        axes.invert_yaxis()
        axes.set_xlabel("share of the time, %")
        return as_png(axes, 48)


def before_and_after_chart(bars: Mapping[str, tuple[float, float]]) -> bytes:
    with drawing(8, 0.9 + 0.32 * len(bars), 150) as axes:
        before, after = zip(*bars.values(), strict=True)
        rows = range(len(bars))
        axes.barh([row - 0.2 for row in rows], before, 0.4, color=GREY, label="base")
        axes.barh([row + 0.2 for row in rows], after, 0.4, color=BLUE, label="final tree")
        axes.set_yticks(rows, [legible(one_line(name, 56)) for name in bars])
        axes.invert_yaxis()
        axes.set_xlabel("% of the base's whole time")
        axes.figure.legend(loc="outside upper right", ncols=2)
        return as_png(axes, 48)
