"""A campaign in a notebook cell or on the dashboard."""

from pathlib import Path

from ..campaign.limits import budget
from ..campaign.limits.stopping import limit
from ..common import text
from ..config.folder import Folder
from ..knowledge.measurements import curve_of_the_tip
from ..ledger.history import History
from ..ledger.records import Experiment, Preflight
from ..ledger.segment import SegmentHistory
from . import status
from .html import render, saved_diff
from .iteration import exhibits_of, stored_plot
from .markdown import calibration_lines, probe_lines
from .pictures import figures
from .pictures.curves import curves_chart
from .pictures.front import front_chart
from .pictures.profiles import hotspot_chart
from .pictures.progress import progress_chart
from .pictures.tree_chart import has_branches, tree_chart
from .profiles import ceiling
from .warnings import decisive_warnings, sealing_warning

MOST_ROWS = 200


def overview_html(folder: Folder, history: History, with_stop: bool = True) -> str:
    """The summary, charts and table of experiments. `with_stop` adds why the loop stopped."""
    if not history.segments:
        return render("parts.message", "Nothing has been measured yet.")
    now = history.now
    headings, rows = _experiments_table(history)
    lines = [status.summary_line(history)]
    if now.stopped and with_stop:
        lines.append(now.stopped.reason)
    lines += [status.headline(now), *status.merge_commands(history)[:1]]
    if with_stop:
        lines += filter(None, [status.why_no_branch(history)])
    shown = status.assurance_rows(history)
    charts = {}
    if now.experiments:
        charts["Progress chart"] = progress_chart(now)
    if front := front_chart(now):
        charts["Trade-offs"] = front
    if has_branches(now):
        charts["What grew from what"] = tree_chart(now)
    warnings = decisive_warnings(history)
    return render(
        "parts.overview", now.segment.name, lines, shown, warnings, charts, headings, rows
    )


def live_curves_html(folder: Folder, now: SegmentHistory) -> str:
    """The curves of the runs that are under way, beside the tip's. Empty if there are none."""
    numbers = {proposal.commit: number for number, proposal in now.pending.items()}
    running = {
        f"experiment {numbers[file.name]}": curve
        for file in sorted(folder.curves.glob("*"))
        if file.name in numbers and (curve := _points_in(file))
    }
    if not running:
        return ""
    chart = curves_chart(curve_of_the_tip(now), running, now.segment.metric)
    return render("parts.image", chart, "The running curve beside the tip's", 640)


def _points_in(file: Path) -> list[tuple[float, float]]:
    try:
        *lines, _ = file.read_text().split("\n")  # The last may be half written.
    except OSError:  # The run has just ended.
        return []
    return [(float(share), float(number)) for share, number in map(str.split, lines)]


def _experiments_table(history: History) -> tuple[list[str], list[list[object]]]:
    """The headings, and a row for each of the latest experiments, newest first."""
    now = history.now
    with_cost = bool(history.cost)
    with_host = bool(history.config and history.config.parallel)
    headings = ["#", "Status", "Gain", "Change", "Reason"]
    if with_cost:
        headings.append("Cost")
    if with_host:
        headings.append("Host")
    rows = []
    for e in reversed(now.experiments[-MOST_ROWS:]):
        state, reason = now.standing(e)
        if not e.kept and (values := status.values_of_a_discard(e)):
            reason += f" {values}"
        row: list[object] = [e.number, state, e.figure, _title(e), reason]
        if with_cost:
            row.append(str(e.reply.cost or ""))
        if with_host:
            row.append(f"{e.trial.host} {e.trial.device}".strip())
        rows.append(row)
    return headings, rows


def _title(e: Experiment) -> str:
    return f"{e.description} ({origin})" if (origin := status.origin_of(e)) else e.description


def experiment_html(folder: Folder, history: History, e: Experiment) -> str:
    diff, lesson = saved_diff(folder, e.patch, 20_000), history.lessons.get(e.number, "")
    evidence = render("parts.evidence", e, diff, stored_plot(folder, e.number), lesson)
    return evidence + render("parts.gallery", exhibits_of(folder, history.now, e))


def preflight_html(history: History) -> str:
    now, config = history.now, history.config
    segment, scripts = now.segment, now.scripts
    if not (segment.preflight and config):
        return ""
    outlook = _outlook(segment.preflight, segment.metric)
    outlook += f". {segment.direction.capitalize()} is better."
    if not now.experiments:
        outlook += f" {budget.outlook(config, history, limit(config, 'max_iterations'))}".rstrip()
    profile = now.profiles[-1] if now.profiles else None
    shares = {str(f): f.share_pct for f in profile.functions[:12]} if profile else {}
    if profile and not shares:
        shares = {spot.name: spot.share_pct for spot in profile.hotspots}
    chart, most = hotspot_chart(shares) if shares else None, ceiling(profile) if profile else ""
    plot = figures.calibration_plot(segment.preflight.calibration["main"], segment.metric)
    # The last two lines give the direction and the time, which the outlook has already.
    lines = calibration_lines(segment)[:-2] + probe_lines(scripts)
    doubts = [scripts.doubt if scripts else "", sealing_warning(now.sealing)]
    notes = [*now.warnings, *filter(None, doubts)]
    return render(
        "parts.preflight", segment, config, outlook, notes, lines, plot, profile, chart, most
    )


def _outlook(preflight: Preflight, metric: str) -> str:
    """What gain the campaign can detect, and how long an experiment will take."""
    main, each_s = preflight.calibration["main"], preflight.experiment_s
    if main.examples:
        outlook = f"A paired test over {len(main.examples):,} examples"
    elif metric in main.method.exact:
        outlook = "The metric is exact"
    else:
        outlook = f"Smallest detectable gain {text.percent(main.detectable_pct)}"
    outlook += f", about {text.duration(each_s)} an experiment"
    return outlook
