"""A campaign at a glance, in words."""

import shlex
import time
from pathlib import Path

from ..assurance.merging import Fit, merging
from ..assurance.rows import assurance
from ..campaign.ending import last_ending
from ..campaign.locks import is_running
from ..common import text
from ..config.folder import Folder
from ..ledger.history import History
from ..ledger.records import Experiment, Finding, Step
from ..ledger.segment import SegmentHistory
from .warnings import warnings_of

LISTED = 40
STATES = {"shown": "Shown", "doubt": "In doubt", "not_checked": "Not checked"}


def campaigns_in(root: Path) -> list[Folder]:
    files = [*root.glob("autoresearch/*/campaign.toml"), *root.glob("autoresearch/*/ledger.jsonl")]
    return [Folder(path) for path in sorted({file.parent for file in files})]


def state_of(folder: Folder, history: History, running: bool | None = None) -> str:
    if is_running(folder) if running is None else running:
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
        for name, state, detail in assurance(history)
    ]


def metric_rows(total: Finding | None) -> list[tuple[str, ...]]:
    """Each workload and secondary metric, from the base to the final tree."""
    if not (total and total.main):
        return []
    unseen = {row.name: row.gain for row in total.holdout.workloads} if total.holdout else {}
    rows = [(row.name, row.gain, row.verdict) for row in total.main.workloads]
    rows += [(f"{name} (secondary)", c.gain, c.verdict) for name, c in total.secondary.items()]
    return [
        (name, gain, verdict.replace("_", " "), *[unseen.get(name, "—")] * bool(unseen))
        for name, gain, verdict in rows
    ]


def metric_headings(total: Finding | None) -> list[str]:
    unseen = bool(total and total.holdout and total.holdout.workloads)
    return ["Metric", "Gain", "Verdict", *["On the holdout"] * unseen]


def origin_of(e: Experiment) -> str:
    stones = " and ".join(map(str, e.lineage.builds_on))
    said = [
        "a fresh start" * bool(e.lineage.against),
        f"{stones}, on the tip"
        if e.lineage.move == "combination"
        else f"builds on {stones}" * bool(stones),
        "prepares the next" * e.reply.prepares,
        "measured again" * e.again,
        "repaired" * bool(e.repairs and e.commit and e.comparison),
        f"carried over from {was.number or 'distill'}" if (was := e.lineage.carries) else "",
    ]
    return "; ".join(filter(None, said))


def experiment_line(e: Experiment, dropped: str = "") -> str:
    """`dropped` is distill's reason, if it took the change out."""
    gain = e.figure
    line = f"{e.number:3} {e.status:13} {gain:24} {text.one_line(e.description, 70)}"
    line += f" ({origin})" if (origin := origin_of(e)) else ""
    if dropped:
        return f"{line}  [dropped: {dropped}]"
    obvious = e.status == "keep" and not e.trial.verdict.simplification
    moved = e.comparison.moved if e.comparison else ""
    return line + f"  [{e.reason}]" * (not obvious) + f"\n{'':18}{moved}" * bool(moved)


def step_line(step: Step, now: SegmentHistory) -> str:
    finding = step.finding
    label: str = finding.outcome if step.numbers or step.question == "simplify" else ""
    if not finding.stays and now.accepted & {*step.numbers}:
        label = "accepted"
    gain = finding.main.gain if finding.main else ""
    return f"    {label:13} {gain:24} {text.one_line(step.title, 70)}  [{finding.reason}]"


def summary_line(history: History) -> str:
    now, segment = history.now, history.now.segment
    parts = [f"{text.count(len(now.experiments), 'experiment')}, {len(now.kept)} kept"]
    parts[0] += f", {len(now.accepted)} accepted" * bool(now.accepted)
    if now.distilled and now.fates:
        parts[0] += f", {sum(bool(fate.number) for fate in now.distilled.survivors)} after distill"
    parts.append(f"{segment.metric} {_movement(now)}")
    parts += [text.duration(now.seconds)] if now.experiments and not segment.imported else []
    return "; ".join(parts + ([f"cost {history.cost}"] if history.cost else []))


def _movement(now: SegmentHistory) -> str:
    rough = " (run alone, so swayed by the machine's speed)" * now.drifts
    start, tip = (text.value(v, now.segment.unit) for v in (now.segment.baseline, now.best))
    if now.measured_ends:
        base, final = (text.value(value, now.segment.unit) for value in now.measured_ends)
        return f"from {base} to {final}{rough}"
    if not now.kept or now.distilled or now.best is None:
        return f"is {start} on the base" if now.kept else f"is {start}"
    return f"from {start} to {tip}" + " at the loop's tip" * (not now.segment.imported) + rough


def particulars(now: SegmentHistory) -> str:
    """What stands beside the headline's gain."""
    total, segment, said = now.distilled and now.distilled.total, now.segment, []
    if now.measured_ends:
        base, final = (text.value(value, segment.unit) for value in now.measured_ends)
        rough = " (the machine's speed sways these more than it does the gain)" * now.drifts
        values = f"{base} on the base and {final} on the final tree"
        said.append(f"Run alone, {segment.metric} is {values}{rough}.")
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
    mean = " in the workloads' geometric mean" * bool(total.main.workloads)
    gain = f"Measured afresh, the gain{mean} is {total.main.gain} on the main input{holdout}."
    return f"{gain} {particulars(now)}".strip()


def date_of(history: History) -> str:
    """Of the last record."""
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(history.last_time))


def folder_in_commands(folder: Folder | None) -> str:
    """Without this machine's paths, since reports are sent on."""
    usual = folder and folder.path.parent.name == "autoresearch"
    return shlex.quote(f"autoresearch/{folder.name}") if folder and usual else "DIR"


def merge_commands(history: History) -> list[str]:
    now, found = history.now, merging(history)
    if not now.finalized or found.fit == Fit.MERGED:
        return []
    if found.is_unsafe:
        return [f"autoresearch-nb rebase {folder_in_commands(history.folder)}  # before any merge"]
    final = shlex.quote(now.finalized.branch)
    parts = [
        f"git merge {shlex.quote(part.branch)}  # alone: "
        + (part.comparison.gain if part.comparison else "not measured")
        for part in now.finalized.parts
    ]
    return [
        f"git merge {final}"
        + "  # once uncommitted work is put aside" * (found.fit == Fit.BLOCKED),
        f"git merge --squash {final} && git commit  # the same as one commit",
        *parts,
    ]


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
    dropped = {fate.number: fate.finding.reason for fate in now.dropped}
    lines += [
        *(experiment_line(e, dropped.get(e.number, "")) for e in now.experiments[-LISTED:]),
        "",
    ]
    lines += [f"Experiment {number}: {ruling}" for number, ruling in now.rulings.items()]
    lines += [f"A run was given: {given}" for given in now.overrides]
    lines += early or ([now.stopped.reason] if now.stopped and state != "running" else [])
    lines += [f"Now: {doing}"] if state == "running" and (doing := folder.doing()) else []
    lines += [f"Warning: {warning}" for warning in warnings_of(history)]
    return "\n".join([*lines, headline(now), *closing_lines(history)])


def closing_lines(history: History) -> list[str]:
    rows = assurance_rows(history)
    lines = [f"  {name:14} {state:12} {text.one_line(detail, 600)}" for name, state, detail in rows]
    if commands := merge_commands(history):
        lines += [
            f"To take the result, run{' one of these' * (len(commands) > 1)}:",
            *(f"  {c}" for c in commands),
        ]
    return lines
