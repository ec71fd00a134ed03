"""A campaign at a glance, in words."""

import shlex
import time
from pathlib import PurePosixPath

from ..assurance.merging import Fit, merging
from ..assurance.rows import assurance
from ..campaign.ending import last_ending
from ..campaign.locks import is_running
from ..common import text
from ..config.folder import Folder, is_our_copy
from ..core.criteria import GEOMEAN
from ..core.stats.runs import Comparison
from ..knowledge.measurements import measured_values
from ..ledger.history import History
from ..ledger.records import Experiment, Finding, Step
from ..ledger.segment import SegmentHistory
from .warnings import decisive_warnings, set_up_notes

LISTED = 40  # how many of the latest experiments `status` shows
STATES = {"shown": "Shown", "doubt": "In doubt", "not_checked": "Not checked"}


def state_of(folder: Folder, history: History, running: bool | None = None) -> str:
    """One of planned, running, stopped and finished. Pass `running` if it is known already."""
    if running is None:
        running = is_running(folder)
    if running:
        return "running"
    if not history.segments:
        return "planned"
    now = history.now
    done = now.distilled and (now.finalized or not now.distilled.survivors)
    if now.segment.imported or (done and not now.pending and not history.looping):
        return "finished"
    return "stopped" if now.experiments or now.pending or now.stopped else "planned"


def assurance_rows(history: History) -> list[tuple[str, str, str]]:
    return [
        (name.replace("_", " ").capitalize(), STATES[state], detail)
        for name, state, detail, _ in assurance(history)
    ]


def metric_rows(total: Finding | None) -> list[list[str]]:
    """A row for each workload and secondary metric, with its gain from base to final tree."""
    if not (total and total.main):
        return []
    on_holdout = {row.name: row.gain for row in total.holdout.workloads} if total.holdout else {}
    metrics = [(row.name, row.gain, row.verdict) for row in total.main.workloads]
    metrics += [(f"{name} (secondary)", c.gain, c.verdict) for name, c in total.secondary.items()]
    rows = []
    for name, gain, verdict in metrics:
        row = [name, gain, verdict.replace("_", " ")]
        if on_holdout:
            row.append(on_holdout.get(name, "—"))
        rows.append(row)
    return rows


def metric_headings(total: Finding | None) -> list[str]:
    headings = ["Metric", "Gain", "Verdict"]
    if total and total.holdout and total.holdout.workloads:
        headings.append("On the holdout")
    return headings


def origin_of(e: Experiment) -> str:
    """How an experiment came about. Empty for an ordinary change to the tip."""
    stones = " and ".join(map(str, e.lineage.builds_on))
    said = []
    if e.lineage.against:
        said.append("a fresh start")
    if e.lineage.move == "combination":
        said.append(f"{stones}, on the tip")
    elif stones:
        said.append(f"builds on {stones}")
    if e.reply.prepares:
        said.append("prepares the next")
    if e.again:
        said.append("measured again")
    if e.repairs and e.commit and e.comparison:
        said.append("repaired")
    if was := e.lineage.carries:
        said.append(f"carried over from {was.number or 'distill'}")
    return "; ".join(said)


def factor(now: SegmentHistory, found: Comparison | None, interval: bool = False) -> str:
    """A gain in a time as "6.0× faster". Empty for any other metric, and for a small gain."""
    config = now.segment.config
    is_time = config and config.benchmark.but(unit=now.segment.unit).is_time
    return found.factor(interval) if found and is_time else ""


def experiment_line(e: Experiment, now: SegmentHistory) -> str:
    """An experiment's entry in a list."""
    standing, reason = now.standing(e)
    line = f"{e.number:3} {standing:13} {e.figure:24} {text.one_line(e.description, 70)}"
    if origin := origin_of(e):
        line += f" ({origin})"
    if standing != "keep" or e.trial.verdict.simplification:
        line += f"  [{reason}]"
    elif times := factor(now, e.comparison):
        line += f"  [{times}]"
    details = [e.comparison.moved if e.comparison else "", values_of_a_discard(e)]
    if e.status == "crash":
        details.append(text.one_line(text.last_line(e.trial.output), 200))
    return f"\n{'':18}".join([line, *filter(None, details)])


def values_of_a_discard(e: Experiment) -> str:
    """Its measured values, each beside the tip's. Empty for any other experiment.

    Of a duet, only one noisy run was made alone, and its values would belie the pairs' gain.
    """
    in_a_duet = e.comparison is not None and e.comparison.pairing != "serial"
    if e.status != "discard" or in_a_duet or not (values := measured_values(e)):
        return ""
    return f"Measured: {values}."


