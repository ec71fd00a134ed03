"""What runs have printed beside the metric, in words for a brief or a person."""

from collections.abc import Sequence

from ..bench.pairs.contrast import MEASURED_BY_US, is_checksum
from ..bench.pairs.pace import curve_of
from ..bench.run.supervisor.progress import Point
from ..common.text import one_line, value
from ..core.stats.runs import BASE, CANDIDATE
from ..ledger.records import Experiment
from ..ledger.segment import SegmentHistory

MOST_VALUES, MOST_POINTS, MOST_CURVES = 10, 6, 4
SLOW_START = """\
A run that is far behind the tip's curve is ended early, unless it is catching up. If your change
starts slowly on purpose, put `"slow_start": true` in your reply, and it runs to its end."""


def measured_values(e: Experiment) -> str:
    """As in "loss 1.21 (tip 1.25), steps 950". The tip's value is given where it differs."""
    values, judged = e.values, e.comparison.metric if e.comparison else ""
    printed = [n for n in values if n == judged or not (n in MEASURED_BY_US or is_checksum(n))]

    def with_the_tips(name: str) -> str:
        tip, own = values[name]
        beside = "" if tip is None or value(tip) == value(own) else f" (tip {value(tip)})"
        return f"{one_line(name, 40)} {value(own)}{beside}"

    return ", ".join(map(with_the_tips, printed[:MOST_VALUES]))


def curve_text(curve: Sequence[Point]) -> str:
    """Some of a curve's points, always with its last."""
    some = curve[::-1][:: len(curve) // MOST_POINTS + 1][::-1]
    return ", ".join(f"{value(number)} at {share:.0%}" for share, number in some)


def curve_of_experiment(e: Experiment) -> list[Point]:
    runs = e.trial.runs
    return e.trial.curve or (
        curve_of(runs.solo.at(0)[CANDIDATE]) if runs and runs.solo.seeds else []
    )


def curve_of_the_tip(now: SegmentHistory) -> list[Point]:
    """Empty if the benchmark prints no PROGRESS, or the tip has not been run."""
    for e in reversed(now.experiments):
        if e.commit == now.tip and e.kept:
            return curve_of_experiment(e)
        if e.rival == now.tip and e.trial.runs and e.trial.runs.solo.seeds:
            return curve_of(e.trial.runs.solo.at(0)[BASE])
    preflight = now.segment.preflight
    if preflight and now.tip == now.segment.base_commit:
        return curve_of(preflight.calibration["main"].serial.at(0)[BASE])
    return []


def curves_for_a_brief(now: SegmentHistory) -> str:
    if not (tips := curve_of_the_tip(now)):
        return ""
    latest = [e for e in now.experiments[-MOST_CURVES:] if curve_of_experiment(e)]
    lines = [f"- The tip: {curve_text(tips)}"]
    lines += [
        f"- Experiment {e.number}: {curve_text(curve_of_experiment(e))}" for e in latest[::-1]
    ]
    return "\n".join([*lines, SLOW_START])
