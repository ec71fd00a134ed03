"""When a campaign stops."""

from ...common.text import dollars
from ...config.settings import Budget, Config
from ...ledger.history import History
from ...ledger.records import Cost, Stopped
from ...ledger.segment import SegmentHistory
from .budget import out_of_budget
from .stalls import in_a_row, misses, stalled_for_good

MISSES_OF_A_TREE = 25  # the default of `max_misses` where explore.policy is "tree"
# A night of a hundred runs should not end after 30 ideas, or after ten that missed.
BESIDE_MAX_RUNS = {"max_iterations": None, "max_misses": 50}
DEFAULTS = {"max_iterations": 30, "max_misses": 10, "max_crashes": 3, "max_rejections": 3}


def limit(config: Config, name: str) -> int | None:
    """The budget's limit of this name, or else its default for this proposer. None if it is off."""
    chosen: int | None = getattr(config.budget, name)
    if chosen:
        return chosen
    kind = config.proposer.kind
    if kind == "patches" or (kind in ("search", "manual") and name != "max_iterations"):
        return None
    if config.budget.max_runs and name in BESIDE_MAX_RUNS:
        return BESIDE_MAX_RUNS[name]
    if name == "max_misses" and config.explore.policy == "tree":
        return MISSES_OF_A_TREE
    return DEFAULTS[name]


def why_stop(config: Config, history: History, in_flight: int = 0) -> Stopped | None:
    """Why the loop should stop now, if it should. `in_flight` experiments are under way."""
    by_rule = stop_rule(config, history.now, history.whole_cost, in_flight)
    return by_rule or out_of_budget(config, history, in_flight)


def stop_rule(
    config: Config, now: SegmentHistory, cost: Cost | None, in_flight: int = 0
) -> Stopped | None:
    """The rules that need no plan for distill: the target, counts, money and a stall."""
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
    if spent := out_of_money(budget, cost, in_flight / max(len(done), 1)):
        return spent
    stalled = stalled_for_good(budget, done)
    return Stopped(reason=stalled) if stalled else None


def out_of_money(budget: Budget, cost: Cost | None, share_in_flight: float = 0) -> Stopped | None:
    """A stop if the cost reaches the cap, once it has grown by the share that is in flight."""
    most, spent = budget.max_cost_usd, (cost and cost.usd) or 0
    if not (most and cost and spent * (1 + share_in_flight) >= most):
        return None
    assumed = f", of which {dollars(cost.assumed_usd)} is assumed" if cost.assumed_usd else ""
    reason = f"Reached max_cost_usd: {dollars(spent)} of {dollars(most)}{assumed}."
    return Stopped(reason=reason, cause="budget")