def step_line(step: Step, now: SegmentHistory) -> str:
    finding = step.finding
    label: str = finding.outcome if step.numbers or step.question == "simplify" else ""
    if not finding.stays and now.accepted & {*step.numbers}:
        label = "accepted"
    gain = finding.main.gain if finding.main else ""
    return f"    {label:13} {gain:24} {text.one_line(step.title, 70)}  [{finding.reason}]"


def summary_line(history: History) -> str:
    now, segment = history.now, history.now.segment
    tally = f"{text.count(len(now.experiments), 'experiment')}, {len(now.kept)} kept"
    if now.accepted:
        tally += f", {len(now.accepted)} accepted"
    if dropped := len(now.rulings) - len(now.accepted):
        tally += f", {dropped} dropped by you"
    if now.distilled and now.fates:
        # Distill's own simplification has number 0, and is no experiment.
        survivors = [fate for fate in now.distilled.survivors if fate.number]
        tally += f", {len(survivors)} after distill"
    parts = [tally, f"{segment.metric} {_movement(now)}"]
    if now.experiments and not segment.imported:
        parts.append(text.duration(now.seconds))
    if history.config and history.config.budget.max_runs:
        parts.append(f"{history.spent.runs:.0f} of {history.config.budget.max_runs} runs")
    if history.cost:
        parts.append(f"{'proposer ' if history.spent.usd else ''}cost {history.cost_in_words}")
    if history.spent.usd:
        parts.append(f"benchmark cost {text.dollars(history.spent.usd)}")
    return "; ".join(parts)


def _movement(now: SegmentHistory) -> str:
    """How the metric has moved, in words that follow its name: "from 12 ms to 9 ms"."""
    unit, total = now.segment.unit, now.distilled.total if now.distilled else None
    start, tip = (text.value(v, unit, now.drifts) for v in (now.segment.baseline, now.best))
    if now.drifts:  # Runs from different minutes do not compare, and only pairs do.
        if total and total.main:
            return f"gains {text.gain(total.main.gain_pct)}, from {start}"
        if now.line and not now.distilled and now.gain_so_far is not None:
            return f"gains about {text.gain(now.gain_so_far)} by the loop's pairs, from {start}"
    if now.measured_ends:
        base, final = (text.value(value, unit) for value in now.measured_ends)
        return f"from {base} to {final}"
    if not now.kept or now.distilled or now.best is None:
        return f"is {start} on the base" if now.kept else f"is {start}"
    where = "" if now.segment.imported else " at the loop's tip"
    return f"from {start} to {tip}{where}"


def _ends_agree_with_the_gain(now: SegmentHistory) -> bool:
    """Whether the machine kept its speed between the runs that each tree made alone."""
    total = now.distilled.total if now.distilled else None
    if not (now.drifts and now.measured_ends and total and total.main and total.main.gain_pct):
        return True
    base, final = now.measured_ends
    seen_pct = 100 * (base - final) / (base or 1) * (1 if now.segment.direction == "lower" else -1)
    return 0.5 < seen_pct / total.main.gain_pct < 1.5


def why_no_branch(history: History) -> str:
    """The cause and the ways on, if the holdout stands in the way of a final branch."""
    now = history.now
    if not (now.distilled and now.distilled.total and now.distilled.blocked) or now.finalized:
        return ""
    where, holdout = folder_in_commands(history.folder), now.distilled.total.holdout
    loss = f" It gains {holdout.gain}." if holdout else ""
    return (
        f"There is no final branch, because the holdout is worse.{loss} Drop the change that "
        f"costs it, or build the branch anyway: `autoresearch-nb finalize {where} "
        "--accept-holdout-regression`"
    )


def particulars(now: SegmentHistory) -> str:
    """The sentences after the headline's gain: absolute values, secondary metrics and caveats."""
    total = now.distilled.total if now.distilled else None
    segment, said = now.segment, []
    if now.measured_ends:
        base, final = (text.value(each, segment.unit, now.drifts) for each in now.measured_ends)
        of_final = f" and {final} on the final tree" if _ends_agree_with_the_gain(now) else ""
        said.append(f"Run alone, {segment.metric} is {base} on the base{of_final}.")
    for name, found in total.secondary.items() if total else ():
        said.append(f"The secondary metric {name} gains {found.gain}.")
    if now.inherits:
        said.append(
            "The branch also holds the changes of earlier segments. These figures leave them out: "
            f"their base is {segment.base_commit[:12]}."
        )
    return " ".join(said)


