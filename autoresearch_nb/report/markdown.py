"""The documents: research.md, report.md and learnings.md."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..bench.pairs.pace import curve_of
from ..common import text
from ..common.errors import InputError
from ..common.files import write_file
from ..common.text import markdown, markdown_with_code
from ..config.folder import Folder
from ..config.settings import Config
from ..core.stats.runs import BASE, Comparison
from ..knowledge.documents import NOTES, NOTES_HINT, IdeaList, user_notes
from ..ledger.history import History
from ..ledger.records import Fate, Scripts, Segment
from ..ledger.segment import SegmentHistory
from . import status
from .warnings import cut_short, decisive_warnings, set_up_notes

NO_HOLDOUT = (
    "No holdout is set, so nothing shows that the gain carries over to input other than the "
    "benchmark's."
)


def holdout_note(history: History) -> str:
    if not (history.config and history.config.benchmark.holdout):
        return NO_HOLDOUT
    exposure = history.exposure
    secrecy = f"It was not hidden. {exposure}" if exposure else "It was hidden from the proposer."
    return f"The holdout took part in choosing the survivors. {secrecy}"


def table(
    headings: Sequence[str],
    rows: Iterable[Sequence[object]],
    shown: Callable[[str], str] = markdown,
) -> str:
    """A Markdown table, or nothing if there are no rows. `shown` escapes each cell."""
    lines = [f"| {' | '.join(shown(str(cell)) for cell in row)} |" for row in rows]
    top = [f"| {' | '.join(headings)} |", "|---" * len(headings) + "|"]
    return "\n".join(top + lines) if lines else ""


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown(line)}" for line in lines)


def document(title: str, opening: str, sections: dict[str, str]) -> str:
    """A Markdown page. `sections` are bodies by heading, and empty ones are left out."""
    parts = [f"# {markdown(title)}", opening]
    parts += [f"## {heading}\n\n{body}" for heading, body in sections.items() if body]
    return text.without_home("\n\n".join(filter(None, parts))) + "\n"


def calibration_lines(segment: Segment) -> list[str]:
    if not segment.preflight:
        return []
    lines = [str(program) for program in segment.preflight.programs]
    for scenario, found in segment.preflight.calibration.items():
        exact = segment.metric in found.method.exact
        seen = (
            "any gain shows"
            if exact
            else f"smallest detectable gain {text.percent(found.detectable_pct)}"
        )
        noisy = found.method.clocked and not exact
        value, why = text.value(found.value, segment.unit, noisy), found.method.why
        if found.examples:
            why = "its runs agree" if exact else why
            seen = f"a paired test over {len(found.examples):,} examples"
            if found.detectable_pct:
                seen += f", which shows no gain under {text.percent(found.detectable_pct)}"
        lines.append(
            f"{scenario.capitalize()}: {segment.metric} is {value}; "
            f"{found.method.pairing} ({why}); {seen}."
        )
    if objectives := segment.config.benchmark.objectives if segment.config else {}:
        aims = ", ".join(f"{way} {name}" for name, way in objectives.items())
        lines.append(f"The objectives are {text.one_line(aims, 600)}.")
    elif names := segment.preflight.calibration["main"].method.workloads:
        listed = text.one_line(", ".join(names), 600)
        many = text.count(len(names), "workload")
        lines.append(f"{segment.metric} is the geometric mean of {many}: {listed}.")
    if curve_of(segment.preflight.calibration["main"].serial.at(0)[BASE]):
        lines.append("Runs print their curve, so one that is far behind the tip's is ended.")
    lines.append(f"For {segment.metric}, {segment.direction} is better.")
    return [*lines, f"About {text.duration(segment.preflight.experiment_s)} an experiment."]


def probe_lines(scripts: Scripts | None) -> list[str]:
    if not scripts:
        return []
    calls = f"{scripts.calls:,} call{'' if scripts.calls == 1 else 's'}"
    watched = f"The tests make {calls} into the project. Calls like those must keep their results."
    lines = [watched] if scripts.calls else []
    if not (probed := scripts.probed):
        return lines
    line = f"Probe: {probed.cases:,} cases in {text.duration(probed.seconds)}"
    if probed.raised:
        line += f", of which {probed.raised:,} are errors on the base, and must stay so"
    if probed.left_out:
        line += f"; {probed.left_out:,} more hang or vary, and are left out"
    return [f"{line}.", *lines]


def _sources(scripts: Scripts | None) -> str:
    """The code of the benchmark and the probe. Our own helper files are only named."""
    sources = scripts.sources if scripts else {}
    helpers = [name for name in sources if name.startswith("autoresearch_")]
    parts = []
    for name, source in sources.items():
        if name not in helpers:
            language = name.split(".")[-1][:4]
            parts.append(f"{markdown(name)}\n\n{text.fenced(text.visible(source), language)}")
    if helpers:
        parts.append(f"Its helpers are in report.html: {markdown(', '.join(helpers))}.")
    return "\n\n".join(parts)


def cost_of(fate: Fate) -> str:
    return ", ".join([f"+{fate.change.added} −{fate.change.removed} lines", *fate.change.flags])


def given_up(now: SegmentHistory) -> str:
    """A note on the gains that distill found real, but under the threshold. Empty if none."""
    fates = [f for f in now.fates if f.finding.small]
    gains = [text.gain(f.finding.main.gain_pct) for f in fates if f.finding.main]
    if not gains:
        return ""
    return f"Real gains were given up ({', '.join(gains)}). Lower [thresholds] would keep them."


def ideas_left(folder: Folder) -> list[str]:
    with suppress(InputError):
        return IdeaList.read(folder.ideas).under("Promising")[:30]
    return []


def _gain(found: Comparison | None) -> str:
    if not found:
        return "—"
    return f"{found.gain}; {found.moved}" if found.moved else found.gain


def _survivors(now: SegmentHistory) -> str:
    rows = [
        (
            f.number or "distill",
            f.description,
            _gain(f.finding.main),
            _gain(f.finding.holdout),
            cost_of(f),
        )
        for f in now.fates
        if f.finding.stays
    ]
    listed = table(["No.", "Change", "Gain on the main input", "On the holdout", "Cost"], rows)
    accepted = [f"Experiment {n}: {ruling}" for n, ruling in now.rulings.items() if ruling.accepted]
    return f"{listed}\n\n{bullets(accepted)}".strip()


def _dropped(now: SegmentHistory) -> str:
    fates = now.dropped
    rows = table(
        ["No.", "Change", "Why"], [(f.number, f.description, f.finding.reason) for f in fates]
    )
    return f"{rows}\n\n{markdown(given_up(now))}".strip()


def _progress(history: History, stretch: SegmentHistory) -> str:
    rows = []
    for e in stretch.experiments:
        standing, reason = stretch.standing(e)
        figures = (
            text.value(e.value, noisy=stretch.drifts),
            _gain(e.comparison),
            e.reply.cost or "—",
        )
        learned = history.lessons.get(e.number) if standing == e.status else ""
        rows.append((e.number, standing, *figures, e.description, learned or reason))
    return table(["No.", "Status", "Value", "Gain", "Cost", "Description", "Learned"], rows)


def pull_request_summary(folder: Folder, history: History) -> str:
    now, config = history.now, history.config
    decisive = [*cut_short(history), status.why_no_branch(history), *decisive_warnings(history)]
    warnings = [f"> **Warning:** {markdown_with_code(said)}" for said in decisive if said]
    total = now.distilled.total if now.distilled else None
    merge = "\n# or: ".join(status.merge_commands(history))
    method = [status.summary_line(history) + "."]
    if config:
        method += [
            f"Base {now.segment.base_commit[:12]}. Positive gains are better; intervals are 90%.",
            "A change's gain is what is lost by taking it out, so the gains do not add up.",
            holdout_note(history),
            *(f"Of the set-up: {note}" for note in set_up_notes(history)),
        ]
    sections = {
        "By metric": table(status.metric_headings(total), status.metric_rows(total)),
        "Changes": _survivors(now),
        "Dropped": _dropped(now),
        "Ideas left": bullets(ideas_left(folder)),
        "Method": bullets(method),
        "Merge": text.fenced(merge, "sh") if merge else "",
        "Benchmark and probe": _sources(now.scripts),
    }
    shown = table(
        ["Assurance", "State", "Detail"], status.assurance_rows(history), markdown_with_code
    )
    opening = "\n\n".join(filter(None, [shown, *warnings, f"**{markdown(status.headline(now))}**"]))
    return document((config and config.goal) or now.segment.name, opening, sections)


def _settings(config: Config) -> dict[str, str]:
    """The sections of research.md that describe the config, by heading."""
    benchmark, limits = config.benchmark, config.thresholds
    others = {
        "Workloads": ", ".join(benchmark.workloads),
        "Cold metric": benchmark.cold_metric,
        "Counter": benchmark.counter,
        "Secondary": ", ".join(benchmark.secondary),
    }
    metrics = [f"{benchmark.name}, {benchmark.direction} is better"]
    metrics += [f"{kind}: {names}" for kind, names in others.items() if names]
    commands = [benchmark.shown_command, *config.checks, *config.final_checks]
    budget = config.budget.model_dump(exclude_none=True)
    return {
        "Metrics": bullets(metrics),
        "How to run": "`autoresearch-nb run DIR` carries on, where DIR is this folder, and "
        "`autoresearch-nb status DIR` shows where it stands. The benchmark, then the checks:\n\n"
        + text.fenced("\n".join(commands), "sh"),
        "Scope": bullets(config.scope),
        "Constraints": bullets(config.constraints),
        "Guards": bullets(config.guards),
        "Thresholds": f"A change must gain {limits.min_gain_pct:g}%, or "
        f"{limits.complex_min_gain_pct:g}% if it adds over {limits.complex_lines} lines or raises "
        "a cost flag.",
        "Budget": bullets(f"{name} = {value:g}" for name, value in budget.items())
        or "The defaults.",
    }


def _summary(history: History) -> str:
    now = history.now
    stop_reason = now.stopped.reason if now.stopped else ""
    branches = [now.segment.branch, now.finalized.branch if now.finalized else ""]
    lines = [status.summary_line(history), stop_reason, status.headline(now)]
    lines += [f"Branch: {branch}" for branch in branches if branch]
    return f"{bullets(filter(None, lines))}\n\n{_survivors(now)}".strip()


def write_research(folder: Folder, history: History) -> None:
    now, config = history.now, history.config
    hotspots = now.profiles[-1].hotspots if now.profiles else []
    spots = [(spot.name, f"{spot.share_pct:g}%") for spot in hotspots]
    sections = {"Objective": markdown(config.goal), **_settings(config)} if config else {}
    sections["Baseline and noise"] = bullets(
        calibration_lines(now.segment) + probe_lines(now.scripts)
    )
    sections["Hotspots"] = table(["Function", "Share"], spots)
    for index, stretch in enumerate(history.segments, 1):
        heading = f"Progress in segment {index}" if len(history.segments) > 1 else "Progress"
        sections[heading] = _progress(history, stretch)
    sections["Summary"] = _summary(history)
    opening = "Rewritten from the ledger after every experiment, except for the notes at the end."
    # Indent any line that looks like the notes' heading, so that it is not taken for it.
    body = document(now.segment.name, opening, sections).replace(f"\n{NOTES}", f"\n {NOTES}")
    write_file(
        folder.research, f"{body}\n{NOTES}\n\n{NOTES_HINT}\n\n{user_notes(folder.research)}\n"
    )


def learnings(history: History) -> str:
    now, everything = history.now, history.experiments
    held = now.ratchet.held
    missed = [
        e
        for e in everything
        if not (e.kept or e.number in held or e.status in ("rejected", "baseline"))
    ]
    dead = [e for e in missed if not e.undecided]
    statuses = Counter(e.status for e in everything)
    tried = Counter(file for e in everything for file in e.change.files)
    won = Counter(file for e in everything if e.kept for file in e.change.files)
    patterns = [", ".join(f"{n} {name}" for name, n in statuses.most_common())] if statuses else []
    patterns += [
        f"{file}: {won[file]} of {n} changes were kept" for file, n in tried.most_common(8)
    ]
    sections = {
        "Validated insights": _survivors(now) or "None: no change has been confirmed by distill.",
        "Dead ends": bullets(f"{e.description}: {e.reason}" for e in dead),
        "Could not tell": bullets(f"{e.description}: {e.figure}" for e in missed if e.undecided),
        "Dropped after the loop": _dropped(now),
        "Patterns": bullets([*patterns, *history.lessons.values()]),
    }
    return document(f"Learnings from {now.segment.name}", markdown(status.headline(now)), sections)


class VerdictRow(NamedTuple):
    """An experiment as it was first judged, and as it was judged again."""

    number: str
    description: str
    old_status: str
    old_figure: str
    new_status: str
    new_figure: str
    fate: str  # in the new distill


def verdict_rows(before: History, after: History) -> list[VerdictRow]:
    """Match each experiment of a replay or an audit with the one that it repeats."""
    old = {e.number: e for e in before.experiments}
    fates = {f.number: "stays" if f.finding.stays else "dropped" for f in after.now.fates}
    rows = []
    for e in after.now.experiments:
        # The name of a replayed change holds its old number, after the first hyphen.
        was = old[int(e.reply.source.split("-")[1].removeprefix("again"))]
        rows.append(
            VerdictRow(
                number=str(was.number),
                description=was.description,
                old_status=was.status,
                old_figure=was.figure,
                new_status=e.status,
                new_figure=e.comparison.gain if e.comparison else e.reason,
                fate=fates.get(e.number, "—"),
            )
        )
    return rows


def side_by_side(before: History, after: History, title: str, opening: str) -> str:
    """A page with the old and the new verdict of each experiment."""
    rows = table(
        ["No.", "Change", "Was", "With", "Now", "With", "Distill"], verdict_rows(before, after)
    )
    return document(title, f"{opening}\n\n{rows}\n\n{markdown(status.headline(after.now))}", {})
