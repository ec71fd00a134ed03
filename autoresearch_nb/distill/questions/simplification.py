"""Does less code lose nothing that matters?"""

from ...core.criteria import Criteria
from ...core.stats.contest import Contest
from ...core.verdict import decide
from ...ledger.records import Finding
from .holdout import harm_to_holdout
from .measured import DrawsOf, Measured, side_figure

NO_LOSS = "A simplification, which is not shown to lose."


class Harmless(Measured):
    """About the simplifications that the loop kept. The base is the tree without all of them."""

    kind, role = "harmless", "removes"

    def find(self, criteria: Criteria, draws: DrawsOf) -> Finding:
        contest, limit = Contest.of(draws("main"), criteria), criteria.min_gain_pct
        harm = f"Together the simplifications lose over {limit:g}%." if contest.loses(limit) else ""
        if criteria.has_holdout:
            harm = harm or harm_to_holdout(criteria, draws("holdout"))
        main = side_figure(contest) if draws("main").used or not harm else None
        return Finding.of(not harm, harm or NO_LOSS, main=main)


class Simpler(Measured):
    """About one that the proposer has just made for distill. It is judged as the loop would."""

    kind, role = "simplify", "adds"

    def find(self, criteria: Criteria, draws: DrawsOf) -> Finding:
        contest = Contest.of(draws("main"), criteria)
        verdict = decide(criteria, self.change, draws("main"))
        harm = "" if verdict.status == "keep" else verdict.reason
        if criteria.has_holdout:
            harm = harm or harm_to_holdout(criteria, draws("holdout"))
        main = contest.compare() if draws("main").used or not harm else None
        return Finding.of(not harm, harm or NO_LOSS, main=main)
