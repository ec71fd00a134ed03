"""When a campaign stops."""

from ..common.text import dollars
from ..config.settings import Budget, Config
from ..ledger.records import Cost, Stopped
from ..ledger.segment import SegmentHistory
from .stalls import in_a_row, misses, stalled_for_good

MISSES_OF_A_TREE = 25
DEFAULTS = {"max_iterations": 30, "max_misses": 10, "max_crashes": 3, "max_rejections": 3}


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
    stalled = stalled_for_good(budget, done)
    return Stopped(reason=stalled) if stalled else None


def out_of_money(budget: Budget, cost: Cost | None, share_in_flight: float = 0) -> Stopped | None:
    most, spent = budget.max_cost_usd, (cost and cost.usd) or 0
    if not (most and cost and spent * (1 + share_in_flight) >= most):
        return None
    assumed = f", of which {dollars(cost.assumed_usd)} is assumed" * bool(cost.assumed_usd)
    reason = f"Reached max_cost_usd: {dollars(spent)} of {dollars(most)}{assumed}."
    return Stopped(reason=reason, cause="budget")
