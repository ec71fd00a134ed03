"""Whether a pull request loses too much. It is asked often, so it must seldom cry wolf."""

from ..criteria import MOST_SECONDARY_LOSS_PCT, Criteria
from .contest import Contest
from .draws import Draws
from .runs import Comparison

CAUTION = 2  # half of the usual error rate


def decide_regression(criteria: Criteria, draws: Draws, gated: bool) -> tuple[Comparison, str]:
    """Compare both ways, and say which loss fails the check. Only a `gated` check can fail."""
    most = criteria.max_loss_pct
    contest = Contest.of(draws, criteria, tests=CAUTION if gated else 1)
    loses = gated and contest.loses(most)
    found = contest.compare_both_ways()
    if loses and (found.verdict == "worse" or not found.flattered):
        what = str(found.over_limit or f"{found.metric} {found.gain}")
        if found.counts:
            before, after = found.counts
            if after > before:
                what = f"{criteria.counter} rose from {before:g} to {after:g}"
        return found.but(verdict="worse"), f"A loss of over {most:g}% is shown: {what}."
    if not gated:
        return found, ""
    for name, direction in criteria.secondary.items():
        if (other := Contest(draws, name, direction)).loses(MOST_SECONDARY_LOSS_PCT):
            return found, f"{name} is over {MOST_SECONDARY_LOSS_PCT}% worse: {other.so_far().gain}."
    return found, ""
