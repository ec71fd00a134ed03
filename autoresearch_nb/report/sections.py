"""The sections that report.ipynb shows, as HTML."""

from ..campaign import artifacts
from ..config.folder import Folder
from ..ledger.history import History
from ..ledger.records import Experiment
from . import markdown, status
from .front import front_table
from .html import render, saved_diff
from .iteration import stored_plot
from .pictures import figures
from .pictures.front import front_chart
from .pictures.gallery import exhibits
from .pictures.profiles import before_and_after_chart
from .pictures.progress import progress_chart
from .pictures.tree_chart import has_branches, tree_chart
from .profiles import before_and_after
from .warnings import cut_short, decisive_warnings, set_up_notes

EVIDENCE_BYTES = 1_200_000  # for all diffs together
MOST_PLOTS = 250  # kept experiments get theirs first, then the latest
MOST_CHARTS = 8  # one for each of the latest segments


def headline_section(folder: Folder, history: History) -> str:
    title = (history.config and history.config.goal) or history.now.segment.name
    return render(
        "report.headline",
        title,
        history,
        status,
        [*cut_short(history), *decisive_warnings(history)],
    )


def chart_section(folder: Folder, history: History) -> str:
    latest = list(enumerate(history.segments, 1))[-MOST_CHARTS:]
    draw = progress_chart
    charts = [
        (index, stretch, draw(stretch), draw(stretch, narrow=True))
        for index, stretch in reversed(latest)
        if stretch.experiments
    ]
    now = history.now
    tree = (tree_chart(now), tree_chart(now, narrow=True)) if has_branches(now) else None
    base, best = artifacts.of_base(folder, now.segment.base_commit), artifacts.of_best(folder, now)
    label = "final tree" if now.distilled else "tip"
    shown = exhibits({"base": base, label: best}) if best != base else []
    front = front_chart(now)
    trade_offs = (
        render("report.front", front, *front_table(now), status.folder_in_commands(folder))
        if front
        else ""
    )
    bars = before_and_after(now)
    profiles = render("report.profiles", before_and_after_chart(bars)) if bars else ""
    return (
        trade_offs + render("report.charts", charts, len(history.segments), tree, shown) + profiles
    )


def changes_section(folder: Folder, history: History) -> str:
    now = history.now
    fates = now.fates
    size = min(30_000, EVIDENCE_BYTES // 4 // max(len(fates), 1))
    rows = [(fate, markdown.cost_of(fate), saved_diff(folder, fate.patch, size)) for fate in fates]
    return render("report.changes", rows, markdown.given_up(now), markdown.ideas_left(folder))


def experiments_section(folder: Folder, history: History) -> str:
    everything = history.experiments
    size = min(20_000, EVIDENCE_BYTES // 3 // max(len(everything), 1))
    plotted = {e.number for e in sorted(everything, key=lambda e: (e.kept, e.number))[-MOST_PLOTS:]}

    def evidence(e: Experiment) -> tuple[Experiment, str, bytes | None, str]:
        """The experiment with its diff, its plot and its lesson."""
        plot = None
        if e.comparison and e.number in plotted:
            plot = stored_plot(folder, e.number) or figures.pairs_plot(e.comparison)
        return e, saved_diff(folder, e.patch, size), plot, history.lessons.get(e.number, "")

    segments = [(s, list(map(evidence, s.experiments))) for s in history.segments]
    return render("report.experiments", segments, status)


def method_section(folder: Folder, history: History) -> str:
    now, config = history.now, history.config
    if config is None:
        return render("report.imported", now.segment)
    where = status.folder_in_commands(folder)
    commands = [
        ("To recompute every verdict from its raw runs:", f"autoresearch-nb verify {where}"),
        (
            "To measure it all again:",
            f"autoresearch-nb replay {where} --into autoresearch/replayed",
        ),
    ]
    if others := status.merge_commands(history)[1:]:
        commands.append(("In place of the merge at the top, you can run:", "\n".join(others)))
    holdout = markdown.holdout_note(history)
    lines = markdown.calibration_lines(now.segment) + markdown.probe_lines(now.scripts)
    lines += [f"Of the set-up: {note}" for note in set_up_notes(history)]
    hosts = sorted({e.trial.host for e in now.experiments} - {""})
    return render("report.method", now, config, lines, holdout, hosts, commands, history.last_hash)


SECTIONS = {
    "headline": headline_section,
    "chart": chart_section,
    "changes": changes_section,
    "experiments": experiments_section,
    "method": method_section,
}
