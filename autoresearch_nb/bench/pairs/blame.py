"""Whose fault a failed run is. The failing seed is run on both sides until that is plain."""

from collections.abc import Callable
from math import comb

from .runner import RunFailed, RunOrFailure

PairAttempt = tuple[RunOrFailure, RunOrFailure]  # of the base and of the candidate, under one seed
BASE_CHANCES = 20  # retries in which the base may show that it, too, fails now and then
MOST_RETRIES = 80
MOST_LONE_FAILURES = 25  # pairs in which only one side failed
BY_CHANCE = 0.01  # the candidate is blamed once chance explains its failures this rarely
SURE_STREAK = 8  # it is also blamed after so many failures in a row under one seed


class Blame:
    """Counts each side's failures in one comparison, over all of its seeds."""

    def __init__(self, flaky: bool, frugal: bool) -> None:
        self.flaky, self.frugal = flaky, frugal
        self.base_only = self.candidate_only = self._retries = 0

    def settle(self, attempt: PairAttempt, retry: Callable[[], PairAttempt]) -> None:
        """Raise the candidate's failure, unless the base fails about as often."""
        if not (failure := self._count(attempt)):
            return
        if self.frugal or failure.timed_out:  # retries are costly, so there is one at most
            if not self.flaky or self._count(retry()):
                raise failure
            return
        for _ in range(BASE_CHANCES):
            if self.flaky:
                break
            if self._count(retry()):
                raise failure
        if not self.flaky:
            raise failure
        self._weigh_against_flaky_base(failure, retry)

    def _weigh_against_flaky_base(
        self, failure: RunFailed, retry: Callable[[], PairAttempt]
    ) -> None:
        """Retry until the candidate is shown to fail more often, which raises, or is excused."""
        # Its failures in a row, until it first passes. A seed that it always fails counts against
        # it, whatever the base did on others.
        streak = 1
        while streak or self.candidate_only > self.base_only:
            if self._chance() <= BY_CHANCE or streak >= SURE_STREAK:
                raise failure
            lone = self.candidate_only + self.base_only
            if not streak and (self._retries >= MOST_RETRIES or lone >= MOST_LONE_FAILURES):
                return
            self._retries += 1
            base, candidate = retry()
            self._count((base, candidate))
            streak = streak + 1 if streak and isinstance(candidate, RunFailed) else 0

    def _count(self, attempt: PairAttempt) -> RunFailed | None:
        """Count an attempt's failures. Returns the candidate's failure, if the base passed."""
        base, candidate = attempt
        if isinstance(base, RunFailed):
            self.flaky = True
            if not isinstance(candidate, RunFailed):
                self.base_only += 1
        elif isinstance(candidate, RunFailed):
            self.candidate_only += 1
            return candidate
        return None

    def _chance(self) -> float:
        """The chance that equally flaky sides would fail so unevenly, by a sign test."""
        lone = self.candidate_only + self.base_only
        return float(sum(comb(lone, count) for count in range(self.base_only + 1)) / 2**lone)
