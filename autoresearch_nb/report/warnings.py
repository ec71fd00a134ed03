"""What a reader of a campaign must be warned of."""

from ..assurance.checksums import altered_checksums
from ..assurance.merging import merging
from ..assurance.suspicions import suspicions
from ..common import text
from ..ledger.history import History
from ..ledger.records import Experiment, Sealing
from ..ledger.segment import SegmentHistory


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
            found += _experiment_warnings(history, e)
    found += [now.scripts.doubt] if now.scripts and now.scripts.doubt else []
    found += filter(None, [sealing_warning(now.sealing), cost_warning(history)])
    return list(dict.fromkeys(found + now.warnings + history.notices))


def _experiment_warnings(history: History, e: Experiment) -> list[str]:
    said = e.comparison.warnings if e.comparison else []
    found = [f"Experiment {e.number}: {warning}" for warning in said]
    found += _checksum_warnings(history, e)
    if (e.gain_pct or 0) > 90 and not (e.comparison and e.comparison.examples):
        found.append(f"Experiment {e.number} gained over 90%. Review it: is the work still done?")
    return found


def _rebase_warnings(now: SegmentHistory) -> list[str]:
    """Name each change that a rebase lost, unless the new base has it already."""
    found = []
    for e in now.left_behind:
        if not (was := e.lineage.carries) or e.reply.rejected_for == "upstream":
            continue
        warning = (
            f"Experiment {e.number} ({text.one_line(e.description, 60)}) was not carried over. "
            f"{e.reason} Its earlier form is commit {was.commit[:12]}."
        )
        if e.status != "discard":
            warning += " `rebase` tries it again, and `try` takes a version that you make by hand."
        found.append(warning)
    return found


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
