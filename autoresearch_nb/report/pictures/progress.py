"""The progress chart: every experiment's value, and the line of the best tree so far."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from ...common.text import one_line
from ...ledger.records import Experiment
from ...ledger.segment import SegmentHistory
from .figures import BLUE, GREEN, GREY, INK, ORANGE, RED, as_png, drawing


class Mark(NamedTuple):
    """How an experiment is drawn in the progress chart."""

    label: str
    marker: str
    colour: str
    size: float


MARKS = {
    "keep": Mark("keep", "o", GREEN, 46),
    "tentative": Mark("tentative", "D", ORANGE, 30),
    "discard": Mark("discard", "o", GREY, 16),
    "baseline": Mark("baseline", "s", BLUE, 26),
}

MOST_LABELS = 12

# Where to try a label, in points from its mark: the nearest first, in each of four directions.
LABEL_OFFSETS = [
    (right * 9, up * distance)
    for distance in (9, 30, 55, 80)
    for right, up in ((1, 1), (-1, -1), (1, -1), (-1, 1))
]

# The x of each verdict, by the experiment's number and whether it is the second measurement.
Places = dict[tuple[int, bool], float]


def progress_chart(stretch: SegmentHistory, narrow: bool = False) -> bytes:
    segment, experiments = stretch.segment, stretch.experiments
    values = stretch.values_by_commit()
    stretch = replace(stretch, experiments=stretch.comparable_trials())
    first = min((e.number for e in experiments), default=1)
    places = _places(stretch.experiments, first)
    width, height, dpi = (4.3, 4.4, 170) if narrow else (9.4, 4.5, 150)
    with drawing(width, height, dpi) as axes:
        bottom, top = _limits(stretch, [values.get(each.commit) for each in stretch.all_rulings])
        axes.set_ylim(bottom, top)
        _tip_line(axes, stretch, places, first, values)
        _marks(axes, stretch, places, (bottom, top))
        unit = f", {segment.unit}" if segment.unit and segment.unit != segment.metric else ""
        label = f"{one_line(segment.metric + unit, 44)} ({segment.direction} is better)"
        if stretch.drifts:
            label += "\ncorrected for the machine's drift, by the gains"
        axes.set_ylabel(label)
        axes.set_xlabel("experiment")
        axes.set_xlim(first - 1.3, first + max(len(experiments), 3) * 1.02 - 0.4)
        axes.xaxis.set_major_locator(MaxNLocator(6 if narrow else 12, integer=True))
        axes.set_xticks([x for x in axes.get_xticks() if first - 1 <= x < first + len(experiments)])
        axes.grid(axis="y", color="#eceef0")
        axes.set_axisbelow(True)
        handles, _ = axes.get_legend_handles_labels()
        if handles:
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
    """Give each verdict its x, in the order in which they were recorded.

    A first verdict takes the next whole number. Second verdicts squeeze in after it: after 7,
    they stand at 7.25, 7.375 and so on.
    """
    places, whole, part = Places(), first - 1, 0.0
    for e in trials:
        if e.again:
            part += (0.5 - part) / 2
        else:
            whole, part = whole + 1, 0.0
        places[e.number, e.again] = whole + part
    return places


def _limits(stretch: SegmentHistory, of_rulings: list[float | None]) -> tuple[float, float]:
    """The bottom and top of the y axis. Far outliers lie beyond, or they would flatten the rest."""
    values = [e.value for e in stretch.experiments if e.value is not None]
    held = (e.value for e in stretch.experiments if e.kept or e.number in stretch.accepted)
    marks = (stretch.segment.baseline, _final_value(stretch), *held, *of_rulings)
    core = [value for value in marks if value is not None]
    core = core or values or [0]
    centre = median(core)
    usual = median([abs(value - centre) for value in values] or [0])
    reach = max(max(core) - min(core), 3 * usual) or abs(centre) / 10 or 1
    shown = core + [v for v in values if min(core) - reach <= v <= max(core) + reach]
    room = (max(shown) - min(shown)) or reach
    return min(shown) - 0.16 * room, max(shown) + 0.16 * room


def _final_value(stretch: SegmentHistory) -> float | None:
    """The final tree's value on the chart. One that drifts is the baseline, moved by the gain."""
    total = stretch.distilled and stretch.distilled.total
    if not (total and total.main and stretch.measured_ends):
        return None
    if not stretch.drifts:
        _, final = stretch.measured_ends
        return final
    ratios = [candidate / base for base, candidate in total.main.pairs if base]
    return (stretch.segment.baseline or 0) * median(ratios or [1])


def _tip_line(
    axes: Axes, stretch: SegmentHistory, places: Places, first: int, values: dict[str, float | None]
) -> None:
    if (baseline := stretch.segment.baseline) is None:
        return
    steps = [(places[e.number, e.again], e.value) for e in stretch.kept if e.value is not None]
    for ruling in stretch.all_rulings:
        earlier = [places[e.number, e.again] for e in stretch.experiments if e.time < ruling.time]
        if (value := values.get(ruling.commit)) is not None:
            steps.append((max(earlier, default=first) + 0.4, value))
    steps.sort(key=lambda step: step[0])
    end = int(max(places.values(), default=first)) + 0.5
    xs, ys = zip((first - 1, baseline), *steps, strict=True)
    axes.axhline(baseline, color=GREY, linewidth=0.8, linestyle=":", label="start")
    axes.step(
        [*xs, end],
        [*ys, ys[-1]],
        where="post",
        color=BLUE,
        linewidth=1.6,
        label="loop's tip",
    )
    if (final := _final_value(stretch)) is not None:
        axes.axhline(final, color=GREEN, linewidth=1, linestyle="--", label="final tree")
    if end - xs[-1] >= 5:
        axes.axvspan(xs[-1] + 0.5, end, color="#f1f3f5", zorder=0, label="since the last keep")


