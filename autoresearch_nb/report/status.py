"""A campaign at a glance, for programs and for the terminal."""

import shlex
import time
from pathlib import Path
from statistics import median
from typing import Any

from ..campaign.ending import last_ending
from ..campaign.locks import is_running
from ..config.folder import Folder
from ..core import text
from ..core.stats.runs import Comparison
from ..ledger.history import History
from ..ledger.records import Experiment, Finding, Sealing, Step
from ..ledger.segment import SegmentHistory
from ..rules.assurance import assurance
from ..rules.checksums import altered_checksums
from ..rules.merging import Fit, merging
from ..rules.review import suspicions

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


def warnings_of(history: History) -> list[str]:
    if not history.segments:
        return []
    now = history.now
    found = [f"In the ledger, {history.fault}"] if history.fault else []
    found += now.distilled.warnings if now.distilled else []
    found += suspicions(history)
    found += _rebase_warnings(now)
    if (merge := merging(history)).is_unsafe:
        found.append(f"Do not merge the final branch as it is. {merge.detail} Use `rebase`.")
    staying = {fate.number for fate in now.distilled.survivors} if now.distilled else None
    for e in now.line:
        if staying is None or e.number in staying:
            said = e.comparison.warnings if e.comparison else []
            found += [f"Experiment {e.number}: {warning}" for warning in said]
            found += _checksum_warnings(history, e)
            if (e.gain_pct or 0) > 90 and not (e.comparison and e.comparison.examples):
                found.append(
                    f"Experiment {e.number} gained over 90%. Review it: is the work still done?"
                )
    found += [now.scripts.doubt] if now.scripts and now.scripts.doubt else []
    found += filter(None, [sealing_warning(now.sealing), cost_warning(history)])
    return list(dict.fromkeys(found + now.warnings + history.notices))


def _rebase_warnings(now: SegmentHistory) -> list[str]:
    return [
        f"Experiment {e.number} ({text.one_line(e.description, 60)}) was not carried over. "
        f"{e.reason} Its earlier form is commit {was.commit[:12]}."
        + " `rebase` tries it again."
        * (e.status != "discard")
        for e in now.left_behind
        if (was := e.lineage.carries) and e.reply.rejected_for != "upstream"
    ]


def cost_warning(history: History) -> str:
    if not (history.cost and history.cost.assumed_usd):
        return ""
    return (
        f"The cost of {text.count(len(history.bounds), 'call')} to the proposer is unknown, and "
        f"counts against max_cost_usd as {text.dollars(history.cost.assumed_usd)}. "
        "budget.unknown_cost_usd sets the bound for each."
    )


def sealing_warning(sealing: Sealing | None) -> str:
    return (
        f"Measured code is not sealed. {sealing.obstacle}" if sealing and sealing.obstacle else ""
    )


def _checksum_warnings(history: History, e: Experiment) -> list[str]:
    config, preflight = history.config, history.now.segment.preflight
    if not (config and preflight and e.trial.runs):
        return []
    return [
        f"Experiment {e.number} changed {name}, so its output is not the same. Unless that is "
        f"meant, add the guard `{name} == base` and distill again."
        for name in altered_checksums(config, preflight.calibration["main"], e.trial.runs)
    ]


def assurance_rows(history: History) -> list[tuple[str, str, str]]:
    return [
        (name.replace("_", " ").capitalize(), STATES[state], detail)
        for name, state, detail in assurance(history)
    ]


