"""When a campaign has stalled. Briefs, profiles and the stop rules all ask here."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from math import inf

from ...config.settings import Budget
from ...ledger.records import Experiment

STUCK = 5  # misses in a row
WINDOW = 5  # the latest experiments, in which a campaign is seen to level off


def in_a_row(experiments: Sequence[Experiment], test: Callable[[Experiment], bool]) -> int:
    """How many of the latest experiments pass the test."""
    return sum(1 for _ in takewhile(test, reversed(experiments)))


def misses(experiments: Sequence[Experiment]) -> int:
    return in_a_row(experiments, lambda experiment: not experiment.is_progress)


def is_stuck(budget: Budget, experiments: Sequence[Experiment]) -> bool:
    """Whether the proposer should be told to try something else."""
    return misses(experiments) >= STUCK or bool(_levelled(budget, experiments))


def stalled_for_good(budget: Budget, experiments: Sequence[Experiment]) -> str:
    """Why to stop, if the campaign has levelled off although it was told that it was stuck."""
    latest = range(max(len(experiments) - WINDOW, 0), len(experiments))
    was_told = any(is_stuck(budget, experiments[:index]) for index in latest)
    return _levelled(budget, experiments) if was_told else ""


def _levelled(budget: Budget, experiments: Sequence[Experiment]) -> str:
    """Say how the latest experiments have levelled off. Empty if they have not."""
    last = experiments[-WINDOW:]
    if len(last) < WINDOW:
        return ""
    if budget.plateau_pct and _gained(last) < budget.plateau_pct:
        return f"Plateau: the last {WINDOW} experiments gained under {budget.plateau_pct:g}%."
    if budget.converged_pct and _spread(last) <= budget.converged_pct:
        return f"Converged: the last {WINDOW} are within {budget.converged_pct:g}% of the best."
    return ""


def _gained(experiments: Sequence[Experiment]) -> float:
    """The sum of these experiments' kept gains, in percent."""
    # A gain from a base of 0 has no size, and is never too small.
    return sum(inf if e.gain_pct is None else e.gain_pct for e in experiments if e.is_progress)


def _spread(experiments: Sequence[Experiment]) -> float:
    """How far the furthest of them lies from today's tip, in percent.

    It goes by the gains, which compare with the tip of their time and so do not drift.
    """
    furthest = gained_since = 0.0
    for e in reversed(experiments):
        if e.gain_pct is None:
            return inf
        own = 0 if e.kept else e.gain_pct  # a kept change became the tip
        furthest = max(furthest, abs(own - gained_since))
        if e.kept:
            gained_since += e.gain_pct
    return furthest
