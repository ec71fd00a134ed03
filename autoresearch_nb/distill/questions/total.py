"""How much does the final tree gain on the base? This is the report's headline."""

from ...core.criteria import Criteria
from ...core.stats.contest import Contest
from ...core.stats.draws import Seeded, TooFewRuns
from ...core.stats.guards import find_breach
from ...core.stats.runs import Comparison
from ...ledger.records import Fault, Finding
from .fault import excess_loss, lasting_guards
from .holdout import harm_to_holdout
from .measured import DrawsOf, Measured

CROSS_CHECK_PAIRS = range(3, 21)
CROSS_CHECK_USUAL = 6  # with fewer pairs, the whole interval must agree


class Total(Measured):
    kind, role, saves_artifacts = "total", "whole", True

    def find(self, criteria: Criteria, draws: DrawsOf) -> Finding:
        try:
            return self._in_full(criteria, draws)
        except TooFewRuns:
            return _cut_short(criteria, draws("main"))

    def _in_full(self, criteria: Criteria, draws: DrawsOf) -> Finding:
        on_main = draws("main")
        main, cold, serial = Contest.of(on_main, criteria).summarize(), None, None
        if criteria.cold_metric:
            cold = _on_the_same_pairs(Contest.of_first_call(on_main, criteria))
        if main.pairing != "serial":
            serial = _cross_check(criteria, main, draws("serial"))
        secondary = {
            name: _on_the_same_pairs(Contest(on_main, name, direction))
            for name, direction in criteria.secondary.items()
        }
        if faulty := _new_fault(criteria, [on_main, draws("serial")] if serial else [on_main]):
            return faulty
        # Each change may have kept a guard such as `base * 1.1`, and their sum not.
        if breach := find_breach(criteria.guards, on_main):
            main = main.but(warnings=[*main.warnings, f"From base to final: {breach.message}"])
        holdout, harm = None, ""
        if criteria.has_holdout:
            holdout = Contest.of(draws("holdout"), criteria).summarize()
            harm = harm_to_holdout(criteria, draws("holdout"))
        finding = Finding.of(not harm, harm or "Base against final, on fresh runs.")
        return finding.but(
            main=main, holdout=holdout, cold=cold, serial=serial, secondary=secondary
        )


def _cut_short(criteria: Criteria, draws: Seeded) -> Finding:
    """What the pairs show that there were before the budget ran out."""
    is_exact = criteria.metric in draws.method.exact and draws.solos_used
    if draws.used < 2 and not is_exact:
        said = "The budget ran out before the total was measured. Raise it, and run `distill`."
        return Finding.of(True, said, unjudged=True)
    main = Contest.of(draws, criteria).summarize(fill=False)
    reason = "The budget ran out during the final measurement."
    return Finding.of(True, reason, main=main, unjudged=True)


def least_agreeing(criteria: Criteria, main: Comparison) -> float:
    """The smallest gain of serial runs that does not contradict the headline."""
    low = main.low_pct or 0
    return low - max(criteria.min_gain_pct, low / 4)


def _on_the_same_pairs(contest: Contest) -> Comparison:
    """Another metric's figure. It draws pairs only if the headline needed none, or few."""
    return contest.summarize(fill=not contest.draws.used or bool(contest.draws.method.noise))


def _cross_check(criteria: Criteria, main: Comparison, draws: Seeded) -> Comparison:
    """Measure with serial runs too. They are noisy, so go on only while they seem to disagree."""
    contest, least = Contest.of(draws, criteria), least_agreeing(criteria, main)
    for pairs in CROSS_CHECK_PAIRS:
        draws.pair(pairs - 1)
        found = contest.summarize(fill=False)
        agreeing = found.low_pct if pairs < CROSS_CHECK_USUAL else found.gain_pct
        if agreeing is None or agreeing >= least:
            break
    return found


def _new_fault(criteria: Criteria, measured: list[Seeded]) -> Finding | None:
    # An objective that has lost is a trade-off that the user accepted, or that the report shows.
    workloads = [] if criteria.objectives else measured[0].method.workloads
    for name in (*criteria.secondary, *workloads):
        if problem := excess_loss(criteria, name, measured[0]):
            return Finding.of(False, problem, fault=Fault(secondary=name))
    for draws in measured:
        if breach := find_breach(lasting_guards(criteria), draws, newly=True):
            return Finding.of(False, breach.message, fault=Fault(seed=breach.seed))
    return None
