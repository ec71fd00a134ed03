"""Does a tree show a fault that was seen in another: a crash, a broken guard, or a large loss?"""

from ...bench.pairs.runner import RunFailed
from ...bench.workspace import CommandFailed
from ...core.criteria import MOST_SECONDARY_LOSS_PCT, Criteria
from ...core.stats.contest import Contest
from ...core.stats.draws import Seeded
from ...core.stats.guards import breach_of_seed, parse_guard
from ...ledger.records import Finding
from .measured import DrawsOf, Measured

REPLAYS = 20  # of a seed, since a failure need not come every time
FRUGAL_REPLAYS = 2


class ShowsFault(Measured):
    kind, role = "fault", "whole"

    def find(self, criteria: Criteria, draws: DrawsOf) -> Finding:
        """A crash under the fault's seed is raised by the draws."""
        assert self.fault
        main, problem = draws("main"), ""
        if self.fault.secondary:
            problem = excess_loss(criteria, self.fault.secondary, main)
        if self.fault.seed:
            repeats = FRUGAL_REPLAYS if main.method.noise else REPLAYS
            problem = breach_of_seed(lasting_guards(criteria), main, self.fault.seed, repeats)
        if problem:
            return Finding.of(False, problem, fault=self.fault)
        return Finding.of(True, "The fault does not show here.")

    def if_base_fails(self, failure: CommandFailed | RunFailed) -> Finding:
        if isinstance(failure, CommandFailed):  # a tree that does not build mends nothing
            return Finding.of(False, str(failure), fault=self.fault)
        return super().if_base_fails(failure)


def excess_loss(criteria: Criteria, name: str, draws: Seeded) -> str:
    """Say so if a secondary metric or a workload is shown to have lost more than it may."""
    workloads = draws.method.workloads
    most = criteria.max_loss_pct if name in workloads else MOST_SECONDARY_LOSS_PCT
    direction = criteria.direction_of(name)
    if Contest(draws, name, direction, tests=len(workloads) or 1).loses(most):
        return f"{name} is over {most:g}% worse than on the base."
    return ""


def lasting_guards(criteria: Criteria) -> list[str]:
    """Those that hold from base to final if they hold at each step. `base * 1.1` does not."""
    guards = {written: parse_guard(written) for written in criteria.guards}
    return [written for written, guard in guards.items() if not guard.of_base or guard.number == 1]
