"""A campaign in a notebook cell or on the dashboard."""

from ..campaign.stopping import limit
from ..common import text
from ..config.folder import Folder
from ..config.settings import Config
from ..ledger.history import History
from ..ledger.records import Experiment, Preflight
from . import status
from .html import render, saved_diff
from .iteration import exhibits_of, stored_plot
from .markdown import calibration_lines, probe_lines
from .pictures import figures
from .pictures.tree_chart import has_branches, tree_chart
from .warnings import sealing_warning, warnings_of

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
    shown = status.assurance_rows(history)
    charts = {}
    if now.experiments:
        charts["Progress chart"] = figures.progress_chart(now)
    if has_branches(now):
        charts["What grew from what"] = tree_chart(now)
    warnings = warnings_of(history)
    return render(
        "parts.overview", now.segment.name, lines, shown, warnings, charts, headings, rows
    )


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
    dropped = {fate.number: fate.finding.reason for fate in now.dropped}
    rows = []
    for e in reversed(now.experiments[-MOST_ROWS:]):
        state = "dropped" if e.number in dropped else e.status
        reason = str(now.rulings.get(e.number) or dropped.get(e.number) or e.reason)
        row: list[object] = [e.number, state, e.figure, _title(e), reason]
        if with_cost:
            row.append(str(e.reply.cost or ""))
        if with_host:
            row.append(e.trial.host)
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
    outlook = _outlook(segment.preflight, segment.metric, config)
    outlook += f". {segment.direction.capitalize()} is better."
    profile = now.profiles[-1] if now.profiles else None
    chart = figures.hotspot_chart(profile.hotspots) if profile and profile.hotspots else None
    plot = figures.calibration_plot(segment.preflight.calibration["main"], segment.metric)
    # The last two lines give the direction and the time, which the outlook has already.
    lines = calibration_lines(segment)[:-2] + probe_lines(scripts)
    doubts = [scripts.doubt if scripts else "", sealing_warning(now.sealing)]
    notes = [*now.warnings, *filter(None, doubts)]
    return render("parts.preflight", segment, config, outlook, notes, lines, plot, profile, chart)


def _outlook(preflight: Preflight, metric: str, config: Config) -> str:
    """What gain the campaign can detect, and how long it will take."""
    main, each_s = preflight.calibration["main"], preflight.experiment_s
    if main.examples:
        outlook = f"A paired test over {len(main.examples):,} examples"
    elif metric in main.method.exact:
        outlook = "The metric is exact"
    else:
        outlook = f"Smallest detectable gain {main.detectable_pct:.2g}%"
    outlook += f", about {text.duration(each_s)} an experiment"
    if most := limit(config, "max_iterations"):
        outlook += f", {text.duration(most * each_s)} in all for {most}, plus the proposer's time"
    return outlook
