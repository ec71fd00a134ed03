"""Whether a pull request loses too much. It is asked often, so it must seldom cry wolf."""

from ..settings import MOST_SECONDARY_LOSS_PCT, Benchmark
from .draws import Draws
from .judge import Judge
from .runs import Comparison

CAUTION = 2  # half of the usual error rate


def judge_gate(
    benchmark: Benchmark, draws: Draws, min_gain_pct: float, max_loss_pct: float, gated: bool
) -> tuple[Comparison, str]:
    """The comparison and, if it is `gated`, the loss that fails it."""
    judge = Judge.of(
        draws, benchmark, min_gain_pct, False, max_loss_pct, tests=CAUTION if gated else 1
    )
    loses = gated and judge.loses(max_loss_pct)
    found = judge.compare_both_ways()
    if loses and (found.verdict == "worse" or not found.flattered):
        what = f"{found.over_limit or f'{found.metric} {found.gain}'}"
        if found.counts and found.counts[1] > found.counts[0]:
            what = f"{benchmark.counter} rose from {found.counts[0]:g} to {found.counts[1]:g}"
        return found.but(verdict="worse"), f"A loss of over {max_loss_pct:g}% is shown: {what}."
    for name, direction in benchmark.secondary.items() if gated else ():
        if (other := Judge(draws, name, direction)).loses(MOST_SECONDARY_LOSS_PCT):
            return found, f"{name} is over {MOST_SECONDARY_LOSS_PCT}% worse: {other.so_far().gain}."
    return found, ""
