"""What a reviewer should look at among the changes that stand."""

from itertools import pairwise

from ..config.settings import Config
from ..core.change import Change
from ..ledger.history import History
from ..ledger.records import Experiment
from ..ledger.segment import SegmentHistory
from .crosschecks import crosschecks
from .first_calls import warm_only


def suspicions(history: History) -> list[str]:
    """Every suspicion about the branch's changes, with those from earlier segments."""
    inherited = []
    if history.now.inherits:
        # A rebase makes the changes of the segment before it anew, so those no longer count.
        neighbours = pairwise(history.segments)
        inherited = [earlier for earlier, later in neighbours if not later.segment.onto]
    return [said for now in (*inherited, history.now) for said in _of_segment(now)]


def _of_segment(now: SegmentHistory) -> list[str]:
    config = now.segment.config
    if not config:
        return []
    staying = {fate.number for fate in now.distilled.survivors} if now.distilled else None
    total = now.final_step("total")
    latest = now.distilled_under or config
    sealed = (total.sealed if total else now.sealed) and not latest.sandbox.writable

    def in_diff(change: Change) -> list[str]:
        return [s.what for s in change.suspicions if not (sealed and s.harmless_if_sealed)]

    found, seen_in_runs = [], False
    for e in now.line:
        if staying is None or e.number in staying:
            seen = _in_runs(config, now, e)
            seen_in_runs |= bool(seen)
            said = [*in_diff(e.change), *seen, *warm_only(config, e)]
            found += [f"Experiment {e.number} {what}" for what in said]
    for fate in now.distilled.survivors if now.distilled else []:
        if not fate.number:
            found += [f"Distill's simplification {what}" for what in in_diff(fate.change)]
    if total and "main" in total.runs and not seen_in_runs and now.distilled:
        numbers = [fate.number for fate in now.distilled.survivors]
        who = f"Experiment {numbers[0]}" if len(numbers) == 1 else "The final tree"
        found += [f"{who} {what}" for what in crosschecks(config, now.segment, total.runs["main"])]
    return found


def _in_runs(config: Config, now: SegmentHistory, e: Experiment) -> list[str]:
    """What the crosschecks find in the first of this experiment's comparisons that has any."""
    alone = [s for s in now.steps.values() if s.numbers == [e.number] and "main" in s.runs]
    # Distill's runs come first, since there are more of them.
    for runs in [*(step.runs["main"] for step in reversed(alone)), e.trial.runs]:
        if runs and (found := crosschecks(config, now.segment, runs)):
            return found
    return []
