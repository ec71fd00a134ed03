"""What a reviewer should look at among the changes that stand."""

from ..config.settings import Config
from ..core.change import Change
from ..ledger.history import History
from ..ledger.records import Experiment
from ..ledger.segment import SegmentHistory
from .crosschecks import crosschecks

LARGE_GAIN_PCT = 25  # which a first call would show too, through its noise


def suspicions(history: History) -> list[str]:
    """Also of earlier segments, whose changes the branch holds too."""
    inherited = history.segments[:-1] if history.now.inherits else []
    rebased = [later.segment.onto for later in history.segments[1:]]  # whose changes were made anew
    inherited = [now for now, replaced in zip(inherited, rebased, strict=False) if not replaced]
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

    found, measured = [], False
    for e in now.line:
        if staying is None or e.number in staying:
            # Distill's runs come first, since there are more of them.
            alone = [s for s in now.steps.values() if s.numbers == [e.number] and "main" in s.runs]
            evidence = [*(s.runs["main"] for s in reversed(alone)), *filter(None, [e.trial.runs])]
            seen = next(filter(None, (crosschecks(config, now.segment, r) for r in evidence)), [])
            measured |= bool(seen)
            said = [*in_diff(e.change), *seen, *_warm_only(config, e)]
            found += [f"Experiment {e.number} {what}" for what in said]
    for fate in now.distilled.survivors if now.distilled else []:
        if not fate.number:
            found += [f"Distill's simplification {what}" for what in in_diff(fate.change)]
    if total and "main" in total.runs and not measured and now.distilled:
        numbers = [fate.number for fate in now.distilled.survivors]
        who = f"Experiment {numbers[0]}" if len(numbers) == 1 else "The final tree"
        found += [f"{who} {what}" for what in crosschecks(config, now.segment, total.runs["main"])]
    return found


def _warm_only(config: Config, e: Experiment) -> list[str]:
    """Name a large gain that the first call, too noisy to object to it, did not show."""
    cold = e.trial.verdict.cold
    if config.benchmark.fresh_input or not cold or cold.verdict == "better":
        return []
    if (e.gain_pct or 0) <= LARGE_GAIN_PCT:
        return []
    return [f"gains {e.figure} on repeated calls, and nothing that shows on the first."]
