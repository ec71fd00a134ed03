"""Questions that the benchmark answers. This runs them; each subclass only reads the draws."""

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, Literal

from ...behaviour.probing import ProbingBench
from ...bench.bench import failed
from ...bench.meter import OutOfBudget
from ...bench.pairs.live import DuetFailed, Live
from ...bench.pairs.runner import RunFailed
from ...bench.results import Check
from ...bench.workspace import CommandFailed
from ...common.errors import base_is_broken
from ...core.criteria import Criteria
from ...core.stats.contest import Contest
from ...core.stats.draws import Seeded
from ...core.stats.runs import Comparison, Scenario
from ...ledger.records import Fault, Finding
from .question import Context, Evidence, Question

DrawsOf = Callable[[str], Seeded]  # for "main", "holdout" or "serial"
# Of the two trees, one is known to work. "adds": distill has just made the candidate. "removes":
# it has just made the base. "whole": they are the campaign's base and all of the changes.
QuestionRole = Literal["adds", "removes", "whole"]
UNJUDGED = "Not judged again, as the budget ran out."
FIRST_PAIRS = 5


class Measured(Question):
    role: ClassVar[QuestionRole]

    @abstractmethod
    def find(self, criteria: Criteria, draws: DrawsOf) -> Finding:
        """Decide from the draws alone, so that `verify` can do it again from the ledger."""

    def answer(self, bench: ProbingBench, base: str, candidate: str, context: Context) -> Evidence:
        return _Measurement(self, bench, base, candidate).run(context.criteria)

    def if_base_fails(self, failure: CommandFailed | RunFailed) -> Finding:
        """The finding when a tree does not build, or the base's run fails."""
        if self.role == "whole":
            raise base_is_broken(str(failure), failure.output) from None
        reason = f"Not measured. {failure}"
        if self.role == "adds":
            return Finding.of(False, reason)
        return Finding(outcome="unmeasured", stays=True, reason=reason)

    def if_out_of_budget(self) -> Finding:
        """What is there stays, and nothing new comes in."""
        return Finding(
            outcome="unmeasured", stays=self.role != "adds", reason=UNJUDGED, unjudged=True
        )

    def if_candidate_crashes(self, failure: RunFailed) -> Finding:
        reason = f"The benchmark {failure.what} under AUTORESEARCH_SEED={failure.seed}."
        fault = self.fault or Fault(seed=failure.seed)
        if self.role != "removes":
            return Finding.of(False, reason, fault=fault)
        # The candidate holds other changes too, so a later step must find the one at fault.
        reason = f"With the kept changes: {reason}"
        return Finding(outcome="unmeasured", stays=True, reason=reason, fault=fault)


class _Measurement:
    """The checks and runs of one question."""

    def __init__(self, question: Measured, bench: ProbingBench, base: str, candidate: str) -> None:
        self.question, self.bench, self.base, self.candidate = question, bench, base, candidate
        self.checks: list[Check] = []
        self.draws: dict[str, Live] = {}

    def run(self, criteria: Criteria) -> Evidence:
        role = self.question.role
        try:
            if role == "adds" and (refusal := self._check_candidate()):
                return Evidence(refusal, self.checks)
            finding = self._find(criteria)
            # The tree without a change is checked only if it is to be used, or if it crashes.
            if role == "removes" and not finding.stays and (refusal := self._check_base()):
                return Evidence(refusal, self.checks)
        except OutOfBudget:
            return Evidence(self.question.if_out_of_budget(), self.checks)
        except CommandFailed as failure:
            return Evidence(self.question.if_base_fails(failure), self.checks)
        except RunFailed as failure:
            refusal = self._check_base() if role == "removes" else None
            return Evidence(refusal or self._after_crash(failure), self.checks)
        runs = {name: drawn.runs() for name, drawn in self.draws.items()}
        return Evidence(finding, self.checks, runs, self.bench.sealed)

    def _find(self, criteria: Criteria) -> Finding:
        while True:
            try:
                return self.question.find(criteria, self._draws_of)
            except DuetFailed:
                # The draws whose duet failed have turned serial. Decide again from the start.
                for drawn in self.draws.values():
                    drawn.used = drawn.solos_used = 0

    def _draws_of(self, name: str) -> Live:
        if name not in self.draws:
            scenario: Scenario = "holdout" if name == "holdout" else "main"
            drawn = self.draws[name] = self.bench.draws(self.base, self.candidate, scenario)
            if name == "main" and self.question.saves_artifacts:
                drawn.runner.keep[drawn.candidate] = self.bench.arrivals(self.candidate)
            if name == "serial":
                drawn.go_serial("this is the cross-check")
        return self.draws[name]

    def _check_candidate(self) -> Finding | None:
        checks = self.bench.check_fairly(self.base, self.candidate)
        self.checks = self.bench.count_against(self.base, self.candidate, checks)
        if check := failed(self.checks):
            return Finding.of(False, f"With it, `{check.command}` {check.failure}.")
        return None

    def _check_base(self) -> Finding | None:
        """Check the tree without the change. It is the new one here, so the two swap roles."""
        self.checks = self.bench.check_fairly(base=self.candidate, candidate=self.base)
        if check := failed(self.checks):
            return Finding.of(True, f"Without it, `{check.command}` {check.failure}.")
        return None

    def _after_crash(self, failure: RunFailed) -> Finding:
        crashed = [name for name, drawn in self.draws.items() if failure.side is drawn.candidate]
        if "holdout" in crashed:
            return Finding.of(False, f"With it, the holdout crashes: {failure}")
        if crashed:
            return self.question.if_candidate_crashes(failure)
        return self.question.if_base_fails(failure)


def side_figure(contest: Contest) -> Comparison:
    """Measure a figure that decides nothing, and so gets few pairs of its own."""
    if contest.draws.method.noise:
        return contest.compare()
    if contest.draws.used:
        contest.draws.pair(FIRST_PAIRS - 1)
    return contest.summarize(fill=False)
