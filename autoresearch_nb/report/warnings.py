"""What a reader of a campaign must be warned of."""

from ..assurance.checksums import altered_checksums
from ..assurance.merging import dropped_but_merged, merging
from ..assurance.suspicions import suspicions
from ..campaign.ending import last_ending
from ..campaign.locks import is_running
from ..common import text
from ..core.stats.runs import Comparison
from ..ledger.history import History
from ..ledger.records import Experiment, Sealing
from ..ledger.segment import SegmentHistory
from ..setup.warnings import may_fake_a_gain


def warnings_of(history: History) -> list[str]:
    return [*decisive_warnings(history), *set_up_notes(history)]


def _of_the_set_up(now: SegmentHistory) -> list[str]:
    doubt = now.scripts.doubt if now.scripts else ""
    return [*filter(None, [doubt, sealing_warning(now.sealing)]), *now.warnings]


def set_up_notes(history: History) -> list[str]:
    """Preflight's warnings that a result has settled, or that a row of its assurance repeats."""
    now = history.now if history.segments else None
    total = now.distilled.total if now and now.distilled else None
    if not (now and total and total.main and now.segment.preflight):
        return []
    calibration = now.segment.preflight.calibration["main"]
    # Noise and bias still matter beside a gain that is not far beyond them.
    is_close = (total.main.low_pct or 0) < 2 * calibration.detectable_pct
    return [
        said
        for said in _of_the_set_up(now)
        if not (may_fake_a_gain(said) or (is_close and said in calibration.warnings))
    ]


def cut_short(history: History) -> list[str]:
    """For a page that is read without `status`: that the last command did not reach its end."""
    folder = history.folder
    ending = last_ending(folder) if folder and not is_running(folder) else None
    return [f"The last run ended early, so this is not all. {ending.message}"] if ending else []


def decisive_warnings(history: History) -> list[str]:
    """Those that should weigh in a reviewer's decision."""
    if not history.segments:
        return []
    now = history.now
    found = [f"In the ledger, {history.fault}"] if history.fault else []
    found += now.distilled.warnings if now.distilled else []
    found += suspicions(history)
    found += _rebase_warnings(now)
    if (merge := merging(history)).is_unsafe:
        found.append(f"Do not merge the final branch as it is. {merge.detail} Use `rebase`.")
    found += dropped_but_merged(history)
    staying = {fate.number for fate in now.distilled.survivors} if now.distilled else None
    for e in now.line:
        if staying is None or e.number in staying:
            found += _experiment_warnings(history, e)
    found += filter(None, [cost_warning(history)])
    notes = set_up_notes(history)
    found += [said for said in _of_the_set_up(now) if said not in notes]
    return list(dict.fromkeys(found + history.notices))


def _experiment_warnings(history: History, e: Experiment) -> list[str]:
    said = e.comparison.warnings if e.comparison else []
    found = [f"Experiment {e.number}: {warning}" for warning in said]
    found += _checksum_warnings(history, e)
    now = history.now
    alone = next((fate.finding.main for fate in now.fates if fate.number == e.number), None)
    if e.number in now.accepted and (cost := alone or e.comparison) and _is_a_loss(cost):
        ruling = now.rulings[e.number]
        found.append(f"Experiment {e.number} makes it worse, {cost.moved or cost.gain}. {ruling}")
    total = now.distilled.total if now.distilled else None
    is_told = total and total.main and (total.main.gain_pct or 0) > 90  # of the total
    if (e.gain_pct or 0) > 90 and not (is_told or (e.comparison and e.comparison.examples)):
        found.append(f"Experiment {e.number} gained over 90%. Review it: is the work still done?")
    return found


def _is_a_loss(found: Comparison) -> bool:
    return found.verdict == "worse" or any(row.verdict == "worse" for row in found.workloads)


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