def headline(now: SegmentHistory) -> str:
    if now.segment.imported:
        return f"Imported from a {now.segment.imported}. Its verdicts are that tool's claims."
    if not now.distilled:
        return "Not distilled yet, so there is no gain to quote."
    total = now.distilled.total
    if not total and now.earlier_final:
        return f"No change of this segment survived. {now.earlier_final} holds the earlier result."
    if not total:
        return "No change survived, so there is no gain and no final branch."
    if not total.main:
        return total.reason
    holdout = f" and {total.holdout.gain} on the holdout" if total.holdout else ""
    mean = " in the workloads' geometric mean" if total.main.metric == GEOMEAN else ""
    gain = f"Measured afresh, the gain{mean} is {total.main.gain} on the main input{holdout}."
    if times := factor(now, total.main):
        gain += f" That is {times}."
    if total.main.workloads and not mean:
        gain = (
            f"Measured afresh, with a plus for better: {', '.join(map(str, total.main.workloads))}."
        )
    return f"{gain} {particulars(now)}".strip()


def date_of(history: History) -> str:
    """The date and time of the last record."""
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(history.last_time))


def folder_in_commands(folder: Folder | None) -> str:
    """How commands name the campaign's folder: by no absolute path, since reports get shared."""
    usual = folder and folder.path.parent.name == "autoresearch"
    return shlex.quote(f"autoresearch/{folder.name}") if folder and usual else "DIR"


def merge_commands(history: History) -> list[str]:
    now, found = history.now, merging(history)
    if not now.finalized or found.fit == Fit.MERGED:
        return []
    if copied := _commands_for_our_copy(history):
        return copied
    if found.is_unsafe:
        return [f"autoresearch-nb rebase {folder_in_commands(history.folder)}  # before any merge"]
    final = shlex.quote(now.finalized.branch)
    parts = [
        f"git merge {shlex.quote(part.branch)}  # alone: "
        + (part.comparison.gain if part.comparison else "not measured")
        for part in now.finalized.parts
    ]
    caveat = "  # once uncommitted work is put aside" if found.fit == Fit.BLOCKED else ""
    return [
        f"git merge {final}{caveat}",
        f"git merge --squash {final} && git commit  # the same as one commit",
        *parts,
    ]


def _commands_for_our_copy(history: History) -> list[str]:
    """The user has no repository to merge into, so these write the result beside their own file."""
    now, folder, config = history.now, history.folder, history.config
    if not (folder and config and now.finalized and is_our_copy(folder.locate(config.repo or "."))):
        return []
    copy = f"{folder_in_commands(folder)}/{shlex.quote(config.repo or '.')}"
    files = sorted({file for fate in now.fates if fate.finding.stays for file in fate.change.files})
    shown = (
        f"git -C {copy} show {shlex.quote(f'{now.finalized.branch}:{file}')} "
        f"> {shlex.quote(f'improved-{PurePosixPath(file).name}')}"
        for file in files
    )
    return [" && ".join(shown)]


def status_text(folder: Folder, history: History) -> str:
    state = state_of(folder, history)
    ending = None if state == "running" else last_ending(folder)
    early = [f"The last command ended early. {ending.message}"] if ending else []
    if not history.segments:
        return "\n".join([f"{folder.name}: {state}. Nothing has been measured yet.", *early])
    now = history.now
    lines = [f"{now.segment.name}: {state}", summary_line(history), ""]
    if len(now.experiments) > LISTED:
        lines.append(f"The last {LISTED}; --json has all.")
    lines += [*(experiment_line(e, now) for e in now.experiments[-LISTED:]), ""]
    lines += [f"Experiment {number}: {ruling}" for number, ruling in now.rulings.items()]
    lines += [f"A run was given: {given}" for given in now.overrides]
    if early:
        lines += early
    elif now.stopped and state != "running":
        lines.append(now.stopped.reason)
    if state == "running" and (doing := folder.doing()):
        lines.append(f"Now: {doing}")
    lines += [f"Warning: {warning}" for warning in decisive_warnings(history)]
    lines += [f"Of the set-up: {note}" for note in set_up_notes(history)]
    return "\n".join([*lines, headline(now), *closing_lines(history)])


def closing_lines(history: History) -> list[str]:
    """The assurance rows, and the commands that merge the result."""
    rows = assurance_rows(history)
    lines = [f"  {name:14} {state:12} {text.one_line(detail, 600)}" for name, state, detail in rows]
    if commands := merge_commands(history):
        which = " one of these" if len(commands) > 1 else ""
        lines.append(f"To take the result, run{which}:")
        lines += [f"  {command}" for command in commands]
    return [*lines, *filter(None, [why_no_branch(history)])]
