"""Is the tip better than the base at all?"""

from ...core.criteria import Criteria
from ...core.stats.contest import Contest
from ...ledger.records import Finding
from .measured import DrawsOf, Measured

NO_LIMIT = 1e9
TIP_IS_BETTER = "The tip is better than the base."


class AnyGain(Measured):
    kind, role = "gain", "whole"

    def find(self, criteria: Criteria, draws: DrawsOf) -> Finding:
        # A workload that has lost too much is for a later step to blame on one change.
        unlimited = dict.fromkeys(draws("main").method.workloads, NO_LIMIT)
        contest = Contest.of(draws("main"), criteria, unlimited)
        found = contest.compare()
        if found.verdict != "better":  # the gate gives up early, so take a closer look
            found = contest.summarize()
        if found.verdict == "better":
            return Finding.of(True, TIP_IS_BETTER, main=found)
        reason = "Measured afresh, the tip is not better than the base."
        return Finding.of(False, reason, main=found)
