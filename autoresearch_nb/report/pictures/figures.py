"""Every figure, as a PNG. Colours are Okabe and Ito's, and each status also has its own shape."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from statistics import median
from threading import RLock
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox
from PIL import Image

from ...common.text import one_line
from ...core.stats.runs import Calibration, Comparison
from ...ledger.records import Experiment, Hotspot
from ...ledger.segment import SegmentHistory

BLUE, GREEN, ORANGE, RED = "#0072B2", "#009E73", "#E69F00", "#D55E00"
GREY, INK = "#8b939c", "#24292f"
MARKS = {
    "keep": ("o", GREEN, 46),
    "tentative": ("D", ORANGE, 30),
    "discard": ("o", GREY, 16),
    "baseline": ("s", BLUE, 26),
}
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
MOST_LABELS = 12
Places = dict[tuple[int, bool], float]  # by experiment, and whether it is measured again
_lock = RLock()  # matplotlib's settings are global


@contextmanager
def drawing(width: float, height: float, dpi: int, margins: Sequence[float] = ()) -> Iterator[Axes]:
    """Fixed margins (left, bottom, right, top, in inches) save a second drawing."""
    style: Any = STYLE | {"font.family": _fonts()[0]}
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
    """Those that are installed, and the characters that they have."""
    installed = {font.name: font.fname for font in font_manager.fontManager.ttflist}
    names = [name for name in FONTS if name in installed]
    return names, {
        code for n in names for code in font_manager.get_font(installed[n]).get_charmap()
    }


def legible(label: str) -> str:
    """A character that no font has would be drawn as a box."""
    known = _fonts()[1]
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


def pairs_plot(found: Comparison, unit: str = "") -> bytes:
    with drawing(5.6, 2.1, 100, (0.8, 0.42, 0.1, 0.28)) as axes:
        places = range(1, len(found.pairs) + 1)
        base, candidate = zip(*found.pairs, strict=True)
        axes.vlines(places, base, candidate, color="#ccd1d6", linewidth=1)
        axes.plot(places, base, "s", color=GREY, markersize=4, label="base")
        axes.plot(places, candidate, "o", color=BLUE, markersize=4, label="candidate")
        note = " (side by side, wall times double)" * (found.pairing != "serial")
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


def hotspot_chart(hotspots: Sequence[Hotspot]) -> bytes:
    with drawing(7, 0.6 + 0.22 * len(hotspots), 120) as axes:
        axes.barh(range(len(hotspots)), [spot.share_pct for spot in hotspots], color=BLUE)
        axes.set_yticks(
            range(len(hotspots)), [legible(one_line(spot.name, 52)) for spot in hotspots]
        )
        axes.invert_yaxis()
        axes.set_xlabel("share of the time, %")
        return as_png(axes, 48)


def progress_chart(stretch: SegmentHistory, narrow: bool = False) -> bytes:
    segment, experiments = stretch.segment, stretch.experiments
    stretch = replace(stretch, experiments=stretch.comparable_trials())
    first = min((e.number for e in experiments), default=1)
    places = _places(stretch.experiments, first)
    with drawing(*((4.3, 4.4) if narrow else (9.4, 4.5)), 170 if narrow else 150) as axes:
        top, bottom = _limits(axes, stretch)
        _tip_line(axes, stretch, places, first)
        _marks(axes, stretch, places, (bottom, top))
        unit = f", {segment.unit}" if segment.unit and segment.unit != segment.metric else ""
        label = f"{one_line(segment.metric + unit, 44)} ({segment.direction} is better)"
        axes.set_ylabel(
            label + "\ncorrected for the machine's drift, by the gains" * stretch.drifts
        )
        axes.set_xlabel("experiment")
        axes.set_xlim(first - 1.3, first + max(len(experiments), 3) * 1.02 - 0.4)
        axes.xaxis.set_major_locator(MaxNLocator(6 if narrow else 12, integer=True))
        axes.set_xticks([x for x in axes.get_xticks() if first - 1 <= x < first + len(experiments)])
        axes.grid(axis="y", color="#eceef0")
        axes.set_axisbelow(True)
        if axes.get_legend_handles_labels()[0]:
            axes.figure.legend(
                loc="outside upper left",
                ncols=3 if narrow else 8,
                fontsize=8,
                columnspacing=1.2,
                handletextpad=0.4,
            )
        _labels(axes, stretch, places, narrow)
        return as_png(axes, 128)


def _places(trials: list[Experiment], first: int) -> Places:
    """In landing order. A second verdict stands after the experiments that came before it."""
    places, whole, part = Places(), first - 1, 0.0
    for e in trials:
        whole, part = (whole, part + (0.5 - part) / 2) if e.again else (whole + 1, 0.0)
        places[e.number, e.again] = whole + part
    return places


def _limits(axes: Axes, stretch: SegmentHistory) -> tuple[float, float]:
    """A disaster is drawn at the edge, so that it shows without flattening the rest."""
    values = [e.value for e in stretch.experiments if e.value is not None]
    marks = (stretch.segment.baseline, _final_value(stretch), *(e.value for e in stretch.kept))
    core = [value for value in marks if value is not None]
    core = core or values or [0]
    centre = median(core)
    usual = median([abs(value - centre) for value in values] or [0])
    reach = max(max(core) - min(core), 3 * usual) or abs(centre) / 10 or 1
    shown = core + [v for v in values if min(core) - reach <= v <= max(core) + reach]
    room = (max(shown) - min(shown)) or reach
    bottom, top = min(shown) - 0.16 * room, max(shown) + 0.16 * room
    axes.set_ylim(bottom, top)
    return top, bottom


def _final_value(stretch: SegmentHistory) -> float | None:
    total = stretch.distilled and stretch.distilled.total
    if not (total and total.main and stretch.measured_ends):
        return None
    if not stretch.drifts:
        return stretch.measured_ends[1]
    return (stretch.segment.baseline or 0) * median(
        [c / b for b, c in total.main.pairs if b] or [1]
    )


def _tip_line(axes: Axes, stretch: SegmentHistory, places: Places, first: int) -> None:
    if (baseline := stretch.segment.baseline) is None:
        return
    steps = [(places[e.number, e.again], e.value) for e in stretch.kept if e.value is not None]
    end = int(max(places.values(), default=first)) + 0.5
    xs, ys = zip((first - 1, baseline), *steps, strict=True)
    axes.axhline(baseline, color=GREY, linewidth=0.8, linestyle=":", label="start")
    axes.step(
        [*xs, end],
        [*ys, ys[-1]],
        where="post",
        color=BLUE,
        linewidth=1.6,
        label="loop's tip" + ", before any overrule" * bool(stretch.rulings),
    )
    if (final := _final_value(stretch)) is not None:
        axes.axhline(final, color=GREEN, linewidth=1, linestyle="--", label="final tree")
    if end - xs[-1] >= 5:
        axes.axvspan(xs[-1] + 0.5, end, color="#f1f3f5", zorder=0, label="since the last keep")


def _marks(
    axes: Axes, stretch: SegmentHistory, places: Places, limits: tuple[float, float]
) -> None:
    bottom, top = limits
    edge = (top - bottom) * 0.025
    dropped = {fate.number for fate in stretch.dropped}
    groups: dict[tuple[str, str, str, float], list[tuple[float, float]]] = {}
    scale = 0.55 if len(places) > 80 else 1
    for e in stretch.experiments:
        if e.value is None or e.status not in MARKS:
            worst = top - edge if stretch.segment.direction == "lower" else bottom + edge
            failed = e.status not in MARKS  # a secondary metric can discard before there is a value
            label, colour = (
                ("failed or refused", RED) if failed else (f"{e.status}, no value", GREY)
            )
            key, y = (label, "x", colour, 26.0), worst
        elif not bottom <= e.value <= top:
            above = e.value > top
            key, y = (
                ("off the scale", "^" if above else "v", GREY, 26),
                top - edge if above else bottom + edge,
            )
        else:
            key, y = (e.status, *MARKS[e.status]), e.value
            if e.kept and e.number in dropped:
                key = ("dropped later", "s", "white", 36)
            elif e.again and not e.kept:
                key = ("measured again", "P", GREY, 30)
            if ends := _interval(e, stretch.segment.direction):
                axes.vlines(
                    places[e.number, e.again], *ends, color="#b9c0c7", linewidth=scale, zorder=1
                )
        groups.setdefault(key, []).append((places[e.number, e.again], y))
    for (label, marker, colour, size), points in sorted(groups.items()):
        xs, ys = zip(*points, strict=True)
        outline = INK if colour == "white" else None
        axes.scatter(
            xs,
            ys,
            size * scale,
            colour,
            marker=marker,
            edgecolors=outline,
            label=label,
            zorder=3 + (colour != GREY),
        )


def _interval(e: Experiment, direction: str) -> tuple[float, float] | None:
    found = e.comparison
    if not found or found.counts or e.value is None:
        return None
    if found.gain_pct is None or found.low_pct is None or found.high_pct is None:
        return None
    sign = (-1 if direction == "lower" else 1) * (1 if e.value >= 0 else -1)
    parent = e.value / ((1 + sign * found.gain_pct / 100) or 1)
    return parent * (1 + sign * found.low_pct / 100), parent * (1 + sign * found.high_pct / 100)


def _labels(axes: Axes, stretch: SegmentHistory, places: Places, narrow: bool) -> None:
    """The largest steps first. A label that would cover another, or a mark, is left out."""
    axes.figure.draw_without_rendering()  # type: ignore[union-attr]
    axes.figure.set_layout_engine("none")  # type: ignore[union-attr]
    kept = [(e, e.value) for e in stretch.kept if e.value is not None]
    before = [stretch.segment.baseline or 0, *(value for _, value in kept)]
    ranked = sorted(zip(kept, before, strict=False), key=lambda pair: -abs(pair[0][1] - pair[1]))
    marked = [
        (places[e.number, e.again], e.value) for e in stretch.experiments if e.value is not None
    ]
    taken = [
        Bbox.from_bounds(x - 5, y - 5, 10, 10) for x, y in map(axes.transData.transform, marked)
    ]
    frame = axes.get_window_extent()
    for (e, value), _ in ranked[: MOST_LABELS // 2 if narrow else MOST_LABELS]:
        words = textwrap.fill(
            f"{e.number}. {one_line(e.description, 30 if narrow else 52)}", 18 if narrow else 29
        )
        for dx, dy in [
            (sx * 9, sy * d)
            for d in (9, 30, 55, 80)
            for sx, sy in ((1, 1), (-1, -1), (1, -1), (-1, 1))
        ]:
            label = axes.annotate(
                words,
                (places[e.number, e.again], value),
                (dx, dy),
                textcoords="offset points",
                ha="left" if dx > 0 else "right",
                va="bottom" if dy > 0 else "top",
                fontsize=7.5,
                color=INK,
                bbox={"boxstyle": "square,pad=0.1", "color": "white", "alpha": 0.8},
            )
            box = label.get_window_extent().padded(3)
            if (
                frame.contains(box.x0, box.y0)
                and frame.contains(box.x1, box.y1)
                and not box.count_overlaps(taken)
            ):
                taken.append(box)
                line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 0}
                axes.annotate(
                    "", label.xy, (dx, dy), textcoords="offset points", arrowprops=line, zorder=2
                )
                break
            label.remove()
