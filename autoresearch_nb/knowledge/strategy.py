"""Which kind of change to ask for next."""

from collections.abc import Sequence
from typing import NamedTuple

from ..campaign.limits.stalls import STUCK, misses
from ..ledger.records import Experiment

ADVICE = {
    "explore": "Try a kind of change that has not been tried.",
    "exploit": "Take a small, safe step in the direction that has worked.",
    "combine": "Combine the near misses below into one change.",
    "ablation": "Remove or switch off one thing, to learn whether it is needed.",
}


class Strategy(NamedTuple):
    name: str
    reason: str


def near_misses(experiments: Sequence[Experiment]) -> list[Experiment]:
    """The discards that seemed to gain something, apart from fresh starts."""
    discards = (e for e in experiments if e.status == "discard" and not e.lineage.against)
    return [e for e in discards if (e.gain_pct or 0) > 0]


def choose_strategy(experiments: Sequence[Experiment], stuck: bool = False) -> Strategy:
    last, missed = experiments[-10:], misses(experiments)
    crashed, kept = sum(e.status == "crash" for e in last), sum(e.is_progress for e in last)
    if len(experiments) < 5:
        return Strategy("explore", "the campaign has just begun")
    if crashed > len(last) / 2:
        return Strategy("exploit", f"{crashed} of the last {len(last)} crashed")
    if missed >= STUCK and len(near_misses(experiments)) >= 2:
        return Strategy("combine", f"{missed} misses in a row, and some came near")
    if missed >= STUCK:
        return Strategy("ablation", f"{missed} misses in a row")
    if stuck:
        return Strategy("explore", "the gains have levelled off")
    if kept > 0.3 * len(last):
        return Strategy("exploit", f"{kept} of the last {len(last)} gained")
    return Strategy("explore", f"only {kept} of the last {len(last)} gained")