def _marks(
    axes: Axes, stretch: SegmentHistory, places: Places, limits: tuple[float, float]
) -> None:
    """Draw every verdict. One with no value, or with one beyond the limits, goes at the edge."""
    bottom, top = limits
    inset = (top - bottom) * 0.025
    upper_edge, lower_edge = top - inset, bottom + inset
    worst = upper_edge if stretch.segment.direction == "lower" else lower_edge
    groups: dict[Mark, list[tuple[float, float]]] = {}
    scale = 0.55 if len(places) > 80 else 1
    for e in stretch.experiments:
        x = places[e.number, e.again]
        if e.status not in MARKS:
            mark, y = Mark("failed or refused", "x", RED, 26), worst
        elif e.value is None:  # a secondary metric can discard before there is a value
            mark, y = Mark(f"{e.status}, no value", "x", GREY, 26), worst
        elif bottom <= e.value <= top:
            mark, y = _mark_of(e, stretch), e.value
            if ends := _interval(e, stretch.segment.direction):
                axes.vlines(x, *ends, color="#b9c0c7", linewidth=scale, zorder=1)
        elif e.value > top:
            mark, y = Mark("off the scale", "^", GREY, 26), upper_edge
        else:
            mark, y = Mark("off the scale", "v", GREY, 26), lower_edge
        groups.setdefault(mark, []).append((x, y))
    for mark, points in sorted(groups.items()):
        xs, ys = zip(*points, strict=True)
        axes.scatter(
            xs,
            ys,
            mark.size * scale,
            mark.colour,
            marker=mark.marker,
            edgecolors=INK if mark.colour == "white" else None,
            label=mark.label,
            zorder=3 if mark.colour == GREY else 4,
        )


def _mark_of(e: Experiment, stretch: SegmentHistory) -> Mark:
    standing, _ = stretch.standing(e)
    if standing == "accepted":
        return Mark("accepted", "*", GREEN, 90)
    if e.kept and standing == "dropped":
        return Mark("dropped later", "s", "white", 36)
    if e.again and not e.kept:
        return Mark("measured again", "P", GREY, 30)
    return MARKS[e.status]


def _interval(e: Experiment, direction: str) -> tuple[float, float] | None:
    """The ends of the gain's interval, as values of the metric."""
    found = e.comparison
    if not found or found.counts or e.value is None:
        return None
    if found.gain_pct is None or found.low_pct is None or found.high_pct is None:
        return None
    # A gain shrinks a positive value if lower is better. For a negative value it is the reverse.
    sign = -1 if direction == "lower" else 1
    if e.value < 0:
        sign = -sign
    parent = e.value / ((1 + sign * found.gain_pct / 100) or 1)
    return parent * (1 + sign * found.low_pct / 100), parent * (1 + sign * found.high_pct / 100)


def _labels(axes: Axes, stretch: SegmentHistory, places: Places, narrow: bool) -> None:
    """Label the kept experiments that made the largest steps."""
    # Settle the layout and freeze it, so that positions in pixels hold.
    axes.figure.draw_without_rendering()  # type: ignore[union-attr]
    axes.figure.set_layout_engine("none")  # type: ignore[union-attr]
    marked = [
        (places[e.number, e.again], e.value) for e in stretch.experiments if e.value is not None
    ]
    taken = [
        Bbox.from_bounds(x - 5, y - 5, 10, 10) for x, y in map(axes.transData.transform, marked)
    ]
    most, length, width = (MOST_LABELS // 2, 30, 18) if narrow else (MOST_LABELS, 52, 29)
    for step in sorted(_steps(stretch), key=lambda step: -step.size)[:most]:
        e = step.experiment
        words = textwrap.fill(f"{e.number}. {one_line(e.description, length)}", width)
        box = _place_label(axes, words, (places[e.number, e.again], step.value), taken)
        if box is not None:
            taken.append(box)


class _TipStep(NamedTuple):
    """A kept experiment, with how far it moved the tip's value."""

    experiment: Experiment
    value: float
    size: float


def _steps(stretch: SegmentHistory) -> Iterator[_TipStep]:
    before = stretch.segment.baseline or 0
    for e in stretch.kept:
        if e.value is not None:
            yield _TipStep(e, e.value, abs(e.value - before))
            before = e.value


def _place_label(
    axes: Axes, words: str, point: tuple[float, float], taken: list[Bbox]
) -> Bbox | None:
    """Draw a label near a point, clear of `taken`, and return its box. None if there is no room."""
    frame = axes.get_window_extent()
    for dx, dy in LABEL_OFFSETS:
        label = axes.annotate(
            words,
            point,
            (dx, dy),
            textcoords="offset points",
            ha="left" if dx > 0 else "right",
            va="bottom" if dy > 0 else "top",
            fontsize=7.5,
            color=INK,
            bbox={"boxstyle": "square,pad=0.1", "color": "white", "alpha": 0.8},
        )
        box = label.get_window_extent().padded(3)
        inside = frame.contains(box.x0, box.y0) and frame.contains(box.x1, box.y1)
        if inside and not box.count_overlaps(taken):
            line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 0}
            axes.annotate(
                "", label.xy, (dx, dy), textcoords="offset points", arrowprops=line, zorder=2
            )
            return box
        label.remove()
    return None
