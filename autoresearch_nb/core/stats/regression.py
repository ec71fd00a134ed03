"""Whether a pull request loses too much. It is asked often, so it must seldom cry wolf."""

from ..criteria import MOST_SECONDARY_LOSS_PCT, Criteria
from .contest import Contest
from .draws import Draws
from .runs import Comparison

CAUTION = 2  # half of the usual error rate


def decide_regression(criteria: Criteria, draws: Draws, gated: bool) -> tuple[Comparison, str]:
    """The comparison and, if it is `gated`, the loss that fails it."""
    most = criteria.max_loss_pct
    contest = Contest.of(draws, criteria, tests=CAUTION if gated else 1)
    loses = gated and contest.loses(most)
    found = contest.compare_both_ways()
    if loses and (found.verdict == "worse" or not found.flattered):
        what = str(found.over_limit or f"{found.metric} {found.gain}")
        if found.counts and found.counts[1] > found.counts[0]:
            what = f"{criteria.counter} rose from {found.counts[0]:g} to {found.counts[1]:g}"
        return found.but(verdict="worse"), f"A loss of over {most:g}% is shown: {what}."
    for name, direction in criteria.secondary.items() if gated else ():
        if (other := Contest(draws, name, direction)).loses(MOST_SECONDARY_LOSS_PCT):
            return found, f"{name} is over {MOST_SECONDARY_LOSS_PCT}% worse: {other.so_far().gain}."
    return found, ""
