"""The curves of running candidates, beside the tip's."""

from collections.abc import Mapping, Sequence

from matplotlib.ticker import PercentFormatter

from ...bench.run.supervisor.progress import Point
from ...common.text import one_line
from .figures import BLUE, GREEN, GREY, ORANGE, RED, as_png, drawing


def curves_chart(
    tip: Sequence[Point], running: Mapping[str, Sequence[Point]], metric: str
) -> bytes:
    with drawing(6.4, 2.4, 110, (0.8, 0.45, 0.2, 0.3)) as axes:
        axes.set_prop_cycle(color=[BLUE, ORANGE, GREEN, RED])
        if tip:
            axes.plot(*zip(*tip, strict=True), "--", color=GREY, label="the tip")
        for name, curve in running.items():
            axes.plot(*zip(*curve, strict=True), marker="o", markersize=3, label=name)
        axes.set(xlim=(0, 1.01), xlabel="share of the run", ylabel=one_line(metric, 24))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(ncols=5, loc="lower left", bbox_to_anchor=(0, 0.97))
        return as_png(axes)
