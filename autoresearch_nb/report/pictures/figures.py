"""What all figures share, and the plots of pairs. Colours are Okabe and Ito's."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from threading import RLock
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from PIL import Image

from ...common.text import one_line
from ...core.stats.runs import Calibration, Comparison

BLUE, GREEN, ORANGE, RED = "#0072B2", "#009E73", "#E69F00", "#D55E00"
GREY, INK = "#8b939c", "#24292f"


STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
}
FONTS = ["DejaVu Sans", "Noto Sans CJK JP", "Hiragino Sans", "IPAGothic", "Arial Unicode MS"]
_lock = RLock()  # matplotlib's settings are global


@contextmanager
def drawing(width: float, height: float, dpi: int, margins: Sequence[float] = ()) -> Iterator[Axes]:
    """Give the axes of a new figure in our style.

    Fixed `margins` (left, bottom, right, top, in inches) save the drawing that a layout takes.
    """
    fonts, _ = _fonts()
    style: Any = STYLE | {"font.family": fonts}
    with _lock, matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as a glyph that the font lacks
        figure = Figure((width, height), dpi=dpi, layout=None if margins else "constrained")
        FigureCanvasAgg(figure)
        if margins:
            left, bottom, right, top = margins
            figure.subplots_adjust(
                left / width, bottom / height, 1 - right / width, 1 - top / height
            )
        yield figure.add_subplot()


@cache
def _fonts() -> tuple[list[str], set[int]]:
    """The names of our fonts that are installed, and the characters that they can draw."""
    installed = {font.name: font.fname for font in font_manager.fontManager.ttflist}
    names = [name for name in FONTS if name in installed]
    return names, {
        code for n in names for code in font_manager.get_font(installed[n]).get_charmap()
    }


def legible(label: str) -> str:
    """Put an ellipsis for characters that no font has, which would be drawn as boxes."""
    _, known = _fonts()
    return re.sub("…+", "…", "".join(c if c.isspace() or ord(c) in known else "…" for c in label))


def as_png(axes: Axes, colours: int = 24) -> bytes:
    for label in axes.figure.findobj(Text):
        label.set_text(legible(label.get_text()))
    canvas, saved = axes.figure.canvas, io.BytesIO()
    assert isinstance(canvas, FigureCanvasAgg)
    pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    image.quantize(colours, Image.Quantize.MAXCOVERAGE).save(saved, "PNG")
    return saved.getvalue()


def pairs_plot(
    found: Comparison, unit: str = "", sides: Sequence[str] = ("base", "candidate")
) -> bytes:
    with drawing(5.6, 2.1, 100, (0.8, 0.42, 0.1, 0.28)) as axes:
        places = range(1, len(found.pairs) + 1)
        base, candidate = zip(*found.pairs, strict=True)
        axes.vlines(places, base, candidate, color="#ccd1d6", linewidth=1)
        axes.plot(places, base, "s", color=GREY, markersize=4, label=sides[0])
        axes.plot(places, candidate, "o", color=BLUE, markersize=4, label=sides[1])
        note = " (side by side, wall times double)" if found.pairing != "serial" else ""
        axes.set(xlabel=f"pair{note}", ylabel=one_line(unit or found.metric, 20))
        axes.set_xlim(0.3, len(found.pairs) + 0.7)
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 0.97))
        return as_png(axes)


def calibration_plot(found: Calibration, metric: str) -> bytes:
    with drawing(6, 1.7, 120) as axes:
        rows = {"serial": found.serial, "duet": found.duet, "turns": found.turns}
        rows = {name: pairs for name, pairs in rows.items() if pairs.seeds}
        for height, (name, pairs) in enumerate(rows.items()):
            base = pairs.base[metric]
            # Frugal effort runs one side only.
            other = pairs.candidate.get(metric) or [found.value] * len(base)
            gaps = [100 * (a - b) / (abs(a) or 1) for a, b in zip(base, other, strict=True)]
            colour = BLUE if name == found.method.pairing else GREY
            axes.plot(gaps, [height] * len(gaps), "o", color=colour, alpha=0.7)
        axes.axvline(0, color=INK, linewidth=0.8)
        axes.set_yticks(range(len(rows)), list(rows))
        axes.set(
            xlabel="difference between two runs of identical code, %", ylim=(-0.6, len(rows) - 0.4)
        )
        return as_png(axes, 48)
