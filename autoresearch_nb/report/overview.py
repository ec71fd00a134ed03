"""A campaign in a notebook cell or on the dashboard."""

from ..campaign.stopping import limit
from ..common import text
from ..config.folder import Folder
from ..ledger.history import History
from ..ledger.records import Experiment
from . import status
from .html import render, saved_diff
from .iteration import exhibits_of, stored_plot
from .markdown import calibration_lines, probe_lines
from .pictures import figures
from .pictures.tree_chart import has_branches, tree_chart
from .warnings import sealing_warning, warnings_of

SHOWN = 200


def overview_html(folder: Folder, history: History, with_stop: bool = True) -> str:
    if not history.segments:
        return render("parts.message", "Nothing has been measured yet.")
    now = history.now
    several_hosts = bool(history.config and history.config.parallel)
    headings = ["#", "Status", "Gain", "Change", "Reason"]
    headings += ["Cost"] * bool(history.cost) + ["Host"] * several_hosts
    dropped = {fate.number: fate.finding.reason for fate in now.dropped}
    rows = [
        [
            e.number,
            "dropped" if e.number in dropped else e.status,
            e.figure,
            _title(e),
            str(now.rulings.get(e.number) or dropped.get(e.number) or e.reason),
        ]
        + [str(e.reply.cost or "")] * bool(history.cost)
        + [e.trial.host] * several_hosts
        for e in now.experiments[::-1][:SHOWN]
    ]
    lines = [
        status.summary_line(history),
        *([now.stopped.reason] if now.stopped and with_stop else []),
    ]
    lines += [status.headline(now), *status.merge_commands(history)[:1]]
    shown = status.assurance_rows(history)
    charts = {"Progress chart": figures.progress_chart(now)} if now.experiments else {}
    charts |= {"What grew from what": tree_chart(now)} if has_branches(now) else {}
    warnings = warnings_of(history)
    return render(
        "parts.overview", now.segment.name, lines, shown, warnings, charts, headings, rows
    )


def _title(e: Experiment) -> str:
    return f"{e.description} ({origin})" if (origin := status.origin_of(e)) else e.description


def experiment_html(folder: Folder, history: History, e: Experiment) -> str:
    diff, lesson = saved_diff(folder, e.patch, 20_000), history.lessons.get(e.number, "")
    evidence = render("parts.evidence", e, diff, stored_plot(folder, e.number), lesson)
    return evidence + render("parts.gallery", exhibits_of(folder, history.now, e))


def preflight_html(history: History) -> str:
    segment, config = history.now.segment, history.config
    if not (segment.preflight and config):
        return ""
    main, each_s = segment.preflight.calibration["main"], segment.preflight.experiment_s
    exact, most = segment.metric in main.method.exact, limit(config, "max_iterations")
    outlook = (
        "The metric is exact" if exact else f"Smallest detectable gain {main.detectable_pct:.2g}%"
    )
    outlook = f"A paired test over {len(main.examples):,} examples" if main.examples else outlook
    outlook += f", about {text.duration(each_s)} an experiment"
    if most:
        outlook += f", {text.duration(most * each_s)} in all for {most}, plus the proposer's time"
    profile = history.now.profiles[-1] if history.now.profiles else None
    chart = figures.hotspot_chart(profile.hotspots) if profile and profile.hotspots else None
    plot, lines = figures.calibration_plot(main, segment.metric), calibration_lines(segment)[:-2]
    scripts = history.now.scripts
    notes = history.now.warnings + ([scripts.doubt] if scripts and scripts.doubt else [])
    notes += filter(None, [sealing_warning(history.now.sealing)])
    told = (
        f"{outlook}. {segment.direction.capitalize()} is better.",
        notes,
        lines + probe_lines(scripts),
    )
    return render("parts.preflight", segment, config, *told, plot, profile, chart)