def experiment_row(e: Experiment, history: History) -> dict[str, Any]:
    found, cost, runs = e.comparison, e.reply.cost, e.trial.runs
    names = [name for name in runs.solo.candidate if name[0] != "_"] if runs else []
    values = {name: runs.alone(name, 1) for name in names} if runs else {}
    fates = (f for now in history.segments for f in now.fates if f.number == e.number)
    return {
        "number": e.number,
        "status": e.status,
        "reason": e.reason,
        "description": e.description,
        "value": e.value,
        "gain_pct": e.gain_pct,
        "low_pct": found.low_pct if found else None,
        "high_pct": found.high_pct if found else None,
        "runs": e.trial.runs.made if e.trial.runs else 0,
        "commit": e.commit or None,
        "flags": e.change.flags,
        "hypothesis": e.reply.hypothesis,
        "learned": history.lessons.get(e.number, ""),
        "cost_usd": cost.usd if cost else None,
        "tokens": cost.tokens if cost else None,
        "seconds": e.seconds,
        "host": e.trial.host,
        "builds_on": e.lineage.builds_on,
        "fresh_start": bool(e.lineage.against),
        "workloads": _workload_rows(found),
        "metrics": {name: median(seen) for name, seen in values.items() if seen},
        "parameters": e.reply.parameters,
        "distill": next((fate.finding.outcome for fate in fates), None),
        "examples": found.examples.model_dump() if found and found.examples else None,
    }


def _workload_rows(found: Comparison | None) -> list[dict[str, Any]]:
    told = {"name", "verdict", "gain_pct", "low_pct", "high_pct"}
    return [row.model_dump(include=told) for row in found.workloads] if found else []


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


def experiment_rows(history: History) -> list[dict[str, Any]]:
    return [
        experiment_row(e, history) | {"segment": index}
        for index, stretch in enumerate(history.segments, 1)
        for e in stretch.experiments
    ]


def status(folder: Folder, history: History) -> dict[str, Any]:
    now, cost = history.now if history.segments else None, history.cost
    return {
        "name": now.segment.name if now else folder.name,
        "state": state_of(folder, history),
        "stop_reason": now.stopped.reason if now and now.stopped else None,
        "cost_usd": cost.usd if cost else None,
        "cost_assumed_usd": cost.assumed_usd if cost else None,
        "tokens": cost.tokens if cost else None,
        "branch": (now.segment.branch or None) if now else None,
        "base_commit": (now.segment.base_commit or None) if now else None,
        "tip_commit": (now.tip or None) if now else None,
        "overrides": now.overrides if now else [],
        "warnings": warnings_of(history),
        "segments": [
            s.segment.model_dump(include={"metric", "unit", "direction", "baseline"})
            | {"best": s.best, "imported": s.segment.imported or None}
            for s in history.segments
        ],
        "experiments": experiment_rows(history),
        "distill": _distill(history) if now else None,
    }


def _distill(history: History) -> dict[str, Any] | None:
    now = history.now
    if not now.distilled:
        return None
    total = now.distilled.total
    changes, told = [f for f in now.fates if f.number], {"outcome", "stays", "reason"}
    base_value, final_value = now.measured_ends or (None, None)
    return {
        "assurance": [row._asdict() for row in assurance(history)],
        "changes": [{"number": f.number, **f.finding.model_dump(include=told)} for f in changes],
        "final_branch": now.finalized.branch if now.finalized else None,
        "gain_pct": total.main.gain_pct if total and total.main else None,
        "holdout_gain_pct": total.holdout.gain_pct if total and total.holdout else None,
        "base_value": base_value,
        "final_value": final_value,
        "workloads": _workload_rows(total.main if total else None),
        "parts": [part.branch for part in now.finalized.parts] if now.finalized else [],
    }


def origin_of(e: Experiment) -> str:
    stones = " and ".join(map(str, e.lineage.builds_on))
    said = [
        "a fresh start" * bool(e.lineage.against),
        f"{stones}, on the tip"
        if e.lineage.move == "pair"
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
    start, tip = (text.value(v, now.segment.unit) for v in (now.segment.baseline, now.best))
    if now.measured_ends:
        base, final = (text.value(value, now.segment.unit) for value in now.measured_ends)
        return f"from {base} to {final}"
    if not now.kept or now.distilled or now.best is None:
        return f"is {start} on the base" if now.kept else f"is {start}"
    return f"from {start} to {tip}" + " at the loop's tip" * (not now.segment.imported)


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
        f"git merge {final}",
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
