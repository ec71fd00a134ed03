"""When a campaign is stuck, and when it stops."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from math import inf

from ..config.settings import Budget, Config
from ..core.text import dollars
from ..ledger.records import Cost, Experiment, Stopped
from ..ledger.segment import SegmentHistory

STUCK = 5
WINDOW = 5
MISSES_OF_A_TREE = 25
DEFAULTS = {"max_iterations": 30, "max_misses": 10, "max_crashes": 3, "max_rejections": 3}


def in_a_row(experiments: Sequence[Experiment], test: Callable[[Experiment], bool]) -> int:
    return sum(1 for _ in takewhile(test, reversed(experiments)))


def misses(experiments: Sequence[Experiment]) -> int:
    return in_a_row(experiments, lambda experiment: not experiment.is_progress)


def _on_plateau(budget: Budget, experiments: Sequence[Experiment]) -> bool:
    last = experiments[-WINDOW:]
    # A gain from a base of 0 has no size, and is never too small.
    gains = [inf if e.gain_pct is None else e.gain_pct for e in last if e.is_progress]
    return len(last) == WINDOW and sum(gains) < (budget.plateau_pct or -inf)


def _converged(budget: Budget, experiments: Sequence[Experiment]) -> bool:
    last = experiments[-WINDOW:]
    if not budget.converged_pct or len(last) < WINDOW:
        return False
    # By the gains, which compare with the tip of their time and so do not drift.
    behind = 0.0
    for e in reversed(last):
        if e.gain_pct is None or abs(behind + (0 if e.kept else e.gain_pct)) > budget.converged_pct:
            return False
        behind -= e.gain_pct if e.kept else 0
    return True


def is_stuck(budget: Budget, experiments: Sequence[Experiment]) -> bool:
    levelled = _on_plateau(budget, experiments) or _converged(budget, experiments)
    return levelled or misses(experiments) >= STUCK


def limit(config: Config, name: str) -> int | None:
    kind, chosen = config.proposer.kind, getattr(config.budget, name)
    exempt = kind == "patches" or (kind in ("search", "manual") and name != "max_iterations")
    roams = name == "max_misses" and config.explore.policy == "tree"
    return chosen or (None if exempt else MISSES_OF_A_TREE if roams else DEFAULTS[name])


def stop_rule(
    config: Config, now: SegmentHistory, cost: Cost | None, in_flight: int = 0
) -> Stopped | None:
    budget, done, latest = config.budget, now.experiments, now.experiments[now.answered :]
    if budget.target is not None and now.best is not None:
        sign = 1 if config.benchmark.direction == "lower" else -1
        if sign * now.best <= sign * budget.target:
            return Stopped(reason=f"Reached the target of {budget.target:g}.")
    counts = {
        "max_iterations": (len(done) + in_flight, "experiments"),
        "max_crashes": (in_a_row(latest, lambda e: e.status == "crash"), "crashes in a row"),
        "max_rejections": (
            in_a_row(latest, lambda e: e.status == "rejected"),
            "rejected in a row",
        ),
        "max_misses": (misses(latest), "misses in a row"),
    }
    for name, (reached, what) in counts.items():
        if (most := limit(config, name)) and reached >= most:
            return Stopped(reason=f"Reached {name}: {most} {what}.", cause="budget")
    if budget.max_minutes and now.seconds >= 60 * budget.max_minutes:
        return Stopped(reason=f"Reached max_minutes: {budget.max_minutes:g}.", cause="budget")
    if spent := out_of_money(budget, cost, in_flight / max(len(done), 1)):
        return spent
    return _levelled(budget, done) if _tried_unsticking(budget, done) else None


def out_of_money(budget: Budget, cost: Cost | None, share_in_flight: float = 0) -> Stopped | None:
    most, spent = budget.max_cost_usd, (cost and cost.usd) or 0
    if not (most and cost and spent * (1 + share_in_flight) >= most):
        return None
    assumed = f", of which {dollars(cost.assumed_usd)} is assumed" * bool(cost.assumed_usd)
    reason = f"Reached max_cost_usd: {dollars(spent)} of {dollars(most)}{assumed}."
    return Stopped(reason=reason, cause="budget")


def _tried_unsticking(budget: Budget, done: Sequence[Experiment]) -> bool:
    """Whether one of the latest experiments was proposed while the campaign was stuck."""
    latest = range(max(len(done) - WINDOW, 0), len(done))
    return any(is_stuck(budget, done[:index]) for index in latest)


def _levelled(budget: Budget, done: Sequence[Experiment]) -> Stopped | None:
    if _on_plateau(budget, done):
        return Stopped(
            reason=f"Plateau: the last {WINDOW} experiments gained under {budget.plateau_pct:g}%."
        )
    if _converged(budget, done):
        return Stopped(
            reason=f"Converged: the last {WINDOW} are within {budget.converged_pct:g}% of the best."
        )
    return None
