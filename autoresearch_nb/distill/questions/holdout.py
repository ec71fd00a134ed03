"""What the holdout can hold against a change. Each gives a reason, or an empty text."""

from ...core.criteria import Criteria
from ...core.stats.contest import Contest
from ...core.stats.draws import Seeded
from ...core.stats.guards import find_breach


def breach_on_holdout(criteria: Criteria, draws: Seeded) -> str:
    breach = find_breach(criteria.guards, draws, newly=True)
    return f"On the holdout: {breach.message}" if breach else ""


def harm_to_holdout(criteria: Criteria, draws: Seeded) -> str:
    limit = criteria.min_gain_pct
    draws.run_alone()
    if breach := breach_on_holdout(criteria, draws):
        return breach
    loses = Contest.of(draws, criteria).loses(limit)
    if breach := breach_on_holdout(criteria, draws):  # in the pairs that this drew
        return breach
    return f"It costs the holdout over {limit:g}%." if loses else ""
